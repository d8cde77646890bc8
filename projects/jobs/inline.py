"""Runs jobs in this process, so that commands need no server."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection
from django.utils import timezone

from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from projects.jobs.attempts import HEARTBEAT_SECONDS, JobAttempt
from projects.jobs.kinds import delivery
from projects.models import Job


@contextmanager
def jobs_run_here(watcher: Progress = no_progress) -> Iterator[None]:
    """On leaving the block, runs the jobs that it started, and any that those start.

    Their `Job` objects are up to date afterwards. The first that does not succeed raises.
    """
    waiting: deque[Job] = deque()
    earlier = delivery.set(waiting.append)
    try:
        yield
        while waiting:
            _run_to_end(waiting.popleft(), watcher)
    finally:
        delivery.reset(earlier)


def _run_to_end(job: Job, watcher: Progress) -> None:
    while not job.is_finished:
        if attempt := JobAttempt.claim(job.pk):
            with _heartbeats(attempt):
                attempt.run(watcher)
        else:
            time.sleep(0.5)  # A server's worker was quicker.
        job.refresh_from_db()
    if job.state != Job.State.DONE:
        raise InputError("%(job)s: %(cause)s", job=job, cause=job.error or job.get_state_display())


@contextmanager
def _heartbeats(attempt: JobAttempt) -> Iterator[None]:
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS) and attempt.beat():
            pass
        connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        attempt.row.update(state=Job.State.CANCELLED, finished_at=timezone.now())
        raise
    finally:
        over.set()
