"""What the reader asks when a file does not say how to read it, and how users answer."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from shlex import join
from typing import NamedTuple

from earmark.errors import InputError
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
