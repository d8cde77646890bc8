"""Reads a label file into a dict of captions."""

import warnings
from collections.abc import Iterator, Mapping

from earmark.files.choosing import Where
from earmark.files.label_rows import Label, LabelFile
from earmark.files.labels import Source, read_source
from earmark.messages import Message
from earmark.tables import Table, as_html

ROWS_SHOWN = 10


class Labels(Mapping[str, list[str]]):
    """Each clip's captions, by its name. `score` and `Scorer` take it as it is."""

    def __init__(self, file: LabelFile) -> None:
        self.file = file
        self._by_clip = {clip: [e.caption for e in own] for clip, own in file.by_clip().items()}

    @property
    def rows(self) -> list[Label]:
        """Every caption, with its `file_name`, `language`, `rater`, `answers` and `events`."""
        return self.file.labels

    @property
    def splits(self) -> dict[str, str]:
        """Each clip's split, which is empty where the file names none."""
        return {clip: facts.split for clip, facts in self.file.clips.items()}

    def __getitem__(self, clip: str) -> list[str]:
        return self._by_clip[clip]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_clip)

    def __len__(self) -> int:
        return len(self._by_clip)

    def __repr__(self) -> str:
        return f"<Labels of {self.file.name}: {len(self.rows):,} captions, {len(self):,} clips>"

    def _repr_html_(self) -> str:
        rows = [[label.file_name, label.caption] for label in self.rows[:ROWS_SHOWN]]
        note = f"Captions: {len(self.rows):,}. Clips: {len(self):,}. {self.file.columns.notice()}"
        return as_html(Table("labels", self.file.name, ["file_name", "caption"], rows, note))


def read_labels(
    source: Source,
    *,
    candidates: bool = False,
    columns: Mapping[str, str] | None = None,
    where: Where | None = None,
    encoding: str | None = None,
    timed: bool = False,
) -> Labels:
    """Reads references, or with `candidates` a system's captions, in any layout.

    `columns` gives the roles of unclear columns by heading, as in `{"Notes": "caption"}`, and
    `where` chooses rows, as in `{"split": "test"}`. With `timed`, times are events of whole clips.
    """
    file = read_source(
        source,
        "labels",
        candidates=candidates,
        mapping=columns,
        where=where,
        encoding=encoding,
        timed=timed,
    )
    for _, problem in file.problems:
        warn(problem)
    return Labels(file)


def unwrapped(source: Source) -> Source:
    """For `Labels`, the file itself, which also has the splits, languages and tokens."""
    return source.file if isinstance(source, Labels) else source


def warn(problem: Message | str) -> None:
    warnings.warn(str(problem), stacklevel=3)
