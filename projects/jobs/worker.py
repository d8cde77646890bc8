"""What a Celery worker does: runs each job in a child process, and requeues stale jobs."""

import logging
import shutil
import subprocess
import threading
from collections.abc import Iterable
from datetime import timedelta

from django.db import DatabaseError, connection
from django.utils import timezone

from earmark.runtime.processes import start_child
from projects.files import job_scratch_folder, remove_folder
from projects.jobs.attempts import HEARTBEAT_SECONDS, JobAttempt
from projects.jobs.kinds import send_to_worker
from projects.models import Job, Project, Worker
from projects.models.jobs import SILENCE_LIMIT
from projects.signals import sweeping
from projects.sqlite import compact_if_requested

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5
stopping = threading.Event()  # Set when this worker is asked to stop.


def run_job(job_id: int) -> None:
    """The one Celery task. The work happens in a child process, as a thread cannot be stopped."""
    try:
        if not stopping.is_set() and (attempt := JobAttempt.claim(job_id)):
            _supervise(attempt)
    finally:
        connection.close()


def _supervise(attempt: JobAttempt) -> None:
    job_id = attempt.job_id
    project = Project.objects.filter(jobs=job_id).first()
    scratch = job_scratch_folder(job_id)
    scratch.mkdir(exist_ok=True)
    with start_child("projects.jobs.child", job_id, attempt.number, TMPDIR=str(scratch)) as child:
        while _is_running(child) and attempt.beat() and not stopping.is_set():
            pass
    shutil.rmtree(scratch, ignore_errors=True)
    if project and not Project.objects.filter(pk=project.pk).exists():
        remove_folder(project.folder)  # The job may have stored files since it was deleted.
    if stopping.is_set():
        attempt.requeue()
        return
    attempt.interrupt()
    if interrupted := Job.objects.filter(pk=job_id, state=Job.State.QUEUED).first():
        send_to_worker(interrupted)


def _is_running(child: subprocess.Popen[bytes]) -> bool:
    try:
        child.wait(HEARTBEAT_SECONDS)
    except subprocess.TimeoutExpired:
        return True
    return False


def keep_sweeping(name: str, queues: Iterable[str]) -> None:
    """The worker's background loop, which also writes its heartbeat."""
    last_seen = None
    while not stopping.is_set():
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
        stopping.wait(SWEEP_SECONDS)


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
