"""The one Celery task. The work happens in a child process, as a thread cannot be stopped."""

import logging
import subprocess
import threading

from django.db import DatabaseError, connection

from projects.jobs.attempts import HEARTBEAT_SECONDS, JobAttempt
from projects.jobs.kinds import send_to_worker
from projects.models import Job
from projects.processes import start_child

logger = logging.getLogger(__name__)

stopping = threading.Event()  # Set when this worker is asked to stop.


def run_job(job_id: int) -> None:
    try:
        if not stopping.is_set() and (attempt := JobAttempt.claim(job_id)):
            _supervise(attempt)
    finally:
        connection.close()


def _supervise(attempt: JobAttempt) -> None:
    job_id = attempt.job_id
    with start_child("projects.jobs.child", job_id, attempt.number) as child:
        while _is_running(child) and is_wanted(attempt) and not stopping.is_set():
            pass
    if stopping.is_set():
        attempt.hand_back()
        return
    attempt.interrupt()
    if interrupted := Job.objects.filter(pk=job_id, state=Job.State.QUEUED).first():
        send_to_worker(interrupted)


def is_wanted(attempt: JobAttempt) -> bool:
    """A database that is briefly away is no reason to throw away hours of training."""
    try:
        return attempt.beat()
    except DatabaseError as error:
        logger.warning("No heartbeat for job %s: %s", attempt.job_id, error)
        connection.close()
        return True


def _is_running(child: subprocess.Popen[bytes]) -> bool:
    try:
        child.wait(HEARTBEAT_SECONDS)
    except subprocess.TimeoutExpired:
        return True
    return False
