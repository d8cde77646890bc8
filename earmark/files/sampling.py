"""Draws a uniform sample of a system's file, and writes the rows that a threshold keeps.

Both read the file once, in pieces. The ordinary reader decides what its columns are.
"""

import heapq
import io
import json
import math
import re
from array import array
from collections import Counter, UserString
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import ROUND_FLOOR, Decimal
from itertools import chain, count, pairwise
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from earmark.errors import InputError
from earmark.files import values
from earmark.files.candidates import require_one_system, unmatched
from earmark.files.choosing import Chooser, Where
from earmark.files.clip_names import NameIndex, Part, folders_differ
from earmark.files.grids import Cell, Grid, Problem, Row, cell_at, text_at
from earmark.files.headings import CAPTION, LABELS, PREDICTED, SCORE
from earmark.files.label_rows import ClipNamer, LabelFile
from earmark.files.labels import open_labels, read_grid
from earmark.files.pieces import Piece, open_pieces
from earmark.messages import Message, phrase
from earmark.progress import Progress, no_progress
from earmark.runtime.processes import fewer_garbage_collections
from earmark.tables import ENCODING, write_csv

MOST_THRESHOLDS = 96  # One at each percentile, up to the 95th.
SPARE_ROWS = 4  # Rows held for each one wanted, since some turn out to be unusable.
TELLING_ROWS = 2000  # The columns are chosen by so many rows from the top.
PROBLEMS_SHOWN = 20
WATCHED_NAMES = 200  # If a second system follows the first, it names the first clips again.

_LINE_BREAK = re.compile(r"[\r\n]\s*")  # In JSON, never within a string.


@dataclass(frozen=True)
class Reading:
    """A system's file, and the user's answers on how to read it, as `read_labels` takes them."""

    name: str
    encoding: str | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    where: Where = field(default_factory=dict)
    strict: bool = True


@dataclass
class Sample:
    reading: Reading
    seed: int
    file: LabelFile  # The drawn rows alone, with the whole file's warnings.
    audio: set[str]  # The names of the recordings that they need.
    rows: int  # All those that have a caption.
    without_audio: int  # Rows that were drawn, and passed over.
    # By the heading of each score column: thresholds, each with the number of rows that it keeps.
    thresholds: dict[str, list[tuple[float, int]]]


class _Rows:
    """Goes through the rows of a system's file that have a caption, a piece at a time."""

    def __init__(self, path: Path, reading: Reading, progress: Progress) -> None:
        self.reading, self.problems, self.left_out = reading, list[Message](), 0
        self._pieces = self._chosen(path, progress)
        self._first = next(self._pieces)
        self.top, self.has_records = self._first.grid, bool(self._first.records)
        self.understood = self.read(self.top.rows[:TELLING_ROWS], afresh=True)
        require_one_system(self.understood)
        self.roles = [column.role for column in self.understood.previews]
        self.places = {role.partition(":")[0]: i for i, role in enumerate(self.roles)}
        if self.roles.count("file_name") != 1:
            raise InputError("%(name)s must name one clip in each row.", name=reading.name)
        self.scores = {self.top.header[i]: i for i, role in enumerate(self.roles) if role == SCORE}

    def __iter__(self) -> Iterator[Piece]:
        """The cells of every piece are in the order of the first one's header."""
        header, caption = self.top.header, self.places.get(CAPTION, self.places.get(PREDICTED))
        for piece in chain([self._first], self._pieces):
            rows, own = piece.grid.rows, piece.grid.header
            if own[: len(header)] != header:  # Records need not all have the same fields.
                order = [own.index(heading) if heading in own else None for heading in header]
                rows = [Row(row, [cell_at(cells, i) for i in order]) for row, cells in rows]
            captioned = [row for row in rows if text_at(row.cells, caption)]
            self.left_out += len(rows) - len(captioned)
            yield piece._replace(grid=replace(piece.grid, rows=captioned))

    def read(self, rows: Iterable[Row], *, afresh: bool = False) -> LabelFile:
        """Some of the rows. Their columns keep the roles that they have, unless read `afresh`."""
        in_order = sorted(rows, key=lambda row: row.number)
        grid = replace(self.top, rows=in_order, problems=[], warnings=[])
        if afresh:
            return read_grid(
                grid, self.reading.mapping, candidates=True, strict=self.reading.strict
            )
        return read_grid(grid, dict(zip(grid.header, self.roles, strict=True)), candidates=True)

    def _chosen(self, path: Path, progress: Progress) -> Iterator[Piece]:
        """The pieces in which `where` leaves any rows."""
        name, encoding, mapping, where, strict = vars(self.reading).values()

        def open_grid(piece: Path, its_encoding: str | None) -> Grid:
            return open_labels(piece, name, its_encoding, mapping, candidates=True)

        refusal, chosen = InputError("%(name)s has a header but no rows.", name=name), 0
        for piece in open_pieces(path, name, encoding, open_grid):
            self.problems = [*self.problems, *piece.grid.all_warnings()][:PROBLEMS_SHOWN]
            found = len(piece.grid.rows)
            try:
                Chooser(piece.grid, LABELS, ()).choose_rows(where, strict=strict)
            except InputError as error:
                refusal, piece.grid.rows = error, []
            self.left_out += len(piece.grid.problems) + found - len(piece.grid.rows)
            chosen += len(piece.grid.rows)
            progress(phrase("Reading the rows"), chosen, 0)
            if piece.grid.rows:
                yield piece
        if not chosen:
            raise refusal


