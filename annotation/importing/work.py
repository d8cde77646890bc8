"""Runs imports: of uploaded files in a job, and of local files for a command."""

import functools
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from django.utils.translation import gettext_noop

from annotation.importing.actions import title_for, unanswered, unsaved_import
from annotation.importing.pipeline import run_import
from annotation.importing.report import Report
from annotation.importing.sources import Source, local_sources
from annotation.importing.undoing import revert_import
from annotation.models import Import
from earmark.errors import InputError
from earmark.progress import Progress, no_progress
from earmark.tables import ENCODING
from projects.audit import audit
from projects.files import local_copy, remove_folder, store
from projects.models import Job, Member


def import_paths(
    *,
    actor: Member,
    paths: Sequence[Path],
    dry_run: bool = False,
    progress: Progress = no_progress,
    **options: Any,
) -> tuple[Import, Report]:
    """Imports local files. For commands only: a request must never name the server's files.

    The import has no number after a dry run, or if a file needs an answer: nothing was stored.
    """
    batch = unsaved_import(actor=actor, **options)
    sources = list(local_sources(paths))
    if dry_run:
        return batch, run_import(batch, sources, progress, dry_run=True)
    batch.title = title_for([source.within or source.name for source in sources])
    batch.state = Import.State.STARTED
    batch.save()
    audit(actor, gettext_noop("Import files"), batch)
    report = run_import(batch, sources, progress)
    if report.needs_answer:
        batch.delete()
    else:
        _save_report(batch, report, Import.State.DONE)
    return batch, report


def preview(job: Job, progress: Progress) -> dict[str, int]:
    batch = _import_of(job, Import.State.DRAFT)
    report = run_import(batch, _uploaded(batch), progress, dry_run=True)
    return _save_report(batch, report, Import.State.DRAFT)


def import_uploads(job: Job, progress: Progress) -> dict[str, int]:
    batch = _import_of(job, Import.State.STARTED, Import.State.DONE)
    if batch.state == Import.State.STARTED:
        report = run_import(batch, _uploaded(batch), progress)
        if report.needs_answer:
            _save_report(batch, report, Import.State.DRAFT)
            raise unanswered(batch)
        _save_report(batch, report, Import.State.DONE)
    _drop_uploads(batch)
    return (batch.summary or {})["counts"]


def undo(job: Job, progress: Progress) -> dict[str, int]:
    batch = _import_of(job, *Import.State)
    counts = revert_import(batch, progress)
    _drop_uploads(batch)
    return counts


def _import_of(job: Job, *states: Import.State) -> Import:
    """The job's import, which must be in one of `states`: an old job can be resumed too late."""
    batch = job.project.imports.filter(job=job, state__in=states).first()
    if batch is None:
        raise InputError("This import has been changed or removed since.")
    return batch


def _uploaded(batch: Import) -> Iterator[Source]:
    for upload in sorted(batch.uploads.all(), key=lambda upload: (upload.path, upload.pk)):
        first, _, rest = upload.path.partition("/")
        opener = functools.partial(local_copy, upload.stored)
        yield Source(rest or first, upload.size, opener, within=first if rest else "")


def _save_report(batch: Import, report: Report, state: Import.State) -> dict[str, int]:
    batch.state, batch.summary = state, report.summary()
    current = Import.objects.filter(pk=batch.pk, job=batch.job)
    if current.exists():  # Not if the admin has asked for another preview meanwhile.
        text = io.StringIO(newline="")
        report.write(text)
        store(batch.report_name, io.BytesIO(text.getvalue().encode(ENCODING)))
        current.update(state=state, summary=batch.summary)
    return batch.summary["counts"]


def _drop_uploads(batch: Import) -> None:
    remove_folder(f"{batch.folder}/uploads")
    batch.uploads.all().delete()
