"""Gives each column of a table its role: by the user's word, by the layout, or by its heading.

Whatever these leave open becomes a doubt, and all doubts are raised as one `AmbiguousFileError`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import islice, product
from pathlib import Path
from shlex import join
from typing import NamedTuple

from earmark.errors import InputError
from earmark.files.grids import Column, Grid, Row, cell_at, places_of, text_at
from earmark.files.headings import Aliases, Meaning, series_of
from earmark.files.layouts import LAYOUTS, Layout
from earmark.files.opening import open_grid
from earmark.messages import Message, phrase

SAMPLE_SHOWN = 3
SUSPECT_ROWS = 3  # From this many, a file that is all about one clip gets a warning.
RIVALS = phrase("More than one column could be %(column)s: %(found)s.")
HEADINGS_SHOWN = 20
COLUMNS_SHOWN = 60

# The rows to read: the value, or values, that a column must have. `HEADING!` leaves those out.
Where = Mapping[str, str | Collection[str]]


class ColumnPreview(NamedTuple):
    heading: str
    role: str  # What it is read as so far; empty if it is left out or in doubt.
    sample: list[str]  # Its first values.


@dataclass(frozen=True)
class Doubt:
    """One thing that is missing or doubtful. Its text names no flag, so that a page can show it."""

    text: Message
    role: str = ""  # The role that is still to be given to a column, if any.
    headings: Sequence[str] = ()  # The columns in doubt. Giving each a role, or none, settles it.
    suggested: Mapping[str, str] = field(default_factory=dict)  # Roles, where the file tells.
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Values to choose rows by.
    missing: Sequence[str] = ()  # Codes that seem to stand for no answer.

    def flags(self) -> list[str]:
        """The flags that settle it. Capitals stand for what only the user knows."""
        if self.missing:
            return [word for code in self.missing for word in ("--missing", code)]
        if self.where:
            return [word for heading in self.where for word in ("--where", f"{heading}=VALUE")]
        unknown = {"HEADING": self.role} if self.role else dict.fromkeys(self.headings, "ROLE")
        roles = self.suggested or unknown
        return [word for heading in roles for word in ("--column", f"{heading}={roles[heading]}")]


class AmbiguousFileError(InputError):
    """A file cannot be read until the user answers. It has everything that is in doubt."""

    def __init__(
        self, file: str, doubts: list[Doubt], columns: Sequence[ColumnPreview], roles: Sequence[str]
    ) -> None:
        """`roles` are those that a column of this kind of file can be given."""
        texts = (doubt.text for doubt in doubts)
        text = reduce(lambda a, b: Message("%(first)s %(second)s", first=a, second=b), texts)
        template = phrase("%(name)s needs an answer. %(doubts)s Its columns are: %(found)s.")
        super().__init__(template, name=file, doubts=text, found=listed(c.heading for c in columns))
        self.file, self.doubts, self.columns, self.roles = file, doubts, columns, roles
        # Only a traceback shows a note, so it reaches Python's callers and no page or terminal.
        self.add_note(f'Answer with columns={{"HEADING": "ROLE"}}. Roles: {", ".join(roles)}.')

    def advice(self, command: Sequence[str]) -> str:
        """For a terminal: each column's first values, and `command` with the flags to add."""
        flags = [word for doubt in self.doubts for word in doubt.flags()]
        lines = ["Its columns, with their first values:"]
        for heading, role, sample in self.columns[:COLUMNS_SHOWN]:
            values = " | ".join(" ".join(value.split())[:50] for value in sample)
            lines.append(f"  {heading[:80]}{f' (read as {role})' if role else ''}: {values}")
        if all(doubt.suggested or doubt.missing for doubt in self.doubts):
            return "\n".join([*lines, "Run:", f"  {join([*command, *flags])}"])
        lines += ["Fill in the capitals, and run:", f"  {join([*command, *flags])}"]
        lines.append("--column may be repeated, and --column HEADING= leaves a column out.")
        return "\n".join([*lines, f"The roles are: {', '.join(self.roles)}."])


