from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.drafts.actions import clips_to_draft, delete_drafts, draft_from_file
from annotation.supervision.rules import change_rules
from captioning.captioners.choices import Choice
from captioning.captioners.jobs import jobs_to_show, start_trial, trial_of
from captioning.drafting.forms import DraftByCaptionerForm, DraftFileForm, DraftRulesForm, scope_of
from captioning.drafting.jobs import DRAFT, start_drafting
from captioning.uploads import read_uploaded_captions
from projects.access import for_admins
from projects.deletion import confirm_deletion
from projects.errors import errors_shown_on, explain
from projects.models import Job, Member
from projects.versions import require_current

WARNINGS_SHOWN = 5


@for_admins
def drafts(request: HttpRequest, actor: Member) -> HttpResponse:
    """The page has three forms, and the name of the button says which was sent."""
    project, trial = actor.project, trial_of(request, actor)

    def sent(*buttons: str) -> tuple[Any, ...]:
        return (request.POST, request.FILES) if request.POST.keys() & buttons else ()

    initial = trial.arguments["form"] if trial else None
    by_captioner = DraftByCaptionerForm(project, *sent("draft", "try"), initial=initial)
    upload = DraftFileForm(project, *sent("upload"))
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
    return render(request, "drafting/drafts.html", context)


@for_admins
def delete(request: HttpRequest, actor: Member) -> HttpResponse:
    return confirm_deletion(
        request,
        actor,
        actor.project.drafts.all(),
        name=_("all drafts"),
        then="drafting:drafts",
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
    with form.noting_question():
        file = read_uploaded_captions(form.cleaned_data["file"], *form.answers)
        name = form.cleaned_data["name"]
        drafted = draft_from_file(actor=actor, file=file, name=name, **scope_of(form))
    messages.success(request, _("Drafts added: %(count)s.") % {"count": f"{drafted.count:,}"})
    for warning in drafted.warnings[:WARNINGS_SHOWN]:
        messages.warning(request, explain(warning))
    if more := len(drafted.warnings[WARNINGS_SHOWN:]):
        messages.warning(
            request, _("More warnings like these: %(count)s.") % {"count": f"{more:,}"}
        )


def _save_rules(request: HttpRequest, actor: Member, form: Any) -> None:
    change_rules(actor=actor, **form.cleaned_data)
    messages.success(request, _("The rules are saved."))
