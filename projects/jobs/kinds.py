"""Declaring, starting, cancelling and resuming jobs."""

import logging
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import celery
from django.conf import settings
from django.db import transaction
from django.urls import get_script_prefix
from django.utils import timezone
from django.utils.translation import get_language, gettext_noop
from kombu.exceptions import OperationalError

from earmark.errors import InputError
from projects.models import Job, Member, Queue, Role, audit

logger = logging.getLogger(__name__)

JOB_KINDS: dict[str, "JobKind"] = {}


@dataclass(frozen=True)
class JobKind:
    """A type of job. `work` is the dotted path of `function(job, progress) -> JSON result`.

    It is a path so that the web process need not import it. After a crash the function is called
    again with the same job, so it must carry on or start over without doubling anything.
    """

    name: str
    title: str
    work: str
    queue: Queue = Queue.SHORT
    # For work that may be paid for: two jobs that agree in these arguments never run at once.
    unique_by: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        JOB_KINDS[self.name] = self

    @transaction.atomic
    def start(self, actor: Member, *, subject: str = "", page: str = "", **arguments: Any) -> Job:
        """Queues the job once the transaction commits. `page` is where its result will show."""
        actor.require(Role.ADMIN)
        self.refuse_duplicate(actor, arguments)
        job = Job.objects.create(
            project=actor.project,
            created_by=actor.stored,
            kind=self.name,
            title=self.title,
            subject=subject,
            page=page.removeprefix(get_script_prefix()),
            language=get_language() or settings.LANGUAGE_CODE,
            queue=self.queue,
            arguments=arguments,
        )
        audit(actor, self.title, subject)
        _deliver_on_commit(job)
        return job

    def refuse_duplicate(self, actor: Member, arguments: Mapping[str, Any]) -> None:
        """Raises if an unfinished job does the same work. Call it inside a transaction."""
        if not self.unique_by:
            return
        actor.project.lock()
        for job in actor.project.jobs.filter(kind=self.name, state__in=Job.UNFINISHED):
            if all(job.arguments.get(name) == arguments.get(name) for name in self.unique_by):
                if actor.stored or job.created_by:
                    raise InputError(
                        "The same work is already under way: %(job)s, %(subject)s.",
                        job=str(job),
                        subject=job.subject,
                    )
                cancel_job(actor=actor, job=job)  # A killed command leaves its job as running.


def cancel_job(*, actor: Member, job: Job) -> None:
    actor.require(Role.ADMIN)
    unfinished = Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED)
    if unfinished.update(state=Job.State.CANCELLED, finished_at=timezone.now()):
        audit(actor, gettext_noop("Cancelled a job"), job.pk)
    job.refresh_from_db()


@transaction.atomic
def resume_job(*, actor: Member, job: Job) -> None:
    actor.require(Role.ADMIN)
    if job.is_finished:
        JOB_KINDS[job.kind].refuse_duplicate(actor, job.arguments)
    stopped = Job.objects.filter(pk=job.pk, state__in=[Job.State.CANCELLED, Job.State.FAILED])
    if not stopped.update(
        state=Job.State.QUEUED, error="", interruptions=0, finished_at=None, heard_at=timezone.now()
    ):
        raise InputError("Only a job that failed or was cancelled can be resumed.")
    audit(actor, gettext_noop("Resumed a job"), job.pk)
    job.refresh_from_db()
    _deliver_on_commit(job)


def send_to_worker(job: Job) -> None:
    try:
        celery.current_app.send_task("earmark.run_job", [job.pk], queue=job.queue, retry=False)
    except (OperationalError, OSError) as error:
        logger.warning("Job %s will be sent again; the broker said: %s", job.pk, error)


# Commands put their own function here, to do the work themselves.
delivery: ContextVar[Callable[[Job], None]] = ContextVar("delivery", default=send_to_worker)


def _deliver_on_commit(job: Job) -> None:
    deliver = delivery.get()
    transaction.on_commit(lambda: deliver(job))
