"""Starts the preview of a comparison of uploaded files, and the job that opens it.

The uploads wait in a draft import, whose latest job has the admin's choices.
"""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext_noop

from annotation.importing.actions import title_for
from annotation.models import Import
from earmark.errors import InputError
from projects.jobs.kinds import JobKind, cancel_job
from projects.models import Job, Member, Role

LEFT_OUT = "left_out"  # The role of a file that is not to be read.

PREVIEW = JobKind(
    "preview_comparison", gettext_noop("Reading the files"), "evaluation.comparing.work.preview"
)
COMPARE = JobKind(
    "comparison", gettext_noop("Setting up a comparison"), "evaluation.comparing.work.compare"
)


def chosen_for(batch: Import) -> dict[str, Any]:
    """The `choices` (the fields of `Choices`) and the files' `roles`, as they were last sent."""
    is_own = batch.job and batch.job.kind in (PREVIEW.name, COMPARE.name)
    arguments = batch.job.arguments if batch.job and is_own else {}
    return {key: arguments.get(key, {}) for key in ("choices", "roles")}


def current_preview(batch: Import) -> dict[str, Any] | None:
    """The result of the latest preview, unless files have been added since."""
    job = batch.job
    if not (job and job.kind == PREVIEW.name and job.state == Job.State.DONE):
        return None
    return job.result if job.arguments["uploads"] == batch.uploads.count() else None


def preview_comparison(*, actor: Member, batch: Import, chosen: Mapping[str, Any]) -> Job:
    return _start(PREVIEW, actor, batch, chosen)


def start_comparison(*, actor: Member, batch: Import, with_study: bool) -> Job:
    """Carries out what was previewed."""
    return _start(COMPARE, actor, batch, chosen_for(batch) | {"with_study": with_study})


@transaction.atomic
def _start(kind: JobKind, actor: Member, batch: Import, arguments: Mapping[str, Any]) -> Job:
    actor.require(Role.ADMIN)
    batch.refresh_from_db(from_queryset=Import.objects.select_for_update(no_key=True))
    if batch.job and batch.job.kind == COMPARE.name and batch.is_busy:
        return batch.job  # The button was pressed twice.
    if batch.state != Import.State.DRAFT:
        raise InputError("This import has already been started. Begin a new one.")
    paths = batch.uploads.order_by("path").values_list("path", flat=True)
    if not paths:
        raise InputError("Add some files first.")
    if batch.job:
        cancel_job(actor=actor, job=batch.job)
    batch.title, batch.summary = title_for([path.partition("/")[0] for path in paths]), None
    page = reverse("comparing:detail", args=[actor.project.slug, batch.pk])
    batch.job = kind.start(
        actor, subject=batch.title, page=page, batch=batch.pk, uploads=len(paths), **arguments
    )
    batch.save(update_fields=["title", "summary", "job"])
    return batch.job
