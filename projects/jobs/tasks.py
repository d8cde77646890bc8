"""The one Celery task. The work happens in a child process, as a thread cannot be stopped."""

import shutil
import subprocess
import threading

from django.db import connection

from projects.files import job_scratch_folder, remove_folder
from projects.jobs.attempts import HEARTBEAT_SECONDS, JobAttempt
from projects.jobs.kinds import send_to_worker
from projects.models import Job, Project
from projects.processes import start_child

stopping = threading.Event()  # Set when this worker is asked to stop.


def run_job(job_id: int) -> None:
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
