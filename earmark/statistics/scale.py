"""The analysis of a Scale study: means, tests and agreement for each criterion."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from statsmodels.stats.weightstats import ttest_ind

from earmark.errors import InputError
from earmark.files.rating_records import ScaleRating, Stage, is_references
from earmark.messages import phrase
from earmark.statistics import agreement
from earmark.statistics.audit import analyse_audit
from earmark.statistics.bounded import bounded_interval, is_near_an_end
from earmark.statistics.clustered import Columns, Fit, count_answers, fit_means
from earmark.statistics.comparing import check_size, compare_means, correct
from earmark.statistics.results.audit import Population
from earmark.statistics.results.figures import UndefinedError, null_if_undefined
from earmark.statistics.results.scale import (
    CriterionScores,
    ScaleResult,
    ScoreContrast,
    SystemScores,
)
from earmark.statistics.significance import LEVELS

MAX_SCORES = 21  # Enough for 0 to 10 in half points; kappa means nothing on a slider.
MAX_CRITERIA = 20


def analyse_scale(
    ratings: Sequence[ScaleRating],
    scales: Mapping[str, Sequence[float]] | None = None,
    stopping: Stage = "fixed",
    population: Population | None = None,
) -> ScaleResult:
    """Each system's mean and agreement, and a test of each pair, corrected over all criteria.

    Where `scales` does not give a criterion's possible scores, they are those that occur.
    """
    scales = scales or {}
    by_criterion: dict[str, list[ScaleRating]] = {criterion: [] for criterion in scales}
    for rating in ratings:
        by_criterion.setdefault(rating.criterion, []).append(rating)
    by_criterion = {criterion: own for criterion, own in by_criterion.items() if own} or {"": []}
    if len(by_criterion) > MAX_CRITERIA:
        raise InputError(
            "The ratings name %(count)s criteria; at most %(limit)s can be analysed.",
            count=len(by_criterion),
            limit=MAX_CRITERIA,
        )
    criteria = [
        _criterion(criterion, own, scales.get(criterion, ()), stopping, population is not None)
        for criterion, own in by_criterion.items()
    ]
    correct([pair for each in criteria for pair in each.comparisons], stopping)
    audit = analyse_audit(ratings, scales, population) if population else None
    return ScaleResult(**count_answers(ratings), stopping=stopping, criteria=criteria, audit=audit)


def _criterion(
    criterion: str,
    ratings: Sequence[ScaleRating],
    scale: Sequence[float],
    stopping: Stage,
    is_audit: bool,
) -> CriterionScores:
    columns = Columns.by_system(ratings)
    check_size(len(columns))
    scale = sorted({*scale, *(rating.score for rating in ratings if rating.score is not None)})
    missing = Counter(rating.system for rating in ratings if rating.score is None)
    return score_criterion(columns, scale, stopping, criterion, missing, is_audit)


def score_criterion(
    columns: Mapping[str, Columns],
    scale: Sequence[float],
    stopping: Stage = "fixed",
    criterion: str = "",
    missing: Mapping[str, int] | None = None,
    is_audit: bool = False,
) -> CriterionScores:
    """The result for one criterion, with its comparisons still to `correct`."""
    missing, is_continuous = missing or {}, _is_continuous(scale)
    result = CriterionScores(
        criterion=criterion,
        unrated_systems=sorted(missing.keys() - columns.keys()),
        level="interval" if is_continuous else "ordinal",
        scale=[_label(score) for score in ((scale[0], scale[-1]) if is_continuous else scale)],
        systems={},
        comparisons=[],
    )
    if not columns:
        return result
    # The references first, then the best system, so that a comparison reads "a is ahead of b".
    order = sorted(
        columns, key=lambda name: (not is_references(name), -columns[name].score.mean(), name)
    )
    columns = {name: columns[name] for name in order}
    fit = fit_means(list(columns.values()))
    # The mean is then the result, or a share, and may lie at an end of the scale.
    may_be_extreme = len(scale) > 1 and (len(columns) == 1 or len(scale) == 2)
    for index, (name, own) in enumerate(columns.items()):
        is_bounded = may_be_extreme and (is_audit or is_near_an_end(own, scale))
        fields = _describe(own) | {"missing": missing.get(name, 0)}
        for key, each in {"ci95": fit, "these_listeners_ci95": fit.for_these_listeners()}.items():
            with null_if_undefined(fields, key):
                if is_bounded:
                    fields[key] = bounded_interval(own, scale, LEVELS[stopping], each is fit)
                    continue
                interval = each.coefficient(index).interval(LEVELS[stopping])
                # The true mean lies on the scale, so cutting the interval there loses no coverage.
                fields[key] = np.clip(interval, scale[0], scale[-1]).tolist()
        if is_continuous:
            result.systems[name] = SystemScores(**_with_interval_agreement(fields, own))
        else:
            result.systems[name] = SystemScores(**_with_ordinal_agreement(fields, own, scale))
    result.comparisons = compare_scores(columns, fit, stopping)
    return result


def compare_scores(
    systems: Mapping[str, Columns], fit: Fit, stopping: Stage
) -> list[ScoreContrast]:
    """The clustered test and the t-test of each pair. `fit` is that of the systems' means."""
    pairs = []
    for fields in compare_means(systems, fit, stopping):
        with null_if_undefined(fields, "p_t_test"):
            fields["p_t_test"] = _t_test(systems[fields["a"]].score, systems[fields["b"]].score)
        pairs.append(ScoreContrast(**fields))
    return pairs


def _t_test(a: np.ndarray, b: np.ndarray) -> float:
    """The paper's test: two-tailed, pooled variance, every rating taken as independent."""
    if not np.ptp(a) and not np.ptp(b):
        raise UndefinedError(phrase("The scores do not vary, so their error cannot be estimated."))
    return float(ttest_ind(a, b)[1])


def _describe(ratings: Columns) -> dict[str, Any]:
    per_item = Counter(np.unique(ratings.item, return_counts=True)[1].tolist())
    return {
        "mean": float(ratings.score.mean()),
        "ratings": len(ratings.score),
        "items": per_item.total(),
        "items_by_rating_count": {str(count): per_item[count] for count in sorted(per_item)},
    }


def _with_interval_agreement(result: dict[str, Any], ratings: Columns) -> dict[str, Any]:
    with null_if_undefined(result, "raw_agreement", "fleiss_kappa"):
        raise UndefinedError(phrase("On so fine a scale, equal scores are mostly chance."))
    with null_if_undefined(result, "krippendorff_alpha"):
        result["krippendorff_alpha"] = agreement.interval_alpha(ratings.item, ratings.score)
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
