"""Gives each column of a table its role: by the user's word, by the layout, or by its heading.

Whatever these leave open becomes a doubt, and all doubts are raised as one `Question`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from shlex import join
from typing import NamedTuple

from earmark.errors import InputError
from earmark.files.grids import Column, Grid, Row, places_of, text_at
from earmark.files.headings import Aliases, Meaning, series_of
from earmark.files.layouts import layout_named
from earmark.files.opening import open_grid
from earmark.messages import Message, phrase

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
        if self.suggested:
            return [word for h, role in self.suggested.items() for word in _column(h, role)]
        if self.missing:
            return [word for code in self.missing for word in ("--missing", code)]
        if self.where:
            return [word for heading in self.where for word in ("--where", f"{heading}=VALUE")]
        if self.role:
            return _column("HEADING", self.role)
        return [word for heading in self.headings for word in _column(heading, "ROLE")]


class Question(InputError):  # noqa: N818
    """A file cannot be read until the user answers. It has everything that is in doubt."""

    def __init__(
        self,
        file: str,
        doubts: Sequence[Doubt],
        columns: Sequence[ColumnPreview],
        roles: Sequence[str],
    ) -> None:
        """`roles` are those that a column of this kind of file can be given."""
        text = reduce(_one_after_another, (doubt.text for doubt in doubts))
        template = phrase("%(name)s needs an answer. %(doubts)s Its columns are: %(found)s.")
        found = listed(column.heading for column in columns)
        super().__init__(template, name=file, doubts=text, found=found)
        self.file, self.doubts, self.columns, self.roles = file, doubts, columns, roles

    @property
    def suggested(self) -> dict[str, str]:
        """Roles by heading, for those doubts only where the file tells."""
        return {h: role for doubt in self.doubts for h, role in doubt.suggested.items()}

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


def parse_where(pairs: Iterable[str]) -> dict[str, list[str]]:
    """Parses texts of the form HEADING=VALUE and HEADING!=VALUE."""
    where: dict[str, list[str]] = {}
    for pair in pairs:
        heading, sign, value = pair.partition("=")
        if not sign:
            raise InputError(
                "Choose rows as HEADING=VALUE, such as split=test, and not %(text)s.", text=pair
            )
        where.setdefault(heading.strip(), []).append(value.strip())
    return where


def listed(headings: Iterable[str]) -> str:
    return ", ".join(heading[:80] for heading in islice(filter(None, headings), HEADINGS_SHOWN))


def _column(heading: str, role: str) -> list[str]:
    return ["--column", f"{heading}={role}"]


def _one_after_another(first: Message, second: Message) -> Message:
    return Message("%(first)s %(second)s", first=first, second=second)


SAMPLE_SHOWN = 3
SUSPECT_ROWS = 3  # From this many, a file that is all about one clip gets a warning.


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
        read = (h if h == role else f"{h} → {role}" for h, role in self.read.items())
        return Message(
            "%(name)s: columns read: %(read)s. Columns left out: %(left)s.",
            name=self.file,
            read=listed(read),
            left=listed(self.left) or "–",
        )


class Chooser:
    """The roles of one table's columns, as they are being decided."""

    def __init__(self, grid: Grid, aliases: Aliases, offered: Sequence[str]) -> None:
        """`offered` are the roles that a user can give."""
        self.grid, self.offered, self.layout = grid, offered, layout_named(grid.layout)
        self.columns = [Column(grid, index) for index in range(len(grid.header))]
        self.roles: dict[Column, str] = {}  # An empty role leaves a column out.
        self.filters: set[Column] = set()  # Those that the user chose rows by.
        self.doubts: list[Doubt] = []
        self.meanings: dict[Column, Meaning] = {}
        own = Aliases({role: [headings] for role, headings in self.layout.columns.items()})
        for column in self.columns:
            if found := own.meaning(column.heading):
                self.meanings[column] = found._replace(rank=-1)
            else:
                self.meanings[column] = aliases.meaning(column.heading) or Meaning("")

    def named(self, heading: str, *, strict: bool) -> list[Column]:
        places = places_of(self.grid.header, heading)
        if strict and not places:
            raise unknown_heading(self.grid.name, heading, self.grid.header)
        return [self.columns[place] for place in places]

    def choose_rows(self, where: Where, *, strict: bool = True) -> None:
        """Keeps the rows that `where` asks for. Call it before looking at any column's values."""
        for key, values in where.items():
            wanted = {_plain(value) for value in ([values] if isinstance(values, str) else values)}
            for column in self.named(key.removesuffix("!").strip(), strict=strict)[:1]:
                rows = zip(self.grid.rows, column.texts(), strict=True)
                kept = [row for row, text in rows if (_plain(text) in wanted) != key.endswith("!")]
                details = {"name": self.grid.name, "heading": column.heading}
                if not kept:
                    raise InputError(
                        "No row of %(name)s is left after choosing by %(heading)s, which holds: "
                        "%(found)s.",
                        found=listed(dict.fromkeys(column.texts())),
                        **details,
                    )
                note = Message(
                    "%(name)s: rows left out by their %(heading)s: %(count)s of %(total)s.",
                    count=len(self.grid.rows) - len(kept),
                    total=len(self.grid.rows),
                    **details,
                )
                self.grid.warnings.append(note)
                self.grid.rows = kept
                self.filters.add(column)

    def obey(
        self,
        mapping: Mapping[str, str],
        role_named: Callable[[str], str],
        *,
        strict: bool = True,
        one_by_one: Collection[str] = (),
    ) -> None:
        """Gives the user's roles. Unless it is `one_by_one`, a role goes to a whole series."""
        for heading, text in mapping.items():
            self.give(role_named(text) if text else "", self.named(heading, strict=strict))
        for column, role in list(self.roles.items()):
            if role and role not in one_by_one:
                alike = (c for c in self.free() if c.looks_like(column))
                self.give(role, next(s for s in in_series([column, *alike]) if column in s))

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
            self.doubt_between(role, [column for each in rivals for column in each])

    def doubt_between(self, role: str, columns: Sequence[Column]) -> None:
        text = Message(
            "More than one column could be %(column)s: %(found)s.",
            column=role,
            found=listed(headings_of(columns)),
        )
        self.doubt(text, columns, role)

    def doubt(
        self, text: Message, columns: Sequence[Column], role: str = "", *, tells: bool = False
    ) -> None:
        """Notes a doubt about `columns`. If the file `tells`, `role` is suggested for them."""
        headings = headings_of(columns)
        self.doubts.append(Doubt(text, role, headings, dict.fromkeys(headings * tells, role)))
        self.give("", (column for column in columns if column not in self.roles))

    def require(self, role: str, likely: Sequence[Column] = (), *, tells: bool = False) -> None:
        if self.is_open(role):
            text = Message("It has no %(column)s column.", column=role)
            self.doubt(text, likely, role, tells=tells)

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
                self.doubt_between(role, columns)
            elif len(columns) > 1 or content(role):
                series[role] = numbered
        self._doubt_other_series([own.keys() for own in series.values()])
        roles = [self.roles.get(column, "") for column in self.columns]
        leading = next((role for role in series if not content(role)), None)
        if leading is None:
            return self.grid, roles
        if any(own.keys() != series[leading].keys() for own in series.values()):
            self.doubt_between(leading, self.having(leading))
            return self.grid, roles
        places = {next(iter(own.values())).index: own for own in series.values()}
        rows = [
            Row(row.number, [moved.get(index, cell) for index, cell in enumerate(cells)])
            for row in self.grid.rows
            for cells in [[*row.cells, *[""] * (len(roles) - len(row.cells))]]
            for number in series[leading]
            for moved in [{index: cells[own[number].index] for index, own in places.items()}]
            if any(moved.values())
        ]
        roles = [role * (role not in series or i in places) for i, role in enumerate(roles)]
        return replace(self.grid, rows=rows), roles

    def _doubt_other_series(self, read: Sequence[Collection[int | None]]) -> None:
        """An unknown series of names beside one that is read may name its clips or its raters."""
        for group in in_series(self.free("")):
            are_names = not any(c.holds_sentences or c.holds_numbers or not c.sample for c in group)
            if len(group) > 1 and are_names and {series_of(c.heading)[1] for c in group} in read:
                found = listed(headings_of(group))
                self.doubt(
                    Message("Say what these are, or leave them out: %(found)s.", found=found),
                    group,
                )

    def previews(self) -> list[ColumnPreview]:
        return [
            ColumnPreview(
                column.heading,
                self.roles.get(column, ""),
                [text_at(cells, column.index)[:120] for _, cells in self.grid.rows[:SAMPLE_SHOWN]],
            )
            for column in self.columns
        ]

    def finish(self) -> ColumnChoice:
        """The choice that was made. Raises a `Question` if anything is in doubt."""
        if self.doubts:
            raise Question(self.grid.name, self.doubts, self.previews(), self.offered)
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


