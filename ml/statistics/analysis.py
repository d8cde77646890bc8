"""The full analysis of a set of ratings, as JSON-ready values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np
from statsmodels.stats.weightstats import ttest_ind

from ml.errors import InputError
from ml.phrases import phrase
from ml.statistics import agreement
from ml.statistics.clustered import clustered_difference, clustered_mean
from ml.statistics.corrections import holm
from ml.statistics.planner import SIGNIFICANCE
from ml.statistics.ratings import HUMAN, Columns, Rating
from ml.statistics.undefined import UndefinedError, null_if_undefined

MAX_SYSTEMS = 100  # Every pair is compared.
MAX_SCORES = 21  # Enough for 0 to 10 in half points; kappa means nothing on a slider.


def analyse(ratings: Sequence[Rating], scale: Sequence[float] = ()) -> dict[str, Any]:
    """Each system's mean and agreement, and a test of each pair of systems.

    `scale` lists the possible scores; by default, those that occur in `ratings`.
    """
    columns = Columns.by_system(ratings)
    scale = sorted({*scale, *(rating.score for rating in ratings if rating.score is not None)})
    _check_size(len(columns))
    is_continuous = _is_continuous(scale)
    # People first, then the best system, so that a comparison reads "a is ahead of b".
    order = sorted(columns, key=lambda name: (name != HUMAN, -columns[name].score.mean(), name))
    columns = {name: columns[name] for name in order}
    missing = Counter(rating.system for rating in ratings if rating.score is None)
    given = [rating for rating in ratings if rating.score is not None]
    return {
        "clips": len({rating.clip for rating in given}),
        "evaluators": len({rating.evaluator for rating in given}),
        "ratings": len(given),
        "missing": missing.total(),
        "unrated_systems": sorted(missing.keys() - columns.keys()),
        "level": "interval" if is_continuous else "ordinal",
        "scale": [_label(score) for score in ((scale[0], scale[-1]) if is_continuous else scale)],
        "systems": {
            name: _describe(own, scale, is_continuous) | {"missing": missing[name]}
            for name, own in columns.items()
        },
        "comparisons": compare_all(columns),
    }


def compare_all(systems: Mapping[str, Columns]) -> list[dict[str, Any]]:
    """Tests every pair of systems. `p_clustered` is Holm-corrected over the pairs tested."""
    pairs = [
        {"a": a, "b": b, **_compare(systems[a], systems[b])} for a, b in combinations(systems, 2)
    ]
    tested = [pair for pair in pairs if pair["p_clustered"] is not None]
    for pair, p in zip(
        tested, holm([pair["p_clustered"] for pair in tested]).tolist(), strict=True
    ):
        pair |= {"p_clustered": p, "significant": p < SIGNIFICANCE}
    return pairs


def _compare(a: Columns, b: Columns) -> dict[str, Any]:
    result: dict[str, Any] = {"difference": float(a.score.mean() - b.score.mean())}
    with null_if_undefined(result, "p_t_test"):
        result["p_t_test"] = _t_test(a.score, b.score)
    headline = ["p_clustered", "p_clustered_uncorrected", "significant", "ci95"]
    with null_if_undefined(result, *headline, "standard_error", "degrees_of_freedom", "spread"):
        estimate = clustered_difference(a, b)
        result.update(
            p_clustered=estimate.p,
            p_clustered_uncorrected=estimate.p,
            ci95=estimate.ci95,
            standard_error=estimate.standard_error,
            degrees_of_freedom=estimate.degrees_of_freedom,
        )
        with null_if_undefined(result, "spread"):
            if estimate.spread is None:
                raise UndefinedError(phrase("It needs clips with two or more evaluators."))
            result["spread"] = asdict(estimate.spread)
    return result


def _t_test(a: np.ndarray, b: np.ndarray) -> float:
    """The paper's test: two-tailed, pooled variance, every rating taken as independent."""
    if not np.ptp(a) and not np.ptp(b):
        raise UndefinedError(phrase("The scores do not vary, so their error cannot be estimated."))
    return float(ttest_ind(a, b)[1])


def _describe(ratings: Columns, scale: Sequence[float], is_continuous: bool) -> dict[str, Any]:
    per_item = Counter(np.unique(ratings.item, return_counts=True)[1].tolist())
    result: dict[str, Any] = {
        "mean": float(ratings.score.mean()),
        "ratings": len(ratings.score),
        "items": per_item.total(),
        "items_by_rating_count": {str(count): per_item[count] for count in sorted(per_item)},
    }
    with null_if_undefined(result, "ci95"):
        # The true mean lies on the scale, so cutting the interval there loses no coverage.
        result["ci95"] = np.clip(clustered_mean(ratings).ci95, scale[0], scale[-1]).tolist()
    if is_continuous:
        return _with_interval_agreement(result, ratings)
    return _with_ordinal_agreement(result, ratings, scale)


def _with_interval_agreement(result: dict[str, Any], ratings: Columns) -> dict[str, Any]:
    with null_if_undefined(result, "raw_agreement", "fleiss_kappa"):
        raise UndefinedError(phrase("On so fine a scale, equal scores are mostly chance."))
    with null_if_undefined(result, "krippendorff_alpha"):
        result["krippendorff_alpha"] = agreement.interval_alpha(ratings)
    return result | {"distribution": {}, "kappa_by_score": {}}


def _with_ordinal_agreement(
    result: dict[str, Any], ratings: Columns, scale: Sequence[float]
) -> dict[str, Any]:
    counts = agreement.score_counts(ratings, scale)
    labels = [_label(score) for score in scale]
    result["distribution"] = dict(zip(labels, counts.sum(axis=0).tolist(), strict=True))
    with null_if_undefined(result, "raw_agreement"):
        result["raw_agreement"] = agreement.raw_agreement(counts)
    with null_if_undefined(result, "fleiss_kappa"):
        result["fleiss_kappa"] = agreement.fleiss_kappa(counts)
    with null_if_undefined(result, "krippendorff_alpha"):
        result["krippendorff_alpha"] = agreement.krippendorff_alpha(counts)

    by_score: dict[str, Any] = {"undefined": {}}
    for column, label in enumerate(labels):
        with null_if_undefined(by_score, label):
            by_score[label] = agreement.kappa_of_score(counts, column)
    if reasons := by_score.pop("undefined"):
        result["undefined"]["kappa_by_score"] = reasons
    return result | {"kappa_by_score": by_score}


def _label(score: float) -> str:
    return f"{score:.10g}"


def _is_continuous(scale: Sequence[float]) -> bool:
    """Whether the scale has too many steps for categories, even if only a few were used."""
    steps = np.diff(scale)
    return len(steps) > 1 and round(steps.sum() / steps.min()) >= MAX_SCORES


def _check_size(systems: int) -> None:
    if systems > MAX_SYSTEMS:
        raise InputError(
            "The ratings name %(count)s systems; at most %(limit)s can be compared.",
            count=systems,
            limit=MAX_SYSTEMS,
        )
