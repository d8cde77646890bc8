"""Reads an import's label files, and notes how each was read."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any, Self

from django.conf.locale import LANG_INFO
from django.utils.translation import gettext as _

from annotation.importing.given_files import Source, path_tails
from annotation.importing.report import ImportReport, Outcome, Place
from annotation.importing.rounds import NamedClips, StoredClips, clip_rows
from annotation.models import Caption, Import
from annotation.upload_jobs import chooser_content
from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.files.choosing import AmbiguousFileError, ColumnPreview, listed, require_headings
from earmark.files.clip_names import stem_of, without_suffix
from earmark.files.headings import LANGUAGE_NAMES, is_caption
from earmark.files.label_rows import LabelFile
from earmark.files.labels import read_for_import, sidecar_stem
from earmark.files.values import COMMON_SPLITS
from earmark.progress import Progress
from earmark.text.tokens import is_han
from projects.errors import explain
from projects.languages import language_name

_EXPORTED = re.compile(
    r"(?:clotho_captions|references|castella)_.+_(([a-z]{2,3})(?:-[a-z0-9]{2,8})?)"
)
_ABOUT_TIMES = re.compile("time|onset|start|begin|event|moment|segment", re.IGNORECASE)
_FILES_TRIED_AS_TIMED = 20  # Of thousands of files, one for each recording, these stand for all.
_CAPTIONS_CHECKED = 100  # For their script.


@dataclass
class LabelTable:
    """What is kept of a label file once its rows are among the import's `NamedClips`."""

    file: LabelFile  # Without its labels and clips.
    shown: dict[str, Any]  # What the page shows of it.
    sample: list[str]  # The first captions that name no language.
    generated: int  # The captions that a machine wrote.
    has_events: bool
    has_parts: bool  # With a start and an end, at which a recording can be cut.
    # Of the rows that name none.
    language: str = ""
    split: str = ""

    @classmethod
    def of(cls, file: LabelFile, shown: dict[str, Any]) -> Self:
        generated = Caption.Origin.GENERATED
        return cls(
            replace(file, labels=[], clips={}, ids={}),
            shown,
            [label.caption for label in file.labels[:_CAPTIONS_CHECKED] if not label.language],
            sum(label.origin == generated for label in file.labels),
            file.has_events,
            any(clip.part and clip.part.end for clip in file.clips.values()),
        )


def read_tables(
    batch: Import,
    sources: Sequence[Source],
    arriving: Sequence[str],
    stored: StoredClips,
    report: ImportReport,
    progress: Progress,
) -> tuple[dict[int, LabelTable], NamedClips]:
    """The tables to import, by their numbers, and the clips of all that could be read.

    `arriving` are the paths of this import's recordings.
    """
    stems = (sidecar_stem(source.path) + ending for source in sources for ending in ("", ".wav"))
    beside = (name for (name,) in clip_rows(stored.related_to(stems), "name"))
    reader = _Reader(batch, arriving, [*beside, *sorted(stored.untidy_names)], report)

    def files() -> Iterator[LabelFile]:
        for done, source in enumerate(sources, start=1):
            yield from reader.read(source)
            progress("Reading label files", done, len(sources))

    clips = NamedClips(files())
    try:
        _check_headings(batch, report)
    except InputError as error:  # Without that choice, rows would be misread.
        report.add(Outcome.REFUSED, Place(""), detail=error)
        return {}, NamedClips([])
    tables = _without_redundant_sidecars(reader.tables, clips, report)
    splits = split_hints([table.file for table in tables.values()])
    for table in tables.values():
        file = table.file
        table.language = batch.language or language_hint(file) or batch.project.language
        table.split = batch.split or splits.get(file.name, "")
        table.shown |= {"layout": file.layout, "language": table.language, "split": table.split}
        for warning in file.warnings:
            report.add(Outcome.WARNING, Place(file.name), detail=warning)
        for row, problem in file.problems:
            report.add(Outcome.SKIPPED, Place(file.name, row), detail=problem)
        _check_script(table, report)
        _check_origin(table, report)
    return tables, clips


