"""Tests of differences between systems, and their correction, for every kind of study."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from operator import methodcaller
from typing import Any

from earmark.errors import InputError
from earmark.messages import phrase
from earmark.statistics.clustered import Estimate, Fit, fit_means
from earmark.statistics.corrections import holm
from earmark.statistics.overlap import overlap_of
from earmark.statistics.ratings import Columns
from earmark.statistics.results.base import Comparison, TheseListeners
from earmark.statistics.stopping import LEVELS, SIGNIFICANCE, Stage
from earmark.statistics.undefined import UndefinedError, null_if_undefined

MAX_SYSTEMS = 100  # Every pair is compared.
MOST_NEEDED = 1_000  # No larger number of evaluators or recordings is suggested.


def compare_means(
    systems: Mapping[str, Columns], means: Fit, stopping: Stage
) -> Iterator[dict[str, Any]]:
    """The fields of a `Comparison` for each pair. `means` is the fit of the systems' means."""
    pairs = list(combinations(enumerate(systems), 2))
    for (i, a), (j, b) in pairs:
        overlap, weights = overlap_of(systems[a], systems[b])
        fit = means
        if weights:
            fit, i, j = fit_means([systems[a], systems[b]], weights=weights), 0, 1
        fields = tested(methodcaller("difference", i, j), fit, stopping, len(pairs))
        difference = float(fit.values[i] - fit.values[j])
        yield fields | {"a": a, "b": b, "difference": difference, "overlap": overlap}


def tested(
    estimator: Callable[[Fit], Estimate], fit: Fit, stopping: Stage, pairs: int
) -> dict[str, Any]:
    """The fields of a `Comparison` that come from the tests, before `correct`."""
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


def correct(comparisons: Iterable[Comparison], stopping: Stage) -> None:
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


def _more_needed(own: Estimate, general: Estimate | None, level: float) -> dict[str, int]:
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
