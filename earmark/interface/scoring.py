"""Compares systems with people and controls, as `earmark score` does."""

import os
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from earmark.errors import InputError
from earmark.files.candidates import (
    Candidates,
    check_not_references,
    close_open_ends,
    match_candidates,
)
from earmark.files.choosing import ColumnChoice, Where
from earmark.files.label_rows import LabelFile
from earmark.files.labels import Source, check_headings, is_path, is_table, read_source
from earmark.files.opening import LABEL_SUFFIXES
from earmark.files.timed import are_events
from earmark.interface.labels import Labels, unwrapped, warn
from earmark.interface.timed import FilesToScore, choose_reading
from earmark.messages import Message
from earmark.metrics.measure import chosen_options, with_timed_settings
from earmark.metrics.registry import LABELS, TIMED_METRICS, WORD_METRICS
from earmark.metrics.sentences import Protocol, Sentence
from earmark.progress import Progress, no_progress
from earmark.scoring.authorship import has_machine_references
from earmark.scoring.comparison import compare
from earmark.scoring.findings import Findings
from earmark.scoring.references import (
    Warn,
    as_references,
    language_of,
    select_captions,
    tokenized,
    training_captions,
    with_silence,
    without_drafted,
)
from earmark.scoring.results import (
    DEAF,
    HUMAN,
    ScoreRow,
    ScoringResult,
    shuffled_key,
    system_key,
    untimed_key,
)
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
        """What `earmark score --json` prints. `undefined` says why a score is null.

        The first system's rows are `candidates`, `shuffled` and `untimed`. Any other's go by their
        `ScoreRow.key`.
        """
        result = self.comparison
        systems = [row for row in result.rows if row.kind == "system"]
        named = {HUMAN: "human", DEAF: "deaf"}
        for first in systems[:1]:
            named |= {first.key: "candidates", shuffled_key(first.name): "shuffled"}
            named[untimed_key(first.name)] = "untimed"
        keys = {row.key: named.get(row.key, row.key) for row in result.rows}
        scores: dict[str, Any] = {
            named[row.key]: result.scores_of(row) for row in result.rows if row.key in named
        }
        undefined = self.undefined
        if deaf := result.row(DEAF):
            scores["deaf"] = {"caption": deaf.name, **scores["deaf"]}
        if (LABELS.keys() & result.columns) - result.human.scores.keys():
            undefined["human"] = "Too few clips have a second reference to score one against."
        return {
            "clips": len(result.clips),
            "recordings": result.recordings,
            "column_clips": result.column_clips,
            "verdict": Findings(result).verdict().text,
            "left_out": result.left_out,
            "empty": sum(system.repetition.empty for system in result.systems),
            "copies": sum(system.copies for system in result.systems),
            "signature": result.signature,
            **scores,
            "systems": self.systems,
            "deaf_captions": result.deaf_sentences,
            "signatures": result.signatures,
            "undefined": undefined,
            "ci95": {keys[row.key]: row.intervals for row in result.rows},
            "repetition": {keys[row.key]: asdict(row.repetition) for row in result.rows},
            "commonest": {row.name: row.commonest for row in systems if row.commonest},
            "comparisons": [
                {
                    "a": keys[gap.first],
                    "b": keys[gap.second],
                    "metric": gap.column,
                    "difference": gap.difference,
                    "ci95": gap.interval,
                    "p": gap.p,
                }
                for gap in result.gaps
                if gap.column in result.columns
            ],
        }

    def __repr__(self) -> str:
        return f"{self.findings[0]}\n\n{as_markdown(self.table())}"

    def _repr_html_(self) -> str:
        return as_html(self.table(), lead=self.findings)

    @property
    def _first(self) -> ScoreRow:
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
    match: str | None = None,
    collar: float | None = None,
    segment: float | None = None,
    default_metrics: Sequence[str] = WORD_METRICS,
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
    Unless metrics are named, they are the timed ones where a system finds its own spans, and else
    `default_metrics`. The other arguments are the command's options. Raises `InputError` for bad
    input.
    """
    by_system = {name: unwrapped(own) for name, own in _by_system(candidates, references).items()}
    references = unwrapped(references)
    has_both = any(_is_same(each, references) for each in by_system.values())
    settings = with_timed_settings(settings, match=match, collar=collar, segment=segment)
    options = chosen_options(preset, protocol, tokenizer, metrics, model=model, settings=settings)
    is_default = metrics is None and preset is None

    def read(
        source: Source, name: str, timed: bool, clips: Iterable[str] | None = None
    ) -> LabelFile:
        """Reads a system's captions for `clips`, or without them references."""
        return read_source(
            source,
            name,
            clips=clips,
            encoding=encoding,
            candidates=clips is not None,
            mapping=columns or {},
            where=where or {},
            strict=False,
            by_row=has_both and _is_same(source, references),
            timed=timed,
        )

    def read_both(timed: bool) -> FilesToScore:
        file = read(references, "references", timed)
        files = {name: read(x, name, file.has_events, file.clips) for name, x in by_system.items()}
        return FilesToScore(file, files)

    asks_for_timed = (
        "timed" in settings if is_default else bool({*TIMED_METRICS} & {*options.metrics})
    )
    file, system_files, is_timed = choose_reading(read_both, asks_for_timed=asks_for_timed)
    if is_default:
        is_timed = is_timed or asks_for_timed
        options = replace(options, metrics=TIMED_METRICS if is_timed else default_metrics)
    train_file = None if train is None else read(unwrapped(train), "train", file.has_events)
    files = [file, *system_files.values(), *filter(None, [train_file])]
    for each in files:
        on_columns(each.columns)
    check_headings([*(columns or ()), *(where or ())], files)
    file = as_references(file, on_warning, with_generated)

    found = {name: _match(own, file, on_warning) for name, own in _systems_in(system_files).items()}
    systems = {name: _sentences(own, options.tokenizer) for name, own in found.items()}
    covered = {file.clips[clip].split for own in found.values() for clip in own.captions}
    chosen = select_captions(file, split or (covered.pop() if len(covered) == 1 else ""), language)
    chosen = without_drafted(chosen, systems, with_drafted, on_warning)
    truth = with_silence(tokenized(chosen, options.tokenizer), file)
    training = {}
    if train_file:
        train_file = as_references(train_file, on_warning, with_generated)
        training = training_captions(train_file, train_split, language, truth, on_warning)
    options = replace(options, language=language_of(file, language))
    result = compare(
        truth,
        systems,
        [*tokenized(training, options.tokenizer).values()],
        options.with_usable_protocol(truth.values(), on_warning),
        progress,
        given={name: own.scores for name, own in found.items()},
        sources={name: clip.source for name, clip in file.clips.items()},
    )
    is_by_machine = has_machine_references(chosen, systems.values())
    return Scores(result.with_machine_references() if is_by_machine else result)