def headings_of(columns: Iterable[Column]) -> list[str]:
    return [column.heading for column in columns]


def role_among(roles: Collection[str], aliases: Aliases, text: str) -> str:
    """The role that a user means by `text`, which may be any of its headings."""
    role = text if text in roles else (aliases.meaning(text) or Meaning(text)).role
    if role not in roles:
        raise InputError(
            "A column cannot hold %(role)s. Choose from: %(roles)s.",
            role=text,
            roles=", ".join(roles),
        )
    return role


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    """Parses texts of the form HEADING=ROLE."""
    mapping = {}
    for pair in pairs:
        heading, sign, role = pair.rpartition("=")
        if not sign:
            raise InputError(
                "Name a column as HEADING=ROLE, such as Notes=caption, and not %(text)s.", text=pair
            )
        mapping[heading.strip()] = role.strip()
    return mapping


def unknown_heading(name: str, heading: str, header: Sequence[str]) -> InputError:
    return InputError(
        "%(name)s has no %(column)s column. Its columns are: %(found)s.",
        name=name,
        column=heading,
        found=listed(header),
    )


def one_clip_warning(name: str, rows: int, clip: str) -> Message:
    return Message(
        "All %(count)s rows of %(name)s fall on one clip, %(clip)s. If another column names the "
        "clips, choose it.",
        count=rows,
        name=name,
        clip=clip,
    )


