"""Answers as arrays, and estimates from them with errors clustered by recording and evaluator."""

import math
from collections.abc import Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from scipy import special

from earmark.files.rating_records import Marking, Records, ScaleRating, Vote
from earmark.files.recordings import recordings_of
from earmark.messages import phrase
from earmark.statistics.results.figures import UndefinedError
from earmark.statistics.significance import Spread

ROUNDING_ERROR = 1e-10
NEGLIGIBLE_WEIGHT = 1e-6


@dataclass(frozen=True, slots=True)
class Columns:
    """The ratings that have a score, as one array per field, with names replaced by numbers."""

    clip: np.ndarray
    item: np.ndarray
    evaluator: np.ndarray
    score: np.ndarray
    recording: np.ndarray

    @classmethod
    def by_system(cls, ratings: Sequence[ScaleRating]) -> dict[str, "Columns"]:
        """A clip or an evaluator has the same number in every system's columns."""
        given = [rating for rating in ratings if rating.score is not None]
        recording = recording_column(given, ratings)
        clip = numbered([rating.clip for rating in given])
        item = numbered([(rating.clip, rating.item) for rating in given])
        evaluator = numbered([rating.evaluator for rating in given])
        score = np.array([rating.score for rating in given], dtype=float)
        rows: dict[str, list[int]] = {}
        for row, rating in enumerate(given):
            rows.setdefault(rating.system, []).append(row)
        return {
            system: cls(clip[own], item[own], evaluator[own], score[own], recording[own])
            for system, own in rows.items()
        }


def count_answers(records: Records) -> dict[str, Any]:
    """The counts that every result starts with."""
    given = [record for record in records if not record.is_missing]
    return {
        "clips": len({record.clip for record in given}),
        "recordings": len(np.unique(recording_column(given, records))),
        "evaluators": len({record.evaluator for record in given} - {""}),
        "ratings": len(given),
        "missing": len(records) - len(given),
    }


def recordings_in(records: Records) -> dict[str, int]:
    """The number of each clip's recording."""
    return recordings_of(dict.fromkeys((record.clip, record.source) for record in records))


def recording_column(given: Iterable[ScaleRating | Vote | Marking], records: Records) -> np.ndarray:
    """The recording of each `given` record. All `records` decide what a source names."""
    recordings = recordings_in(records)
    return numbered([recordings[record.clip] for record in given])


def numbered(names: Sequence[Hashable]) -> np.ndarray:
    """An integer code for each name, in the order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int64)


@dataclass(frozen=True, slots=True)
class ClusteredEstimate:
    """A value with its standard error, on a t distribution."""

    value: float
    standard_error: float
    degrees_of_freedom: float
    spread: Spread | None
    # Effective numbers of clusters. Recordings are no limit, so infinite, unless clips share them.
    evaluators: float = math.inf
    recordings: float = math.inf

    def interval(self, level: float) -> list[float]:
        margin = self.margin(level)
        return [self.value - margin, self.value + margin]

    def margin(self, level: float) -> float:
        return float(special.stdtrit(self.degrees_of_freedom, 1 - level / 2)) * self.standard_error

    @property
    def t(self) -> float:
        return self.value / self.standard_error

    @property
    def p(self) -> float:
        """Two-tailed, against a true value of zero."""
        return float(2 * special.stdtr(self.degrees_of_freedom, -abs(self.t)))


class LogEstimate(ClusteredEstimate):
    """The logarithm of odds or of a rate, with Wilson's score interval in its inverse sinh form.

    The usual interval grows so fast near 0% and 100% that 99 wins in 100 prove less than 80.
    """

    @classmethod
    def of(cls, plain: ClusteredEstimate) -> "LogEstimate":
        return cls(*(getattr(plain, each.name) for each in fields(plain)))

    def margin(self, level: float) -> float:
        return 2 * math.asinh(super().margin(level) / 2)

    @property
    def t(self) -> float:
        return 2 * math.sinh(self.value / 2) / self.standard_error


@dataclass(frozen=True, slots=True)
class _Clustering:
    variance: float
    count: float  # The effective number of clusters, 1 / Σ share².


class _OneWay:
    """The covariance of some coefficients, clustered in one way."""

    def __init__(self, terms: "EquationTerms", cluster: np.ndarray, bread: np.ndarray) -> None:
        count = len(bread)
        cell = cluster * count + terms.coefficient
        sums = np.bincount(cell, terms.score, (cluster.max() + 1) * count).reshape(-1, count)
        self.covariance = bread @ (sums.T @ sums) @ bread
        sizes = abs(np.bincount(cell, terms.weight))
        cells = np.flatnonzero(sizes > NEGLIGIBLE_WEIGHT)
        self.clusters, total, squares, cubes = (
            np.bincount(cells % count, sizes[cells] ** float(power), count) for power in range(4)
        )
        total = total.clip(NEGLIGIBLE_WEIGHT)
        self.squares, self.cubes = squares / total**2, cubes / total**3

    def of(self, weights: np.ndarray, involved: Sequence[int]) -> _Clustering:
        # The residuals of large clusters understate the error. With G equal clusters, this
        # correction is the usual (G - 1) / G.
        bias = min(1 - 2 * self.cubes[i] / self.squares[i] + self.squares[i] for i in involved)
        return _Clustering(float(weights @ self.covariance @ weights / bias), self.count(involved))

    def count(self, involved: Sequence[int]) -> float:
        return float(min(1 / self.squares[index] for index in involved))

    def require_two(self, involved: Sequence[int], reason: str) -> None:
        if min(self.clusters[index] for index in involved) < 2:
            raise UndefinedError(reason)


@dataclass(frozen=True, slots=True)
class EquationTerms:
    """Each answer's term in the estimating equation of each coefficient that it bears on."""

    coefficient: np.ndarray
    clip: np.ndarray
    recording: np.ndarray
    evaluator: np.ndarray
    score: np.ndarray
    weight: np.ndarray | None = None  # How much the answer counts, if not all count the same.


