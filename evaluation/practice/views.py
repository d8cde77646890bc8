from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotation.rating.shell import render_shell, shell_context
from evaluation.models import PracticeSheet
from evaluation.practice.answering import agrees, feedback_on
from evaluation.practice.editing import add_practice_sheet, explain_practice_sheet
from evaluation.practice.forms import ClipForm, ExplanationForm, PracticeSheetForm
from evaluation.studies.views import judge_context
from projects.access import for_admins, for_members
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on
from projects.models import Member, Role
from projects.versions import require_current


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
    get_object_or_404(actor.project.studies, pk=pk)
    own = {
        "url": reverse("api:practice-next", args=[actor.project.slug, pk]),
        "then": reverse("studies:judge", args=[actor.project.slug]),
    }
    return render_shell(
        request, actor, "practice/sheet.html", prefix="practice-", **judge_context(actor) | own
    )
