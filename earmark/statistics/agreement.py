"""How far evaluators agree with each other, and how well a metric agrees with them.

`counts[i, j]` is how many evaluators gave item i the j-th score of the scale.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import krippendorff
import numpy as np
from scipy import stats
from statsmodels.stats import inter_rater

from earmark.files.rating_records import ScaleRating, Vote
from earmark.messages import phrase
from earmark.statistics.clustered import Columns, numbered, recordings_in
from earmark.statistics.results.figures import UndefinedError, null_if_undefined

RESAMPLES = 500
FEWEST_RECORDINGS = 10
DISAGREEMENTS = 5  # Kept in each direction.


def score_counts(ratings: Columns, scale: Sequence[float]) -> np.ndarray:
    items = np.unique(ratings.item, return_inverse=True)[1]
    counts = np.zeros((items.max() + 1, len(scale)), dtype=np.int64)
    np.add.at(counts, (items, np.searchsorted(scale, ratings.score)), 1)
    return counts


def raw_agreement(counts: np.ndarray) -> float:
    """The chance that two ratings of one item are equal, averaged over items."""
    counts = _rated_twice(counts)
    ratings = counts.sum(axis=1)
    return float(np.mean((counts * (counts - 1)).sum(axis=1) / (ratings * (ratings - 1))))


def fleiss_kappa(counts: np.ndarray) -> float:
    """Fleiss' kappa. Where items have different numbers n of ratings, each has weight n − 1."""
    counts = _require_variation(_rated_twice(counts))
    ratings = counts.sum(axis=1, keepdims=True)
    if not np.ptp(ratings):
        return float(inter_rater.fleiss_kappa(counts))
    within_items = (counts * (ratings - counts) / ratings).sum() / (ratings - 1).sum()
    shares = counts.sum(axis=0) / counts.sum()
    return float(1 - within_items / (shares @ (1 - shares)))


def kappa_of_score(counts: np.ndarray, column: int) -> float:
    """Fleiss' kappa for one category: this score against all the others."""
    counts = _require_variation(_rated_twice(counts))
    own = counts[:, column]
    if not own.any():
        raise UndefinedError(phrase("No caption with two or more ratings got this score."))
    return fleiss_kappa(np.column_stack([own, counts.sum(axis=1) - own]))


