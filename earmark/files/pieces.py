"""Opens a file of any size as a series of grids, so that it is never in memory whole.

The file is cut between records. Each piece is opened as an ordinary file that begins with the
whole file's first records, so that all pieces get the same separator, header and layout.
"""

import csv
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from earmark.errors import InputError
from earmark.files import opening
from earmark.files.documents import invalid_json
from earmark.files.grids import Grid, Problem, Row
from earmark.files.headings import LABELS
from earmark.files.spreadsheets import best_separator
from earmark.messages import Message

PIECE_SIZE = 4 * 1024**2  # Characters.
LEADING_RECORDS = 100  # No reader looks further down to tell what a file is.

_DELIMITED = re.compile(r".*\.(csv|tsv|tab|txt)(\.gz)?", re.I | re.S)
_JSON_OPENING = re.compile(r"[\s\ufeff]*(\[\s*)?(?=\{)")
_BETWEEN_RECORDS = re.compile(r"[\s,]*(\]\s*\Z)?")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)

Opener = Callable[[Path, str | None], Grid]  # Opens the file or a piece, in an encoding.


class Piece(NamedTuple):
    grid: Grid  # Its rows have their numbers in the whole file.
    records: Mapping[int, str]  # By number, as written, if the file is a list of JSON records.


def open_pieces(path: Path, name: str, encoding: str | None, open_grid: Opener) -> Iterator[Piece]:
    """One piece if the file is small, or cannot be cut, as a workbook or YAML cannot."""
    whole = Grid(name)
    records = _records(path, whole, encoding)
    if not (leading := list(islice(records, LEADING_RECORDS))):
        yield Piece(open_grid(path, encoding), {})
        return
    is_json, done = leading[0].startswith("{"), 0
    for place in count():
        own = list(_up_to(PIECE_SIZE, records))
        if place and not own:
            return
        try:
            text = f"[{','.join(leading + own)}]" if is_json else "".join(leading + own)
            grid = _open_text(text, open_grid)
        except InputError as error:
            _move_down(error, done)
            raise
        if place:
            _drop_leading(grid, len(leading), done)
        else:
            grid.warnings[:0] = whole.warnings
        numbered = enumerate(own, len(leading) + done + 1) if place else enumerate(leading + own, 1)
        yield Piece(grid, dict(numbered) if is_json else {})
        done += len(own)


def _open_text(text: str, open_grid: Opener) -> Grid:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "piece")).write_bytes(text.encode())
        return open_grid(path, "utf_8")


def _records(path: Path, whole: Grid, encoding: str | None) -> Iterator[str]:
    """The text of each row or JSON record. Nothing if the file is to be opened whole."""
    with opening.naming_errors(whole.name):
        start = b"" if path.is_dir() else opening.read_bytes(path, 4)
        if start == opening.PARQUET_START:
            for batch in opening.parquet_batches(path):
                yield from (json.dumps(row, default=str, ensure_ascii=False) for row in batch)
        elif start and start not in opening.WORKBOOK_STARTS:
            used = opening.text_encoding(whole, _telling_bytes(path), encoding)
            with opening.open_bytes(path) as stream:
                yield from _text_records(io.TextIOWrapper(stream, used, newline=""), whole.name)


def _text_records(text: TextIO, name: str) -> Iterator[str]:
    top = text.read(PIECE_SIZE).lstrip("\ufeff")
    top += (rest_of_line := text.readline(PIECE_SIZE))
    if start := _JSON_OPENING.match(top):
        if _has_several_records(top, start.end()):
            yield from _json_records(top, start.end(), text)
    elif rest_of_line and _DELIMITED.fullmatch(name):
        lines = chain(io.StringIO(top, newline=""), text)
        yield from _table_records(lines, best_separator(top, LABELS.is_heading))


def _up_to(size: int, records: Iterator[str]) -> Iterator[str]:
    while size > 0 and (record := next(records, None)) is not None:
        size -= len(record)
        yield record


def _drop_leading(grid: Grid, leading: int, skipped: int) -> None:
    """Takes out the repeated first records, and numbers the rest as the whole file does."""
    grid.rows = [Row(row + skipped, cells) for row, cells in grid.rows if row > leading]
    grid.problems = [Problem(row + skipped, why) for row, why in grid.problems if row > leading]
    for problem in grid.problems:
        _move_down(problem.error, skipped)
    grid.warnings = []


def _move_down(message: Message, rows: int) -> None:
    for key, value in message.details.items():
        if isinstance(value, Message):
            _move_down(value, rows)
        elif key in ("row", "line") and isinstance(value, int):
            message.details[key] = value + rows


def _telling_bytes(path: Path) -> bytes:
    """Whole lines that show the encoding: the first ones that are not ASCII, if there are any."""
    with opening.open_bytes(path) as stream:
        top = stream.read(PIECE_SIZE)
        if b"\0" in top:  # UTF-16, which must be cut between pairs of bytes.
            return top if len(top) < PIECE_SIZE else top[: top.rfind(b"\n") // 2 * 2]
        block = top + stream.readline(PIECE_SIZE)
        while block and block.isascii():
            block = stream.read(PIECE_SIZE) + stream.readline(PIECE_SIZE)
    return block


def _table_records(lines: Iterable[str], separator: str) -> Iterator[str]:
    """The text of each row, which is several lines if a quoted cell has line breaks."""
    read: list[str] = []

    def noted() -> Iterator[str]:
        for line in lines:
            read.append(line)
            yield line

    reader = csv.reader(noted(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        try:
            for _ in reader:
                yield "".join(read)
                read.clear()
            return
        except csv.Error:  # The piece's reader decides whether that quotation mark is an error.
            yield from read
            read.clear()


def _has_several_records(text: str, place: int) -> bool:
    """Whether JSON Lines, or the items of a list of records with named fields, begin there."""
    try:
        record, end = _DECODER.raw_decode(text, place)
    except ValueError:
        return False
    return len(record) > 1 and text[end:].lstrip(", \t\r\n").startswith("{")


def _json_records(text: str, place: int, rest: TextIO) -> Iterator[str]:
    """The text of each record, from `place` in `text` on, and then in `rest`."""
    lines_before = 0
    while True:
        place = _BETWEEN_RECORDS.match(text, place).end()  # type: ignore[union-attr]
        try:
            end = _DECODER.raw_decode(text, place)[1]
        except json.JSONDecodeError as error:
            # No record is as long as a piece, so reading on cannot mend that much text.
            more = rest.read(PIECE_SIZE) if len(text) - place < PIECE_SIZE else ""
            if not more and place == len(text):
                return
            if not more:
                raise invalid_json(error, lines_before) from error
            lines_before += text.count("\n", 0, place)
            text, place = text[place:] + more, 0
        else:
            yield text[place:end]
            place = end
