"""Power analysis for a listening study. Pages call it, so it does not import SciPy."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cache

import numpy as np

SIGNIFICANCE = 0.05
MAX_CLIPS = 10_000


@dataclass(frozen=True, slots=True)
class Spread:
    """Standard deviations, in points, of the difference between two systems' scores."""

    clip: float  # One system's caption suits this clip better.
    evaluator: float  # This evaluator likes one system's style better.
    sheet: float  # What is left when one evaluator scores one clip.


# An assumption for a scale of 1 to 4, to be replaced by a pilot study's own figures.
ASSUMED_SPREAD = Spread(clip=0.7, evaluator=0.1, sheet=1.0)


@dataclass(frozen=True, slots=True)
class Goal:
    difference: float
    power: float = 0.8
    comparisons: int = 1
    spread: Spread = ASSUMED_SPREAD


@dataclass(frozen=True, slots=True)
class Plan:
    clips: int
    evaluators: int
    evaluators_per_clip: int

    @property
    def sheets(self) -> int:
        return self.clips * self.evaluators_per_clip

    def hours(self, seconds_per_sheet: float) -> float:
        return self.sheets * seconds_per_sheet / 3600


def smallest_plan(goal: Goal, evaluators: int, evaluators_per_clip: int) -> Plan | None:
    """The fewest clips that reach the goal; None if only more evaluators can."""
    # With fewer clips than this, some evaluators would have nothing to do.
    fewest = max(2, math.ceil(evaluators / evaluators_per_clip))
    sizes = range(fewest, MAX_CLIPS + 1)

    def is_enough(clips: int) -> bool:
        return power(Plan(clips, evaluators, evaluators_per_clip), goal) >= goal.power

    index = bisect_left(sizes, True, key=is_enough)
    return Plan(sizes[index], evaluators, evaluators_per_clip) if index < len(sizes) else None


def power(plan: Plan, goal: Goal) -> float:
    """The probability that the clustered test detects a true difference of the goal's size."""
    by_clip = goal.spread.clip**2 / plan.clips
    by_evaluator = goal.spread.evaluator**2 / plan.evaluators
    by_sheet = goal.spread.sheet**2 / plan.sheets
    variance = by_clip + by_evaluator + by_sheet
    # Satterthwaite's degrees of freedom for the test's estimate of that variance.
    effective_df = variance**2 / (
        (by_clip + by_sheet) ** 2 / (plan.clips - 1)
        + (by_evaluator + by_sheet) ** 2 / (plan.evaluators - 1)
    )
    # The strictest level that Holm's correction applies.
    level = SIGNIFICANCE / goal.comparisons
    critical = critical_t(level, min(plan.clips, plan.evaluators) - 1)
    return t_tails(critical, max(1.0, effective_df), shift=goal.difference / variance**0.5)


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
