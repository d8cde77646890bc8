"""Opens a table in any kind of file, and finds named columns in it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from annotation.formats.delimited import read_delimited
from annotation.formats.documents import read_json, read_yaml
from annotation.formats.encodings import UNICODE, detect_encoding
from annotation.formats.grids import Grid, IsHeading, fold, text_at
from annotation.formats.workbooks import read_workbook
from ml.errors import InputError

MAX_TABLE_BYTES = 256 * 1024**2

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True, slots=True)
class Record:
    row: int
    cells: Mapping[str, str]  # An optional column that the file lacks is absent.

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def get(self, column: str) -> str:
        return self.cells.get(column, "")


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    *,
    optional: Collection[str] = (),
    encoding: str | None = None,
    name: str = "",
) -> list[Record]:
    """The text in the named columns of a CSV, TSV, Excel, JSON, JSON Lines or YAML table.

    `columns` gives each column's other names, which count only where its own is missing. Letter
    case, spaces and punctuation never matter. `name` is what errors call the file.
    """
    spellings = {key: [fold(text) for text in (key, *others)] for key, others in columns.items()}
    known = {spelling for group in spellings.values() for spelling in group}
    grid = open_grid(path, lambda heading: fold(heading) in known, encoding=encoding, name=name)
    folded = [fold(heading) for heading in grid.header]
    places = {}
    for column, group in spellings.items():
        spelling = next((text for text in group if text in folded), None)
        if spelling is None and column not in optional:
            raise missing_column(grid, column)
        if spelling is not None:
            if folded.count(spelling) > 1:
                raise doubled_column(grid, column, [h for h in grid.header if fold(h) == spelling])
            places[column] = folded.index(spelling)
    return [
        Record(number, {column: text_at(cells, place) for column, place in places.items()})
        for number, cells in grid.rows
    ]


def open_grid(path: Path, is_heading: IsHeading, *, encoding: str | None, name: str = "") -> Grid:
    name = name or path.name
    data = _read_bytes(path, name)
    if data.startswith((b"PK\x03\x04", _OLD_EXCEL)):
        return read_workbook(name, path, is_heading)
    used = encoding or detect_encoding(data)
    text = _decode(name, data, used, was_named=bool(encoding))
    del data
    grid = _parse(name, text, is_heading)
    if not encoding and used not in UNICODE and not text.isascii():
        grid.doubt = InputError(
            "%(name)s was read as %(encoding)s, which is a guess. "
            "If its text looks wrong, name its encoding or save it as UTF-8.",
            name=name,
            encoding=used,
        )
    return grid


def _parse(name: str, text: str, is_heading: IsHeading) -> Grid:
    suffix = Path(name).suffix.lower()
    try:
        if suffix in (".yaml", ".yml"):
            return read_yaml(name, text, is_heading)
        if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
            return read_json(name, text, is_heading)
    except RecursionError as error:
        raise InputError("%(name)s is nested too deeply to be a table.", name=name) from error
    return read_delimited(name, text, is_heading)


def missing_column(grid: Grid, column: str) -> InputError:
    return InputError(
        "%(name)s has no %(column)s column. Its columns are: %(found)s.",
        name=grid.name,
        column=column,
        found=", ".join(heading[:40] for heading in grid.header[:20] if heading),
    )


def doubled_column(grid: Grid, column: str, headings: Sequence[str]) -> InputError:
    return InputError(
        "%(name)s has more than one column that could be %(column)s: %(found)s.",
        name=grid.name,
        column=column,
        found=", ".join(headings),
    )


def _read_bytes(path: Path, name: str) -> bytes:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(
                "%(name)s is larger than %(limit)s MB. Split it into smaller files.",
                name=name,
                limit=MAX_TABLE_BYTES // 1024**2,
            )
        return path.read_bytes()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(
            "%(name)s cannot be opened: %(cause)s.", name=name, cause=error.strerror
        ) from error


def _decode(name: str, data: bytes, encoding: str, *, was_named: bool) -> str:
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise InputError("There is no encoding called %(encoding)s.", encoding=encoding) from error
    except UnicodeError as error:
        if was_named:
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
    if not text.strip("\ufeff \t\r\n"):
        raise InputError("%(name)s is empty.", name=name)
    return text.lstrip("\ufeff")
