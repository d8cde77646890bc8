"""CSV, TSV and their relatives."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from annotation.formats.grids import HEADER_SEARCH_ROWS, Grid, IsHeading, below_header, find_header
from ml.errors import InputError
from projects.spreadsheets import unescape_cell

SEPARATORS = ",\t;|，"
_SAMPLE = 100_000


def read_delimited(name: str, text: str, is_heading: IsHeading) -> Grid:
    """The separator is the one that gives the best header: captions are full of commas."""
    tops = {separator: _top(text, separator) for separator in SEPARATORS}
    headers = {separator: find_header(top, is_heading) for separator, top in tops.items()}
    separator = max(SEPARATORS, key=lambda s: (headers[s][0][:2], _regularity(tops[s])))
    place = headers[separator][1]
    # Otherwise a space after the separator may be the start of a file's name.
    spaced = any(cell.startswith(" ") for cell in tops[separator][place])
    return below_header(name, _rows(name, text, separator, spaced, place), place)


def _top(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text[:_SAMPLE], newline=""), delimiter=separator)
    return list(islice(reader, HEADER_SEARCH_ROWS))


def _regularity(top: list[list[str]]) -> int:
    widths = [len(row) for row in top if len(row) > 1]
    return max(map(widths.count, widths), default=0)


def _rows(name: str, text: str, separator: str, spaced: bool, place: int) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    number = place
    try:
        yield from islice(csv.reader(lines, delimiter=separator), place)  # Titles are free text.
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True):
            number += 1
            yield [unescape_cell(cell) if cell[:1] == "'" else cell for cell in row]
    except csv.Error as error:
        raise InputError(
            "%(name)s, row %(row)s has a quotation mark that is not closed at the end of its cell, "
            "or a cell that is far too long (%(cause)s).",
            name=name,
            row=number + 1,
            cause=str(error),
        ) from error
