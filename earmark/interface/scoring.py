"""Compares systems with people and controls, as `earmark score` does."""

import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.files import Where
from earmark.files.choosing import ColumnChoice
from earmark.files.labels import Source, is_path, is_table
from earmark.interface.labels import Labels, unwrapped, warn
from earmark.messages import Message
from earmark.metrics.measure import chosen_options
from earmark.metrics.sentences import Protocol
from earmark.progress import Progress, no_progress
from earmark.scoring import files, json_output
from earmark.scoring.findings import Findings
from earmark.scoring.results import DEAF, Row, ScoringResult, system_key
from earmark.scoring.tables import scores_table
from earmark.tables import Table, as_html, as_markdown, write_table
from earmark.text.tokens import Tokenizer


@dataclass(frozen=True, repr=False)
class Scores:
    """The result of `score`. A score that could not be computed is None, with its reason."""

    comparison: ScoringResult  # Every row, interval and paired test.

    @property
    def scores(self) -> dict[str, float | None]:
        """The first system's scores by column or, without any system, people's."""
        return self.comparison.scores_of(self._first)

    @property
    def intervals(self) -> dict[str, list[float]]:
        """The 95% confidence intervals of `scores`."""
        return self._first.intervals

    @property
    def per_clip(self) -> dict[str, dict[str, Any]]:
        """The values behind `scores`, and any notes on them, by column and then by clip."""
        result, key = self.comparison, self._first.key
        columns = result.per_clip[key] | result.notes.get(key, {})
        return {name: dict(zip(result.clips, own, strict=True)) for name, own in columns.items()}

    @property
    def systems(self) -> dict[str, dict[str, float | None]]:
        result = self.comparison
        return {row.name: result.scores_of(row) for row in result.rows if row.kind == "system"}

    @property
    def human(self) -> dict[str, float | None]:
        return self.comparison.scores_of(self.comparison.human)

    @property
    def deaf(self) -> dict[str, float | None] | None:
        """The deaf baseline's scores. None for a single clip without training captions."""
        row = self.comparison.row(DEAF)
        return self.comparison.scores_of(row) if row else None

    @property
    def undefined(self) -> dict[str, str]:
        return {column: reason.text() for column, reason in self.comparison.undefined.items()}

    @property
    def signature(self) -> str:
        return self.comparison.signature

    @property
    def findings(self) -> list[str]:
        """The verdict, and then the warnings and notes."""
        findings = Findings(self.comparison)
        return [finding.text for finding in [findings.verdict(), *findings.call_outs()]]

    def p_value(self, first: str, second: str, column: str) -> float | None:
        """Of the difference between two systems, corrected for the number of pairs."""
        if unknown := {first, second} - self.systems.keys():
            raise KeyError(min(unknown))
        gap = self.comparison.gap(system_key(first), system_key(second), column)
        return gap.p if gap else None

    def table(self, *, percent: bool = False, intervals: bool = True) -> Table:
        return scores_table(self.comparison, percent=percent, intervals=intervals)

    def write_table(
        self, path: str | os.PathLike[str], *, percent: bool = False, intervals: bool = True
    ) -> None:
        """Writes the table as LaTeX, Markdown or CSV, by the path's suffix."""
        write_table(self.table(percent=percent, intervals=intervals), Path(path))

    def as_json(self) -> dict[str, Any]:
        return json_output.as_json(self.comparison)

    def __repr__(self) -> str:
        return f"{self.findings[0]}\n\n{as_markdown(self.table())}"

    def _repr_html_(self) -> str:
        return as_html(self.table(), lead=self.findings)

    @property
    def _first(self) -> Row:
        rows = self.comparison.rows
        return next((row for row in rows if row.kind == "system"), self.comparison.human)


def score(
    candidates: Source | None,
    references: Source,
    *,
    metrics: str | Sequence[str] | None = None,
    protocol: Protocol | None = None,
    tokenizer: Tokenizer | None = None,
    preset: str | None = None,
    train: Source | None = None,
    model: str = "",
    settings: Mapping[str, Any] | None = None,
    split: str = "",
    train_split: str = "",
    language: str = "",
    columns: Mapping[str, str] | None = None,
    where: Where | None = None,
    encoding: str | None = None,
    with_generated: bool = False,
    with_drafted: bool = False,
    on_warning: Callable[[Message], object] = warn,
    on_columns: Callable[[ColumnChoice], object] = lambda columns: None,
    progress: Progress = no_progress,
) -> Scores:
    """Scores one system or several beside people and controls, with intervals and paired tests.

    `candidates` is one system's captions, a dict of systems by name, or a list of their files.
    The metrics are BLEU, ROUGE-L and CIDEr-D unless others are named. The other arguments are the
    command's options. Raises `InputError` for bad input.
    """
    options = chosen_options(
        preset, protocol, tokenizer, metrics, model=model, settings=settings or {}
    )
    sources = files.Sources(
        unwrapped(references),
        systems={name: unwrapped(own) for name, own in _by_system(candidates, references).items()},
        train=None if train is None else unwrapped(train),
        split=split,
        train_split=train_split,
        language=language,
        encoding=encoding,
        columns=columns or {},
        where=where or {},
        with_generated=with_generated,
        with_drafted=with_drafted,
    )
    return Scores(files.score_files(sources, options, on_warning, progress, on_columns))


def _by_system(candidates: Any, references: Source) -> Mapping[str, Source]:
    if candidates is None:
        return {}
    if is_path(candidates):
        return _by_file_name([Path(candidates)])
    if isinstance(candidates, list | tuple) and all(map(_is_file, candidates)):
        return _by_file_name([*map(Path, candidates)])
    if isinstance(candidates, dict) and candidates and not is_table(candidates):
        clips = references if isinstance(references, Mapping) else {}
        if all(_is_system(name, own, clips) for name, own in candidates.items()):
            return {str(name): own for name, own in candidates.items()}
    return {"candidates": candidates}


def _is_file(value: object) -> bool:
    """Tells a path from a caption: by its type, or else by a table's suffix."""
    suffixes = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".yaml", ".yml", ".txt")
    is_named = isinstance(value, str) and value.lower().endswith(suffixes)
    return is_named or isinstance(value, os.PathLike)


def _is_system(key: object, value: object, clips: Container[object]) -> bool:
    """Whether `value` is many clips' captions. The COCO tools give each clip a list of one."""
    if isinstance(value, list | tuple):
        return len(value) > 1 and key not in clips
    return _is_file(value) or isinstance(value, Labels | dict) or hasattr(value, "to_json")


def _by_file_name(paths: Sequence[Path]) -> dict[str, Path]:
    """Names the files without their suffixes, and with as much more as tells them apart."""
    whole = [path.resolve() for path in paths]
    if twice := next((path for path in whole if whole.count(path) > 1), None):
        raise InputError("%(name)s is given twice as a system.", name=twice.name)

    def spellings(path: Path) -> Iterable[str]:
        return [path.stem, f"{path.resolve().parent.name}/{path.stem}", path.name, str(path)]

    every = [name for path in paths for name in set(spellings(path))]
    return {
        next((name for name in spellings(path) if every.count(name) == 1), str(path)): path
        for path in paths
    }
