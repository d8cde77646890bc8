"""Significance and power: levels, the stopping rule, Holm's correction, and a study's size.

Pages use this module, so importing it loads neither SciPy nor statsmodels.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmark.files.rating_records import Stage
from earmark.tables import Estimate

SIGNIFICANCE = 0.05

# The Haybittle–Peto stopping rule has a look after each tenth of a study. Its levels add up to
# 0.05, so the error rate holds however the looks are correlated, which is not known in advance.
LEVELS: dict[Stage, float] = {"fixed": SIGNIFICANCE, "interim": 0.001, "final": 0.041}
PARTS = 10
FEWEST_SHEETS = 30  # With fewer, the t distribution is too rough a guide so far into its tails.

MAX_CLIPS = 10_000
# An assumption: of the variance between clips, the share that is common to a recording's clips.
RECORDING_SHARE = 0.5


def looks(planned_sheets: int) -> list[int]:
    """The numbers of submitted sheets at which the rule may stop a study."""
    counts = (math.ceil(planned_sheets * part / PARTS) for part in range(1, PARTS))
    return [count for count in counts if count >= FEWEST_SHEETS]


def holm(p: ArrayLike) -> NDArray[np.float64]:
    """The p-values of a family of tests, corrected by Holm's method."""
    p = np.asarray(p, float)
    if len(p) < 2:  # Nothing to correct, and statsmodels collects all garbage at every call.
        return p
    from statsmodels.stats.multitest import multipletests  # Never in the web process.

    return multipletests(p, method="holm")[1]


@dataclass(frozen=True, slots=True)
class Spread:
    """Standard deviations of the difference between two systems, in the unit of `PowerGoal`."""

    clip: float  # One system's caption suits this clip better.
    evaluator: float  # This evaluator likes one system's style better.
    sheet: float  # What is left when one evaluator scores one clip.


@dataclass(frozen=True, slots=True)
class PowerGoal:
    difference: float  # Points, errors per caption, or a win rate's distance from one half.
    spread: Spread
    power: float = 0.8
    comparisons: int = 1
    level: float = SIGNIFICANCE


@dataclass(frozen=True, slots=True)
class StudyPlan:
    clips: int
    evaluators: int
    evaluators_per_clip: int
    recordings: int | None = None  # How many the clips can come from, if that is limited.

    @property
    def sheets(self) -> int:
        return self.clips * self.evaluators_per_clip

    def hours(self, seconds_per_sheet: float) -> float:
        return self.sheets * seconds_per_sheet / 3600


def smallest_plan(
    goal: PowerGoal, evaluators: int, evaluators_per_clip: int, recordings: int | None = None
) -> StudyPlan | None:
    """The fewest clips that reach the goal; None if only more evaluators or recordings can."""
    # With fewer clips than this, some evaluators would have nothing to do.
    fewest = max(2, math.ceil(evaluators / evaluators_per_clip))
    sizes = range(fewest, MAX_CLIPS + 1)

    def plan(clips: int) -> StudyPlan:
        return StudyPlan(clips, evaluators, evaluators_per_clip, recordings)

    index = bisect_left(sizes, True, key=lambda clips: power(plan(clips), goal) >= goal.power)
    return plan(sizes[index]) if index < len(sizes) else None


def power(plan: StudyPlan, goal: PowerGoal) -> float:
    """The probability that the clustered test detects a true difference of the goal's size."""
    recordings = min(plan.clips, plan.recordings or plan.clips)
    by_clip = goal.spread.clip**2 * (
        RECORDING_SHARE / recordings + (1 - RECORDING_SHARE) / plan.clips
    )
    by_evaluator = goal.spread.evaluator**2 / plan.evaluators
    by_sheet = goal.spread.sheet**2 / plan.sheets
    variance = by_clip + by_evaluator + by_sheet
    # Satterthwaite's degrees of freedom for the test's estimate of that variance.
    effective_df = variance**2 / (
        (by_clip + by_sheet) ** 2 / (recordings - 1)
        + (by_evaluator + by_sheet) ** 2 / (plan.evaluators - 1)
    )
    # The strictest level that Holm's correction applies.
    level = goal.level / goal.comparisons
    critical = critical_t(level, min(recordings, plan.evaluators) - 1)
    return t_tails(critical, max(1.0, effective_df), shift=goal.difference / variance**0.5)


def jackknife(totals: np.ndarray, statistic: Callable[[np.ndarray], float]) -> Estimate:
    """`statistic` of the sum of the rows of `totals`, with a delete-a-group jackknife interval.

    Each of the two or more rows is an independent group, and all are of about one size. There is no
    interval if leaving out a group never changes the statistic.
    """
    whole, groups = totals.sum(axis=0), len(totals)
    value = float(statistic(whole))
    error = float(np.sqrt((groups - 1) * np.var([statistic(whole - group) for group in totals])))
    margin = critical_t(SIGNIFICANCE, groups - 1) * error
    return Estimate(value, [value - margin, value + margin] if error > 1e-12 else None)


@cache
def critical_t(level: float, degrees_of_freedom: int) -> float:
    """The two-sided critical value of Student's t, by bisection."""
    low, high = 1.0, 1e6
    while high / low > 1 + 1e-6:
        middle = math.sqrt(low * high)
        too_low = t_tails(middle, degrees_of_freedom) > level
        low, high = (middle, high) if too_low else (low, middle)
    return high


def t_tails(critical: float, degrees_of_freedom: float, shift: float = 0.0) -> float:
    """P(|T| > critical) for a noncentral t, by integrating over the estimated standard error."""
    width = degrees_of_freedom**-0.5
    log_error = np.linspace(-20 * width, 5 * width, 300)
    error = np.exp(log_error)
    weights = np.exp(degrees_of_freedom * (log_error - (error**2 - 1) / 2))
    tails = [
        (math.erfc((bound - shift) / math.sqrt(2)) + math.erfc((bound + shift) / math.sqrt(2))) / 2
        for bound in (critical * error).tolist()
    ]
    return float(np.average(tails, weights=weights))
