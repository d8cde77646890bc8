"""Adds a system from an upload, which a job reads unless it is small."""

from dataclasses import asdict
from typing import Any, cast

from django.core.files import File
from django.utils.translation import gettext_noop

from annotation.corpus_queries import find_snapshot
from annotation.upload_jobs import UploadKind
from captioning.models import Snapshot
from captioning.uploads import check_captions_size
from earmark.files.choosing import ColumnChoice
from evaluation.scoring.uploads import upload_system
from projects.errors import explain, explain_first
from projects.models import Member

SYSTEM_FILE = UploadKind(
    "read_system", gettext_noop("Reading a file"), reader="evaluation.scoring.jobs.read_system"
)


def add_uploaded_system(
    *, actor: Member, file: File, snapshot: Snapshot | None = None, **options: Any
) -> dict[str, Any]:
    """As `upload_system`. Returns the `system`'s id, `warnings`, and `columns` with a `notice`."""
    check_captions_size(file)
    return SYSTEM_FILE.read(actor, file, snapshot=snapshot and snapshot.number, **options)


def read_system(*, actor: Member, snapshot: int | None, **options: Any) -> dict[str, Any]:
    choices: list[ColumnChoice] = []
    found = cast(Snapshot, find_snapshot(actor.project, snapshot)) if snapshot else None
    system, warnings = upload_system(
        actor=actor, snapshot=found, on_columns=choices.append, **options
    )
    return {
        "system": system.pk,
        "warnings": explain_first(warnings),
        "columns": asdict(choices[0]),
        "notice": explain(choices[0].notice()),
    }
