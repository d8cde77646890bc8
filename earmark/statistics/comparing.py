"""Tests of differences between systems, within shared clips and evaluators where possible."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from operator import methodcaller
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from earmark.errors import InputError
from earmark.files.rating_records import Stage
from earmark.messages import phrase
from earmark.statistics.clustered import (
    NEGLIGIBLE_WEIGHT,
    ClusteredEstimate,
    Columns,
    Fit,
    fit_means,
)
from earmark.statistics.results.contrasts import Contrast, Overlap, TheseListeners
from earmark.statistics.results.figures import UndefinedError, null_if_undefined
from earmark.statistics.significance import LEVELS, SIGNIFICANCE, holm

MAX_SYSTEMS = 100  # Every pair is compared.
MOST_NEEDED = 1_000  # No larger number of evaluators or recordings is suggested.
# Systems are compared within evaluators or clips if they share this many, or most of one system's.
# With fewer, that would throw away nearly all ratings, so it takes a contradiction to do so.
ENOUGH = {"evaluator": 5, "clip": 10}
FEWEST = {"evaluator": 2, "clip": 2}

Weights = list[np.ndarray] | None


def compare_means(
    systems: Mapping[str, Columns], means: Fit, stopping: Stage
) -> Iterator[dict[str, Any]]:
    """The fields of a `Contrast` for each pair. `means` is the fit of the systems' means."""
    pairs = list(combinations(enumerate(systems), 2))
    for (i, a), (j, b) in pairs:
        overlap, weights = _overlap_to_use(systems[a], systems[b])
        fit = means
        if weights:
            fit, i, j = fit_means([systems[a], systems[b]], weights=weights), 0, 1
        fields = tested(methodcaller("difference", i, j), fit, stopping, len(pairs))
        difference = float(fit.values[i] - fit.values[j])
        yield fields | {"a": a, "b": b, "difference": difference, "overlap": overlap}


def tested(
    estimator: Callable[[Fit], ClusteredEstimate], fit: Fit, stopping: Stage, pairs: int
) -> dict[str, Any]:
    """The fields of a `Contrast` that come from the tests, before `correct`."""
    fields: dict[str, Any] = {}
    level, general = LEVELS[stopping], None
    headline = ["p_clustered", "p_clustered_uncorrected", "significant", "ci95"]
    with null_if_undefined(fields, *headline, "standard_error", "degrees_of_freedom", "spread"):
        general = estimator(fit)
        fields.update(
            p_clustered_uncorrected=general.p,
            ci95=general.interval(level),
            standard_error=general.standard_error,
            degrees_of_freedom=general.degrees_of_freedom,
        )
        with null_if_undefined(fields, "spread"):
            if general.spread is None:
                raise UndefinedError(phrase("It needs clips with two or more evaluators."))
            fields["spread"] = general.spread
    with null_if_undefined(fields, "these_listeners"):
        own = estimator(fit.for_these_listeners())
        more = _more_needed(own, general, level / pairs)
        fields["these_listeners"] = TheseListeners(
            ci95=own.interval(level), p_uncorrected=own.p, **more
        )
    return fields


def correct(comparisons: Iterable[Contrast], stopping: Stage) -> None:
    """Sets the p-values: Holm's correction over all these, and the stopping rule's for looks."""

    def corrected(p: list[float]) -> list[float]:
        return (holm(p) * (SIGNIFICANCE / LEVELS[stopping])).clip(max=1).tolist()

    comparisons = list(comparisons)
    family = [each for each in comparisons if each.p_clustered_uncorrected is not None]
    general = corrected([each.p_clustered_uncorrected or 0.0 for each in family])
    for each, p in zip(family, general, strict=True):
        each.p_clustered, each.significant = p, p < SIGNIFICANCE
    own = [each.these_listeners for each in comparisons if each.these_listeners]
    for result, p in zip(own, corrected([each.p_uncorrected for each in own]), strict=True):
        result.p = p


def check_size(systems: int) -> None:
    if systems > MAX_SYSTEMS:
        raise InputError(
            "The ratings name %(count)s systems; at most %(limit)s can be compared.",
            count=systems,
            limit=MAX_SYSTEMS,
        )