def _plain(value: str) -> str:
    """A value as it is compared: `No` is `no`, and `1.0` is `1`."""
    return " ".join(value.casefold().split()).removesuffix(".0")


@dataclass(frozen=True, slots=True)
class Record:
    row: int
    cells: Mapping[str, str]  # By role. An optional column that the file lacks is absent.

    def __getitem__(self, column: str) -> str:
        return self.cells[column]

    def get(self, column: str) -> str:
        return self.cells.get(column, "")


class Table(list[Record]):
    """A file's records, with what its user should check."""

    def __init__(self, chooser: Chooser) -> None:
        grid, roles = chooser.unfolded(lambda role: False)
        self.previews = chooser.previews()
        places = {role: place for place, role in enumerate(roles) if role}
        super().__init__(
            Record(number, {role: text_at(cells, place) for role, place in places.items()})
            for number, cells in grid.rows
        )
        self.warnings = [*grid.warnings, *(error for _, error in grid.problems)]


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    *,
    optional: Collection[str] = (),
    name: str = "",
    mapping: Mapping[str, str] | None = None,
) -> Table:
    """The text in the named columns of any table. `columns` gives each one's other headings."""
    aliases = Aliases.of_roles({role: " ".join(others) for role, others in columns.items()})
    grid = open_grid(path, aliases.is_heading, name=name, mapped=mapping or ())
    chooser = Chooser(grid, aliases, list(columns))
    chooser.obey(mapping or {}, partial(role_among, columns, aliases))
    for role in columns:
        chooser.by_heading(role, chooser.free(role))
        if role not in optional:
            chooser.require(role)
    table = Table(chooser)
    chooser.finish()
    return table
