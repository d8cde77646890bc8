"""The analysis of an audit: a whole file's quality, and that of the rows above each threshold."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from earmark.files.rating_records import ScaleRating
from earmark.files.sampling import MOST_THRESHOLDS
from earmark.statistics.bounded import Moments, bounded_interval, design_effect
from earmark.statistics.clustered import Columns, numbered
from earmark.statistics.results.audit import FEWEST_CLIPS, AuditResult, Kept, Population, Quality
from earmark.statistics.results.contrasts import FEW
from earmark.statistics.significance import SIGNIFICANCE

SIMULATED_WALKS = 4000


def analyse_audit(
    ratings: Sequence[ScaleRating], scales: Mapping[str, Sequence[float]], population: Population
) -> AuditResult | None:
    """None until two clips have been rated. The curves are for the first criterion."""
    given = [each for each in ratings if not each.is_missing and each.system == population.system]
    if len({each.clip for each in given}) < 2:
        return None
    own = {key: [each for each in given if each.criterion == key] for key in scales}
    first, scale = next(iter(scales.items()))
    workloads = np.bincount(numbered([each.evaluator for each in own[first]]))
    general = round(workloads.sum() ** 2 / (workloads**2).sum()) >= FEW
    qualities = []
    for key, scores in scales.items():
        columns = _columns(own[key], numbered([each.clip for each in own[key]]))
        interval = bounded_interval(columns, scores, SIGNIFICANCE, general)
        mean = float(columns.score.mean())
        qualities.append(Quality(key, scores[0], scores[-1], mean, interval))
    level = SIGNIFICANCE / max(1, len(population.thresholds))  # The admin picks the column too.
    curves = {
        heading: _curve(own[first], scale, population.scores[heading], steps, level, general)
        for heading, steps in population.thresholds.items()
    }
    return AuditResult(
        system=population.system,
        rows=population.rows,
        drawn=population.drawn,
        without_audio=population.without_audio,
        is_general=general,
        evaluators=len(workloads),
        qualities=qualities,
        curves={heading: curve for heading, curve in curves.items() if curve},
    )


def _columns(ratings: Sequence[ScaleRating], clip: np.ndarray) -> Columns:
    """Each clip is a recording of its own: rows were drawn one by one, whatever they share."""
    evaluator = numbered([each.evaluator for each in ratings])
    return Columns(clip, clip, evaluator, np.array([each.score for each in ratings], float), clip)


def _curve(
    ratings: Sequence[ScaleRating],
    ends: Sequence[float],
    scores: Mapping[str, float],
    thresholds: Sequence[tuple[float, int]],
    level: float,
    general: bool,
) -> list[Kept]:
    """The quality above each threshold that leaves enough rated clips, with a simultaneous band."""
    scored = (each for each in ratings if each.clip in scores)
    ratings = sorted(scored, key=lambda each: -scores[each.clip])
    descending = np.array([scores[clip] for clip in dict.fromkeys(each.clip for each in ratings)])
    counts = np.array([(descending >= threshold).sum() for threshold, _ in thresholds])
    if not len(counts := counts[counts >= FEWEST_CLIPS]):
        return []
    columns = _columns(ratings, numbered([each.clip for each in ratings]))
    moments = Moments.of_first(columns, ends, counts)
    pointwise = _pointwise_level(np.unique(counts), level)
    # The error from evaluators is one and the same at every threshold, so it does not shrink with
    # the number of clips, and needs no allowance for the number of thresholds.
    excess = design_effect(columns, ends, SIGNIFICANCE, general) - 1
    excess *= (special.ndtri(SIGNIFICANCE / 2) / special.ndtri(pointwise / 2)) ** 2
    bands = moments.intervals(pointwise, 1 + excess * counts / len(descending))
    figures = ends[0] + np.column_stack([moments.mean, bands]) * (ends[-1] - ends[0])
    return [
        Kept(threshold, rows, clips, mean, band)
        for (threshold, rows), clips, (mean, *band) in zip(
            thresholds, counts.tolist(), figures.tolist(), strict=False
        )
    ]


def _pointwise_level(counts: np.ndarray, level: float) -> float:
    """The level at which the intervals of the means of the first `counts` clips all hold at once.

    Such means are a scaled random walk, whose largest standardised deviation is simulated.
    """
    walks, largest = np.zeros(SIMULATED_WALKS), np.zeros(SIMULATED_WALKS)
    for count, added, step in zip(counts, np.diff(counts, prepend=0), _steps(), strict=False):
        walks += step * added**0.5
        largest = np.maximum(largest, abs(walks) / count**0.5)
    return float(min(level, 2 * special.ndtr(-np.quantile(largest, 1 - level))))


@lru_cache(maxsize=1)
def _steps() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((MOST_THRESHOLDS, SIMULATED_WALKS))
