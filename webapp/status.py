"""The page that tells a site's admin whether all is well."""

import shutil

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from projects.access import for_site_admins
from projects.models import AuditEntry, Backup, Job, Queue, Worker
from webapp import VERSION

LOW_DISK_BYTES = 1024**3


@for_site_admins
def status(request: HttpRequest) -> HttpResponse:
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