@dataclass(frozen=True)
class ColumnChoice:
    """Which columns of a file were read as what, and which were left."""

    file: str
    read: Mapping[str, str]
    left: Sequence[str]

    def headings(self, role: str) -> list[str]:
        return [heading for heading, own in self.read.items() if own.partition(":")[0] == role]

    def notice(self) -> Message:
        """The choice as a sentence that can be translated."""
        as_named = {("onset", "offset"), ("offset", "end")}  # The roles of a start and an end.
        read = (h if h == r or (h, r) in as_named else f"{h} → {r}" for h, r in self.read.items())
        template = phrase("%(name)s: columns read: %(read)s. Columns left out: %(left)s.")
        return Message(template, name=self.file, read=listed(read), left=listed(self.left) or "–")


class Record(dict[str, str]):
    """One row's text by role. A role that no column has reads as empty."""

    def __init__(self, row: int, cells: Mapping[str, str]) -> None:
        super().__init__(cells)
        self.row = row

    def __missing__(self, role: str) -> str:
        return ""


class Chooser:
    """The roles of one table's columns, as they are being decided."""

    def __init__(self, grid: Grid, aliases: Aliases, offered: Sequence[str]) -> None:
        """`offered` are the roles that a user can give."""
        self.grid, self.aliases, self.offered = grid, aliases, offered
        self.layout = next((x for x in LAYOUTS if x.name == grid.layout), Layout(grid.layout))
        self.columns = [Column(grid, index) for index in range(len(grid.header))]
        self.roles: dict[Column, str] = {}  # An empty role leaves a column out.
        self.filters: set[Column] = set()  # Those that the user chose rows by.
        self.doubts: list[Doubt] = []
        self.meanings: dict[Column, Meaning] = {}
        own = Aliases({role: [headings] for role, headings in self.layout.columns.items()})
        for column in self.columns:
            found = own.meaning(column.heading)._replace(rank=-1)
            self.meanings[column] = found if found.role else aliases.meaning(column.heading)

    def named(self, heading: str, *, strict: bool) -> list[Column]:
        require_headings(self.grid.name, [heading] if strict else [], self.grid.header)
        return [self.columns[place] for place in places_of(self.grid.header, heading)]

    def role_named(self, text: str) -> str:
        """The role that a user means by `text`, which may be any of its headings."""
        role = text if text in self.offered else self.aliases.role(text)
        if role not in self.offered:
            details = {"role": text, "roles": ", ".join(self.offered)}
            raise InputError("A column cannot hold %(role)s. Choose from: %(roles)s.", **details)
        return role

    def choose_rows(self, where: Where, *, strict: bool = True) -> None:
        """Keeps the rows that `where` asks for. Call it before looking at any column's values."""
        for key, values in where.items():
            wanted = {_plain(value) for value in ([values] if isinstance(values, str) else values)}
            for column in self.named(key.removesuffix("!").strip(), strict=strict)[:1]:
                rows = zip(self.grid.rows, column.texts(), strict=True)
                kept = [row for row, text in rows if (_plain(text) in wanted) != key.endswith("!")]
                if not kept:
                    raise InputError(
                        "No row of %(name)s is left after choosing by %(heading)s, which holds: "
                        "%(found)s.",
                        name=self.grid.name,
                        heading=column.heading,
                        found=listed(dict.fromkeys(column.texts())),
                    )
                note = phrase("rows left out by their %(heading)s: %(count)s of %(total)s.")
                counts = {"count": len(self.grid.rows) - len(kept), "total": len(self.grid.rows)}
                self.grid.warn(Message(note, heading=column.heading, **counts))
                self.grid.rows = kept
                self.filters.add(column)

    def obey(
        self, mapping: Mapping[str, str], *, strict: bool = True, one_by_one: Collection[str] = ()
    ) -> None:
        """Gives the user's roles. Unless it is `one_by_one`, a role goes to a whole series."""
        for heading, text in mapping.items():
            self.give(self.role_named(text) if text else "", self.named(heading, strict=strict))
        for column, role in list(self.roles.items()):
            if role and role not in one_by_one:
                alike = (c for c in self.free() if c.looks_like(column))
                self.give(role, in_series([column, *alike])[0])

    def give(self, role: str, columns: Iterable[Column]) -> None:
        self.roles |= dict.fromkeys(columns, role)

    def having(self, role: str) -> list[Column]:
        return [column for column in self.columns if self.roles.get(column) == role]

    def free(self, *roles: str) -> list[Column]:
        """The undecided columns; with `roles`, those whose heading names one. Unknown is ""."""
        undecided = (column for column in self.columns if column not in self.roles)
        return [c for c in undecided if not roles or self.meanings[c].role in roles]

    def is_open(self, role: str) -> bool:
        return not self.having(role) and all(doubt.role != role for doubt in self.doubts)

    def by_heading(self, role: str, columns: Sequence[Column]) -> None:
        """Gives the role to the best heading. Empty and constant columns give way to others."""
        if columns and self.is_open(role):
            columns = preferring(columns, lambda c: bool(c.sample), lambda c: c.varies)
            self.settle(role, in_series(self.best(columns)))

    def best(self, columns: Sequence[Column]) -> list[Column]:
        """Those with the best heading. A nested field comes after one of the record's own."""
        ranks = {c: (self.meanings[c].rank, bool(self.meanings[c].parent)) for c in columns}
        return [column for column in columns if ranks[column] == min(ranks.values())]

    def settle(self, role: str, rivals: Sequence[Sequence[Column]]) -> None:
        """Gives the role to one series or column. Several that differ are a doubt."""
        first, *others = rivals
        if all(len(each) == len(first) == 1 and first[0].agrees_with(each[0]) for each in others):
            self.give(role, first)
        else:
            self.doubt(RIVALS, [column for each in rivals for column in each], role)

    def doubt(
        self, template: str, columns: Sequence[Column], role: str = "", *, tells: bool = False
    ) -> None:
        """Notes a doubt about `columns`. If the file `tells`, `role` is suggested for them.

        In the template, `found` stands for their headings and `column` for the role.
        """
        headings = [column.heading for column in columns]
        text = Message(template, found=listed(headings), column=role)
        self.doubts.append(Doubt(text, role, headings, dict.fromkeys(headings * tells, role)))
        self.give("", (column for column in columns if column not in self.roles))

    def require(self, role: str, likely: Sequence[Column] = (), *, tells: bool = False) -> None:
        if self.is_open(role):
            self.doubt(phrase("It has no %(column)s column."), likely, role, tells=tells)

    def unfolded(self, content: Callable[[str], bool]) -> tuple[Grid, list[str]]:
        """The rows to read, and their columns' roles. `content` tells the roles that may repeat.

        Where another role has a series, as in `url1, caption1, url2, caption2`, each number
        becomes a row, with its values in the series' first columns.
        """
        series: dict[str, dict[int | None, Column]] = {}
        for role in dict.fromkeys(filter(None, self.roles.values())):
            columns = self.having(role)
            numbered = {series_of(column.heading)[1]: column for column in columns}
            if len(numbered) < len(columns) and not content(role):
                self.doubt(RIVALS, columns, role)
            elif len(columns) > 1 or content(role):
                series[role] = numbered
        self._doubt_other_series([own.keys() for own in series.values()])
        roles = [self.roles.get(column, "") for column in self.columns]
        leading = next((role for role in series if not content(role)), None)
        if leading and any(own.keys() != series[leading].keys() for own in series.values()):
            self.doubt(RIVALS, self.having(leading), leading)
        if leading is None or self.doubts:
            return self.grid, roles
        places = {next(iter(own.values())).index: own for own in series.values()}
        rows = []
        for (row, cells), number in product(self.grid.rows, series[leading]):
            moved = {index: cell_at(cells, own[number].index) for index, own in places.items()}
            if any(moved.values()):
                rows.append(Row(row, [moved.get(i, cell_at(cells, i)) for i in range(len(roles))]))
        roles = [role * (role not in series or i in places) for i, role in enumerate(roles)]
        return replace(self.grid, rows=rows), roles

    def _doubt_other_series(self, read: Sequence[Collection[int | None]]) -> None:
        """An unknown series of names beside one that is read may name its clips or its raters."""
        for group in in_series(self.free("")):
            are_names = not any(c.holds_sentences or c.holds_numbers or not c.sample for c in group)
            if len(group) > 1 and are_names and {series_of(c.heading)[1] for c in group} in read:
                self.doubt(phrase("Say what these are, or leave them out: %(found)s."), group)

    def records(self) -> list[Record]:
        """Each row's text by role, for a table in which no role has several cells."""
        grid, roles = self.unfolded(lambda role: False)
        places = {role: place for place, role in enumerate(roles) if role}
        return [
            Record(number, {role: text_at(cells, place) for role, place in places.items()})
            for number, cells in grid.rows
        ]

    def previews(self) -> list[ColumnPreview]:
        samples = ([text[:120] for text in islice(c.texts(), SAMPLE_SHOWN)] for c in self.columns)
        roles = (self.roles.get(column, "") for column in self.columns)
        return list(map(ColumnPreview, self.grid.header, roles, samples))

    def finish(self) -> ColumnChoice:
        """The choice that was made. Raises an `AmbiguousFileError` if anything is in doubt."""
        if self.doubts:
            raise AmbiguousFileError(self.grid.name, self.doubts, self.previews(), self.offered)
        read = {c.heading: self.roles[c] for c in self.columns if self.roles.get(c)}
        left = [c.heading for c in self.columns if c.heading and not self.roles.get(c)]
        return ColumnChoice(self.grid.name, read, left)