def _is_same(first: Source, second: Source) -> bool:
    if isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike):
        return Path(first) == Path(second)
    return first is second


def _match(system: LabelFile, references: LabelFile, warn: Warn) -> Candidates:
    """The system's caption for each of the references' clips."""
    parts = {name: clip.part for name, clip in references.clips.items()}
    found = match_candidates(system, references.clips, parts, references.ids)
    close_open_ends(system, found, references.durations)
    texts = {clip: [each.caption for each in own] for clip, own in references.by_clip().items()}
    check_not_references(system, found, texts)
    for warning in found.warnings:
        warn(warning)
    return found


def _systems_in(files: Mapping[str, LabelFile]) -> dict[str, LabelFile]:
    """A file's systems go by their own names, and beside other files also by its name."""
    return {
        f"{name}: {system}" if file.systems and len(files) > 1 else system: own
        for name, file in files.items()
        for system, own in (file.systems or {name: file}).items()
    }


def _sentences(system: Candidates, tokenizer: Tokenizer) -> dict[str, Sentence]:
    labels = {clip: label for clip, label in system.captions.items() if label}
    return {
        clip: Sentence.of(each.caption, tokenizer, each.tokens, each.events)
        for clip, each in labels.items()
    }


def _by_system(candidates: Any, references: Source) -> Mapping[str, Source]:
    """Each system's captions by its name, from any form that `score` takes as `candidates`."""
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
    """Tells a path from a caption: by its type, or else by its suffix."""
    is_named = isinstance(value, str) and value.lower().endswith(LABEL_SUFFIXES)
    return is_named or isinstance(value, os.PathLike)


def _is_system(key: object, value: object, clips: Container[object]) -> bool:
    """Whether `value` is many clips' captions. The COCO tools give each clip a list of one."""
    if isinstance(value, list | tuple):
        return len(value) > 1 and key not in clips and not are_events(value)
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
