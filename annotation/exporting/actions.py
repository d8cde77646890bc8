"""What an admin can do with exports. Pages, the API and the command all come through here."""

from typing import Any

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext_noop

from annotation.corpus_queries import find_snapshot
from annotation.exporting.jobs import EXPORT
from annotation.exporting.timed_layouts import TIMED_LAYOUTS
from annotation.exporting.writing import Dataset
from annotation.models import Export
from earmark.errors import InputError
from projects.deletion import delete
from projects.jobs.kinds import cancel_job
from projects.models import Member, Role, audit

CHOICES = ("layout", "snapshot", "language", "split", "scene")


def open_dataset(*, actor: Member, **choices: Any) -> Dataset:
    """The data to export, for a caller that writes it at once and not in a job."""
    export = _unsaved(actor, choices)
    audit(actor, gettext_noop("Export the dataset"), export.stem)
    return Dataset(export)


def captions_file(*, actor: Member, **choices: Any) -> tuple[str, bytes]:
    """The name and contents of the label file alone."""
    dataset = open_dataset(actor=actor, **choices)
    return dataset.file_name, dataset.one_file()


@transaction.atomic
def start_export(*, actor: Member, **choices: Any) -> Export:
    export = _unsaved(actor, choices)
    page = reverse("exporting:list", args=[actor.project.slug])
    export.job = EXPORT.start(actor, subject=str(export), page=page)
    export.save()
    return export


def delete_export(*, actor: Member, export: Export) -> None:
    if export.job:
        cancel_job(actor=actor, job=export.job)
    delete(actor, export, name=str(export))


def _unsaved(actor: Member, choices: dict[str, Any]) -> Export:
    actor.require(Role.ADMIN)
    export = Export(project=actor.project, **choices)
    if export.layout in TIMED_LAYOUTS and not actor.project.is_timed:
        raise InputError("This project is not timed, so its captions have no events.")
    if export.snapshot is not None:
        find_snapshot(actor.project, export.snapshot)
    return export
