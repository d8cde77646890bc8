"""One attempt at a job. Every write is conditional, so a superseded attempt changes nothing."""

import logging
import time
from dataclasses import dataclass
from datetime import timedelta

from django.db import DatabaseError, connection
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from earmark.progress import Progress, no_progress
from projects.errors import refusal_for
from projects.jobs.kinds import JOB_KINDS
from projects.logs import log_context
from projects.models import Job
from projects.models.jobs import SILENCE_LIMIT

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2
MAX_INTERRUPTIONS = 3


class JobStopped(BaseException):
    """Raised by `progress` once the job is cancelled. A job that catches it must re-raise it."""


@dataclass(frozen=True)
class JobAttempt:
    job_id: int
    number: int

    @classmethod
    def claim(cls, job_id: int) -> "JobAttempt | None":
        """Marks a queued job as running. None if it is not queued: messages may arrive twice."""
        waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
        last = waiting.values_list("attempt", flat=True).first()
        now = timezone.now()
        if last is None or not waiting.filter(attempt=last).update(
            state=Job.State.RUNNING, attempt=last + 1, started_at=now, heard_at=now
        ):
            return None
        return cls(job_id, last + 1)

    @property
    def row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, attempt=self.number, state=Job.State.RUNNING)

    def beat(self, **fields: object) -> bool:
        """Writes a heartbeat with `fields`. False if the job was cancelled or superseded."""
        try:
            return bool(self.row.update(heard_at=timezone.now(), **fields))
        except DatabaseError as error:
            if connection.in_atomic_block:
                raise
            # A database that is briefly away is no reason to throw away hours of training.
            logger.warning("No heartbeat for job %s: %s", self.job_id, error)
            connection.close()
            return True

    def run(self, watcher: Progress = no_progress) -> None:
        job = self.row.select_related("project").first()
        if job is None:
            return
        with translation.override(job.language), log_context(f"job={job.pk}"):
            logger.info("Starting %s, attempt %s", job.kind, self.number)
            try:
                result = import_string(JOB_KINDS[job.kind].work)(
                    job, _ProgressWriter(self, watcher)
                )
            except JobStopped:
                logger.info("Stopped")
            except Exception as error:
                self._finish(state=Job.State.FAILED, error=_describe(error))
            else:
                self._finish(state=Job.State.DONE, result=result)

    def interrupt(self) -> None:
        """Requeues the job after its process died, or fails it if that keeps happening."""
        if job := self.row.filter(interruptions__gte=MAX_INTERRUPTIONS - 1).first():
            with translation.override(job.language):
                error = _("The job's process kept dying. Its machine may be short of memory.")
            self._finish(state=Job.State.FAILED, error=error)
        self.row.update(state=Job.State.QUEUED, interruptions=F("interruptions") + 1)

    def requeue(self) -> None:
        """Queues the job for the next sweep, when its worker is stopped on purpose."""
        self.row.update(state=Job.State.QUEUED, heard_at=timezone.now() - SILENCE_LIMIT)

    def _finish(self, **fields: object) -> None:
        if self.row.update(finished_at=timezone.now(), **fields):
            logger.info("Finished: %s", fields["state"])


def _describe(error: Exception) -> str:
    if refusal := refusal_for(error):
        return refusal.message
    logger.error("Failed", exc_info=error)
    return _("Something unforeseen went wrong: %(cause)s") % {"cause": repr(error)}


class _ProgressWriter:
    """Writes progress to the job's row, at most twice a second."""

    def __init__(self, attempt: JobAttempt, watcher: Progress) -> None:
        self.attempt, self.watcher = attempt, watcher
        self.stage, self.began, self.done_then, self.written = "", 0.0, 0, 0.0

    def __call__(self, stage: str, done: int, total: int, /) -> None:
        self.watcher(stage, done, total)
        now = time.monotonic()
        if stage != self.stage or done < self.done_then:
            self.stage, self.began, self.done_then = stage, now, done
        elif now - self.written < 0.5:
            return
        self.written = now
        ends_at = None
        if self.done_then < done <= total:
            pace = (now - self.began) / (done - self.done_then)
            ends_at = timezone.now() + timedelta(seconds=pace * (total - done))
        if not self.attempt.beat(stage=stage, done=done, total=total, stage_ends_at=ends_at):
            raise JobStopped
