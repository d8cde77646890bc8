"""A project's front page: where the work stands, and what to do next."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.models import Caption
from projects.access import for_members
from projects.models import Job, Member, Project, Role


@dataclass(frozen=True)
class Step:
    title: str
    advice: str
    url: str
    count: int
    counted: str


@for_members(*Role)
def overview(request: HttpRequest, actor: Member) -> HttpResponse:
    if not actor.is_admin:
        return render(request, "overview.html")
    steps = _steps(actor.project)
    # Steps may be skipped: someone who imports labels needs no raters.
    reached = max((place for place, step in enumerate(steps, 1) if step.count), default=0)
    context = {
        "steps": steps,
        "next_step": steps[reached] if reached < len(steps) else None,
        "jobs": actor.project.jobs.filter(state__in=Job.UNFINISHED)[:5],
    }
    return render(request, "overview.html", context)


def _steps(project: Project) -> list[Step]:
    def url(route: str) -> str:
        return reverse(route, args=[project.slug])

    return [
        Step(
            _("Add recordings"),
            _("Audio or video, as files, a folder or a zip, with any labels that you have."),
            url("importing:list"),
            project.clips.count(),
            _("Clips"),
        ),
        Step(
            _("Collect captions"),
            _("Invite raters by link, or rate some clips yourself."),
            url("people:list"),
            project.captions.filter(state__in=Caption.COUNTED).count(),
            _("Captions"),
        ),
        Step(
            _("Freeze a dataset"),
            _("A snapshot fixes the text, and splits the clips into train and dev."),
            url("snapshots:list"),
            project.snapshots.count(),
            _("Snapshots"),
        ),
        Step(
            _("Train a model"),
            _("It is scored beside people, and beside a baseline that cannot hear."),
            url("training:list"),
            project.systems.count(),
            _("Systems"),
        ),
        Step(
            _("Ask listeners"),
            _("Evaluators score captions from 1 to 4, without knowing who wrote them."),
            url("studies:list"),
            project.studies.count(),
            _("Studies"),
        ),
        Step(
            _("Write it up"),
            _("One file with the verdict, the tables and the methods."),
            url("reports:list"),
            project.reports.count(),
            _("Reports"),
        ),
    ]
