import numpy as np
import pytest

from benchmarks.simulators.scale_studies import Design, Effects, measure, simulate
from earmark.statistics.clustered import fit_means
from earmark.statistics.significance import PowerGoal, smallest_plan

EQUAL = {"human": 0.3, "gru": 0.3}


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_plan_from_a_pilot_has_the_power_that_it_promises():
    effects, qualities = Effects(), {"a": 0.3, "b": 0.0}
    pilot = simulate(Design(600, 40, 10), effects, qualities, np.random.default_rng(0))
    difference = effects.true_mean(0.3) - effects.true_mean(0.0)
    plan = smallest_plan(
        PowerGoal(difference, spread=fit_means([*pilot.values()]).difference(0, 1).spread), 8, 3
    )
    found = measure(Design(plan.clips, 8, 3), effects, qualities, studies=200).found_by_headline
    assert found == pytest.approx(0.8, abs=0.08)
