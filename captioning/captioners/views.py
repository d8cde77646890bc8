from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from captioning.captioners.choices import Choice
from captioning.captioners.forms import SystemForm
from captioning.captioners.jobs import (
    CAPTION_SPLIT,
    clips_of,
    jobs_to_show,
    start_system,
    start_trial,
    trial_of,
)
from captioning.systems import scores_of, system_methods
from projects.access import for_admins
from projects.errors import errors_shown_on
from projects.models import Job, Member
from projects.pages import page_of


@for_admins
def captioner_list(request: HttpRequest, actor: Member) -> HttpResponse:
    project, trial = actor.project, trial_of(request, actor)
    posted = request.POST if request.method == "POST" else None
    form = SystemForm(project, posted, initial=trial.arguments["form"] if trial else None)
    if form.is_valid():
        with errors_shown_on(form):
            return redirect(_start(request, actor, form))
    context = {
        "form": form,
        "trial": trial,
        "jobs": jobs_to_show(project, CAPTION_SPLIT),
        "systems": project.systems.exclude(captioner="").select_related("snapshot").reverse(),
    }
    return render(request, "captioners/list.html", context)


@for_admins
def system_detail(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    system = get_object_or_404(actor.project.systems.exclude(captioner=""), pk=pk)
    # Captions that failed are empty, and so come first.
    captions = system.captions.select_related("clip").defer("clip__peaks").order_by("text", "pk")
    context = {
        "system": system,
        "methods": " ".join(system_methods(system)),
        "scores": scores_of(system),
        "page": page_of(request, captions),
    }
    return render(request, "captioners/system.html", context)


@for_admins
@require_POST
def system_retry(request: HttpRequest, actor: Member, pk: int) -> HttpResponse:
    system = get_object_or_404(actor.project.systems.exclude(captioner=""), pk=pk)
    is_timed = "timing" in system.details
    job = start_system(
        actor=actor,
        choice=Choice(system.captioner, system.language, system.details["prompt"], is_timed),
        snapshot=system.snapshot,
        split=system.split if system.snapshot else "",
        name=system.name,
        retry_failed=True,
        completes=system,
    )
    return redirect(job)


def _start(request: HttpRequest, actor: Member, form: SystemForm) -> Job:
    choice = form.choice(form.cleaned_data["language"])
    if "try" in request.POST:
        clips = clips_of(actor.project, *form.split())
        page, given = request.path, form.cleaned_data
        return start_trial(actor=actor, choice=choice, clips=clips, page=page, form=given)
    (snapshot, split), name = form.split(), form.cleaned_data["name"]
    return start_system(actor=actor, choice=choice, snapshot=snapshot, split=split, name=name)
