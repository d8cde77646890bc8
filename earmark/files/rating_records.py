"""What evaluators answered in a listening study, as plain values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

HUMAN = "human"  # The system that references belong to.
MACHINE_REFERENCES = "machine-references"  # The same, if a machine wrote any of them.
REFERENCES = (HUMAN, MACHINE_REFERENCES)

Choice = Literal["a", "b", "equal"]
# `fixed`: a study without a stopping rule. `interim`: it is running, or the rule has stopped it.
Stage = Literal["fixed", "interim", "final"]


@dataclass(frozen=True, slots=True)
class ScaleRating:
    clip: str
    system: str
    item: str  # Tells apart the captions that one system has for one clip.
    evaluator: str  # Empty if it is not known.
    score: float | None  # None: asked for, but not given.
    criterion: str = ""
    source: str = ""  # The clip's, as given. `recordings_of` decides whether it is a recording.

    @property
    def is_missing(self) -> bool:
        return self.score is None

    def as_missing(self) -> Self:
        return replace(self, score=None)


@dataclass(frozen=True, slots=True)
class Vote:
    """One evaluator's choice between two captions. Caption a was shown first."""

    clip: str
    evaluator: str
    system_a: str
    system_b: str
    caption_a: str
    caption_b: str
    choice: Choice | None  # None: asked for, but not given.
    item_a: str = ""  # Only comparing a metric with the votes needs the items.
    item_b: str = ""
    source: str = ""

    @property
    def is_missing(self) -> bool:
        return self.choice is None

    def as_missing(self) -> Self:
        return replace(self, choice=None)


@dataclass(frozen=True, slots=True)
class Marking:
    """The errors that one evaluator found in one caption. None is a count that was not given."""

    clip: str
    system: str
    item: str
    evaluator: str
    words: int  # The caption's length; 0 if it is not known.
    hallucinations: int | None
    omissions: int | None
    marked: tuple[int, ...] | None = None  # The positions of the marked words, from 0.
    source: str = ""

    @property
    def is_missing(self) -> bool:
        return self.hallucinations is None and self.omissions is None

    def as_missing(self) -> Self:
        return replace(self, hallucinations=None, omissions=None, marked=None)


Records = Sequence[ScaleRating] | Sequence[Vote] | Sequence[Marking]


def is_references(system: str) -> bool:
    return system in REFERENCES
