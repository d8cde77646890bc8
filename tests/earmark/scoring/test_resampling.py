import numpy as np
import pytest
from scipy import stats

from benchmarks.score_intervals import DESIGNS, simulate
from earmark.scoring.resampling import Resampling


def resample(recordings=(), **values):
    parts = {key: np.column_stack([each, np.ones(len(each))]) for key, each in values.items()}
    return Resampling(parts, lambda sums: sums[..., :-1] / sums[..., -1:], recordings)


def test_the_interval_and_the_paired_test_are_scipys():
    generator = np.random.default_rng(1)
    a = generator.gamma(2, size=14)
    b = a + generator.normal(0.1, 0.3, size=14)
    ours = resample(a=a, b=b)

    exact = stats.permutation_test(
        (a - b,), np.mean, permutation_type="samples", n_resamples=np.inf
    )
    assert ours.p_values("a", "b")[0] == pytest.approx(exact.pvalue, abs=0.015)
    for interval, values in [(ours.interval("a"), a), (ours.difference_interval("a", "b"), a - b)]:
        assert interval[0] == pytest.approx([*stats.ttest_1samp(values, 0).confidence_interval()])


def test_many_clips_get_the_bootstraps_interval():
    generator = np.random.default_rng(1)
    a = generator.gamma(2, size=80)
    theirs = stats.bootstrap((a,), np.mean, method="percentile", rng=generator).confidence_interval
    assert resample(a=a).interval("a")[0] == pytest.approx([*theirs], abs=0.02 * a.std())


def test_a_few_recordings_get_the_t_test_of_their_means():
    a, b = np.random.default_rng(3).normal(size=(2, 6, 10))
    ours = resample(np.arange(6).repeat(10).tolist(), a=a.ravel(), b=b.ravel())
    theirs = stats.ttest_rel(a.mean(axis=1), b.mean(axis=1))
    assert ours.p_values("a", "b")[0] == pytest.approx(theirs.pvalue)
    assert ours.difference_interval("a", "b")[0] == pytest.approx([*theirs.confidence_interval()])


def test_three_clips_can_never_show_a_difference():
    assert resample(a=[1, 1, 1], b=[0, 0, 0]).p_values("a", "b")[0] == pytest.approx(0.25, abs=0.02)


def test_without_a_difference_about_one_test_in_twenty_finds_one():
    generator = np.random.default_rng(2)
    difficulty = generator.gamma(1, size=(60, 1))
    a, b = (difficulty * generator.gamma(2, size=(60, 400)) for _ in range(2))
    assert 0.025 <= (resample(a=a, b=b).p_values("a", "b") < 0.05).mean() <= 0.075


@pytest.mark.slow
@pytest.mark.parametrize("design", ["5 × 20", "10 × 20", "8, of 2 to 60"])
def test_error_rates_hold_when_clips_share_recordings(design):
    rates = simulate(DESIGNS[design], runs=600)
    assert rates.false_differences <= 0.07
    assert min(rates.score_coverage, rates.difference_coverage) >= 0.9
    assert simulate(DESIGNS[design], runs=100, by_clip=True).false_differences > 0.15
