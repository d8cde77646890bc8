"""How well an automatic metric follows people's scores."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from scipy import stats

from earmark.files.rating_records import Marking, Rating, Records, Vote
from earmark.messages import phrase
from earmark.statistics.errors import as_ratings
from earmark.statistics.ratings import numbered, recordings_in
from earmark.statistics.undefined import UndefinedError, null_if_undefined

RESAMPLES = 500
FEWEST_RECORDINGS = 10
DISAGREEMENTS = 5  # Kept in each direction.


@dataclass(frozen=True, slots=True)
class ScoredCaption:
    """One caption, as people and as a metric scored it."""

    item: str
    recording: Hashable
    system: str
    human: float
    metric: float


def metric_agreement(records: Records, values: Mapping[str, float]) -> dict[str, Any]:
    """How well a metric follows a study of any kind. `values` has its score of each item.

    With several criteria, the figures at the top are the first one's, and `criteria` lists all.
    """
    if votes := [record for record in records if isinstance(record, Vote)]:
        return pair_accuracy(votes, values)
    found = correlate_by_criterion([r for r in records if not isinstance(r, Vote)], values)
    criteria = [each | {"criterion": criterion} for criterion, each in found.items()]
    if len(criteria) > 1:
        return criteria[0] | {"criteria": criteria}
    return criteria[0] if criteria else correlate_with_humans([])


def correlate_by_criterion(
    records: Sequence[Rating | Marking], values: Mapping[str, float]
) -> dict[str, dict[str, Any]]:
    """`correlate_with_humans` for each criterion.

    Counts of errors are negated, so that a good metric always has a positive correlation.
    """
    given: dict[str, dict[tuple[str, int, str], list[float]]] = {}
    recordings = recordings_in(records)
    for record in records:
        sign, ratings = (-1, as_ratings(record)) if isinstance(record, Marking) else (1, [record])
        for r in ratings:
            if r.score is not None and r.item in values:
                items = given.setdefault(r.criterion, {})
                items.setdefault((r.item, recordings[r.clip], r.system), []).append(sign * r.score)
    return {
        criterion: correlate_with_humans(
            [ScoredCaption(*key, fmean(scores), values[key[0]]) for key, scores in items.items()]
        )
        for criterion, items in given.items()
    }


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
            raise UndefinedError(phrase("People preferred neither caption of any pair."))
        result["accuracy"] = float(hits.mean())
        with null_if_undefined(result, "ci95"):
            recording_of = recordings_in(votes)
            recordings = numbered([recording_of[clip] for clip, _, _ in decided])
            shares = [np.average(hits, weights=drawn) for drawn in _resamples(recordings, seed=0)]
            result["ci95"] = _percentiles(shares, recordings)
    return result


def correlate_with_humans(captions: Sequence[ScoredCaption], seed: int = 0) -> dict[str, Any]:
    """Correlations per caption and per system, and the captions with the most disagreement."""
    human = np.array([caption.human for caption in captions])
    metric = np.array([caption.metric for caption in captions])
    per_caption = _correlations(human, metric)
    with null_if_undefined(per_caption, "spearman_ci95"):
        recordings = numbered([caption.recording for caption in captions])
        per_caption["spearman_ci95"] = _interval(human, metric, recordings, seed)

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


def _interval(
    human: np.ndarray, metric: np.ndarray, recordings: np.ndarray, seed: int
) -> list[float]:
    """A 95% bootstrap interval of Spearman's ρ. It resamples whole recordings."""
    _check_defined(human, metric)
    levels = [np.unique(scores, return_inverse=True)[1] for scores in (human, metric)]
    values = []
    for drawn in _resamples(recordings, seed):
        x, y = (_centred_ranks(each, drawn) for each in levels)
        norm = np.sqrt((drawn @ x**2) * (drawn @ y**2))
        values.append(drawn @ (x * y) / norm if norm else 0.0)
    return _percentiles(values, recordings)


def _percentiles(resampled: Sequence[float], recordings: np.ndarray) -> list[float]:
    """The expanded percentile interval, which a t distribution widens for few recordings."""
    count = recordings.max() + 1
    tail = stats.norm.cdf(stats.t.ppf(0.025, count - 1) * np.sqrt(count / (count - 1)))
    return np.quantile(resampled, [tail, 1 - tail]).tolist()


def _resamples(recordings: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """For each bootstrap resample of the recordings, how often it holds each row."""
    count = recordings.max() + 1
    if count < FEWEST_RECORDINGS:
        raise UndefinedError(phrase("It needs at least ten clips, from different recordings."))
    rng = np.random.default_rng(seed)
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
