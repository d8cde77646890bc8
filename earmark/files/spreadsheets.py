"""Reads CSV, TSV, lines of text and Excel workbooks: tables whose header has to be found."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from earmark.audio.sounds import has_media_suffix
from earmark.errors import InputError
from earmark.files.grids import (
    MAX_COLUMNS,
    UNSTORABLE,
    Grid,
    IsHeading,
    Retyped,
    Row,
    check_size,
    is_sentence,
    tidy,
)
from earmark.messages import Message
from earmark.tables import unescape_cell

HEADER_SEARCH_ROWS = 50
MAX_UNPACKED_BYTES = 1024**3
SEPARATORS = ",\t;|，"
_SAMPLE = 1_000_000
_NOT_A_NAME = re.compile(r"an?|the|some(one|body|thing)?|there|people|[A-Z][a-z]*|\W+")
_NOT_PUNCTUATION = re.compile(r"[\t|]|[,;][!-~]")  # Chinese has no space after a comma.
_AUDACITY_LABEL = re.compile(r"\s*(\d+(?:[.,]\d+)?)\s+(\d+(?:[.,]\d+)?)(?:\s+|$)(.*)")
_BARE_SUM = re.compile(r"=[\d\s.+\-*/()]+")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
# openpyxl has no error of its own for a damaged file.
_READ_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(LookupError, SyntaxError, TypeError, ValueError),
)

csv.field_size_limit(2**31 - 1)  # A cell that is too long costs its row, and not the file.


class _Formula(str):
    pass


def _find_header(top: list[list[str]], is_heading: IsHeading) -> tuple[tuple[int, ...], int]:
    """The score and the index of the row that is likeliest to be the header.

    Known headings decide. Without any, it is the first of the fullest rows (so a title is
    skipped), or the first that names a recording.
    """
    best, place = (0, 0, 0), 0
    for index, row in enumerate(top):
        filled = [cell for cell in row[:MAX_COLUMNS] if cell.strip()]
        score = (min(len(filled), 2), len(set(filter(is_heading, filled))), len(filled))
        is_headless = not best[1] and best[0] == 2 and any(map(has_media_suffix, top[place]))
        if score[:2] > best[:2] or (not best[1] and not is_headless and score > best):
            best, place = score, index
    return best, place


def _read_from_header(grid: Grid, rows: Iterable[Sequence[str]], place: int) -> None:
    """Takes row `place` as the header, and the rows below it that are not empty as data."""
    grid.header_row, is_fenced_off = place + 1, False
    for number, cells in enumerate(rows, start=1):
        check_size(number)
        if number == grid.header_row:
            check_size(columns=len(cells))
            grid.header = [tidy(cell) for cell in cells]
        elif not (text := "".join(cells).strip()):
            continue
        elif number <= place:
            grid.report(number, Message("it is above the header, and was left out."))
        elif is_fenced_off := is_fenced_off or text == "```":
            grid.report(number, Message("it is outside the Markdown fence, and was left out."))
        else:
            grid.rows.append(Row(number, cells))


def best_separator(text: str, is_heading: IsHeading) -> str:
    """The one that gives the best header, and not the commonest: captions hold commas."""
    tops = {separator: _top(text, separator) for separator in SEPARATORS}
    headers = {separator: _find_header(top, is_heading) for separator, top in tops.items()}
    widths = {s: Counter(len(row) for row in tops[s] if len(row) > 1).values() for s in SEPARATORS}
    return max(SEPARATORS, key=lambda s: (headers[s][0][:2], max(widths[s], default=0)))


def read_delimited(grid: Grid, text: str, is_heading: IsHeading, *, is_sidecar: bool) -> None:
    top = _top(text, separator := best_separator(text, is_heading))
    (_, known, _), place = _find_header(top, is_heading)
    is_plain = not known and not grid.name.lower().endswith(".csv") and not _has_separators(text)
    lines = text.rstrip().splitlines() if is_plain else []
    if is_sidecar and known < 2:
        _read_sidecar(grid, text)
    elif is_plain and _is_name_and_text(top):
        _read_from_header(grid, (line.split(maxsplit=1) for line in lines), 0)
    elif 2 * sum(map(is_sentence, lines[:HEADER_SEARCH_ROWS])) > len(top):
        check_size(len(lines))
        grid.header, grid.layout = ["caption"], "lines"
        grid.rows = [Row(number, [line]) for number, line in enumerate(lines, start=1)]
    else:
        _read_from_header(grid, _rows(text, separator, top[place], place), place)


def _read_sidecar(grid: Grid, text: str) -> None:
    """Reads the text beside a recording: one caption, or Audacity's labels."""
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("\\")]
    timed = [match.groups() for line in lines if (match := _AUDACITY_LABEL.fullmatch(line))]
    grid.header, grid.rows, grid.layout = ["caption"], [Row(1, [text])], "sidecar"
    if len(timed) == len(lines) and any(caption for _, _, caption in timed):
        grid.header, grid.rows = ["start", "end", "caption"], [Row(*r) for r in enumerate(timed, 1)]
    elif len(timed) == len(lines):
        grid.rows = [Row(1, [""])]
        grid.warn(Message("its labels have times, but no text."))
    elif len(lines) > 1:
        grid.warn(Message("it has several lines, which were read as one caption."))


