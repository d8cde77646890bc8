import numpy as np
import pytest
from statsmodels.stats import inter_rater

from earmark.statistics import agreement
from earmark.statistics.undefined import UndefinedError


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