class _Drawn(NamedTuple):
    priority: float  # Random. The rows with the highest are the sample.
    row: Row
    name: str  # Of its recording, as written.
    audio: str
    part: Part | None


class _Reservoir:
    """Holds a uniform sample of the rows that have audio, however many are still to come."""

    def __init__(self, rows: _Rows, size: int, seed: int, audio: Iterable[str]) -> None:
        self._namer = ClipNamer(replace(rows.top, rows=[]), rows.places, ())
        self._size, self._index, self._rng = size, NameIndex(audio), np.random.default_rng(seed)
        self._place = rows.places["file_name"]
        self.held: list[_Drawn] = []
        self.without_audio = array("d")  # The priorities of such rows.

    def offer(self, rows: Sequence[Row]) -> None:
        for priority, row in zip(self._rng.random(len(rows)).tolist(), rows, strict=True):
            is_full = len(self.held) == self._size
            if is_full and priority < self.held[0].priority:
                continue
            with suppress(InputError):  # The reader leaves out a row with impossible times.
                name, link, part = self._namer.recording_of(row.cells)
                fits = self._index.find(name, part.start if part and link else None)
                if part and not link and (cut := self._index.find(piece := next(part.names()))):
                    row, fits, part = _renamed(row, self._place, piece), cut, None
                if len(fits) == 1:
                    add = heapq.heapreplace if is_full else heapq.heappush
                    add(self.held, _Drawn(priority, row, name, fits[0], part))
                else:
                    self.without_audio.append(priority)


def _renamed(row: Row, place: int, name: str) -> Row:
    return Row(row.number, [name if i == place else cell for i, cell in enumerate(row.cells)])


@fewer_garbage_collections()
def draw_sample(
    path: Path,
    reading: Reading,
    *,
    size: int,
    seed: int,
    audio: Iterable[str],
    progress: Progress = no_progress,
) -> Sample:
    """Draws rows at random until `size` have their recording among the names in `audio`.

    Raises an `AmbiguousFileError` if the file does not say how to read it.
    """
    rows = _Rows(path, reading, progress)
    reservoir = _Reservoir(rows, SPARE_ROWS * size, seed, audio)
    scores = {heading: array("d") for heading in rows.scores}
    place, total, file_names = rows.places["file_name"], 0, array("q")
    watched = {text_at(row.cells, place) for row in rows.top.rows[:WATCHED_NAMES]}
    namesakes: list[Row] = []
    for grid, _ in rows:
        total += len(grid.rows)
        reservoir.offer(grid.rows)
        names = [text_at(row.cells, place) for row in grid.rows]
        file_names.extend(map(_file_name_hash, names))
        if len(namesakes) < 10 * WATCHED_NAMES:
            namesakes += (r for r, name in zip(grid.rows, names, strict=True) if name in watched)
        for heading, column in rows.scores.items():
            numbers = (values.number(text_at(row.cells, column)) for row in grid.rows)
            scores[heading].extend(number for number in numbers if number is not None)
    if len(namesakes) > len(watched):
        require_one_system(rows.read(namesakes, afresh=True))
    drawn, without_audio, repeats = _settle(rows, reservoir, size, np.asarray(file_names))
    if not drawn:
        raise unmatched(rows.understood)
    file = rows.read(each.row for each in drawn)
    _add_warnings(file, rows, without_audio, repeats)
    thresholds = {heading: thresholds_of(np.asarray(own)) for heading, own in scores.items()}
    varying = {heading: steps for heading, steps in thresholds.items() if len(steps) > 1}
    return Sample(reading, seed, file, {x.audio for x in drawn}, total, without_audio, varying)


def _file_name_hash(name: str) -> int:
    return hash(name.replace("\\", "/").rpartition("/")[2])


