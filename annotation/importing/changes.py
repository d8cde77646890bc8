"""The changes that an import will make to one clip."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from annotation.importing.report import Place
from earmark.files import Label


class FileLabels(NamedTuple):
    file: str
    language: str  # Of the labels that name none.
    labels: Sequence[Label]


@dataclass(slots=True)
class Change:
    name: str
    place: Place
    facts: dict[str, Any] = field(default_factory=dict)  # From columns: they replace what is there.
    defaults: dict[str, Any] = field(default_factory=dict)  # From the form: they only fill gaps.
    media: dict[str, Any] = field(default_factory=dict)  # The fields of a `Recording`.
    cut_from: str = ""  # For a piece, the content hash of the whole recording.
    cut_seconds: float = 0
    captions: list[FileLabels] = field(default_factory=list)

    @property
    def labels(self) -> list[Label]:
        return [label for from_file in self.captions for label in from_file.labels]
