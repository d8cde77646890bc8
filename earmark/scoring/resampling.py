"""Confidence intervals and paired tests over recordings. Seeded, so they repeat exactly.

Clips that were cut from one recording are not independent, so they are resampled together.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from earmark.metrics.measure import Floats
from earmark.scoring.results import FEW_RECORDINGS, PERMUTATIONS, RESAMPLES, TIE, Gap
from earmark.statistics.significance import holm

ROUNDS_AT_ONCE = 250  # Bounds the memory for the weights.

ToScores = Callable[[Floats], Floats]


class Resampling:
    """Resamples recordings for all rows alike, which makes their differences paired.

    A column with many recordings gets bootstrap intervals and permutation tests. With few, the
    bootstrap's intervals are too narrow, so they come from the jackknife and a t distribution. So
    do the tests if recordings have several clips, since five recordings allow no permutation test.
    """

    def __init__(
        self,
        stats: Mapping[str, Floats],
        to_scores: ToScores,
        recordings: Sequence[int] = (),
        counted: ArrayLike = True,
    ) -> None:
        """`stats` has each row's per-clip statistics, and `to_scores` turns sums into scores.

        `recordings` numbers each clip's recording from 0; by default each clip is one. `counted`
        says for each clip and column whether the clip is part of that column's scores.
        """
        by_clip = np.hstack(list(stats.values()))
        owners = np.array(recordings or range(len(by_clip)))
        stacked = _sum_by(owners, by_clip)
        count = len(stacked)
        rng = np.random.default_rng(0)

        def by_row(summed: Floats) -> dict[str, Floats]:
            return dict(zip(stats, np.hsplit(summed, len(stats)), strict=True))

        def sums(rounds: int, weights: Callable[[tuple[int, int]], Floats]) -> dict[str, Floats]:
            shapes = [(ROUNDS_AT_ONCE, count)] * (rounds // ROUNDS_AT_ONCE)
            return by_row(np.vstack([weights(shape) @ stacked for shape in shapes]))

        def times_drawn(shape: tuple[int, int]) -> Floats:
            draws = rng.integers(count, size=shape)
            return np.array([np.bincount(draw, minlength=count) for draw in draws], float)

        self._to_scores = to_scores
        self._totals = {key: rows.sum(axis=0) for key, rows in stats.items()}
        self._samples = {key: to_scores(each) for key, each in sums(RESAMPLES, times_drawn).items()}
        self._swapped = sums(PERMUTATIONS, lambda shape: rng.random(shape).round())
        without_each = by_row(stacked.sum(axis=0) - stacked)
        self._jackknife = {key: to_scores(each) for key, each in without_each.items()}

        columns = len(self.score(next(iter(stats))))
        sizes = _sum_by(owners, np.broadcast_to(counted, (len(owners), columns)))
        self._clips, self._recordings = sizes.sum(axis=0), (sizes > 0).sum(axis=0)
        # Kish's effective number: a few long recordings among many short ones count as few.
        effective = self._clips**2 / (sizes**2).sum(axis=0).clip(min=1)
        self._freedom = (effective - 1).clip(min=1)
        self.has_t_interval = effective < FEW_RECORDINGS  # For each column.
        self.has_t_test = self.has_t_interval & (self._recordings < self._clips)

    def score(self, key: str) -> Floats:
        return self._to_scores(self._totals[key])

    def interval(self, key: str) -> Floats:
        """The 95% confidence interval: a (low, high) for each column."""
        return self._interval(self.score(key), self._samples[key], self._jackknife[key])

    def difference_interval(self, first: str, second: str) -> Floats:
        return self._interval(
            self.score(first) - self.score(second),
            self._samples[first] - self._samples[second],
            self._jackknife[first] - self._jackknife[second],
        )

    def p_values(self, first: str, second: str) -> Floats:
        """Two-sided, for each column."""
        difference = self.score(first) - self.score(second)
        p = np.where(
            self.has_t_test,
            self._t_test(difference, self._jackknife[first] - self._jackknife[second]),
            self._permutation_test(difference, first, second),
        )
        return np.where(np.isnan(difference), np.nan, np.where(np.abs(difference) < TIE, 1.0, p))

    def _permutation_test(self, difference: Floats, first: str, second: str) -> Floats:
        """Swaps the two rows' captions on random recordings."""
        moved = self._swapped[first] - self._swapped[second]
        permuted = self._to_scores(self._totals[first] - moved) - self._to_scores(
            self._totals[second] + moved
        )
        # The margin keeps rounding from breaking an exact tie.
        as_large = np.abs(permuted) >= np.abs(difference) - 1e-9
        return (1 + as_large.sum(axis=0)) / (1 + PERMUTATIONS)

    def _t_test(self, difference: Floats, jackknife: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.abs(difference) / self._standard_error(difference, jackknife)
        # A handful of clips may differ by the same amount, and that is no certainty.
        all_agree_by_chance = 0.5 ** (self._clips - 1)
        return np.maximum(2 * stdtr(self._freedom, -t), all_agree_by_chance)

    def _interval(self, score: Floats, samples: Floats, jackknife: Floats) -> Floats:
        half = stdtrit(self._freedom, 0.975) * self._standard_error(score, jackknife)
        intervals = np.column_stack([score - half, score + half])
        if (is_bootstrap := ~self.has_t_interval & ~np.isnan(samples).all(axis=0)).any():
            ends = np.nanpercentile(samples[:, is_bootstrap], [2.5, 97.5], axis=0)
            intervals[is_bootstrap] = ends.T
        return intervals

    def _standard_error(self, score: Floats, jackknife: Floats) -> Floats:
        """`jackknife` has the scores without each recording in turn. NaN with one recording."""
        count = np.where(self._recordings > 1, self._recordings, np.nan)
        return np.sqrt((count - 1) / count * ((jackknife - score) ** 2).sum(axis=0))


def paired_tests(
    resampling: Resampling,
    columns: Sequence[str],
    systems: Sequence[str],
    with_baselines: Iterable[tuple[str, str]] = (),
) -> list[Gap]:
    """Tests the pairs of rows `with_baselines` and, Holm-corrected, all pairs of `systems`.

    Two rows are not tested on a column in which either has no score.
    """
    p_values = {pair: resampling.p_values(*pair) for pair in with_baselines}
    if system_pairs := list(combinations(systems, 2)):
        raw = np.array([resampling.p_values(*pair) for pair in system_pairs])
        for column, is_tested in zip(raw.T, ~np.isnan(raw.T), strict=True):
            if is_tested.sum() > 1:
                column[is_tested] = holm(column[is_tested])
        p_values.update(zip(system_pairs, raw, strict=True))
    gaps = [
        Gap(first, second, *figures)
        for (first, second), p in p_values.items()
        for figures in zip(
            columns,
            (resampling.score(first) - resampling.score(second)).tolist(),
            resampling.difference_interval(first, second).tolist(),
            p.tolist(),
            strict=True,
        )
    ]
    return [gap for gap in gaps if not np.isnan([gap.p, *gap.interval]).any()]


def _sum_by(owners: ArrayLike, rows: ArrayLike) -> Floats:
    summed = np.zeros((np.max(owners) + 1, np.shape(rows)[1]))
    np.add.at(summed, np.asarray(owners), rows)
    return summed