class _Reader:
    def __init__(
        self, batch: Import, arriving: Sequence[str], stored: Collection[str], report: ImportReport
    ) -> None:
        self.batch, self.report, project = batch, report, batch.project
        self.questions = {q.key: [*q.prompt.values()] for q in project.questions.all()}
        self.real_names = {*stored, *(n for path in arriving for n in path_tails(path))}
        self.languages = {
            project.language,
            *project.captions.values_list("language", flat=True).distinct(),
        }
        # By their names without a suffix, and with it as in `kettle.wav.txt`.
        self.stored = _by_stem(name for name in stored if has_media_suffix(name))
        self.arriving = _by_stem(arriving)
        self.sidecar_headers: set[tuple[str, ...]] = set()
        self.tables: list[LabelTable] = []
        self.tries_left = _FILES_TRIED_AS_TIMED

    def read(self, source: Source) -> list[LabelFile]:
        """A list of the one file, or an empty list if it is refused or ignored."""
        shown: dict[str, Any] = {"name": source.path}
        recording = self._recording_beside(source)
        # A text file in a folder may be anything. It is read beside its recording, or if timed.
        is_stray = source.suffix == ".txt" and source.within and not recording
        is_timed = is_stray and self._has_events(source, recording)
        if is_stray and not (is_timed and self.batch.reads_events):
            self.report.timed_files += bool(is_timed)
            self.report.add(Outcome.IGNORED, Place(source.path))
            return []
        try:
            file = self._parse(source, recording, timed=self.batch.reads_events)
        except InputError as error:
            self.report.timed_files += self._has_events(source, recording)
            asked = question_as_json(error) if isinstance(error, AmbiguousFileError) else {}
            self.report.tables.append(shown | asked | {"error": explain(error)})
            self.report.add(Outcome.REFUSED, Place(source.path), detail=error)
            return []
        shown |= {"rows": file.rows, "columns": _shown(file.previews)}
        if self.batch.reads_events:
            self.report.timed_files += file.has_events
        elif _may_have_events(file):
            self.report.timed_files += self._has_events(source, recording)
        _check_captions_found(file, self.report)
        # Of thousands of sidecar files with the same fields, one is enough to show.
        header = tuple(column.heading for column in file.previews)
        if file.layout != "sidecar" or header not in self.sidecar_headers:
            self.report.tables.append(shown)
            self.sidecar_headers.add(header)
        self.tables.append(LabelTable.of(file, shown))
        return [file]

    def _parse(self, source: Source, recording: str, *, timed: bool) -> LabelFile:
        mapping, where = self.batch.answers_for(source.path)
        with source.open() as path:
            return read_for_import(
                path,
                source.path,
                recording=recording,
                encoding=self.batch.encoding,
                mapping=mapping,
                where=where,
                strict=source.path in self.batch.columns | self.batch.where,
                questions=self.questions,
                timed=timed,
                real_names=self.real_names,
                languages=self.languages,
            )

    def _has_events(self, source: Source, recording: str) -> bool:
        """Reads the file as timed to find out. Where that is only to offer it, the first few."""
        self.tries_left -= not self.batch.reads_events
        try:
            return self.tries_left >= 0 and self._parse(source, recording, timed=True).has_events
        except InputError:
            return False

    def _recording_beside(self, source: Source) -> str:
        """The name of the recording that this file is a sidecar of, or empty."""
        path, name = sidecar_stem(source.path), sidecar_stem(source.name)
        if path in self.arriving:
            return posixpath.basename(self.arriving[path])
        return self.stored.get(name) or self.stored.get(path, "")


def _may_have_events(file: LabelFile) -> bool:
    """Whether a file that was read without events is worth reading a second time."""
    if any(clip.part and clip.part.link for clip in file.clips.values()):
        return False  # Its times are those of YouTube videos.
    headings = (column.heading for column in file.previews)
    return file.layout in ("sidecar", "label_studio") or any(map(_ABOUT_TIMES.search, headings))


def _check_headings(batch: Import, report: ImportReport) -> None:
    """Raises if the choices for all files name a heading that none of the files has."""
    tables = [table for table in report.tables if "columns" in table]
    headings = list(dict.fromkeys(c["heading"] for table in tables for c in table["columns"]))
    mapping, where = batch.answers_for("*")
    if tables:
        require_headings(listed(table["name"] for table in tables), [*mapping, *where], headings)


