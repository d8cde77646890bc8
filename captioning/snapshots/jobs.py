from django.utils.translation import gettext_noop

from captioning.snapshots.freezing import take_snapshot
from earmark.progress import Progress
from projects.jobs.kinds import JobKind
from projects.models import Job

SNAPSHOT = JobKind("snapshot", gettext_noop("Snapshot"), "captioning.snapshots.jobs.freeze")


def freeze(job: Job, progress: Progress) -> dict[str, int | None]:
    progress("Freezing and splitting", 0, 0)
    return {"number": take_snapshot(actor=job.actor, progress=progress, **job.arguments).number}