def _more_needed(
    own: ClusteredEstimate, general: ClusteredEstimate | None, level: float
) -> dict[str, int]:
    """How many more evaluators and recordings like these would make `own` a general result.

    The variance that the general test has beyond that of `own` shrinks with their number, and its
    degrees of freedom grow.
    """
    present = min(own.evaluators, own.recordings)
    excess = general.standard_error**2 - own.standard_error**2 if general else 0.0

    def is_enough(count: int) -> bool:
        error = math.sqrt(own.standard_error**2 + excess * present / count)
        freedom = min(count - 1, own.degrees_of_freedom)
        return replace(own, standard_error=error, degrees_of_freedom=freedom).p < level

    counts = range(max(2, round(present)), MOST_NEEDED + 1)
    if not counts or not is_enough(counts[-1]):
        return {}
    needed = counts[bisect_left(counts, True, key=is_enough)]
    return {
        "more_evaluators": round(max(0, needed - own.evaluators)),
        "more_recordings": round(max(0, needed - own.recordings)),
    }


def _overlap_to_use(a: Columns, b: Columns) -> tuple[Overlap, Weights]:
    """The overlap that is large enough, unless a smaller one clearly gives another difference."""
    overlap, weights = _overlap_of(a, b, ENOUGH)
    if len(overlap.within) == len(ENOUGH):
        return overlap, weights
    small, small_weights = _overlap_of(a, b, FEWEST)
    if small.within != overlap.within:
        mean_a, mean_b = overlap.means or (a.score.mean(), b.score.mean())
        with suppress(UndefinedError):
            estimate = fit_means([a, b], weights=small_weights).difference(0, 1)
            low, high = estimate.interval(SIGNIFICANCE)
            if not low <= mean_a - mean_b <= high:
                return small, small_weights
    return overlap, weights


def _overlap_of(a: Columns, b: Columns, fewest: Mapping[str, int]) -> tuple[Overlap, Weights]:
    """What the systems share, and a weight for each rating; None if plain means will do.

    The difference of the weighted means is that of a regression with a fixed effect for each clip
    and each evaluator.
    """
    shared, usable = {}, {}
    for name, enough in fewest.items():
        of_a, of_b = np.unique(getattr(a, name)), np.unique(getattr(b, name))
        shared[name] = len(np.intersect1d(of_a, of_b, assume_unique=True))
        if shared[name] >= enough or 2 * shared[name] > min(len(of_a), len(of_b)):
            usable[name] = np.r_[getattr(a, name), getattr(b, name)]
    overlap = Overlap(clips=shared["clip"], evaluators=shared["evaluator"])
    is_a = np.repeat([1.0, 0.0], [len(a.score), len(b.score)])
    centred = is_a - is_a.mean()
    for names in [*combinations(usable, 2), *combinations(usable, 1)]:
        weights = _unexplained(centred, [usable[name] for name in names])
        if not weights.any():  # Clip and evaluator together give the system away.
            continue
        overlap.within = sorted(names)
        if np.allclose(weights, centred):
            break
        own = [weights[: len(a.score)], -weights[len(a.score) :]]
        overlap.means = [float(w @ x.score / w.sum()) for w, x in zip(own, (a, b), strict=True)]
        return overlap, own
    return overlap, None


def _unexplained(values: np.ndarray, factors: list[np.ndarray]) -> np.ndarray:
    """The residuals of `values` after fitting an effect for each level of each factor."""
    if all(abs(np.bincount(levels, values)).max() < NEGLIGIBLE_WEIGHT for levels in factors):
        return values
    rows = np.arange(len(values))
    # Columns of unit length make the solver converge in a few steps.
    design = sparse.hstack(
        [sparse.csr_array((np.bincount(each)[each] ** -0.5, (rows, each))) for each in factors]
    )
    residuals = values - design @ lsqr(design, values, atol=1e-12, btol=1e-12)[0]
    return np.where(abs(residuals) < NEGLIGIBLE_WEIGHT, 0, residuals)
