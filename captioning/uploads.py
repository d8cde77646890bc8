"""Reads an uploaded file of a machine's captions, for a system or for drafts."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.files import File
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from annotation.upload_jobs import UploadKind, local_upload
from annotation.uploads import ROLE_NAMES, TableUploadForm
from earmark.errors import InputError
from earmark.files.choosing import Where
from earmark.files.label_rows import LabelFile
from earmark.files.labels import read_labels
from projects.models import Member

MAX_MEGABYTES = 20  # About 200,000 captions.
CAPTION_COLUMNS = UploadKind(
    "read_caption_columns", gettext_noop("Reading a file"), reader="captioning.uploads.read_columns"
)


def check_captions_size(file: File) -> None:
    if file.size > MAX_MEGABYTES * 1_000_000:
        raise InputError(
            "%(name)s is larger than the %(limit)s MB that a system's captions may take.",
            name=file.name,
            limit=MAX_MEGABYTES,
        )


def read_uploaded_captions(
    file: File,
    mapping: Mapping[str, str] | None = None,
    where: Where | None = None,
    *,
    timed: bool = False,
) -> LabelFile:
    """For the reader of an `UploadKind`, and not for a view."""
    check_captions_size(file)
    with local_upload(file) as path:
        return read_labels(
            path, name=file.name or "", candidates=True, mapping=mapping, where=where, timed=timed
        )


def read_columns(*, actor: Member, file: File, **answers: Any) -> dict[str, Any]:
    labels = read_uploaded_captions(file, **answers, timed=actor.project.is_timed)
    return {"columns": [column._asdict() for column in labels.previews]}


class CaptionsUploadForm(TableUploadForm):
    roles = {
        **{
            role: ROLE_NAMES[role]
            for role in ("", "file_name", "caption", "tokens", "offset", "end")
        },
        "system": _("System"),
        "score": _("Score"),
    }

    def previews(self, file: File) -> Sequence[Mapping[str, Any]]:
        return list(CAPTION_COLUMNS.read(self.actor, file, **self.answers._asdict())["columns"])
