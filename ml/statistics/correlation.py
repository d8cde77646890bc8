"""How well an automatic metric follows people's scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from ml.phrases import phrase
from ml.statistics.ratings import numbered
from ml.statistics.undefined import UndefinedError, null_if_undefined

RESAMPLES = 500
DISAGREEMENTS = 5  # Kept in each direction.


@dataclass(frozen=True, slots=True)
class ScoredCaption:
    """One caption, as people and as a metric scored it."""

    item: str
    clip: str
    system: str
    human: float
    metric: float


def correlate_with_humans(captions: Sequence[ScoredCaption], seed: int = 0) -> dict[str, Any]:
    """Correlations per caption and per system, and the captions with the most disagreement."""
    human = np.array([caption.human for caption in captions])
    metric = np.array([caption.metric for caption in captions])
    per_caption = _correlations(human, metric)
    with null_if_undefined(per_caption, "spearman_ci95"):
        clips = numbered([caption.clip for caption in captions])
        per_caption["spearman_ci95"] = _interval(human, metric, clips, seed)

    rows = defaultdict(list)
    for row, caption in enumerate(captions):
        rows[caption.system].append(row)
    means = {system: (human[own].mean(), metric[own].mean()) for system, own in rows.items()}
    return {
        "per_caption": per_caption,
        "per_system": _correlations(*np.reshape(list(means.values()), (-1, 2)).T),
        "system_means": {
            system: {"human": float(by_people), "metric": float(by_metric)}
            for system, (by_people, by_metric) in means.items()
        },
        **_disagreements(captions, human, metric),
    }


def _correlations(human: np.ndarray, metric: np.ndarray) -> dict[str, Any]:
    result: dict[str, Any] = {"count": len(human)}
    with null_if_undefined(result, "pearson", "spearman", "kendall"):
        _check_defined(human, metric)
        result["pearson"] = float(stats.pearsonr(human, metric).statistic)
        result["spearman"] = float(stats.spearmanr(human, metric).statistic)
        result["kendall"] = float(stats.kendalltau(human, metric).statistic)
    return result


def _check_defined(human: np.ndarray, metric: np.ndarray) -> None:
    if len(human) < 3:
        raise UndefinedError(phrase("A correlation needs at least three points."))
    if not np.ptp(human):
        raise UndefinedError(phrase("People gave all of them the same score."))
    if not np.ptp(metric):
        raise UndefinedError(phrase("The metric gave all of them the same score."))


def _interval(human: np.ndarray, metric: np.ndarray, clips: np.ndarray, seed: int) -> list[float]:
    """A 95% bootstrap interval of Spearman's ρ. It resamples clips, as their captions covary."""
    _check_defined(human, metric)
    count = clips.max() + 1
    if count < 10:
        raise UndefinedError(phrase("It needs ratings of at least ten clips."))
    rng = np.random.default_rng(seed)
    levels = [np.unique(scores, return_inverse=True)[1] for scores in (human, metric)]
    values = []
    for _ in range(RESAMPLES):
        drawn = np.bincount(rng.integers(count, size=count), minlength=count)[clips]
        x, y = (_centred_ranks(each, drawn) for each in levels)
        norm = np.sqrt((drawn @ x**2) * (drawn @ y**2))
        values.append(drawn @ (x * y) / norm if norm else 0.0)
    return np.quantile(values, [0.025, 0.975]).tolist()


def _centred_ranks(levels: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """Each caption's rank in a resample that has it `drawn` times, without sorting again."""
    ties = np.bincount(levels, weights=drawn)
    return (ties.cumsum() - ties / 2 - ties.sum() / 2)[levels]


def _disagreements(
    captions: Sequence[ScoredCaption], human: np.ndarray, metric: np.ndarray
) -> dict[str, list[str]]:
    """The items whose rank by the metric is farthest from their rank by people."""
    gap = stats.rankdata(metric) - stats.rankdata(human)
    order = np.argsort(gap, kind="stable")
    return {
        "overrated": [captions[row].item for row in order[::-1][:DISAGREEMENTS] if gap[row] > 0],
        "underrated": [captions[row].item for row in order[:DISAGREEMENTS] if gap[row] < 0],
    }
