"""The rows and cells of a table, whatever kind of file they came from."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import regex

from earmark.errors import InputError
from earmark.files.clip_names import is_recording, stem_of
from earmark.messages import Message
from earmark.text.tokens import UNSPACED_SCRIPTS

MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
SAMPLE_SIZE = 200

Cell = str | list[str]  # JSON and YAML may hold several captions, or tokens, in one cell.
IsHeading = Callable[[str], bool]

UNSTORABLE = regex.compile("[\0\ud800-\udfff]")  # No database takes these.
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\ufeff"
_NOTE = regex.compile(r"[(\[](.*?)[)\]]\W*$")
_PUNCTUATION = regex.compile(r"[\W_]")
_NUMBER = regex.compile(r"[+-]?\d[\d.,:]*(e[+-]?\d+)?", regex.I)
# In a script without spaces, two characters count as a word.
_WORD = regex.compile(
    rf"[{UNSPACED_SCRIPTS}\p{{Han}}]{{2}}|(?<!\S)\W*\p{{L}}[\p{{L}}\p{{M}}'’-]*(?![\w/:.]\w)"
)


class Retyped(str):
    """A cell that a spreadsheet program converted to a date or an error, losing the typed text."""


class Row(NamedTuple):
    number: int  # As a spreadsheet shows it, or the record's place in a JSON or YAML file.
    cells: Sequence[Cell]


class Problem(NamedTuple):
    """Why one row, or part of it, was left out. The error names the file and the row."""

    row: int
    error: Message


@dataclass
class Grid:
    """A file's header and rows of data, and what the user is to be told about it."""

    name: str
    header: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    layout: str = ""  # The name of a known one.
    header_row: int = 0  # 0 in a document, whose records name their fields.
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)  # About the whole file.

    def report(self, row: int, cause: Message) -> None:
        self.problems.append(Problem(row, in_row(self.name, row, cause)))

    def warn(self, cause: Message) -> None:
        self.warnings.append(Message("%(name)s: %(cause)s", name=self.name, cause=cause))

    def warn_of_rows(self, causes: Iterable[tuple[int, Message]]) -> None:
        """Warns once of each cause, with its first row and its number of rows."""
        by_text = defaultdict(list)
        for row, cause in causes:
            by_text[str(cause)].append((row, cause))
        for rows in by_text.values():
            row, cause = rows[0]
            text = Message("%(cause)s Rows like it: %(n)s in all.", cause=cause, n=len(rows))
            self.warnings.append(in_row(self.name, row, text))

    def all_warnings(self) -> list[Message]:
        return [*self.warnings, *(error for _, error in self.problems)]


class Column:
    """A heading, and what the values under it look like."""

    def __init__(self, grid: Grid, index: int) -> None:
        self.grid, self.index, self.heading = grid, index, grid.header[index]

    @cached_property
    def sample(self) -> list[str]:
        """Its first values that are not empty."""
        cells = (cell_at(row.cells, self.index) for row in self.grid.rows)
        values = (value for cell in cells for value in ([cell] if isinstance(cell, str) else cell))
        return list(islice(filter(None, map(tidy, values)), SAMPLE_SIZE))

    @cached_property
    def varies(self) -> bool:
        cells = filter(None, self.texts())
        first = next(cells, "")
        return any(cell != first for cell in cells)

    @cached_property
    def holds_sentences(self) -> bool:
        return self._mostly(map(is_sentence, self.sample)) and not self.holds_recordings

    @cached_property
    def holds_numbers(self) -> bool:
        return self._mostly(map(is_number, self.sample))

    @cached_property
    def holds_recordings(self) -> bool:
        return self._mostly(map(is_recording, self.sample))

    @property
    def counts_rows(self) -> bool:
        """Whether it runs 0, 1, 2… or 1, 2, 3…"""
        numbers = list(map(str, range(len(self.sample) + 1)))
        return self.sample in (numbers[:-1], numbers[1:])

    def agrees_with(self, other: "Column") -> bool:
        """Whether it makes no difference which of the two is read."""
        key = stem_of if self.holds_recordings or other.holds_recordings else str
        return all(key(a) == key(b) for a, b in zip(self.texts(), other.texts(), strict=True))

    def looks_like(self, other: "Column") -> bool:
        """Whether it is empty, or holds the same kind of values."""
        kinds = {(c.holds_sentences, c.holds_numbers, c.holds_recordings) for c in (self, other)}
        return len(kinds) == 1 or not self.sample

    def divides(self, *others: "Column") -> bool:
        """Whether it differs between some rows that are the same in `others`."""
        seen: dict[tuple[str, ...], str] = {}
        rows = zip(self.texts(), *(other.texts() for other in others), strict=True)
        return any(own and seen.setdefault(tuple(key), own) != own for own, *key in rows)

    def texts(self) -> Iterator[str]:
        return (text_at(cells, self.index) for _, cells in self.grid.rows)

    def _mostly(self, answers: Iterable[bool]) -> bool:
        return 2 * sum(answers) >= len(self.sample) > 0


def fold(heading: str, *, with_note: bool = False) -> str:
    """Normalises a heading: `File Name`, `file_name` and `FileName (wav):` become `filename`."""
    plain = unicodedata.normalize("NFKC", heading[:200]).casefold()
    return _PUNCTUATION.sub("", plain if with_note else _NOTE.sub("", plain))


def note_in(heading: str) -> str:
    """What stands in brackets at the heading's end."""
    match = _NOTE.search(unicodedata.normalize("NFKC", heading[:200]))
    return match[1] if match else ""


def words_in(heading: str) -> list[str]:
    spaced = regex.sub("(?<=[a-z])(?=[A-Z])", " ", heading[:200])
    return regex.findall(r"[^\W\d_]+", spaced.casefold())


def places_of(header: Sequence[str], heading: str) -> list[int]:
    """The indexes of the columns called `heading`: exact matches, or else one loose match."""
    exact = [index for index, own in enumerate(header) if own == heading]
    alike = [index for index, own in enumerate(header) if fold(own) == fold(heading) != ""]
    return exact or (alike if len(alike) == 1 else [])


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text[:100]))


def is_sentence(text: str, fewest_words: int = 2) -> bool:
    """Whether it is several words, and not a name, an address or a date."""
    start = text[:200]
    digits = sum(map(str.isdigit, start))
    return len(_WORD.findall(start)) >= fewest_words and digits < len(start) / 4


def in_row(name: str, row: int, cause: Message) -> InputError:
    return InputError("%(name)s, row %(row)s: %(cause)s", name=name, row=row, cause=cause)


def check_size(rows: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError("it has more than %(limit)s rows. Split it.", limit=f"{MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError("it has more than %(limit)s columns.", limit=f"{MAX_COLUMNS:,}")


def cell_at(cells: Sequence[Cell], index: int | None) -> Cell:
    return "" if index is None or index >= len(cells) else cells[index]


def text_at(cells: Sequence[Cell], index: int | None) -> str:
    if index is None or index >= len(cells):
        return ""
    cell = cells[index]
    return tidy(cell if isinstance(cell, str) else ", ".join(cell))


def tidy(text: str) -> str:
    """Strips the cell and normalises its line ends."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.strip(_PADDING)