def in_series(columns: Iterable[Column]) -> list[list[Column]]:
    """The columns in groups: those of one numbered series together, and any other alone."""
    groups = defaultdict(list)
    for column in columns:
        groups[series_of(column.heading)[0] or column.index].append(column)
    return list(groups.values())


def preferring(columns: Sequence[Column], *tests: Callable[[Column], bool]) -> list[Column]:
    """Narrows the columns by each test in turn, unless none passes. A series stays whole."""
    groups = in_series(columns)
    for test in tests:
        groups = [group for group in groups if any(map(test, group))] or groups
    return [column for group in groups for column in group]


def read_table(
    path: Path,
    headings: Mapping[str, str],
    name: str,
    mapping: Mapping[str, str],
    optional: Collection[str] = (),
) -> tuple[list[Record], Chooser]:
    """Any table's records, and how they were chosen. `headings` has each role's other headings."""
    aliases = Aliases.of_roles(headings)
    grid = open_grid(path, aliases.is_heading, name=name, mapped=mapping)
    chooser = Chooser(grid, aliases, list(headings))
    chooser.obey(mapping)
    for role in headings:
        chooser.by_heading(role, chooser.free(role))
        if role not in optional:
            chooser.require(role)
    records = chooser.records()
    chooser.finish()
    return records, chooser


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """Parses texts of the form HEADING=ROLE."""
    return dict(_sides(pair, str.rpartition, "HEADING=ROLE", "Notes=caption") for pair in pairs)


