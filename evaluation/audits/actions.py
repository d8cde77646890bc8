"""Records where a study's sample came from, and writes the rows that a threshold keeps."""

import math
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from earmark.errors import InputError
from earmark.files.choosing import listed
from earmark.files.sampling import Reading, Sample, write_kept
from earmark.progress import Progress
from evaluation.audits.jobs import KEEP
from evaluation.models import Audit, Study
from evaluation.scoring.uploads import uploaded_scores
from projects.files import local_copy, scratch_folder, store, stored_names
from projects.jobs.kinds import cancel_job
from projects.models import Job, Member, Role


def record_audit(*, actor: Member, study: Study, sample: Sample, path: Path) -> Audit:
    """Makes a study the audit of the file at `path`. Its one system has the sample's captions."""
    actor.require(Role.ADMIN)
    system = study.systems.get()
    by_clip = uploaded_scores(system)
    fields = {
        "system": system.name,
        "reading": asdict(sample.reading),
        "seed": sample.seed,
        "rows": sample.rows,
        # A recording may also have been damaged.
        "without_audio": sample.without_audio + len(sample.file.clips) - study.clips.count(),
        "thresholds": sample.thresholds,
        "scores": {
            heading: {clip: own[heading] for clip, own in by_clip.items() if heading in own}
            for heading in sample.thresholds
        },
    }
    audit, _ = Audit.objects.get_or_create(study=study, defaults=fields)
    if audit.thresholds and not default_storage.exists(audit.whole_file):
        store(audit.whole_file, path)
    return audit


@transaction.atomic
def keep_rows(*, actor: Member, study: Study, threshold: float | None, heading: str = "") -> Job:
    """Notes the choice, and starts writing the rows whose score is at least `threshold`.

    `heading` names the score column, and may be left out if there is only one.
    """
    actor.require(Role.ADMIN)
    study.lock()
    audit = Audit.of(study)
    if audit is None or not audit.thresholds:
        raise InputError("This study is no audit of a file with a score column.")
    if not heading and len(audit.thresholds) == 1:
        (heading,) = audit.thresholds
    if heading not in audit.thresholds:
        raise InputError("Choose a score column: %(found)s.", found=listed(audit.thresholds))
    if threshold is None or not math.isfinite(threshold):
        raise InputError("The threshold must be a number.")
    if audit.job:
        cancel_job(actor=actor, job=audit.job)
    audit.heading, audit.threshold = heading, threshold
    subject = f"{heading} ≥ {threshold:.15g}"
    audit.job = KEEP.start(actor, subject=subject, page=study.get_absolute_url(), study=study.pk)
    audit.save(update_fields=["heading", "threshold", "job"])
    return audit.job


def write_rows(job: Job, progress: Progress) -> dict[str, Any]:
    audit = Audit.objects.filter(study=job.arguments["study"], job=job).first()
    if audit is None or audit.threshold is None:
        raise InputError("The study has been deleted, or another threshold has been chosen since.")
    reading = Reading(**audit.reading)

    def show(stage: str, done: int, total: int) -> None:
        progress(stage, min(done, audit.rows), audit.rows)

    with local_copy(audit.whole_file) as whole, scratch_folder() as folder:
        with (folder / "kept").open("wb") as out:
            rows, suffix = write_kept(whole, reading, audit.heading, audit.threshold, out, show)
        for earlier in list(stored_names(f"{audit.folder}/kept")):
            default_storage.delete(earlier)
        store(audit.kept_file(job), folder / "kept")
    stem = PurePosixPath(reading.name.removesuffix(".gz")).stem
    return {"rows": rows, "name": f"{stem}-kept.{suffix}"}


def kept_file(study: Study) -> tuple[str, str]:
    """What to call the latest kept rows, and where they are stored."""
    audit = Audit.of(study)
    if not (audit and audit.job and audit.has_kept_file):
        raise InputError("The kept rows have not been written yet. Choose a threshold first.")
    return audit.job.result["name"], audit.kept_file(audit.job)
