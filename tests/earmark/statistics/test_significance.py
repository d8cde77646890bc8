from dataclasses import replace

import pytest
from scipy import stats

from earmark.statistics.significance import (
    PowerGoal,
    Spread,
    StudyPlan,
    critical_t,
    power,
    smallest_plan,
    t_tails,
)


@pytest.mark.parametrize("degrees", [1, 2, 7, 499])
@pytest.mark.parametrize("level", [0.05, 0.001])
def test_the_t_distribution_is_scipys(level, degrees):
    critical = stats.t.ppf(1 - level / 2, degrees)
    assert critical_t(level, degrees) == pytest.approx(critical, rel=1e-3)
    tails = stats.nct.sf(critical, degrees, 2) + stats.nct.sf(critical, degrees, -2)
    assert t_tails(critical, degrees, shift=2) == pytest.approx(tails, abs=1e-4)


def test_the_plan_is_the_smallest_that_reaches_the_goal():
    goal = PowerGoal(0.25, Spread(0.7, 0.1, 1.0))
    plan = smallest_plan(goal, evaluators=8, evaluators_per_clip=3)
    assert power(plan, goal) >= 0.8 > power(replace(plan, clips=plan.clips - 1), goal)
    assert smallest_plan(replace(goal, comparisons=6), 8, 3).clips > plan.clips


def test_no_number_of_clips_makes_up_for_too_few_evaluators():
    assert smallest_plan(PowerGoal(0.2, spread=Spread(0.7, 0.3, 1.0)), 3, 3) is None


def test_hours():
    assert StudyPlan(clips=360, evaluators=8, evaluators_per_clip=2).hours(30) == 6
