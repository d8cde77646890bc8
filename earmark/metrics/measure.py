"""What computes a metric, and what it is made from."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from earmark.metrics.options import Options
from earmark.metrics.protocols import Pair
from earmark.metrics.registry import REGISTRY
from earmark.metrics.sentences import References, Sentence
from earmark.progress import Progress, no_progress

Floats = NDArray[np.float64]


@dataclass
class Context:
    """One run of scoring."""

    references: Sequence[References]  # Of each clip.
    options: Options
    hypotheses: Sequence[Sentence] = ()  # Those that are known ahead. Others may follow.
    progress: Progress = no_progress
    measures: dict[str, "Measure"] = field(default_factory=dict)

    def measure(self, metric: str) -> "Measure":
        """The metric's measure, made once, so that metrics that build on it share its work."""
        if metric not in self.measures:
            self.measures[metric] = resolve_name(REGISTRY[metric].measure).create(self)
        return self.measures[metric]


class Measure:
    """Computes one metric as sufficient statistics ("stats") that add up over clips.

    A method that raises `InputError` leaves the metric undefined, with that as the reason.
    """

    width = 1  # The number of stats. By default they are the scores of its columns.
    details: Sequence[str] = ()  # Its parts of the signature, such as `model:NAME`.

    @classmethod
    def create(cls, context: Context) -> Self:
        return cls()

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        """A row for each (hypothesis, references) pair. `clips` names each pair's clip."""
        raise NotImplementedError

    def to_scores(self, sums: Floats, count: Floats) -> Floats:
        """Turns the last axis, the stats summed over `count` clips, into a score per column."""
        return sums / count

    def notes(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> dict[str, list[Any]]:
        """What explains each pair's score, such as a list of words: JSON values, by name."""
        return {}

    def for_references(self, references: Sequence[References]) -> "Measure":
        """This measure for another corpus of references, if its scores depend on the corpus."""
        return self


class PartialMeasure(Measure):
    """A measure that may have no score for some pairs. Its mean is over the others."""

    width = 2

    def stats(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> Floats:
        return partial_stats(self.scores(pairs, clips))

    def scores(self, pairs: Sequence[Pair], clips: Sequence[Hashable]) -> list[float | None]:
        raise NotImplementedError

    def to_scores(self, sums: Floats, count: Floats) -> Floats:
        return partial_means(sums)


def partial_stats(scores: Sequence[float | None]) -> Floats:
    """For each score, itself and 1, or two zeros if it is missing."""
    return np.array([(0, 0) if score is None else (score, 1) for score in scores], float)


def partial_means(sums: Floats) -> Floats:
    """The means from summed `partial_stats`, for any number of columns side by side."""
    with np.errstate(invalid="ignore"):
        return sums[..., ::2] / sums[..., 1::2]
