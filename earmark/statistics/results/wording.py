"""Turns a result's names, sentences and figures into what a reader sees."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from earmark.files.rating_records import HUMAN
from earmark.messages import phrase
from earmark.statistics.undefined import reasons_in
from earmark.tables import Cell, Estimate

Interval = list[float] | None


@dataclass(frozen=True)
class Wording:
    """Puts sentences and names into the reader's language."""

    translate: Callable[[str], str] = str
    system: Callable[[str], str] = str  # The label of a system other than the references.
    criteria: Mapping[str, str] = field(default_factory=dict)  # Labels, by key.

    def __call__(self, template: str, **details: object) -> str:
        return self.translate(template) % details if details else self.translate(template)

    def all(self, *templates: str) -> list[str]:
        return [self(template) for template in templates]

    def label(self, system: str) -> str:
        """The system's name for a table."""
        return self(phrase("Human references")) if system == HUMAN else self.system(system)

    def name(self, system: str) -> str:
        """The system's name inside a sentence."""
        return self(phrase("the human references")) if system == HUMAN else self.system(system)

    def about(self, criterion: str, text: str) -> str:
        """`text`, headed by the criterion's label if it has a key."""
        if not criterion:
            return text
        label = self.criteria.get(criterion, criterion)
        return self(phrase("%(criterion)s: %(text)s"), criterion=label, text=text)

    def note(self, text: str, parts: Iterable[Any], *keys: str) -> str:
        """`text`, then why any of the `keys` of a table's `parts` is undefined."""
        if reasons := reasons_in(map(vars, parts), *keys):
            return " ".join([text, *self.all(phrase("Why figures are missing:"), *reasons)])
        return text


ENGLISH = Wording()


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def optional(kind: type[float], value: float | None) -> Cell:
    return None if value is None else kind(value)


def estimate(value: float | None, interval: Interval) -> Cell:
    return None if value is None else Estimate(value, interval)
