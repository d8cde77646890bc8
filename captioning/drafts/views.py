from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotation.drafts import RULES
from annotation.models import RatingRules
from annotation.supervision.rules import change_rules
from captioning.captioners.choices import Choice
from captioning.captioners.forms import CaptionerForm
from captioning.captioners.jobs import jobs_to_show, start_trial, trial_of
from captioning.drafts.actions import clips_to_draft, delete_drafts
from captioning.drafts.jobs import DRAFT, add_uploaded_drafts, start_drafting
from captioning.uploads import CaptionsUploadForm
from earmark.errors import InputError
from earmark.files.label_rows import MAX_DRAFTER_LENGTH
from earmark.text.user_input import parse_share, share_text
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on, explain
from projects.models import Job, Member, Project
from projects.versions import require_current


def _scope_fields(project: Project) -> dict[str, forms.Field]:
    """The arguments of `clips_to_draft` that this project gives a choice of."""
    fields: dict[str, forms.Field] = {}
    if splits := project.split_names:
        fields["splits"] = forms.MultipleChoiceField(
            label=_("Splits"),
            help_text=_("Tick none to take all of them."),
            choices=[(split, split) for split in splits],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
    if project.rules.has_first_clips:
        fields["only_first"] = forms.BooleanField(
            label=_("Only the clips that are put first"), initial=True, required=False
        )
    return fields


def scope_of(form: forms.Form) -> dict[str, Any]:
    return {
        key: value for key, value in form.cleaned_data.items() if key in ("splits", "only_first")
    }


class DraftByCaptionerForm(CaptionerForm):
    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        self.fields |= _scope_fields(project)


class DraftFileForm(CaptionsUploadForm):
    file = forms.FileField(
        label=_("File"),
        help_text=_("A table with the columns file_name and caption, or any other label file."),
    )
    name = forms.CharField(
        label=_("Drafted by"),
        help_text=_("The captioner that wrote them. By default, the file's name."),
        max_length=MAX_DRAFTER_LENGTH,
        required=False,
    )

    def __init__(self, actor: Member, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, auto_id="upload_%s", actor=actor)
        self.fields |= _scope_fields(actor.project)


class ShareField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return share_text(value) if isinstance(value, float) else value

    def to_python(self, value: Any) -> Any:
        try:
            return parse_share(value or "")
        except InputError as error:
            raise forms.ValidationError(explain(error)) from error


class DraftRulesForm(forms.ModelForm):
    blind_share = ShareField(
        label=_("Share of slots that stay blind"),
        help_text=_(
            "Such as 1/3 or 25%. These raters never get the draft, so that you can tell what "
            "drafts do, and score their captioner fairly."
        ),
    )

    class Meta:
        model = RatingRules
        fields = RULES
        help_texts = {
            "use_decoys": _(
                "A rater who submits such a decoy unchanged is marked. No caption that began as "
                "one is kept."
            ),
            "ask_questions": _("This applies to all clips, with a draft or without."),
        }

    def __init__(self, project: Project, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, instance=project.rules)
        if not project.drafts.exists():
            del self.fields["show_drafts"]


@for_admins
def drafts(request: HttpRequest, actor: Member) -> HttpResponse:
    """The page has three forms, and the name of the button says which was sent."""
    project, trial = actor.project, trial_of(request, actor)

    def sent(*buttons: str) -> tuple[Any, ...]:
        return (request.POST, request.FILES) if request.POST.keys() & buttons else ()

    initial = trial.arguments["form"] if trial else None
    by_captioner = DraftByCaptionerForm(project, *sent("draft", "try"), initial=initial)
    upload = DraftFileForm(actor, *sent("upload"))
    rules = DraftRulesForm(project, *sent("save"))
    require_current(request, rules)
    for form, act in ((by_captioner, _start), (upload, _upload), (rules, _save_rules)):
        if form.is_valid():
            with errors_shown_on(form):
                return redirect(act(request, actor, form) or request.path)
    context = {
        "form": by_captioner,
        "upload": upload,
        "rules": rules,
        "trial": trial,
        "jobs": jobs_to_show(project, DRAFT),
        "sources": project.drafts.values("drafted_by")
        .annotate(count=Count("*"))
        .order_by("-count"),
    }
    return render(request, "drafts/drafts.html", context)


@for_admins
def delete(request: HttpRequest, actor: Member) -> HttpResponse:
    return confirm_deletion(
        request,
        actor,
        actor.project.drafts.all(),
        name=str(_("all drafts")),
        then="drafts:drafts",
        action=lambda: delete_drafts(actor=actor),
    )


@require_POST
@for_admins
def retry(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    earlier = get_object_or_404(actor.project.jobs, kind=DRAFT.name, state=Job.State.DONE, pk=pk)
    choice, scope = Choice(**earlier.arguments["choice"]), earlier.arguments["clips"]
    return redirect(
        start_drafting(actor=actor, choice=choice, retry_failed=True, completes=earlier, **scope)
    )


def _start(request: HttpRequest, actor: Member, form: Any) -> Job:
    if "try" not in request.POST:
        return start_drafting(actor=actor, choice=form.choice(), **scope_of(form))
    clips = clips_to_draft(actor.project, **scope_of(form))
    return start_trial(
        actor=actor, choice=form.choice(), clips=clips, page=request.path, form=form.cleaned_data
    )


def _upload(request: HttpRequest, actor: Member, form: Any) -> None:
    given = {key: form.cleaned_data[key] for key in ("file", "name")}
    with form.noting_question():
        done = add_uploaded_drafts(actor=actor, **given, **form.answers._asdict(), **scope_of(form))
    messages.success(request, _("Drafts added: %(count)s.") % {"count": f"{done['drafted']:,}"})
    for warning in done["warnings"]:
        messages.warning(request, warning)


def _save_rules(request: HttpRequest, actor: Member, form: Any) -> None:
    change_rules(actor=actor, **form.cleaned_data)
    messages.success(request, _("The rules are saved."))
