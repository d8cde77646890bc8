from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from annotation.rating.views import render_shell, shell_context
from annotation.supervision.forms import TextsField
from evaluation.models import PracticeSheet, Study
from evaluation.practice.actions import (
    MAX_EXPLANATION,
    add_practice_sheet,
    agrees,
    explain_practice_sheet,
    feedback_on,
    references_of,
    usable_clips,
)
from evaluation.recruiting.batches import studies_for
from evaluation.studies.kinds import kind_of
from evaluation.studies.shown_events import as_typed
from evaluation.studies.views import judge_context
from projects.access import for_admins, for_members
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on
from projects.models import Clip, Member, Role
from projects.versions import require_current

SUGGESTED_CAPTIONS = 3


class ExplanationForm(forms.Form):
    explanation = TextsField(
        label=_("Explanation"),
        rows=3,
        max_length=MAX_EXPLANATION,
        help_text=_("Listeners read this after they have answered, beside your answer."),
    )


class PracticeSheetForm(ExplanationForm):
    captions = forms.CharField(
        label=_("Captions"),
        widget=forms.Textarea({"rows": 4}),
        help_text=_("One on each line. Include the kinds of mistake that listeners should catch."),
    )
    field_order = ["captions", "explanation"]

    def __init__(self, study: Study, clip: Clip, data: Any) -> None:
        count = kind_of(study).sheet_size(study) or SUGGESTED_CAPTIONS
        references = references_of(study, clip)[:count]
        texts = (as_typed(each.events) if study.is_timed else each.text for each in references)
        super().__init__(data, initial={"captions": "\n".join(" ".join(t.split()) for t in texts)})
        if study.is_timed:
            self.fields["captions"].help_text = _(
                "One on each line, like this: [0 - 2.5] a dog barks; [3 - 4] a door slams"
            )

    def clean_captions(self) -> list[str]:
        return self.cleaned_data["captions"].splitlines()


class ClipForm(forms.Form):
    name = forms.CharField(label=_("A clip's name, or a part of it"), required=False)
    id = forms.IntegerField(required=False, widget=forms.HiddenInput)  # Of the one that was found.

    def clip(self, study: Study) -> Clip | None:
        """The clip that was asked for or, if none was, any that is not in use for practice yet."""
        if not self.is_valid():
            return None
        clips = usable_clips(study)
        if pk := self.cleaned_data["id"]:
            return clips.filter(pk=pk).first()
        if name := self.cleaned_data["name"]:
            return clips.filter(name=name).first() or clips.filter(name__icontains=name).first()
        return clips.exclude(practice_sheets__study=study).order_by("?").first()


def _sheet_or_404(actor: Member, pk: int) -> PracticeSheet:
    return get_object_or_404(PracticeSheet, study__project=actor.project, pk=pk)


def _list_url(sheet: PracticeSheet) -> str:
    return reverse("practice:list", args=[sheet.study.project.slug, sheet.study_id])


@for_admins
def sheet_list(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk)
    sheets = []
    for sheet in study.practice_sheets.select_related("clip"):
        answers = sheet.answers.exclude(scores={}).values_list("scores", flat=True)
        close = [agrees(sheet, scores) for scores in answers]
        feedback = feedback_on(sheet, sheet.expected) if sheet.expected else None
        sheets.append((sheet, feedback, sum(close), len(close)))
    context = {"study": study, "sheets": sheets, "offered": study.practice_sheets.offered()}
    return render(request, "practice/list.html", context)


@for_admins
def sheet_new(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    study = get_object_or_404(actor.project.studies, pk=pk)
    search = ClipForm(request.POST or request.GET)
    clip = search.clip(study)
    form = clip and PracticeSheetForm(study, clip, request.POST or None)
    if clip and form and form.is_valid():
        with errors_shown_on(form):
            sheet = add_practice_sheet(actor=actor, study=study, clip=clip, **form.cleaned_data)
            return redirect("practice:answer", actor.project.slug, sheet.pk)
    context = {"study": study, "search": search, "clip": clip, "form": form}
    return render(request, "practice/new.html", context)


@never_cache
@for_admins
def sheet_answer(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    """The admin answers on the page that evaluators will see."""
    sheet = _sheet_or_404(actor, pk)
    own = {
        "url": reverse("api:practice-expected", args=[actor.project.slug, pk]),
        "then": _list_url(sheet),
    }
    context = shell_context(actor, "practice-") | judge_context(actor) | own
    return render(request, "practice/sheet.html", context)


@for_admins
def sheet_explain(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    sheet = _sheet_or_404(actor, pk)
    form = ExplanationForm(request.POST or None, initial={"explanation": sheet.explanation})
    require_current(request, form)
    if form.is_valid():
        explain_practice_sheet(actor=actor, sheet=sheet, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return redirect(_list_url(sheet))
    return render(request, "practice/explain.html", {"sheet": sheet, "form": form})


@for_admins
def sheet_delete(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    sheet = _sheet_or_404(actor, pk)
    name = _("the practice sheet for %(clip)s") % {"clip": sheet.clip.name}
    return confirm_deletion(request, actor, sheet, name=name, then=_list_url(sheet))


@never_cache
@for_members(Role.EVALUATOR)
def practise(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    get_object_or_404(studies_for(actor), pk=pk)
    own = {
        "url": reverse("api:practice-next", args=[actor.project.slug, pk]),
        "then": reverse("studies:judge", args=[actor.project.slug]),
    }
    return render_shell(
        request, actor, "practice/sheet.html", prefix="practice-", **judge_context(actor) | own
    )
