import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.simulators.scale_studies import Design, Effects, measure, simulate
from earmark.statistics.clustered import clustered_difference

EQUAL = {"human": 0.3, "gru": 0.3}


def test_an_even_design_gives_statsmodels_two_way_test():
    a, b = simulate(Design(), Effects(taste=0.3), EQUAL, np.random.default_rng(1)).values()
    is_a = np.repeat([1.0, 0.0], [len(a.score), len(b.score)])
    groups = np.column_stack([np.r_[a.clip, b.clip], np.r_[a.evaluator, b.evaluator]])
    fit = sm.OLS(np.r_[a.score, b.score], sm.add_constant(is_a)).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    estimate = clustered_difference(a, b)
    assert estimate.p == pytest.approx(fit.pvalues[1], rel=1e-3)
    assert estimate.ci95 == pytest.approx(fit.conf_int()[1], abs=1e-4)


@pytest.mark.parametrize(
    ("design", "effects"),
    [
        (Design(), Effects()),
        (Design(clips=60, evaluators=3, evaluators_per_clip=3), Effects(taste=0.35)),
        (Design(clips=100, evaluators=12, evaluators_per_clip=2, skew=1.6), Effects(taste=0.35)),
    ],
    ids=["the paper's", "few evaluators", "uneven work"],
)
def test_the_headline_test_holds_its_error_rate_where_the_t_test_does_not(design, effects):
    rates = measure(design, effects, EQUAL, studies=250)
    assert rates.found_by_t_test > 0.3
    assert rates.found_by_headline <= 0.07
    assert min(rates.means_covered, rates.differences_covered) >= 0.92


def test_a_real_difference_is_found():
    rates = measure(Design(clips=100), Effects(), {"human": 0.5, "gru": 0.0}, studies=30)
    assert rates.found_by_headline > 0.9


def test_tiny_studies_never_give_a_negative_variance():
    random = np.random.default_rng(0)
    for _ in range(100):
        ratings = simulate(Design(4, 3, 3), Effects(), EQUAL, random)
        assert 0 < clustered_difference(*ratings.values()).p <= 1
