"""Turns a file's bytes into a header and rows of data, whatever kind of file it is."""

import codecs
import gzip
import html
import json
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain
from operator import eq
from pathlib import Path
from typing import Any

import charset_normalizer

from earmark.errors import InputError
from earmark.files import documents, spreadsheets, timed_layouts
from earmark.files.clip_names import is_recording
from earmark.files.grids import (
    Grid,
    IsHeading,
    Row,
    check_size,
    fold,
    is_number,
    is_sentence,
    text_at,
    tidy,
)
from earmark.files.headings import names_captions
from earmark.files.layouts import apply_table_layout, read_known_document
from earmark.files.timed_layouts import TEXTGRID_SUFFIX
from earmark.messages import Message, phrase
from earmark.runtime.installation import install_command

MAX_TABLE_BYTES = 256 * 1024**2
ENCODINGS = ("utf_8", "utf_16", "gb18030", "cp1252")
SUBTITLE_SUFFIXES = (".srt", ".vtt")
_JSON_SUFFIXES, _YAML_SUFFIXES = (".json", ".jsonl", ".ndjson"), (".yaml", ".yml")
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *_JSON_SUFFIXES, *_YAML_SUFFIXES)
LABEL_SUFFIXES = (
    *(*_TEXT_SUFFIXES, *SUBTITLE_SUFFIXES, TEXTGRID_SUFFIX),
    *(".xlsx", ".xlsm", ".xls", ".parquet"),
    *(f"{suffix}.gz" for suffix in _TEXT_SUFFIXES),
)
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET_START = b"PAR1"

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\[\]])')
_FENCED = re.compile(r"(\s*)```\w*[ \t]*([\r\n].*[\r\n])```\s*", re.S)  # As chats give a table.
_BEYOND_ASCII = re.compile(r"[^\0-\x7f\ufeff]")
_TWO_BEYOND_ASCII = re.compile(r"[^\0-\x7f]{2}")
_UNIT = re.compile(  # Or the rule below the header of a Markdown table.
    r"[(\[][\w %/–-]*[)\]]|s|ms|secs?|seconds|min|%|text|points|units?|秒|分|:?-+:?|\d+[-–]\d+",
    re.I,
)
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|sum|count|mean|average|avg|overall|合计|总计|小计|总数|平均[值分]?)"
    r"(?! *[^\W\d])(?![\w.-]).{0,40}",
    re.I,
)
_FIGURE = re.compile(r"共?[=#\d.+-].{0,40}")
_NUMBERED = re.compile(r"[^\W\d][\w-]*\d")  # A name such as `clip_07`.
_STATUS = re.compile("(assignment|review|annotation|submission)?(status|state)")
_REJECTED = frozenset(["rejected", "cancelled", "canceled", "已拒绝"])
_CAUSES = {
    RecursionError: phrase("it is nested too deeply."),
    UnicodeError: phrase("it is not text in the expected encoding. Name another, or use UTF-8."),
}
_QUALTRICS_IDS = '{"ImportId":'


def open_grid(
    path: Path,
    is_heading: IsHeading,
    *,
    encoding: str | None = None,
    name: str = "",
    mapped: Collection[str] = (),
    is_one_clip: bool = False,
    is_content: IsHeading = names_captions,
    timed: bool = False,
) -> Grid:
    """The header and the rows of data. Every other row is in the result's `problems`.

    `mapped` are the headings that the user has named. With `is_one_clip`, the file lies beside a
    recording. `is_content` tells the fields for which a nested list gives rows. With `timed`, the
    layouts of timed labels are recognised too.
    """
    grid = Grid(name or path.name)
    suffix = Path(grid.name.lower().removesuffix(".gz")).suffix
    is_sidecar = is_one_clip and suffix == ".txt"
    named = {fold(heading) for heading in mapped if not heading.isdecimal()} - {""}

    def is_known(text: str) -> bool:
        return is_heading(text) or fold(text) in named

    def read_text(text: str) -> None:
        if suffix in SUBTITLE_SUFFIXES:
            _read_subtitles(grid, text, suffix)
        elif suffix == TEXTGRID_SUFFIX:
            timed_layouts.read_textgrid(grid, text)
        elif suffix in (*_JSON_SUFFIXES, *_YAML_SUFFIXES) or _JSON_START.match(text):
            parsed = documents.parse(text, is_yaml=suffix in _YAML_SUFFIXES)
            is_read = timed and timed_layouts.read_timed_document(grid, parsed)
            if not (is_read or read_known_document(grid, parsed)):
                is_one = is_one_clip and isinstance(parsed, dict) and any(map(is_content, parsed))
                records = [parsed] if is_one else documents.top_records(parsed, is_known)
                records = map(timed_layouts.with_events_as_text, records) if timed else records
                documents.read_records(grid, enumerate(records, start=1), is_content)
        elif not (timed and timed_layouts.read_event_list(grid, text)):
            spreadsheets.read_delimited(grid, text, is_known, is_sidecar=is_sidecar)

    with naming_errors(grid.name):
        if (start := read_bytes(path, 4)) in WORKBOOK_STARTS:
            _check_bytes(path.stat().st_size)
            spreadsheets.read_workbook(grid, path, is_known)
        elif start == PARQUET_START:
            records = chain.from_iterable(parquet_batches(path, is_limited=True))
            read_text(json.dumps(list(records), default=str))
        else:
            read_text(_decode(grid, path, encoding))
        if grid.layout not in ("lines", "sidecar"):
            _keep_data(grid, is_known, mapped)
        apply_table_layout(grid)
    return grid


