"""The site's home and status pages, and each project's front page."""

import shutil

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from earmark.runtime.installation import VERSION
from projects.access import for_members, for_site_admins, signed_in_user
from projects.models import AuditEntry, Backup, Job, Member, Project, Queue, Role, Worker
from webapp.demo.jobs import start_demo
from webapp.goals import GOALS, likely_goal, progress_towards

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
    context = {"memberships": memberships, "others": others, "former": former, "goals": GOALS}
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


@for_members(*Role)
def overview(request: HttpRequest, actor: Member) -> HttpResponse:
    if not actor.is_admin:
        return render(request, "overview.html")
    project, remembered = actor.project, f"way:{actor.project_id}"
    if request.GET.get("way") in GOALS:
        request.session[remembered] = request.GET["way"]
    goal = GOALS.get(request.session.get(remembered, "")) or likely_goal(project)
    context = {
        "goals": GOALS,
        "goal": goal,
        "steps": progress_towards(goal, project),
        "jobs": project.jobs.filter(state__in=Job.UNFINISHED)[:5],
    }
    return render(request, "overview.html", context)
