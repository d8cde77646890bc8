"""Power analysis for a listening study. Pages call it, so it does not import SciPy."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from earmark.files.rating_records import Kind
from earmark.statistics.stopping import LEVELS, SIGNIFICANCE

MAX_CLIPS = 10_000
# An assumption: of the variance between clips, the share that is common to a recording's clips.
RECORDING_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Spread:
    """Standard deviations of the difference between two systems, in the unit of `Goal`."""

    clip: float  # One system's caption suits this clip better.
    evaluator: float  # This evaluator likes one system's style better.
    sheet: float  # What is left when one evaluator scores one clip.


# Assumptions, to be replaced by a pilot study's own figures.
ASSUMED_SPREAD = Spread(clip=0.7, evaluator=0.1, sheet=1.0)  # On a scale of 1 to 4.
ASSUMED_SPREADS: dict[Kind, Spread] = {
    "scale": ASSUMED_SPREAD,
    "pairs": Spread(clip=0.25, evaluator=0.04, sheet=0.4),
    "errors": Spread(clip=0.7, evaluator=0.1, sheet=1.0),
}


@dataclass(frozen=True, slots=True)
class Goal:
    difference: float  # Points, errors per caption, or a win rate's distance from one half.
    power: float = 0.8
    comparisons: int = 1
    spread: Spread = ASSUMED_SPREAD
    level: float = SIGNIFICANCE


def goal_for(
    kind: Kind,
    difference: float,
    power: float,
    systems: int,
    criteria: int = 1,
    spread: Spread | None = None,
    stopping: bool = False,
) -> Goal:
    """The goal of a study of this kind. `systems` counts the references as one."""
    spread = spread or ASSUMED_SPREADS[kind]
    if kind == "pairs":
        # A sheet holds one of the pairs, so the same sheets say less about each difference.
        thinning = math.sqrt(systems - 1)
        spread = replace(spread, clip=spread.clip * thinning, sheet=spread.sheet * thinning)
    comparisons = math.comb(systems, 2) * {"scale": criteria, "pairs": 1, "errors": 2}[kind]
    return Goal(difference, power, comparisons, spread, LEVELS["final" if stopping else "fixed"])


@dataclass(frozen=True, slots=True)
class Plan:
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
    goal: Goal, evaluators: int, evaluators_per_clip: int, recordings: int | None = None
) -> Plan | None:
    """The fewest clips that reach the goal; None if only more evaluators or recordings can."""
    # With fewer clips than this, some evaluators would have nothing to do.
    fewest = max(2, math.ceil(evaluators / evaluators_per_clip))
    sizes = range(fewest, MAX_CLIPS + 1)

    def plan(clips: int) -> Plan:
        return Plan(clips, evaluators, evaluators_per_clip, recordings)

    index = bisect_left(sizes, True, key=lambda clips: power(plan(clips), goal) >= goal.power)
    return plan(sizes[index]) if index < len(sizes) else None


def power(plan: Plan, goal: Goal) -> float:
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
