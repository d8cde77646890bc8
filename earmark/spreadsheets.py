"""Writes CSV, with text escaped so that spreadsheet programs do not run it as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

# Excel reads a CSV as UTF-8 only if it starts with a byte order mark.
ENCODING = "utf-8-sig"
DCASE_ENCODING = "utf-8"  # Its tools would take the mark for part of the first heading.

# Apostrophes already in front count too, so that unescaping gives back exactly what was there.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Writes to a stream, which must be opened with `encoding=ENCODING, newline=""`."""
    writer = csv.writer(stream)
    writer.writerow(map(escape_cell, header))
    writer.writerows(
        [escape_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO(newline="")
    write_csv(text, header, rows)
    return text.getvalue()


def escape_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
