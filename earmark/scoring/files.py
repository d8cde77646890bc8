"""Scores captions that are in files or in memory, with no project and no database."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from earmark.files import Label, LabelFile, Where
from earmark.files.candidates import Candidates, check_not_references, match_candidates
from earmark.files.choosing import ColumnChoice
from earmark.files.labels import Source, check_headings, read_source
from earmark.files.values import usual_code
from earmark.messages import Message
from earmark.metrics.measure import Options
from earmark.metrics.sentences import Sentence
from earmark.progress import Progress
from earmark.scoring.comparison import compare
from earmark.scoring.references import (
    Warn,
    languages_of,
    select_captions,
    training_split_of,
    without_drafted,
    without_generated,
)
from earmark.scoring.results import ScoringResult


@dataclass(frozen=True)
class Sources:
    references: Source
    candidates: Path | None = None  # One system, which goes by its file's name.
    train: Source | None = None
    split: str = ""
    train_split: str = ""
    language: str = ""
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # Roles by heading, for any file.
    with_generated: bool = False  # Whether a machine's captions may be references.
    systems: Mapping[str, Source] = field(default_factory=dict)  # Any others, by name.
    with_drafted: bool = False  # Whether a system may be scored against references it drafted.
    where: Where = field(default_factory=dict)  # The rows to read, in any file with the column.


def score_files(
    sources: Sources,
    options: Options,
    warn: Warn,
    progress: Progress,
    on_columns: Callable[[ColumnChoice], object] = lambda columns: None,
) -> ScoringResult:
    """Reads the files and compares them. `on_columns` is called with each file's columns."""
    by_name = {sources.candidates.name: sources.candidates} if sources.candidates else {}
    by_system = {**by_name, **sources.systems}
    has_both = any(_is_same(each, sources.references) for each in by_system.values())
    read_files: list[LabelFile] = []

    def read(source: Source, name: str, clips: Iterable[str] | None = None) -> LabelFile:
        """Reads a system's captions for `clips`, or without them references."""
        is_system, is_both = clips is not None, has_both and _is_same(source, sources.references)
        file = read_source(
            source,
            name,
            clips=clips,
            encoding=sources.encoding,
            candidates=is_system,
            mapping=sources.columns,
            where=sources.where,
            strict=False,
            by_row=is_both,
        )
        on_columns(file.columns)
        read_files.append(file)
        if is_system:
            return file
        for _, error in file.problems:
            warn(error)
        return file if sources.with_generated else without_generated(file, warn)

    def sentence(label: Label) -> Sentence:
        return Sentence.of(label.caption, options.tokenizer, label.tokens)

    def sentences(chosen: Mapping[str, list[Label]]) -> dict[str, list[Sentence]]:
        return {clip: [*map(sentence, labels)] for clip, labels in chosen.items()}

    file = read(sources.references, "references")
    system_files = _one_for_each_system(
        {name: read(source, name, file.clips) for name, source in by_system.items()}
    )
    train_file = None if sources.train is None else read(sources.train, "train")
    check_headings([*sources.columns, *sources.where], read_files)

    found = {name: _match(own, file, warn) for name, own in system_files.items()}
    systems = {
        name: {clip: sentence(label) for clip, label in own.captions.items() if label}
        for name, own in found.items()
    }
    covered = {file.clips[clip].split for own in found.values() for clip in own.captions}
    split = sources.split or (covered.pop() if len(covered) == 1 else "")
    chosen = select_captions(file, split, sources.language)
    references = sentences(without_drafted(chosen, systems, sources.with_drafted, warn))
    language = usual_code(sources.language) or min(languages_of(file), default=options.language)

    train = {}
    if train_file:
        train_split = sources.train_split or training_split_of(train_file)
        train = sentences(select_captions(train_file, train_split, sources.language))
        if seen := len(train.keys() & references.keys()):
            warn(
                Message(
                    "%(name)s names %(count)s of the scored clips, which may flatter the deaf "
                    "baseline.",
                    name=train_file.name,
                    count=seen,
                )
            )
    given = {name: own.scores for name, own in found.items()}
    options = replace(options, language=language)
    counts = (sum(bool(each.tokens) for each in own) for own in references.values())
    options = options.fitted_to_counts(counts, warn)
    recordings = {name: clip.source for name, clip in file.clips.items()}
    return compare(references, systems, [*train.values()], options, progress, given, recordings)


def _is_same(first: Source, second: Source) -> bool:
    if isinstance(first, str | PathLike) and isinstance(second, str | PathLike):
        return Path(first) == Path(second)
    return first is second


def _match(system: LabelFile, references: LabelFile, warn: Warn) -> Candidates:
    parts = {name: clip.part for name, clip in references.clips.items()}
    found = match_candidates(system, references.clips, parts, references.ids)
    texts = {clip: [each.caption for each in own] for clip, own in references.by_clip().items()}
    check_not_references(system, found, texts)
    for warning in found.warnings:
        warn(warning)
    return found


def _one_for_each_system(files: Mapping[str, LabelFile]) -> dict[str, LabelFile]:
    """A file's systems go by their own names, and beside other files also by its name."""
    return {
        f"{name}: {system}" if file.systems and len(files) > 1 else system: own
        for name, file in files.items()
        for system, own in (file.systems or {name: file}).items()
    }
