"""Turns a file's bytes into a header and rows of data, whatever kind of file it is."""

import codecs
import gzip
import json
import math
import re
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import charset_normalizer

from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.files.clip_names import plain_name
from earmark.files.documents import grid_of, parse_json, parse_yaml, top_records
from earmark.files.grids import (
    Grid,
    IsHeading,
    Row,
    check_length,
    check_width,
    fold,
    is_number,
    is_sentence,
    left_out,
    text_at,
    tidy,
)
from earmark.files.headings import names_captions
from earmark.files.layouts import known_document, with_layout
from earmark.files.spreadsheets import read_delimited, read_workbook
from earmark.messages import Message, phrase
from earmark.runtime.installation import install_command

MAX_TABLE_BYTES = 256 * 1024**2
UNICODE = ("utf_8", "utf_16")
_CERTAIN = (*UNICODE, "gb2312")  # Other text is seldom valid in these by chance.
_LIKELY = ("gb18030", "cp1252")
SUBTITLE_SUFFIXES = (".srt", ".vtt")
_JSON_SUFFIXES, _YAML_SUFFIXES = (".json", ".jsonl", ".ndjson"), (".yaml", ".yml")
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *_JSON_SUFFIXES, *_YAML_SUFFIXES)
LABEL_SUFFIXES = (
    *(*_TEXT_SUFFIXES, *SUBTITLE_SUFFIXES, ".xlsx", ".xlsm", ".xls", ".parquet"),
    *(f"{suffix}.gz" for suffix in _TEXT_SUFFIXES),
)

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\[\]])')
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FENCED = re.compile(r"(\s*)```\w*[ \t]*([\r\n].*[\r\n])```\s*", re.S)  # As chats give a table.
_RULE = re.compile(r"[\s:]*-{3,}[\s:]*")  # Below the header of a Markdown table.
_UNIT = re.compile(
    r"[(\[][\w %/–-]*[)\]]|s|ms|secs?|seconds|min|%|-|text|points|units?|秒|分", re.I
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
) -> Grid:
    """The header and the rows of data. Every other row is in the result's `problems`.

    `mapped` are the headings that the user has named. With `is_one_clip`, an object with captions
    is one record. `is_content` tells the fields for which a nested list gives rows.
    """
    name = name or path.name
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    named = {fold(heading) for heading in mapped if not heading.isdecimal()} - {""}

    def is_known(text: str) -> bool:
        return is_heading(text) or fold(text) in named

    def rows_of(document: Any) -> Grid:
        is_record = is_one_clip and isinstance(document, dict) and any(map(is_content, document))
        return known_document(name, document) or grid_of(
            name,
            enumerate([document] if is_record else top_records(name, document, is_known), start=1),
            is_content,
        )

    start = _read_bytes(path, name, 4)
    is_binary = start in (*_WORKBOOK_STARTS, b"PAR1")
    text, guess = ("", None) if is_binary else read_text(path, encoding, name)
    try:
        if start in _WORKBOOK_STARTS:
            _check_size(name, path.stat().st_size)
            grid = read_workbook(name, path, is_known)
        elif is_binary:
            grid = rows_of(parse_json(name, _parquet_as_json(name, path)))
        elif suffix in SUBTITLE_SUFFIXES:
            grid = _read_subtitles(name, text)
        elif suffix in _YAML_SUFFIXES:
            grid = rows_of(parse_yaml(name, text))
        elif suffix in _JSON_SUFFIXES or _JSON_START.match(text):
            grid = rows_of(parse_json(name, text))
        else:
            grid = read_delimited(name, text, is_known)
    except RecursionError as error:
        raise InputError("%(name)s is nested too deeply to be a table.", name=name) from error
    grid.warnings += filter(None, [guess])
    _keep_data(grid, is_known, mapped)
    return with_layout(grid)


def detect_encoding(
    data: bytes, likely: Sequence[str] = _LIKELY, certain: Sequence[str] = _CERTAIN
) -> str:
    """The first `certain` encoding that the text is valid in, or else the best `likely` one."""
    fits = charset_normalizer.from_bytes(data, cp_isolation=[*certain, *likely], threshold=math.inf)
    names = [name for fit in fits for name in fit.could_be_from_charset]
    best = next((name for name in (*certain, *names) if name in names), "utf_8")
    return "gb18030" if best == "gb2312" else best  # Its superset, as editors save it.


def check_encoding(name: str) -> None:
    try:
        "".encode(name)
    except (LookupError, ValueError) as error:
        raise InputError("There is no encoding called %(encoding)s.", encoding=name) from error