def _top(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text[:_SAMPLE], newline=""), delimiter=separator)
    return list(islice(reader, HEADER_SEARCH_ROWS))


def _has_separators(text: str) -> bool:
    """Whether most lines have a separator that cannot be a sentence's punctuation."""
    lines = list(filter(None, map(str.strip, text[:_SAMPLE].splitlines())))
    return sum(bool(_NOT_PUNCTUATION.search(line)) for line in lines) > len(lines) / 2


def _is_name_and_text(top: Sequence[Sequence[str]]) -> bool:
    """Whether it has Kaldi's layout: a name, a space and a sentence on each line."""
    firsts = [row[0].strip() for row in top if row and row[0].strip()]
    names = [first.split()[0] for first in firsts]
    with_text = sum(" " in first and not has_media_suffix(first) for first in firsts)
    return with_text > len(firsts) / 2 and not any(map(_NOT_A_NAME.fullmatch, names))


def _rows(text: str, separator: str, header: Sequence[str], place: int) -> list[list[str]]:
    # Otherwise a space after the separator may be the start of a file's name.
    spaced = any(cell.startswith(" ") for cell in header)
    lines = io.StringIO(text, newline="")
    rows = list(islice(csv.reader(lines, delimiter=separator), place))  # Titles are free text.
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True), 0
    with suppress(csv.Error):
        for row in reader:
            if reader.line_num > line + 1 and _swallows_rows(row, separator):
                break
            rows.append([unescape_cell(cell) if cell[:1] == "'" else cell for cell in row])
            check_size(len(rows))
            line = reader.line_num
        else:
            return rows
    # Most programs that write tabs quote nothing, so there a mark is part of the text.
    cells = list(csv.reader(io.StringIO(text, newline=""), csv.excel_tab, quoting=csv.QUOTE_NONE))
    if separator == "\t" and len({len(row) for row in cells[place:] if any(row)}) == 1:
        return cells
    raise InputError(
        'row %(row)s has a quotation mark (") that is not closed at the end of its cell. Remove '
        "it, or put the cell in quotation marks and double those inside.",
        row=len(rows) + 1,
    )


def _swallows_rows(row: Sequence[str], separator: str) -> bool:
    """Whether a row with line breaks is really several rows, joined by an unclosed quote."""
    lines = [line.split(separator) for line in separator.join(row).splitlines() if line]
    if len(lines) < 2 or any(len(line) < len(row) for line in lines):
        return False
    # Commas are common in text, so there the lines must also begin as the first one does.
    shapes = {re.sub(r"\w+", "x", line[0]) for line in lines}
    has_names = all(any(map(has_media_suffix, line)) for line in lines)
    return separator == "\t" or has_names or (len(lines) > 2 and shapes == {"x"})