def detect_encoding(data: bytes, among: Collection[str] = ENCODINGS) -> str:
    """UTF-8 if it is valid, and else the valid encoding with the most multi-byte characters."""
    # Given chunks to judge, the library takes unusual names in UTF-8 for another encoding.
    best = charset_normalizer.from_bytes(data, cp_isolation=[*among], steps=1, chunk_size=0).best()
    if best is None:
        raise UnicodeError("it is not text in a known encoding")
    return best.encoding


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise InputError("There is no encoding called %(encoding)s.", encoding=name) from error


@contextmanager
def naming_errors(name: str) -> Iterator[None]:
    """Turns whatever keeps a file from being read into an error that names the file."""
    try:
        yield
    except (InputError, OSError, EOFError, zlib.error, RecursionError, UnicodeError) as error:
        plain = (text for kind, text in _CAUSES.items() if isinstance(error, kind))
        cause = next(map(Message, plain), None) or getattr(error, "strerror", None) or error
        raise InputError("%(name)s cannot be read: %(cause)s", name=name, cause=cause) from error


def text_encoding(grid: Grid, data: bytes, encoding: str | None) -> str:
    """One option names the `encoding` of all files, of which some may still be in UTF-8."""
    check_encoding(encoding or "utf_8")
    if (named := codecs.lookup(encoding).name if encoding else "").startswith("utf"):
        return named
    used = detect_encoding(data, ["utf_8", named] if named else ENCODINGS)
    if data.isascii() or (used == "utf_8") != bool(named):  # As the user would expect.
        return used
    first = _BEYOND_ASCII.search(text := data.decode(used))
    sample = text[max(0, first.start() - 10) : first.end() + 10] if first else text[:20]
    details = {"encoding": used, "sample": " ".join(sample.split())}
    # An accent and the letter after it are a valid Chinese character, but seldom two in a row.
    if used == "gb18030" and not _TWO_BEYOND_ASCII.search(text):
        doubt = phrase(
            "its encoding is unclear: %(encoding)s gives “%(sample)s”. Name the encoding "
            "(--encoding windows-1252, for example) or save it as UTF-8."
        )
        raise InputError(doubt, **details)
    note = phrase(
        "it was read as %(encoding)s, which gives “%(sample)s”. If that is wrong, name its "
        "encoding (--encoding windows-1252, for example) or save it as UTF-8."
    )
    grid.warn(Message(note, **details))
    return used


def _decode(grid: Grid, path: Path, encoding: str | None) -> str:
    data = read_bytes(path)
    text = data.decode(text_encoding(grid, data, encoding)).lstrip("\ufeff")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        cause = phrase("line %(line)s has a NUL character. Remove it, or name the encoding.")
        raise InputError(cause, line=line)
    if not text.strip():
        raise InputError("it is empty.")
    return fenced[1] + fenced[2] if (fenced := _FENCED.fullmatch(text)) else text


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """The file as a binary stream, unpacked if it is gzipped."""
    with path.open("rb") as file:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file


def read_bytes(path: Path, count: int = 0) -> bytes:
    """The file's bytes, or its first `count`."""
    with open_bytes(path) as stream:
        data: bytes = stream.read(count or MAX_TABLE_BYTES + 1)
    _check_bytes(len(data))
    return data