def _settle(
    rows: _Rows, reservoir: _Reservoir, size: int, file_names: np.ndarray
) -> tuple[list[_Drawn], int, int]:
    """The sample, and how many rows were passed over: for want of audio, and as a clip's second."""
    held = sorted(reservoir.held, reverse=True)
    usable = {label.row for label in rows.read(x.row for x in held).labels} if held else set()
    hashes = [_file_name_hash(text_at(x.row.cells, rows.places["file_name"])) for x in held]
    uses = Counter(file_names[np.isin(file_names, hashes)].tolist())
    drawn: dict[tuple[str, Part | None], _Drawn] = {}
    without_audio, repeats = 0, 0
    for each, own in zip(held, hashes, strict=True):
        if uses[own] > 1 and each.part and each.part.end and not each.part.link:
            # Listeners would hear the whole recording for the caption of one part.
            raise InputError(
                "%(name)s describes several parts of %(clip)s. Give each part a file of its own, "
                "such as %(example)s.",
                name=rows.reading.name,
                clip=each.name,
                example=next(each.part.names()),
            )
        # `test/1.wav` is not the audio of `train/1.wav`, if the file has both.
        if uses[own] > 1 and folders_differ(each.name, each.audio):
            without_audio += 1
        elif each.row.number in usable:
            repeats += drawn.setdefault((each.audio, each.part), each) is not each
        if len(drawn) == size:
            break
    is_cut_short = len(drawn) == size or len(held) == SPARE_ROWS * size
    last = each.priority if is_cut_short else -math.inf
    without_audio += int((np.asarray(reservoir.without_audio) > last).sum())
    return list(drawn.values()), without_audio, repeats


def _add_warnings(file: LabelFile, rows: _Rows, without_audio: int, repeats: int) -> None:
    notes = {
        phrase("%(name)s: rows that are no part of the audit: %(count)s."): rows.left_out,
        phrase(
            "%(name)s gives some clips several captions, of which only one can be drawn. Rows "
            "passed over: %(count)s."
        ): repeats,
        phrase(
            "%(name)s: drawn rows that have no audio: %(count)s. Others take their place, so the "
            "result will describe only the rows that have audio."
        ): without_audio,
    }
    own = [Message(note, name=file.name, count=f"{n:,}") for note, n in notes.items() if n]
    of_columns = [each for each in rows.understood.warnings if "row" not in each.details]
    found = [*rows.problems, *of_columns, *own]
    file.warnings[:0] = found
    file.problems[:0] = [Problem(0, warning) for warning in found]
    file.columns, file.previews = rows.understood.columns, rows.understood.previews
    file.rivals = rows.understood.rivals


def thresholds_of(scores: np.ndarray) -> list[tuple[float, int]]:
    """A round threshold at each percentile of the scores, with the number that it keeps."""
    if not len(scores):
        return []
    scores = np.sort(scores)
    steps = np.unique(scores[np.arange(MOST_THRESHOLDS) * len(scores) // 100]).tolist()
    below = steps[0] - ((steps[-1] - steps[0]) / 100 or abs(steps[0]) + 1)
    thresholds = [_roundest(low, high) for low, high in pairwise([below, *steps])]
    kept = (len(scores) - np.searchsorted(scores, thresholds)).tolist()
    return list(zip(thresholds, kept, strict=True))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    exact = Decimal(repr(high))
    for digits in range(exact.adjusted() + 1, int(exact.as_tuple().exponent), -1):
        if (rounded := float(exact.quantize(Decimal(1).scaleb(digits), ROUND_FLOOR))) > low:
            return rounded
    return high


def write_kept(
    path: Path,
    reading: Reading,
    heading: str,
    threshold: float,
    out: IO[bytes],
    progress: Progress = no_progress,
) -> tuple[int, str]:
    """Writes the rows whose score is at least `threshold`. Returns their number and a suffix.

    JSON records stay as they were, one on each line. Anything else becomes CSV.
    """
    rows, written = _Rows(path, reading, progress), count()

    def kept(piece: Piece) -> Iterator[Row]:
        for row in piece.grid.rows:
            score = values.number(text_at(row.cells, rows.scores[heading]))
            if score is not None and score >= threshold:
                next(written)
                yield row

    if rows.has_records:
        for piece in rows:
            records = (piece.records[n] for n in dict.fromkeys(row.number for row in kept(piece)))
            out.writelines(f"{_LINE_BREAK.sub(' ', record)}\n".encode() for record in records)
        return next(written), "jsonl"
    text = io.TextIOWrapper(out, ENCODING, newline="")
    cells = (list(map(_csv_cell, row.cells)) for piece in rows for row in kept(piece))
    write_csv(text, rows.top.header, cells)
    text.detach()
    return next(written), "csv"


def _csv_cell(cell: Cell) -> object:
    """A number such as -0.5 is no formula, and must not be escaped as text."""
    if isinstance(cell, list):
        return json.dumps(cell, ensure_ascii=False)
    is_signed = cell[:1] in ("-", "+") and values.number(cell) is not None
    return UserString(cell) if is_signed else cell