def read_workbook(grid: Grid, path: Path, is_heading: IsHeading) -> None:
    import openpyxl  # A fifth of a second, which most commands need not spend.
    from openpyxl.reader.excel import ExcelReader

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if sum(e.file_size for e in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise InputError("it unpacks to more than 1 GB.")
            reader = ExcelReader(file, read_only=True)
            reader.read()
            sheet, place = _sheet_with_table(reader.wb.worksheets, is_heading)
            rows = list(_sheet_rows(sheet))
            if any(isinstance(cell, _Formula) for row in rows for cell in row):
                results = openpyxl.load_workbook(file, read_only=True, data_only=True)
                _fill_in_results(rows, _sheet_rows(results[sheet.title]))
            _fill_merged_cells(rows, place, reader, sheet.title)
            _read_from_header(grid, rows, place)
    except _READ_ERRORS as error:
        raise InputError("it is no .xlsx workbook. Save it again as .xlsx or .csv.") from error


def _sheet_with_table(sheets: list[Any], is_heading: IsHeading) -> tuple[Any, int]:
    headers = [
        (sheet, *_find_header(list(islice(_sheet_rows(sheet), HEADER_SEARCH_ROWS)), is_heading))
        for sheet in sheets
    ]
    tables = [sheet.title for sheet, score, _ in headers if score[1] >= 2]
    if len(tables) > 1:
        raise InputError(
            "it has a table on more than one sheet (%(sheets)s). Save each as a file of its own.",
            sheets=", ".join(tables),
        )
    sheet, _, place = max(headers, key=lambda header: header[1])
    return sheet, place


def _fill_in_results(rows: list[list[str]], results: Iterator[list[str]]) -> None:
    """Replaces formulas by their results, except those meant as text: `=loud=` or a bare sum."""
    for row, shown in zip(rows, results, strict=False):
        for place, (cell, result) in enumerate(zip(row, shown, strict=False)):
            is_usable = result and not isinstance(result, Retyped)
            if isinstance(cell, _Formula) and is_usable and not _BARE_SUM.fullmatch(cell):
                row[place] = result


def _fill_merged_cells(rows: list[list[str]], header: int, reader: Any, title: str) -> None:
    """A merged cell's value goes to all of its rows, and a merged heading to all of its columns."""
    from openpyxl.worksheet.cell_range import CellRange

    # The ranges come from the sheet's XML: openpyxl would load a kilobyte for each cell.
    target = next(part.target for sheet, part in reader.parser.find_sheets() if sheet.name == title)
    for merged in (CellRange(x.decode()) for x in _MERGED.findall(reader.archive.read(target))):
        top, left = merged.min_row - 1, merged.min_col - 1
        if not (header <= top < len(rows) and left < len(rows[top])):
            continue
        if top == header:
            cells = [(rows[top], place) for place in range(left, min(merged.max_col, MAX_COLUMNS))]
        else:
            cells = [(row, left) for row in rows[top : merged.max_row] if any(row)]
        for row, place in cells:
            row += [""] * (place + 1 - len(row))
            row[place] = rows[top][left]


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    for number, row in enumerate(sheet.iter_rows(), start=1):
        check_size(number)
        cells = [_as_shown(cell) for cell in row[: MAX_COLUMNS + 1]]
        while cells and not cells[-1]:
            cells.pop()
        yield [UNSTORABLE.sub("", unescape(cell)) if "_x" in cell else cell for cell in cells]


def _as_shown(cell: Any) -> str:
    if cell.value is None:
        return ""
    if cell.data_type == "f":
        return _Formula(getattr(cell.value, "text", cell.value))
    if cell.data_type == "d" and cell.number_format in ("h:mm", "hh:mm"):
        return Retyped(str(cell.value).removesuffix(":00"))  # Someone typed 1:30 for 90 s.
    if cell.data_type in ("d", "e"):
        return Retyped(cell.value)
    if cell.data_type == "n" and cell.value == int(cell.value):
        # A name such as 007 is the number 7 in the format 000.
        zeros = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(cell.value)).zfill(zeros)
    return str(cell.value)
