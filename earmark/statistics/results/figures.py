"""A result's figures, each a number or null with a reason, and their wording for a reader."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from earmark.files.rating_records import HUMAN, is_references
from earmark.messages import phrase
from earmark.tables import Cell, Estimate

Interval = list[float] | None


@dataclass(kw_only=True)
class Figures:
    undefined: dict[str, Any] = field(default_factory=dict)  # Why a field is None, by its name.


class UndefinedError(Exception):
    """A statistic cannot be computed. The one argument is the reason, marked with `phrase`."""


@contextmanager
def null_if_undefined(result: dict[str, Any], *keys: str) -> Iterator[None]:
    """On `UndefinedError`, sets `keys` to None and puts the reason in `result["undefined"]`."""
    reasons = result.setdefault("undefined", {})
    try:
        yield
    except UndefinedError as error:
        result.update(dict.fromkeys(keys))
        reasons.update(dict.fromkeys(keys, str(error)))


@dataclass(frozen=True)
class Wording:
    """Puts sentences and names into the reader's language."""

    translate: Callable[[str], str] = str
    system: Callable[[str], str] = str  # The label of a system other than the references.
    criteria: Mapping[str, str] = field(default_factory=dict)  # Labels, by key.
    is_generated: bool = False  # If so, a program wrote even the references named `HUMAN`.

    def __call__(self, template: str, **details: object) -> str:
        return self.translate(template) % details if details else self.translate(template)

    def all(self, *templates: str) -> list[str]:
        return [self(template) for template in templates]

    def label(self, system: str) -> str:
        """The system's name for a table."""
        if system == HUMAN and not self.is_generated:
            return self(phrase("Human references"))
        return self(phrase("References")) if is_references(system) else self.system(system)

    def name(self, system: str) -> str:
        """The system's name inside a sentence."""
        if system == HUMAN and not self.is_generated:
            return self(phrase("the human references"))
        return self(phrase("the references")) if is_references(system) else self.system(system)

    def listed(self, names: Sequence[str]) -> str:
        """Such as "a, b and c"."""
        *others, last = names
        if not others:
            return last
        template = phrase("%(others)s and %(last)s")
        return self(template, others=self(phrase(", ")).join(others), last=last)

    def sentence(self, *clauses: str) -> str:
        text = self(phrase("; ")).join(clauses)
        return self(phrase("%(sentence)s."), sentence=text[0].upper() + text[1:])

    def about(self, criterion: str, text: str) -> str:
        """`text`, headed by the criterion's label if it has a key."""
        if not criterion:
            return text
        label = self.criteria.get(criterion, criterion)
        return self(phrase("%(criterion)s: %(text)s"), criterion=label, text=text)

    def note(self, text: str, parts: Iterable[Any], *keys: str) -> str:
        """`text`, then why any of the `keys` of a table's `parts` is undefined."""
        found: list[str] = []
        for reason in (part.undefined.get(key) for part in parts for key in keys):
            found += reason.values() if isinstance(reason, dict) else [reason]
        if reasons := [reason for reason in dict.fromkeys(found) if reason]:
            return " ".join([text, *self.all(phrase("Why figures are missing:"), *reasons)])
        return text


ENGLISH = Wording()


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def optional(kind: type[float], value: float | None) -> Cell:
    return None if value is None else kind(value)


def estimate(value: float | None, interval: Interval) -> Cell:
    return None if value is None else Estimate(value, interval)