def krippendorff_alpha(counts: np.ndarray) -> float:
    """Alpha for ordinal data: a 3 against a 4 is less of a disagreement than a 1 against a 4."""
    counts = _require_variation(_rated_twice(counts))
    return float(krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal"))


def interval_alpha(units: np.ndarray, values: np.ndarray) -> float:
    """Krippendorff's interval alpha of values given to numbered units; for 0 and 1, nominal alpha.

    From sums of squares, since the library's tables grow with the square of the distinct scores.
    """
    _, units, sizes = np.unique(units, return_inverse=True, return_counts=True)
    _rated_twice(sizes[:, None])
    means = np.bincount(units, values) / sizes
    paired = sizes[units] >= 2
    values, size = values[paired], sizes[units][paired]
    _require_variation(np.unique(values, return_counts=True)[1][None])
    within = np.mean((values - means[units][paired]) ** 2 * size / (size - 1))
    return float(1 - within / values.var(ddof=1))


def _rated_twice(counts: np.ndarray) -> np.ndarray:
    counts = counts[counts.sum(axis=1) >= 2]
    if not len(counts):
        raise UndefinedError(phrase("No caption has two or more ratings."))
    return counts


def _require_variation(counts: np.ndarray) -> np.ndarray:
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        raise UndefinedError(
            phrase("Every rating is the same, so agreement cannot be told from chance.")
        )
    return counts


class ScoredCaption(NamedTuple):
    """One caption, as people and as a metric scored it."""

    item: str
    recording: Hashable
    system: str
    human: float
    metric: float


def correlate_ratings(
    ratings: Sequence[ScaleRating], values: Mapping[str, float]
) -> dict[str, Any]:
    """`correlate_with_humans` for the first criterion. If there are several, `criteria` has all."""
    given: dict[str, dict[tuple[str, int, str], list[float]]] = defaultdict(dict)
    recordings = recordings_in(ratings)
    for r in ratings:
        if r.score is not None and r.item in values:
            key = r.item, recordings[r.clip], r.system
            given[r.criterion].setdefault(key, []).append(r.score)
    criteria = []
    for criterion, items in given.items():
        captions = [ScoredCaption(*key, fmean(own), values[key[0]]) for key, own in items.items()]
        criteria.append(correlate_with_humans(captions) | {"criterion": criterion})
    if len(criteria) > 1:
        return criteria[0] | {"criteria": criteria}
    return criteria[0] if criteria else correlate_with_humans([])


def pair_accuracy(votes: Sequence[Vote], values: Mapping[str, float]) -> dict[str, Any]:
    """How often a metric prefers the caption that most votes on a pair prefer.

    Pairs with an even vote are left out, and a tie in the metric is a miss.
    """
    leads: dict[tuple[str, str, str], int] = defaultdict(int)
    for vote in votes:
        if vote.choice in ("a", "b") and vote.item_a in values and vote.item_b in values:
            first, second = sorted([vote.item_a, vote.item_b])
            winner = vote.item_a if vote.choice == "a" else vote.item_b
            leads[vote.clip, first, second] += 1 if winner == first else -1
    decided = {pair: lead for pair, lead in leads.items() if lead}
    hits = np.array([(values[a] - values[b]) * lead > 0 for (_, a, b), lead in decided.items()])
    result: dict[str, Any] = {"count": len(hits)}
    with null_if_undefined(result, "accuracy", "ci95"):
        if not decided:
            raise UndefinedError(phrase("Listeners preferred neither caption of any pair."))
        result["accuracy"] = float(hits.mean())
        with null_if_undefined(result, "ci95"):
            recording_of = recordings_in(votes)
            recordings = numbered([recording_of[clip] for clip, _, _ in decided])
            shares = [np.average(hits, weights=drawn) for drawn in _resamples(recordings)]
            result["ci95"] = _percentiles(shares, recordings)
    return result


def correlate_with_humans(captions: Sequence[ScoredCaption]) -> dict[str, Any]:
    """Correlations per caption and per system, and the captions with the most disagreement."""
    human = np.array([caption.human for caption in captions])
    metric = np.array([caption.metric for caption in captions])
    per_caption = _correlations(human, metric)
    with null_if_undefined(per_caption, "spearman_ci95"):
        recordings = numbered([caption.recording for caption in captions])
        per_caption["spearman_ci95"] = _interval(human, metric, recordings)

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
        raise UndefinedError(phrase("Listeners gave all of them the same score."))
    if not np.ptp(metric):
        raise UndefinedError(phrase("The metric gave all of them the same score."))


def _interval(human: np.ndarray, metric: np.ndarray, recordings: np.ndarray) -> list[float]:
    """A 95% bootstrap interval of Spearman's ρ. It resamples whole recordings."""
    _check_defined(human, metric)
    levels = [np.unique(scores, return_inverse=True)[1] for scores in (human, metric)]
    values = []
    for drawn in _resamples(recordings):
        x, y = (_centred_ranks(each, drawn) for each in levels)
        norm = np.sqrt((drawn @ x**2) * (drawn @ y**2))
        values.append(drawn @ (x * y) / norm if norm else 0.0)
    return _percentiles(values, recordings)


def _percentiles(resampled: Sequence[float], recordings: np.ndarray) -> list[float]:
    """The expanded percentile interval, which a t distribution widens for few recordings."""
    count = recordings.max() + 1
    tail = stats.norm.cdf(stats.t.ppf(0.025, count - 1) * np.sqrt(count / (count - 1)))
    return np.quantile(resampled, [tail, 1 - tail]).tolist()


def _resamples(recordings: np.ndarray) -> Iterator[np.ndarray]:
    """For each bootstrap resample of the recordings, how often it holds each row."""
    count = recordings.max() + 1
    if count < FEWEST_RECORDINGS:
        raise UndefinedError(phrase("It needs at least ten clips, from different recordings."))
    rng = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield np.bincount(rng.integers(count, size=count), minlength=count)[recordings]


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
