"""Reads an import's label files, and notes how each was read."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from annotation.formats import LabelFile
from annotation.formats.columns import Vocabulary, is_caption
from annotation.formats.grids import Grid, text_at
from annotation.formats.labels import labels_or_metadata_from, open_labels
from annotation.importing.hints import language_hint, split_hints
from annotation.importing.report import Outcome, Place, Report
from annotation.importing.sources import Source
from annotation.models.imports import Import
from ml.errors import InputError
from ml.progress import Progress
from ml.tokens import is_han
from projects.errors import explain
from projects.languages import language_name

SAMPLE_ROWS = 2


@dataclass(frozen=True)
class Table:
    """A label file, with the language and split of the rows that name none."""

    file: LabelFile
    language: str
    split: str


def read_tables(
    batch: Import,
    sources: Sequence[Source],
    real_names: Container[str],
    report: Report,
    progress: Progress,
) -> list[Table]:
    files = list(_readable(batch, sources, real_names, report, progress))
    splits = split_hints([file for file, _shown in files])
    tables = []
    for file, shown in files:
        language = batch.language or language_hint(file) or batch.project.language
        table = Table(file, language, batch.split or splits.get(file.name, ""))
        shown |= {"layout": file.layout, "language": language, "split": table.split}
        for row, error in file.problems:
            report.add(Outcome.SKIPPED, Place(file.name, row), detail=error)
        _check_script(table, report)
        tables.append(table)
    return tables


def _readable(
    batch: Import,
    sources: Sequence[Source],
    real_names: Container[str],
    report: Report,
    progress: Progress,
) -> Iterator[tuple[LabelFile, dict[str, Any]]]:
    vocabulary = Vocabulary({q.key: list(q.prompt.values()) for q in batch.project.questions.all()})
    for done, source in enumerate(sources, start=1):
        shown: dict[str, Any] = {"name": source.path}
        report.tables.append(shown)
        mapping = batch.columns.get(source.path, batch.columns.get("*"))
        try:
            with source.open() as path:
                grid, roles = open_labels(
                    path, vocabulary, encoding=batch.encoding, name=source.path, mapping=mapping
                )
            if grid.doubt:
                report.add(Outcome.WARNING, Place(source.path), detail=grid.doubt)
            shown["rows"] = len(grid.rows)
            shown["columns"] = [
                {
                    "heading": heading,
                    "role": role,
                    "sample": [text_at(row.cells, place)[:120] for row in grid.rows[:SAMPLE_ROWS]],
                }
                for place, (heading, role) in enumerate(zip(grid.header, roles, strict=True))
            ]
            file = labels_or_metadata_from(grid, roles, mapped=bool(mapping), real_names=real_names)
            _check_captions_found(grid, roles, report)
            yield file, shown
        except InputError as error:
            shown["error"] = explain(error)
            report.add(Outcome.REFUSED, Place(source.path), detail=error)
        progress("Reading label files", done, len(sources))


def _check_captions_found(grid: Grid, roles: Sequence[str], report: Report) -> None:
    """A table of details may be one of captions, under a heading that is not known."""
    unread = [text for text, role in zip(grid.header, roles, strict=True) if text and not role]
    if unread and not any(map(is_caption, roles)):
        detail = _(
            "%(name)s gave no captions. If one of these columns holds them, say so: %(columns)s."
        ) % {"name": grid.name, "columns": ", ".join(heading[:40] for heading in unread[:20])}
        report.add(Outcome.WARNING, Place(grid.name), detail=detail)


def _check_script(table: Table, report: Report) -> None:
    """Catches the commonest slip: English captions left to default to Chinese, or the reverse."""
    sample = [label.caption for label in table.file.labels[:100] if not label.language]
    chinese = sum(any(map(is_han, caption)) for caption in sample)
    if sample and chinese == {"zh": 0, "en": len(sample)}.get(table.language):
        detail = _(
            "The captions in %(name)s go in as %(language)s, but do not look like it. "
            "If that is wrong, name their language."
        ) % {"name": table.file.name, "language": language_name(table.language)}
        report.add(Outcome.WARNING, Place(table.file.name), detail=detail)
