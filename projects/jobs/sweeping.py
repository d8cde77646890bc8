"""Each worker's background loop: it writes heartbeats, and requeues stale jobs."""

import logging
import threading
from collections.abc import Iterable
from datetime import timedelta

from django.db import DatabaseError, connection
from django.utils import timezone

from projects.compaction import compact_if_requested
from projects.jobs.attempts import JobAttempt
from projects.jobs.kinds import send_to_worker
from projects.models import Job, Worker
from projects.models.jobs import SILENCE_LIMIT
from projects.signals import sweeping

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5


def keep_sweeping(name: str, queues: Iterable[str], stop: threading.Event) -> None:
    last_seen = None
    while not stop.is_set():
        try:
            for queue in queues:
                Worker.objects.update_or_create(
                    name=name, queue=queue, defaults={"heard_at": timezone.now()}
                )
            # After a sleep or an outage, every heartbeat is stale; give them time to resume.
            if last_seen and timezone.now() - last_seen < SILENCE_LIMIT / 2:
                sweep()
            last_seen = timezone.now()
        except DatabaseError as error:
            logger.warning("Could not sweep: %s", error)
            connection.close()
        stop.wait(SWEEP_SECONDS)


def sweep() -> None:
    """Interrupts jobs whose worker has died, and resends those whose message was lost."""
    now = timezone.now()
    silent = Job.objects.filter(heard_at__lt=now - SILENCE_LIMIT)
    for job in silent.filter(state=Job.State.RUNNING):
        logger.warning("Job %s lost its worker", job.pk)
        JobAttempt(job.pk, job.attempt).interrupt()
    for job in silent.filter(state=Job.State.QUEUED).order_by("pk"):
        if silent.filter(pk=job.pk).update(heard_at=now):
            send_to_worker(job)
    Worker.objects.filter(heard_at__lt=now - timedelta(days=1)).delete()
    sweeping.send(Worker)
    compact_if_requested()