def read_text(path: Path, encoding: str | None, name: str) -> tuple[str, Message | None]:
    """The file's text, and a warning if its encoding had to be guessed."""
    check_encoding(encoding or "utf_8")
    data = _read_bytes(path, name)
    # One option names the encoding of all files, of which some may be in UTF-8 all the same.
    named = ["utf_8", codecs.lookup(encoding).name] if encoding else []
    used = detect_encoding(data, named, certain=()) if named else detect_encoding(data)
    try:
        text = data.decode(used).lstrip("\ufeff")
    except UnicodeError as error:
        if encoding:
            raise InputError(
                "%(name)s is not in the encoding %(encoding)s.", name=name, encoding=encoding
            ) from error
        raise InputError(
            "%(name)s is not text in UTF-8, UTF-16, GB18030 or Windows-1252. "
            "If it is a table, name its encoding or save it as UTF-8.",
            name=name,
        ) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError("%(name)s, line %(line)s has a damaged character.", name=name, line=line)
    if not text.strip():
        raise InputError("%(name)s is empty.", name=name)
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1] + fenced[2]
    if encoding or used in UNICODE or text.isascii():
        return text, None
    return text, Message(
        "%(name)s was read as %(encoding)s, which is a guess. "
        "If its text looks wrong, name its encoding or save it as UTF-8.",
        name=name,
        encoding=used,
    )