class Fit:
    """Coefficients with their two-way cluster-robust (sandwich) covariance.

    No variance is put below that of `floor`, a covariance matrix.
    """

    def __init__(
        self,
        values: np.ndarray,
        terms: EquationTerms,
        bread: np.ndarray,
        floor: np.ndarray | None = None,
    ) -> None:
        self.values = values
        self._floor = np.zeros_like(bread) if floor is None else floor
        self._is_general = True

        def with_evaluator(cluster: np.ndarray) -> _OneWay:
            pairs = cluster * (terms.evaluator.max() + 1) + terms.evaluator
            return _OneWay(terms, np.unique(pairs, return_inverse=True)[1], bread)

        self._evaluator = _OneWay(terms, terms.evaluator, bread)
        self._clip = self._recording = _OneWay(terms, terms.clip, bread)
        self._sheet = self._both = with_evaluator(terms.clip)
        if len(np.unique(terms.recording)) < len(np.unique(terms.clip)):
            self._recording = _OneWay(terms, terms.recording, bread)
            self._both = with_evaluator(terms.recording)

    def for_these_listeners(self) -> Self:
        """The fit with errors clustered by clip alone, for these evaluators and recordings."""
        fit = copy(self)
        fit._is_general = False
        return fit

    def coefficient(self, index: int) -> ClusteredEstimate:
        return self.combination(self.unit(index), [index])

    def difference(self, a: int, b: int) -> ClusteredEstimate:
        return self.combination(self.unit(a) - self.unit(b), [a, b])

    def unit(self, index: int) -> np.ndarray:
        return (np.arange(len(self.values)) == index).astype(float)

    def recordings(self, index: int) -> int:
        return int(self._recording.clusters[index])

    def combination(self, weights: np.ndarray, involved: Sequence[int]) -> ClusteredEstimate:
        """A weighted sum. The `involved` coefficients' clusters set the degrees of freedom."""
        self._require_clusters(involved)
        value, clip = float(weights @ self.values), self._clip.of(weights, involved)
        variance = max(clip.variance, float(weights @ self._floor @ weights))
        evaluators, recordings = self._evaluator.count(involved), self._recording.count(involved)
        clusters, spread = clip.count, None
        if self._is_general:
            ways = self._recording, self._evaluator, self._both, self._sheet
            recording, evaluator, both, sheet = (way.of(weights, involved) for way in ways)
            two_way = recording.variance + evaluator.variance - both.variance
            # The two-way variance is a difference, which chance can make tiny or negative.
            # Allowing for a further source of error must never make a result look more certain.
            variance = max(variance, two_way, recording.variance, evaluator.variance, both.variance)
            clusters, spread = min(recordings, evaluators), _spread(clip, evaluator, sheet)
        elif variance < ROUNDING_ERROR**2 and len(involved) > 1:
            # Every clip shows the same difference. This is the variance if one had shown none.
            variance = (value / clip.count) ** 2
        if variance < ROUNDING_ERROR**2:
            raise UndefinedError(
                phrase("The scores do not vary, so their error cannot be estimated.")
            )
        if self._recording is self._clip:
            recordings = math.inf
        return ClusteredEstimate(
            value, variance**0.5, max(1.0, clusters - 1), spread, evaluators, recordings
        )

    def _require_clusters(self, involved: Sequence[int]) -> None:
        if self._is_general:
            reason = phrase("It needs ratings from at least two evaluators, told apart by name.")
            self._evaluator.require_two(involved, reason)
        self._clip.require_two(involved, phrase("It needs ratings of at least two clips."))
        if self._is_general:
            reason = phrase("It needs clips from at least two recordings.")
            self._recording.require_two(involved, reason)


def fit_means(
    systems: Sequence[Columns],
    sizes: Sequence[np.ndarray] | None = None,
    weights: Sequence[np.ndarray] | None = None,
    floor: float = 0,
) -> Fit:
    """Each system's mean score or, given each rating's size, its total score per unit of size.

    No mean's variance is put below `floor`.
    """
    system = np.repeat(np.arange(len(systems)), [len(own.score) for own in systems])
    score = np.concatenate([own.score for own in systems])
    size = np.ones_like(score) if sizes is None else np.concatenate(sizes)
    weight = np.ones_like(score) if weights is None else np.concatenate(weights)
    totals = np.bincount(system, weight * size)
    means = np.bincount(system, weight * score) / totals
    terms = EquationTerms(
        system,
        np.concatenate([own.clip for own in systems]),
        np.concatenate([own.recording for own in systems]),
        np.concatenate([own.evaluator for own in systems]),
        weight * (score - means[system] * size),
        weight,
    )
    return Fit(means, terms, np.diag(1 / totals), floor * np.eye(len(systems)))


def _spread(clip: _Clustering, evaluator: _Clustering, sheet: _Clustering) -> Spread | None:
    """Standard deviations by source, or None with too few sheets per clip or evaluator."""
    if sheet.count < 1.5 * max(clip.count, evaluator.count):
        return None
    of_clip, of_evaluator = (
        max(0.0, source.variance - sheet.variance) / (1 / source.count - 1 / sheet.count)
        for source in (clip, evaluator)
    )
    of_sheet = max(0.0, sheet.variance * sheet.count - of_clip - of_evaluator)
    return Spread(clip=of_clip**0.5, evaluator=of_evaluator**0.5, sheet=of_sheet**0.5)
