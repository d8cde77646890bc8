"""Power analysis for a listening study. Pages call it, so it does not import SciPy."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from earmark.statistics.significance import SIGNIFICANCE, critical_t, t_tails

MAX_CLIPS = 10_000
# An assumption: of the variance between clips, the share that is common to a recording's clips.
RECORDING_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class Spread:
    """Standard deviations of the difference between two systems, in the unit of `Goal`."""

    clip: float  # One system's caption suits this clip better.
    evaluator: float  # This evaluator likes one system's style better.
    sheet: float  # What is left when one evaluator scores one clip.


@dataclass(frozen=True, slots=True)
class Goal:
    difference: float  # Points, errors per caption, or a win rate's distance from one half.
    spread: Spread
    power: float = 0.8
    comparisons: int = 1
    level: float = SIGNIFICANCE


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
