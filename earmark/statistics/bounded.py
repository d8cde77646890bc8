"""Intervals for a mean score that stay valid near the ends of its scale, such as 99% of yeses."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from earmark.statistics.clustered import ROUNDING_ERROR, Columns, fit_means

_TINY = 1e-12
FAR = 5  # Standard errors between a mean and the scale's end, from which a t interval holds.


class Moments(NamedTuple):
    """Of the clips' mean scores, on a scale from 0 to 1. Each is an array, for several subsets."""

    mean: np.ndarray
    variance: np.ndarray
    clips: np.ndarray  # The effective number, which is smaller if some have more ratings.

    @classmethod
    def of_first(cls, ratings: Columns, ends: Sequence[float], counts: np.ndarray) -> "Moments":
        """For each of `counts`, of the clips whose number is below it."""
        weight = np.bincount(ratings.clip)
        total = np.bincount(ratings.clip, (ratings.score - ends[0]) / (ends[-1] - ends[0]))
        terms = weight, weight**2, total, total**2 / weight.clip(1)
        weights, weights_squared, totals, squares = (np.cumsum(x)[counts - 1] for x in terms)
        mean = totals / weights
        return cls(mean, (squares / weights - mean**2).clip(0), weights**2 / weights_squared)

    @classmethod
    def of(cls, ratings: Columns, ends: Sequence[float]) -> "Moments":
        return cls.of_first(ratings, ends, ratings.clip.max(keepdims=True) + 1)

    def intervals(self, level: float, design_effect: np.ndarray | float) -> np.ndarray:
        """A row of two ends for each subset. `design_effect` multiplies the variance of the mean.

        Each end is that of the sample with one more clip at that end of the scale, which the
        sample may have missed. For single answers of yes or no, this is Clopper–Pearson's interval.
        """

        def lowest(mean: np.ndarray) -> np.ndarray:
            share = self.clips / (self.clips + 1)
            centre = (share * mean).clip(_TINY)
            spread = (share * (self.variance + mean**2) - centre**2).clip(_TINY**2)
            variance = spread * design_effect / (self.clips + 2)
            size = (centre * (1 - centre) / variance - 1).clip(_TINY)  # Of a beta distribution.
            end = special.betaincinv(size * centre, size * (1 - centre), level / 2)
            return np.minimum(end, mean)

        return np.column_stack([lowest(self.mean), 1 - lowest(1 - self.mean)])


def is_near_an_end(ratings: Columns, ends: Sequence[float]) -> bool:
    """Whether the mean is too close to an end of the scale, or too constant, for a t interval."""
    mean, variance, clips = (each[0] for each in Moments.of(ratings, ends))
    return bool(variance < _TINY or min(mean, 1 - mean) < FAR * (variance / clips) ** 0.5)


def design_effect(ratings: Columns, ends: Sequence[float], level: float, general: bool) -> float:
    """How many times the variance of the mean exceeds that of independent clips.

    It allows for the t distribution too. Unless `general`, it is for these evaluators alone.
    """
    fit = fit_means([ratings], floor=(10 * ROUNDING_ERROR) ** 2)  # Scores may all be equal.
    estimate = (fit if general else fit.for_these_listeners()).coefficient(0)
    moments = Moments.of(ratings, ends)
    independent = (moments.variance[0] + _TINY) * (ends[-1] - ends[0]) ** 2 / moments.clips[0]
    widening = estimate.margin(level) / estimate.standard_error / special.ndtri(1 - level / 2)
    return float(max(1, estimate.standard_error**2 / independent) * widening**2)


def bounded_interval(
    ratings: Columns, ends: Sequence[float], level: float, general: bool
) -> list[float]:
    """The interval of one system's mean, on a scale with these `ends`."""
    effect = design_effect(ratings, ends, level, general)
    shares = Moments.of(ratings, ends).intervals(level, effect)[0]
    return (ends[0] + shares * (ends[-1] - ends[0])).tolist()