def _without_redundant_sidecars(
    tables: Sequence[LabelTable], clips: NamedClips, report: ImportReport
) -> dict[int, LabelTable]:
    """Ignores a recording's sidecar file if a table has such captions for it too."""
    kept = dict(enumerate(tables))
    sidecars = {number for number, table in kept.items() if table.file.layout == "sidecar"}
    if len(sidecars) in (0, len(tables)):
        return kept
    captioned, timed, described = set(), set(), []
    for clip in clips:
        stem = stem_of(clip.name)
        if clip.file in sidecars:
            described.append((clip.file, stem))
            continue
        if not all(label.is_joined for label in clip.labels):
            captioned.add(stem)
        if any(label.events for label in clip.labels):
            timed.add(stem)
    for number, stem in described:
        if number in kept and stem in (timed if kept[number].has_events else captioned):
            table = kept.pop(number)
            detail = _("A table in this import has the captions of its recording.")
            report.add(Outcome.IGNORED, Place(table.file.name), detail=detail)
            report.tables = [shown for shown in report.tables if shown is not table.shown]
    return kept


def _by_stem(names: Iterable[str]) -> dict[str, str]:
    return {stem: name for name in names for stem in (name, without_suffix(name))}


def _shown(columns: Iterable[ColumnPreview]) -> list[dict[str, Any]]:
    return [column._asdict() for column in columns]


def question_as_json(question: AmbiguousFileError) -> dict[str, Any]:
    """What the page and the command show of a question. The command fills in `COMMAND`."""
    shown = chooser_content(question)
    asked = {"doubts": shown["doubts"], "advice": question.advice(["COMMAND"])}
    return {"columns": shown["columns"], "question": asked}


def _check_origin(table: LabelTable, report: ImportReport) -> None:
    if table.generated:
        detail = _(
            "Captions in %(name)s that a machine wrote: %(count)s. They are kept as generated, "
            "and are no references unless a snapshot asks for them."
        ) % {"name": table.file.name, "count": table.generated}
        report.add(Outcome.WARNING, Place(table.file.name), detail=detail)


def _check_captions_found(file: LabelFile, report: ImportReport) -> None:
    """Warns if a table gave no captions but has unread columns, which may hold them."""
    filled = {column.heading for column in file.previews if any(column.sample)}
    unread = [heading for heading in file.columns.left if heading in filled]
    if unread and not any(map(is_caption, file.columns.read.values())):
        detail = _(
            "%(name)s gave no captions. If one of these columns holds them, say so: %(columns)s."
        ) % {"name": file.name, "columns": ", ".join(heading[:40] for heading in unread[:20])}
        report.add(Outcome.WARNING, Place(file.name), detail=detail)


def _check_script(table: LabelTable, report: ImportReport) -> None:
    """Warns of English captions that are imported as Chinese, or the reverse."""
    chinese = sum(any(map(is_han, caption)) for caption in table.sample)
    if table.sample and chinese == {"zh": 0, "en": len(table.sample)}.get(table.language):
        detail = _(
            "The captions in %(name)s go in as %(language)s, but do not look like it. "
            "If that is wrong, name their language."
        ) % {"name": table.file.name, "language": language_name(table.language)}
        report.add(Outcome.WARNING, Place(table.file.name), detail=detail)


def language_hint(file: LabelFile) -> str:
    """The language at the end of a name such as `captions_en.csv`, or empty."""
    if file.layout == "sidecar":  # Its name is its recording's.
        return ""
    exported = _EXPORTED.fullmatch(_stem(file))
    if exported and exported[2] in LANG_INFO:
        return LANGUAGE_NAMES.get(exported[1], exported[1])
    if file.layout == "castella" and "ja" in re.split(r"[\W_]+", file.name.lower()):
        return "ja"  # It is published as en/val.json and ja/val.json.
    return LANGUAGE_NAMES.get(_words(file)[-1], "")


def split_hints(files: Sequence[LabelFile]) -> dict[str, str]:
    """Each file's split, from its name. A lone `test.csv` has none; beside `train.csv` it has."""
    hints = {file.name: _split_hint(file) for file in files if not file.columns.headings("split")}
    several = len(set(hints.values()) - {""}) > 1
    return {
        file.name: hints[file.name]
        for file in files
        if file.name in hints and (several or file.layout in ("paper", "audiofolder"))
    }


def _split_hint(file: LabelFile) -> str:
    named = {word for word in _words(file) if word in COMMON_SPLITS and file.layout != "sidecar"}
    folder = PurePosixPath(file.name).parent.name.lower()
    return named.pop() if len(named) == 1 else folder if folder in COMMON_SPLITS else ""


def _words(file: LabelFile) -> list[str]:
    return re.split(r"[\W_]+", _stem(file).lower())


def _stem(file: LabelFile) -> str:
    return PurePosixPath(file.name.removesuffix(".gz")).stem