def parse_where(pairs: Iterable[str]) -> dict[str, list[str]]:
    """Parses texts of the form HEADING=VALUE and HEADING!=VALUE."""
    where: dict[str, list[str]] = {}
    for heading, value in (_sides(p, str.partition, "HEADING=VALUE", "split=test") for p in pairs):
        where.setdefault(heading, []).append(value)
    return where


def _sides(text: str, split: Callable[..., Sequence[str]], form: str, like: str) -> tuple[str, str]:
    left, sign, right = split(text, "=")
    if not sign:
        details = {"form": form, "like": like, "text": text}
        raise InputError("Write %(form)s, such as %(like)s, and not %(text)s.", **details)
    return left.strip(), right.strip()


def require_headings(name: str, asked: Iterable[str], header: Sequence[str]) -> None:
    """Raises if the header lacks a column that a mapping or a `Where` names."""
    for heading in asked:
        if not places_of(header, heading) and not places_of(header, heading.removesuffix("!")):
            template = phrase("%(name)s has no %(column)s column. Its columns are: %(found)s.")
            raise InputError(template, name=name, column=heading, found=listed(header))


def warn_if_one_clip(grid: Grid, clips: Mapping[int, str]) -> None:
    """`clips` has each row's. If they are all one, the wrong column may have been read."""
    if len(clips) >= SUSPECT_ROWS and len(names := set(clips.values())) == 1:
        text = phrase("all rows fall on one clip, %(clip)s. If a column names others, choose it.")
        grid.warn(Message(text, clip=names.pop()))


def listed(headings: Iterable[str]) -> str:
    return ", ".join(heading[:80] for heading in islice(filter(None, headings), HEADINGS_SHOWN))


def _plain(value: str) -> str:
    """A value as it is compared: `No` is `no`, and `1.0` is `1`."""
    return " ".join(value.casefold().split()).removesuffix(".0")