def _check_bytes(size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError("it is larger than %(limit)s MB. Split it.", limit=MAX_TABLE_BYTES >> 20)


def parquet_batches(path: Path, *, is_limited: bool = False) -> Iterator[list[dict[str, Any]]]:
    """The records without their binary fields, in which a dataset keeps its sound."""
    try:
        from pyarrow import ArrowException, parquet
    except ModuleNotFoundError as error:
        hint = phrase("it needs pyarrow. In Earmark's folder, run “%(command)s”.")
        raise InputError(hint, command=install_command("parquet")) from error
    try:
        with parquet.ParquetFile(path) as file:
            check_size(file.metadata.num_rows if is_limited else 0)
            fields = [
                field.path
                for field in file.schema
                if field.physical_type != "BYTE_ARRAY" or field.logical_type.type != "NONE"
                if ".array." not in field.path  # Decoded samples.
            ]
            size = 0
            for batch in file.iter_batches(1000, columns=fields):
                _check_bytes(size := batch.nbytes + (size if is_limited else 0))
                yield batch.to_pylist()
    except ArrowException as error:
        raise OSError(error) from error


def _read_subtitles(grid: Grid, text: str, suffix: str) -> None:
    import pysubs2

    try:
        cues = pysubs2.SSAFile.from_string(text, suffix.removeprefix("."))
    except (pysubs2.exceptions.Pysubs2Error, ValueError) as error:
        raise OSError(error) from error
    check_size(len(cues))
    grid.header, grid.layout = ["start_ms", "end_ms", "caption"], "subtitles"
    plain = html.unescape if suffix == ".vtt" else str  # WebVTT writes & as &amp;.
    cells = ([str(c.start), str(c.end), " ".join(plain(c.plaintext).split())] for c in cues)
    grid.rows = [Row(*numbered) for numbered in enumerate(cells, start=1)]


def _keep_data(grid: Grid, is_heading: IsHeading, mapped: Collection[str]) -> None:
    """Reports each row that is no data, and takes it out of `grid.rows`."""
    has_header = bool(grid.header_row) and not _header_is_data(grid, is_heading, mapped)
    if grid.header_row and not has_header:
        grid.rows.insert(0, Row(grid.header_row, grid.header))
        check_size(columns=(width := max(len(row.cells) for row in grid.rows)))
        grid.header = [str(number) for number in range(1, width + 1)]
        grid.warn(Message("it has no header, so its columns are called 1, 2 and so on."))
    headers = _further_headers(grid, is_heading) if has_header else 0
    statuses = [index for index, text in enumerate(grid.header) if _STATUS.fullmatch(fold(text))]
    rows, grid.rows, width = grid.rows, [], len(grid.header)
    for place, (row, cells) in enumerate(rows):
        is_repeat = all(map(eq, map(tidy, map(str, cells)), grid.header))
        if place < headers or (has_header and is_repeat):
            grid.report(row, Message("it looks like more headings or units, and was left out."))
        elif _is_total(rows[place]):
            grid.report(row, Message("it looks like a total, and was left out."))
        elif statuses and any(text_at(cells, index).casefold() in _REJECTED for index in statuses):
            grid.report(row, Message("it is marked as rejected, and was left out."))
        elif len(cells) > width and "".join(map(str, cells[width:])).strip():
            raise InputError(
                "row %(row)s has more cells than the header has columns. Put quotation marks "
                "around text that holds the separator.",
                row=row,
            )
        else:
            grid.rows.append(rows[place])


def _header_is_data(grid: Grid, is_heading: IsHeading, mapped: Collection[str]) -> bool:
    if any(map(is_recording, grid.header)):
        return True
    if any(map(is_heading, grid.header)):
        return False
    if any(is_number(text) and "." in text for text in grid.header):
        return True
    if any(heading.isdecimal() for heading in mapped):
        return not all(heading.isdecimal() for heading in filter(None, grid.header))
    below = [cells for _, cells in grid.rows[:20]]
    heads_its_values = below and any(
        not is_of_kind(heading) and all(is_of_kind(text_at(cells, index)) for cells in below)
        for index, heading in enumerate(grid.header)
        for is_of_kind in (is_recording, is_number)
    )
    has_sentence = any(is_sentence(text, fewest_words=3) for text in grid.header)
    is_numbered = below and all(_NUMBERED.fullmatch(text_at(c, 0)) for c in [grid.header, *below])
    return bool(has_sentence or is_numbered) and not heads_its_values


def _further_headers(grid: Grid, is_heading: IsHeading) -> int:
    """How many rows below the header hold ids, units, or the headings again or as questions."""
    top = [[text_at(row.cells, i) for i in range(len(grid.header))] for row in grid.rows[:20]]
    if ids := [n for n, cells in enumerate(top[:2], 1) if cells[0].startswith(_QUALTRICS_IDS)]:
        return ids[0]
    cells, *below = top or [[]]
    asks = below and any(
        text.endswith(("?", "？")) and all(is_recording(row[index]) for row in below)
        for index, text in enumerate(cells)
    )
    pairs = zip(cells, grid.header, strict=False)
    repeats = sum(fold(a) == fold(b) != "" or is_heading(a) for a, b in pairs)
    is_header = (asks or repeats >= max(2, len(cells) / 2)) and not any(map(is_recording, cells))
    return int(is_header or all(map(_UNIT.fullmatch, filter(None, cells))))


def _is_total(row: Row) -> bool:
    """A word such as `Total`, and after it figures, at most with single words among them."""
    if (first := text_at(row.cells, 0)) and not _TOTAL.fullmatch(first):
        return False  # Nearly every row ends here.
    filled = (text for index in range(len(row.cells)) if (text := text_at(row.cells, index)))
    if not _TOTAL.fullmatch(next(filled, "")):
        return False
    rest = list(filled)
    words = [text for text in rest if not _FIGURE.fullmatch(text)]
    return len(words) < max(len(rest), 1) and not any(map(is_sentence, words))
