"""What an import did, or would do, row by row."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple, TextIO

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from annotation.spools import Spool
from earmark.messages import Message
from earmark.tables import write_csv
from projects.errors import explain

SUMMARY_FORMAT = 1
EXAMPLES = 50


class Outcome(TextChoices):
    """What happened to a file, row or clip, the most urgent first."""

    REFUSED = "refused", _("Files that could not be read")
    AMBIGUOUS = "ambiguous", _("Names that fit more than one clip")
    WARNING = "warning", _("Things to check")
    SKIPPED = "skipped", _("Rows or cells left out")
    TRANSLATION_OUTDATED = "translation_outdated", _("Translations that new answers outdate")
    OPTION_UNUSED = "option_unused", _("Clips that keep their own split or scene")
    SILENT = "silent", _("Silent clips")
    DUPLICATE = "duplicate", _("Clips with the same sound as another")
    WITHOUT_MEDIA = "without_media", _("Clips with labels but no recording")
    WITHOUT_LABELS = "without_labels", _("Recordings without captions")
    MATCHED = "matched", _("Names matched under another spelling")
    CUT = "cut", _("Recordings cut at the times of their captions")
    IGNORED = "ignored", _("Other files, passed over")
    CLIP_ADDED = "clip_added", _("New clips")
    CLIP_UPDATED = "clip_updated", _("Clips with new details")
    RECORDING_ADDED = "recording_added", _("New recordings")
    CAPTION_ADDED = "caption_added", _("New captions")
    CAPTION_UPDATED = "caption_updated", _("Captions with new answers, events, tokens or drafts")
    RECORDING_PRESENT = "recording_present", _("Recordings that were already here")
    CAPTION_PRESENT = "caption_present", _("Captions that were already here")


WARNINGS = (
    Outcome.AMBIGUOUS,
    Outcome.WARNING,
    Outcome.SKIPPED,
    Outcome.TRANSLATION_OUTDATED,
    Outcome.OPTION_UNUSED,
    Outcome.SILENT,
    Outcome.DUPLICATE,
)
CHANGES = (
    Outcome.CLIP_ADDED,
    Outcome.CLIP_UPDATED,
    Outcome.RECORDING_ADDED,
    Outcome.CAPTION_ADDED,
    Outcome.CAPTION_UPDATED,
)


def changes_project(summary: dict[str, Any] | None) -> bool:
    return summary is not None and any(map(summary["counts"].get, CHANGES))


class Place(NamedTuple):
    file: str
    row: int | None = None


class Line(NamedTuple):
    file: str
    row: int | None
    clip: str
    outcome: str
    detail: str


_Row = tuple[str, int | None, str, str, str]  # A `Line`, which is slower to make.
_VALUES = {outcome: outcome.value for outcome in Outcome}


@dataclass
class ImportReport:
    tables: list[dict[str, Any]] = field(default_factory=list)  # How each label file was read.
    long_recordings: int = 0
    timed_files: int = 0  # Label files that have events, or would have if read that way.
    events: int = 0  # Those that are added, like `spans`.
    spans: int = 0
    _rows: list[_Row] = field(default_factory=list)
    _added_once: dict[Outcome, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Of earlier rounds: their rows, sorted by place, and what the summary needs of them.
    _spools: list[Spool[_Row]] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)
    _examples: list[_Row] = field(default_factory=list)

    def add(
        self, outcome: Outcome, place: Place, clip: str = "", detail: str | Message = ""
    ) -> None:
        text = explain(detail) if isinstance(detail, Message) else detail
        self._rows.append((place.file, place.row, clip, _VALUES[outcome], text))

    def add_once(self, outcome: Outcome, place: Place, clip: str, detail: str = "") -> None:
        """As `add`, but at most once for each outcome and clip."""
        if clip not in (clips := self._added_once[outcome]):
            clips.add(clip)
            self._rows.append((place.file, place.row, clip, _VALUES[outcome], detail))

    def has(self, outcome: Outcome, clip: str) -> bool:
        return clip in self._added_once[outcome]

    @property
    def needs_answer(self) -> bool:
        """Whether a label file cannot be read until the admin answers a question about it."""
        return any("question" in table for table in self.tables)

    def lines(self, *outcomes: Outcome) -> Iterator[Line]:
        """The lines with these outcomes."""
        return (Line(*row) for row in chain(*self._spools, self._rows) if row[3] in outcomes)

    def begin_round(self) -> None:
        """Moves the lines so far to a temporary file. No later line is about their clips."""
        self._counts, self._examples = self._tally()
        self._spools.append(Spool(sorted(self._rows, key=_place_of)))
        self._rows.clear()
        self._added_once.clear()

    def summary(self) -> dict[str, Any]:
        counts, rows = self._tally()
        examples: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for line in map(Line._make, rows):
            examples[line.outcome].append(line._asdict())
        return {
            "format": SUMMARY_FORMAT,
            "counts": {outcome: counts[outcome] for outcome in Outcome.values},
            "long_recordings": self.long_recordings,
            "timed_files": self.timed_files,
            "events": self.events,
            "spans": self.spans,
            "tables": self.tables,
            "examples": dict(examples),
        }

    def write(self, stream: TextIO) -> None:
        rows = heapq.merge(*self._spools, sorted(self._rows, key=_place_of), key=_place_of)
        write_csv(stream, Line._fields, rows)

    def _tally(self) -> tuple[Counter[str], list[_Row]]:
        """The number of lines of each outcome, and the first `EXAMPLES` of each."""
        counts = self._counts + Counter(map(itemgetter(3), self._rows))
        examples = [*self._examples]
        for outcome in counts:
            missing = min(counts[outcome], EXAMPLES) - min(self._counts[outcome], EXAMPLES)
            examples += islice((row for row in self._rows if row[3] == outcome), missing)
        return counts, examples


def _place_of(row: _Row) -> tuple[str, int]:
    return row[0], row[1] or 0
