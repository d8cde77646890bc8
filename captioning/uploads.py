"""Reads an uploaded file of a machine's captions, for a system or for drafts."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from annotation.uploads import ROLE_NAMES, TableUploadForm, local_upload
from earmark.errors import InputError
from earmark.files.choosing import ColumnPreview, Where
from earmark.files.label_rows import LabelFile
from earmark.files.labels import read_labels

MAX_MEGABYTES = 20  # About 200,000 captions.


def read_uploaded_captions(
    file: UploadedFile,
    mapping: Mapping[str, str] | None = None,
    where: Where | None = None,
    *,
    timed: bool = False,
) -> LabelFile:
    if (file.size or 0) > MAX_MEGABYTES * 1_000_000:
        raise InputError(
            "%(name)s is larger than the %(limit)s MB that a system's captions may take.",
            name=file.name,
            limit=MAX_MEGABYTES,
        )
    with local_upload(file) as path:
        return read_labels(
            path, name=file.name or "", candidates=True, mapping=mapping, where=where, timed=timed
        )


class CaptionsUploadForm(TableUploadForm):
    roles = {
        **{
            role: ROLE_NAMES[role]
            for role in ("", "file_name", "caption", "tokens", "offset", "end")
        },
        "system": _("System"),
        "score": _("Score"),
    }

    def __init__(self, *args: Any, is_timed: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.is_timed = is_timed

    def read(self, file: UploadedFile) -> LabelFile:
        return read_uploaded_captions(file, *self.answers, timed=self.is_timed)

    def previews(self, file: UploadedFile) -> Sequence[ColumnPreview]:
        return self.read(file).previews
