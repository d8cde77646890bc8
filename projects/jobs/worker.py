"""What a Celery worker does: runs each job in a child process, requeues stale ones, cleans up."""

import logging
import shutil
import subprocess
import threading
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError, connection
from django.utils import timezone
from filelock import FileLock, Timeout

from earmark.runtime.folders import cache_folder
from earmark.runtime.processes import start_child
from projects.files import job_scratch_folder, remove_abandoned_scratch, remove_folder
from projects.hiding import remove_all_hidden
from projects.jobs.attempts import HEARTBEAT_SECONDS, JobAttempt
from projects.jobs.kinds import send_to_worker
from projects.models import Job, Project, Worker
from projects.models.jobs import SILENCE_LIMIT
from projects.signals import cleaning_up
from projects.sqlite import compact_if_requested, compaction_lock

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
            with compaction_lock():
                for queue in queues:
                    Worker.objects.update_or_create(
                        name=name, queue=queue, defaults={"heard_at": timezone.now()}
                    )
                # After a sleep or an outage, every heartbeat is stale; give them time to resume.
                if last_seen and timezone.now() - last_seen < SILENCE_LIMIT / 2:
                    sweep()
            last_seen = timezone.now()
        except (DatabaseError, OSError) as error:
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


def keep_cleaning_up() -> None:
    """A loop of its own, as a round can take minutes. One worker on a machine does each round."""
    while not stopping.wait(SWEEP_SECONDS):
        try:
            with suppress(Timeout), FileLock(cache_folder("locks") / "cleanup.lock", timeout=0):
                clean_up()
        except Exception:
            logger.exception("Could not clean up")
            connection.close()


def clean_up() -> None:
    """Finishes what was too long for a request, or was left by a process that was killed."""
    remove_abandoned_scratch()
    running = Job.objects.filter(state=Job.State.RUNNING)
    for folder in cache_folder("scratch").glob("job-*"):
        if not running.filter(pk=folder.name.removeprefix("job-")).exists():
            shutil.rmtree(folder, ignore_errors=True)
    cleaning_up.send(Worker)
    remove_all_hidden()
    compact_if_requested()
