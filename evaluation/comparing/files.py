"""Reads the files of captions that a comparison is given: systems' files, and references."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import regex

from annotation.importing.given_files import Source
from annotation.models import Import
from earmark.errors import InputError
from earmark.files.label_rows import LabelFile
from earmark.files.labels import read_labels
from earmark.files.sampling import Sample
from earmark.interface.timed import FilesToScore, choose_reading

SYSTEM, REFERENCES = "system", "references"

# The layouts in which datasets publish what people wrote, and what such files are called.
_DATASET_LAYOUTS = ("audiocaps", "clotho", "dcase", "label_studio", "macs", "mturk", "paper")
_DATASET_NAME = re.compile(r"(?<![a-z])(references?|refs?|human|gt|ground.?truth)(?![a-z])|参考")
_PREDICTIONS_NAME = re.compile("pred|candidate|hyp|output|generated")
# Japanese comes before Chinese, whose characters it also uses.
_SCRIPTS = {"ja": r"[\p{Hiragana}\p{Katakana}]", "ko": r"\p{Hangul}", "zh": r"\p{Han}"}
LANGUAGE_SAMPLE = 100


@dataclass
class CaptionFile:
    source: Source
    role: str
    labels: LabelFile | None = None
    error: InputError | None = None  # Why it cannot be used as it is.
    sample: Sample | None = None  # In an audit, whose `labels` are only the drawn rows.
    timed: LabelFile | None = None  # With its times as events of whole clips, if it has any.

    @property
    def marks_spans(self) -> bool:
        """Whether it has events, and not one start and end that say where each clip was cut."""
        if self.timed is None:
            return False
        has_parts = self.labels and any(clip.part for clip in self.labels.clips.values())
        counts = (sum(len(each.spans) for each in label.events) for label in self.timed.labels)
        return not has_parts or max(counts) > 1


def read_file(source: Source, role: str, options: Import) -> CaptionFile:
    """Reads a file with the column choices in `options`. Without a `role`, the file suggests one.

    A file is taken for a system's unless it says otherwise, so that no machine passes for people.
    """
    if not role:
        as_references = read_file(source, REFERENCES, options)
        if _holds_references(as_references):
            return as_references
    file = CaptionFile(source, role or SYSTEM)
    mapping, where = options.answers_for(source.path)

    def read(timed: bool) -> LabelFile:
        with source.open() as path:
            return read_labels(
                path,
                name=source.path,
                candidates=file.role == SYSTEM,
                encoding=options.encoding,
                mapping=mapping,
                where=where,
                strict=source.path in options.columns | options.where,
                timed=timed,
            )

    with suppress(InputError):
        if not (labels := read(timed=True)).has_events:
            return replace(file, labels=labels)
        file.timed = labels
    try:
        file.labels = read(timed=False)
    except InputError as error:
        file.error = error
    return file


def _holds_references(file: CaptionFile) -> bool:
    name = PurePosixPath(file.source.name).stem.lower()
    if _PREDICTIONS_NAME.search(name) or (labels := file.timed or file.labels) is None:
        return False
    if any(label.origin == "generated" for label in labels.labels):
        return False
    has_several = len(labels.labels) > len(labels.clips)
    is_dataset = has_several and labels.layout in _DATASET_LAYOUTS
    return is_dataset or bool(_DATASET_NAME.search(name))


def are_timed(files: Sequence[CaptionFile]) -> bool:
    """Whether the systems find spans of their own, and do not caption parts that others cut."""
    systems = {f.source.path: f.timed for f in files if f.role == SYSTEM and f.timed}
    if not any(file.marks_spans for file in files if file.role == SYSTEM):
        return False
    references = [file.timed for file in files if file.role == REFERENCES and file.timed]
    if not references:
        return True
    as_events = FilesToScore(references[0], systems)
    as_parts = as_events._replace(systems={})
    return choose_reading(
        lambda timed: as_events if timed else as_parts, asks_for_timed=False
    ).is_timed


def systems_in(files: Sequence[CaptionFile]) -> Iterator[tuple[str, CaptionFile, LabelFile]]:
    """Each system's name, file and captions. A file with several gives them their own names.

    A system is named after its file, with as much of the path as tells it from the others.
    """
    spellings = [
        [path.stem, str(path.with_suffix("")), path.name, str(path)]
        for path in (PurePosixPath(file.source.path) for file in files)
    ]
    uses = Counter(each for own in spellings for each in enumerate(own))
    for file, own in zip(files, spellings, strict=True):
        name = next((name for way, name in enumerate(own) if uses[way, name] == 1), own[-1])
        if file.labels and len(file.labels.systems) > 1:
            for system, labels in file.labels.systems.items():
                yield (f"{name}: {system}" if len(files) > 1 else system)[:190], file, labels
        elif file.labels:
            yield name[:190], file, file.labels


def language_of(file: LabelFile, default: str) -> str:
    """The language that the file names, or else that of its script, or else `default`.

    Latin letters stand for English where `default` is written in another script.
    """

    def language(caption: str) -> str:
        scripts = (code for code, script in _SCRIPTS.items() if regex.search(script, caption))
        return next(scripts, "en" if default in _SCRIPTS else default)

    sample = file.labels[:LANGUAGE_SAMPLE]
    found = Counter(label.language or language(label.caption) for label in sample)
    return max(found, key=found.__getitem__, default=default)
