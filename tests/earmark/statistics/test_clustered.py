import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.simulators.scale_studies import Design, Effects, simulate
from earmark.statistics.clustered import fit_means

EQUAL = {"human": 0.3, "gru": 0.3}


def test_an_even_design_gives_statsmodels_two_way_test():
    a, b = simulate(Design(), Effects(taste=0.3), EQUAL, np.random.default_rng(1)).values()
    is_a = np.repeat([1.0, 0.0], [len(a.score), len(b.score)])
    groups = np.column_stack([np.r_[a.clip, b.clip], np.r_[a.evaluator, b.evaluator]])
    fit = sm.OLS(np.r_[a.score, b.score], sm.add_constant(is_a)).fit(
        cov_type="cluster", cov_kwds={"groups": groups}, use_t=True
    )
    estimate = fit_means([a, b]).difference(0, 1)
    assert estimate.p == pytest.approx(fit.pvalues[1], rel=1e-3)
    assert estimate.interval(0.05) == pytest.approx(fit.conf_int()[1], abs=1e-4)


def test_tiny_studies_never_give_a_negative_variance():
    random = np.random.default_rng(0)
    for _ in range(100):
        ratings = simulate(Design(4, 3, 3), Effects(), EQUAL, random)
        assert 0 < fit_means([*ratings.values()]).difference(0, 1).p <= 1
