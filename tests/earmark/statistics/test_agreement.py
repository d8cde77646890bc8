import json

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats import inter_rater

from earmark.statistics import agreement
from earmark.statistics.agreement import ScoredCaption, correlate_with_humans
from earmark.statistics.results.figures import UndefinedError


def random_counts(seed):
    random = np.random.default_rng(seed)
    return random.multinomial(8, random.dirichlet(np.ones(4), size=50))


@pytest.mark.parametrize("seed", range(5))
def test_kappa_is_statsmodels(seed):
    counts = random_counts(seed)
    assert agreement.fleiss_kappa(counts) == pytest.approx(inter_rater.fleiss_kappa(counts))


@pytest.mark.parametrize("column", range(4))
def test_kappa_of_a_score_is_statsmodels_on_that_score_against_the_rest(column):
    counts = random_counts(0)
    two_way = np.column_stack([counts[:, column], 8 - counts[:, column]])
    assert agreement.kappa_of_score(counts, column) == pytest.approx(
        inter_rater.fleiss_kappa(two_way)
    )


def test_full_agreement_with_unequal_counts():
    assert agreement.fleiss_kappa(np.array([[3, 0], [0, 2]])) == 1.0


def test_losing_ratings_at_random_leaves_kappa_where_it_was():
    random = np.random.default_rng(0)
    full = random.multinomial(8, random.dirichlet(np.ones(4), size=4000))
    thinned = random.binomial(full, 0.5)
    assert agreement.fleiss_kappa(thinned) == pytest.approx(agreement.fleiss_kappa(full), abs=0.015)


def test_alpha_on_a_case_worked_by_hand():
    # Two ratings each of 1, 2 and 3. Ordinal distances: 4 between neighbours, 16 between 1 and 3.
    # Observed (2*4 + 2*4 + 2*16) / 6 = 8; expected (8*4 + 8*4 + 8*16) / 30 = 6.4.
    counts = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    assert agreement.krippendorff_alpha(counts) == pytest.approx(1 - 8 / 6.4)


def test_alpha_discounts_near_misses_and_kappa_does_not():
    near = np.array([[1, 1, 0, 0], [0, 0, 1, 1]] * 5)
    far = np.array([[1, 0, 0, 1], [0, 1, 1, 0]] * 5)
    assert agreement.fleiss_kappa(near) == agreement.fleiss_kappa(far)
    assert agreement.krippendorff_alpha(near) > 0.5 > 0 > agreement.krippendorff_alpha(far)


@pytest.mark.parametrize("statistic", [agreement.fleiss_kappa, agreement.krippendorff_alpha])
def test_items_rated_once_say_nothing_about_agreement(statistic):
    counts = random_counts(0)
    assert statistic(np.vstack([counts, [[1, 0, 0, 0]] * 9])) == statistic(counts)
    with pytest.raises(UndefinedError, match="two or more ratings"):
        statistic(np.eye(4, dtype=int))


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
