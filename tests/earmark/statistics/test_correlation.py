import json

import numpy as np
import pytest
from scipy import stats

from earmark.statistics.correlation import ScoredCaption, correlate_with_humans


def judged(pairs, systems="abc"):
    return [
        ScoredCaption(f"item {n}", str(n // len(systems)), systems[n % len(systems)], human, metric)
        for n, (human, metric) in enumerate(pairs)
    ]


def test_a_known_correlation_is_recovered():
    pairs = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 600)
    result = correlate_with_humans(judged(pairs))["per_caption"]
    low, high = result["spearman_ci95"]
    assert result["pearson"] == pytest.approx(0.6, abs=0.06)
    assert low < result["spearman"] < high < low + 0.15


def test_the_interval_is_scipys_bootstrap_also_with_ties():
    pairs = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 150).round()
    theirs = stats.bootstrap(
        pairs.T,
        lambda x, y: np.corrcoef(stats.rankdata(x), stats.rankdata(y))[0, 1],
        paired=True,
        n_resamples=500,
        method="percentile",
        rng=0,
    )
    ours = correlate_with_humans(judged(pairs, systems="a"))["per_caption"]["spearman_ci95"]
    assert ours == pytest.approx(list(theirs.confidence_interval), abs=0.02)


def test_the_largest_disagreements_come_first():
    pairs = [(n, n) for n in range(30)]
    pairs[2], pairs[27] = (2, 100), (27, -100)
    result = correlate_with_humans(judged(pairs))
    assert (result["overrated"][0], result["underrated"][0]) == ("item 2", "item 27")


def test_two_systems_have_no_correlation():
    result = correlate_with_humans(judged([(n, n) for n in range(8)], systems="ab"))
    assert result["system_means"]["b"] == {"human": 4, "metric": 4}
    assert result["per_system"]["pearson"] is None
    assert "three points" in result["per_system"]["undefined"]["pearson"]


@pytest.mark.parametrize("pairs", [[], [(n, 0.0) for n in range(40)]])
def test_nothing_to_correlate_is_null(pairs):
    result = correlate_with_humans(judged(pairs))
    json.dumps(result, allow_nan=False)
    assert result["per_caption"]["spearman"] is None
