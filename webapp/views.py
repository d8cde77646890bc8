"""The site's home and status pages, and each project's front page."""

import shutil
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.models import Caption
from earmark.runtime.installation import VERSION
from projects.access import for_members, for_site_admins, signed_in_user
from projects.models import AuditEntry, Backup, Job, Member, Project, Queue, Role, Worker
from webapp.demo.jobs import start_demo

LOW_DISK_BYTES = 1024**3


def health(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok\n", content_type="text/plain")


@login_required
def home(request: HttpRequest) -> HttpResponse:
    user = signed_in_user(request)
    memberships = user.memberships.filter(is_active=True).select_related("project")
    if len(memberships) == 1 and not user.is_site_admin:
        return redirect(memberships[0].project)
    others = Project.objects.exclude(members__in=memberships) if user.is_site_admin else []
    former = user.memberships.filter(is_active=False).select_related("project")
    context = {"memberships": memberships, "others": others, "former": former}
    return render(request, "home.html", context)


@for_site_admins
def status(request: HttpRequest) -> HttpResponse:
    """The page that tells a site's admin whether all is well."""
    queues = [
        {
            "label": queue.label,
            "workers": Worker.alive().filter(queue=queue).order_by("name"),
            "waiting": Job.objects.filter(queue=queue, state=Job.State.QUEUED).count(),
            "running": Job.objects.filter(queue=queue, state=Job.State.RUNNING).count(),
        }
        for queue in Queue
    ]
    disk = shutil.disk_usage(settings.HOME)
    context = {
        "queues": queues,
        "lacks_worker": not all(queue["workers"] for queue in queues),
        "disk": disk,
        "lacks_room": disk.free < LOW_DISK_BYTES,
        "version": VERSION,
        "database": connection.display_name,
        "uses_redis": bool(settings.REDIS_URL),
        "bucket": settings.STORAGES["default"].get("OPTIONS", {}).get("bucket_name"),
        "backup": Backup.objects.order_by("made_at").last(),
        "orphaned_entries": AuditEntry.objects.filter(project=None).select_related("user")[:50],
    }
    return render(request, "status.html", context)


@for_site_admins
@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    return redirect(start_demo(signed_in_user(request)))


class Step(NamedTuple):
    title: str
    advice: str
    route: str
    counted: str
    number: int


@for_members(*Role)
def overview(request: HttpRequest, actor: Member) -> HttpResponse:
    if not actor.is_admin:
        return render(request, "overview.html")
    steps = _steps(actor.project)
    # Steps may be skipped: someone who imports labels needs no raters.
    reached = max((place for place, step in enumerate(steps, 1) if step.number), default=0)
    context = {
        "steps": steps,
        "next_step": steps[reached] if reached < len(steps) else None,
        "jobs": actor.project.jobs.filter(state__in=Job.UNFINISHED)[:5],
    }
    return render(request, "overview.html", context)


def _steps(project: Project) -> list[Step]:
    return [
        Step(
            _("Add recordings"),
            _("Audio or video, as files, a folder or a zip, with any labels that you have."),
            "importing:list",
            _("Clips"),
            project.clips.count(),
        ),
        Step(
            _("Collect captions"),
            _("Invite raters by link, or rate some clips yourself."),
            "people:list",
            _("Captions"),
            project.captions.filter(state__in=Caption.COUNTED).count(),
        ),
        Step(
            _("Freeze a dataset"),
            _("A snapshot fixes the text, and splits the clips into train and dev."),
            "snapshots:list",
            _("Snapshots"),
            project.snapshots.count(),
        ),
        Step(
            _("Train a model"),
            _("It is scored beside people, and beside a baseline that cannot hear."),
            "training:list",
            _("Systems"),
            project.systems.count(),
        ),
        Step(
            _("Ask listeners"),
            _("Evaluators score captions from 1 to 4, without knowing who wrote them."),
            "studies:list",
            _("Studies"),
            project.studies.count(),
        ),
        Step(
            _("Write it up"),
            _("One file with the verdict, the tables and the methods."),
            "reports:list",
            _("Reports"),
            project.reports.count(),
        ),
    ]