def _read_bytes(path: Path, name: str, count: int = 0) -> bytes:
    """The file's first bytes, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(
                count or MAX_TABLE_BYTES + 1
            )
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError("%(name)s cannot be opened: %(cause)s.", name=name, cause=cause) from error
    _check_size(name, len(data))
    return data


def _check_size(name: str, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise InputError(
            "%(name)s is larger than %(limit)s MB. Split it into smaller files.",
            name=name,
            limit=MAX_TABLE_BYTES // 1024**2,
        )


def _parquet_as_json(name: str, path: Path) -> str:
    """The records without their binary fields, in which a dataset keeps its sound."""
    try:
        from pyarrow import ArrowException, parquet
    except ModuleNotFoundError as error:
        raise InputError(
            "%(name)s needs pyarrow to be read. In Earmark's folder, run “%(command)s”.",
            name=name,
            command=install_command("parquet"),
        ) from error
    try:
        with parquet.ParquetFile(path) as file:
            check_length(name, file.metadata.num_rows)
            fields = [
                field.path
                for field in file.schema
                if field.physical_type != "BYTE_ARRAY" or field.logical_type.type != "NONE"
                if ".array." not in field.path  # Decoded samples.
            ]
            records, size = [], 0
            for batch in file.iter_batches(1000, columns=fields):
                _check_size(name, size := size + batch.nbytes)
                records += batch.to_pylist()
    except (ArrowException, OSError) as error:
        raise InputError("%(name)s cannot be opened: %(cause)s.", name=name, cause=error) from error
    return json.dumps(records, default=str)


def _read_subtitles(name: str, text: str) -> Grid:
    import pysubs2

    try:
        cues = pysubs2.SSAFile.from_string(text, name.lower().rpartition(".")[2])
    except (pysubs2.exceptions.Pysubs2Error, ValueError) as error:
        raise InputError("%(name)s cannot be opened: %(cause)s.", name=name, cause=error) from error
    check_length(name, len(cues))
    rows = [
        Row(number, [str(cue.start), str(cue.end), " ".join(cue.plaintext.split())])
        for number, cue in enumerate(cues, start=1)
    ]
    return Grid(name, ["start_ms", "end_ms", "caption"], rows, "subtitles")


def _keep_data(grid: Grid, is_heading: IsHeading, mapped: Collection[str]) -> None:
    """Leaves only data in `grid.rows`."""
    if grid.header_row and _has_no_header(grid, is_heading, mapped):
        _number_columns(grid)
    elif grid.header_row:
        _drop_further_headers(grid, is_heading)
    statuses = [index for index, text in enumerate(grid.header) if _STATUS.fullmatch(fold(text))]
    grid.rows = [row for row in grid.rows if _is_data(grid, row, statuses)]


def _has_no_header(grid: Grid, is_heading: IsHeading, mapped: Collection[str]) -> bool:
    if any(map(_is_recording, grid.header)):
        return True
    if any(map(is_heading, grid.header)):
        return False
    if any(is_number(text) and "." in text for text in grid.header):
        return True
    if any(heading.isdecimal() for heading in mapped):
        return not all(heading.isdecimal() for heading in filter(None, grid.header))
    below = grid.rows[:20]
    heads_its_values = any(
        not is_of_kind(heading) and all(is_of_kind(text_at(row.cells, index)) for row in below)
        for index, heading in enumerate(grid.header)
        for is_of_kind in (_is_recording, is_number)
    )
    has_sentence = any(is_sentence(text, fewest_words=3) for text in grid.header)
    is_numbered = all(
        _NUMBERED.fullmatch(text_at(cells, 0)) for _, cells in [(0, grid.header), *below]
    )
    return (has_sentence or (is_numbered and len(below) > 0)) and not (below and heads_its_values)


def _number_columns(grid: Grid) -> None:
    grid.rows.insert(0, Row(grid.header_row, grid.header))
    check_width(grid.name, width := max(len(row.cells) for row in grid.rows))
    grid.header = [str(number) for number in range(1, width + 1)]
    grid.warnings.append(
        Message(
            "%(name)s has no header. It was read from row %(row)s, with columns called 1, 2 and "
            "so on.",
            name=grid.name,
            row=grid.header_row,
        )
    )


def _drop_further_headers(grid: Grid, is_heading: IsHeading) -> None:
    """Survey tools write up to three rows of headings, and joined files repeat theirs."""
    rows = [row for row in grid.rows[:1] if all(map(_RULE.fullmatch, _filled(row)))]
    grid.rows = grid.rows[len(rows) :]
    ids = [
        i
        for i, row in enumerate(grid.rows[:2], 1)
        if text_at(row.cells, 0).startswith(_QUALTRICS_IDS)
    ]
    count = ids[0] if ids else bool(grid.rows and _is_second_header(grid, is_heading))
    data = []
    for place, row in enumerate(grid.rows):
        if place < count or _repeats(row.cells, grid.header):
            left_out(
                grid,
                row.number,
                phrase("%(name)s, row %(row)s looks like more headings, and was left out."),
            )
        elif place == count and all(map(_UNIT.fullmatch, _filled(row))):
            left_out(
                grid,
                row.number,
                phrase("%(name)s, row %(row)s looks like a row of units, and was left out."),
            )
        else:
            data.append(row)
    grid.rows = data


def _filled(row: Row) -> list[str]:
    return [text for index in range(len(row.cells)) if (text := text_at(row.cells, index))]


def _is_second_header(grid: Grid, is_heading: IsHeading) -> bool:
    """It repeats or translates the headings, or has a question above a column of recordings."""
    cells = [text_at(grid.rows[0].cells, index) for index in range(len(grid.header))]
    below = grid.rows[1:20]
    asks = any(
        text.endswith(("?", "？"))
        and all(_is_recording(text_at(row.cells, index)) for row in below)
        for index, text in enumerate(cells)
    )
    headings = sum(
        fold(a) == fold(b) != "" or is_heading(a) for a, b in zip(cells, grid.header, strict=True)
    )
    is_header = headings >= max(2, len(cells) / 2) or (asks and bool(below))
    return is_header and not any(map(_is_recording, cells))


def _repeats(cells: Sequence[object], header: Sequence[str]) -> bool:
    return all(tidy(str(cell)) == heading for cell, heading in zip(cells, header, strict=False))


def _is_data(grid: Grid, row: Row, statuses: Sequence[int]) -> bool:
    if _is_total(row):
        why = phrase("%(name)s, row %(row)s looks like a total, and was left out.")
    elif any(text_at(row.cells, index).casefold() in _REJECTED for index in statuses):
        why = phrase("%(name)s, row %(row)s is marked as rejected, and was left out.")
    elif any(str(cell).strip() for cell in row.cells[len(grid.header) :]):
        raise InputError(
            "%(name)s, row %(row)s has more cells than the header has columns. "
            "Put quotation marks around text that holds the separator.",
            name=grid.name,
            row=row.number,
        )
    else:
        return True
    left_out(grid, row.number, why)
    return False


def _is_total(row: Row) -> bool:
    """A word such as `Total`, and after it figures, at most with single words among them."""
    filled = (text for index in range(len(row.cells)) if (text := text_at(row.cells, index)))
    if not _TOTAL.fullmatch(next(filled, "")):
        return False
    rest = list(filled)
    words = [text for text in rest if not _FIGURE.fullmatch(text)]
    return len(words) < max(len(rest), 1) and not any(map(is_sentence, words))


def _is_recording(text: str) -> bool:
    return has_media_suffix(plain_name(text))
