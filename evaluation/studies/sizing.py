"""Sizes a study by the planner when no one has chosen, and shares it out among listeners."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from earmark.statistics.kinds import goal_for
from earmark.statistics.significance import MAX_CLIPS, StudyPlan, power
from evaluation.models import Study
from evaluation.studies.checks import sheets_with_checks
from evaluation.studies.kinds import kind_of

POWER = 0.8
# A first comparison looks for a plain difference: half as large again as the planner's default.
DIFFERENCE_FACTOR = 1.5
EVALUATORS_PER_CLIP = 3
LISTENERS = 6  # With fewer, a result says little about listeners in general.
FEWEST_SHEETS_EACH = 10
SECONDS_EACH = 15 * 60  # Before the hidden checks.
SECONDS_TO_ANSWER = 10  # After the clip has played.


@dataclass(frozen=True)
class Size:
    clips: int
    evaluators_per_clip: int
    listeners: int
    sheets_each: int  # With the hidden checks.
    minutes_each: int


def share_out(study: Study, clips: int, per_clip: int, clip_seconds: float) -> Size:
    """How many listeners the study needs so that none works long, and how much each does."""
    sheets, seconds = clips * per_clip, _seconds_per_sheet(study, clip_seconds)
    listeners = max(
        per_clip,
        min(LISTENERS, sheets // FEWEST_SHEETS_EACH),
        min(sheets, math.ceil(sheets * seconds / SECONDS_EACH)),
    )
    each = sheets_with_checks(study, math.ceil(sheets / listeners))
    return Size(clips, per_clip, listeners, each, math.ceil(each * seconds / 60))


class Sizer:
    """Plans an unsaved study of `sides` systems, among which the references count as one."""

    def __init__(self, study: Study, sides: int, recordings: int, clip_seconds: float) -> None:
        self.study, self.sides = study, sides
        self.recordings, self.clip_seconds = recordings, clip_seconds

    def size(self, available: int, clips: int | None, per_clip: int | None) -> Size:
        """The fewest of the `available` clips that the planner finds enough, or else all of them.

        `clips` and `per_clip` are what the admin has chosen, if anything.
        """
        wanted = DIFFERENCE_FACTOR * kind_of(self.study).assumed_difference

        def size_of(count: int) -> Size:
            each = per_clip or self._listeners_per_clip(count)
            return share_out(self.study, count, each, self.clip_seconds)

        most = min(available, MAX_CLIPS)
        if clips:
            return size_of(min(clips, most))
        counts = range(1, most + 1)
        enough = bisect_left(counts, True, key=lambda count: self._finds(size_of(count), wanted))
        return size_of(min(enough + 1, most))

    def smallest_difference(self, size: Size) -> float | None:
        """What a study of this size is likely to find, in the planner's unit. None: nothing."""
        kind = kind_of(self.study)
        largest = min(kind.largest_difference, 5 * kind.assumed_difference)
        steps = [step / 100 for step in range(1, round(100 * largest))]
        index = bisect_left(steps, True, key=lambda difference: self._finds(size, difference))
        return steps[index] if index < len(steps) else None

    def _listeners_per_clip(self, clips: int) -> int:
        """A few clips go to more listeners each, so that there are still enough listeners."""
        if self.sides == 1:  # A mean gains more from another clip than from a second opinion.
            return min(LISTENERS, math.ceil(LISTENERS * FEWEST_SHEETS_EACH / clips))
        sheets = LISTENERS * SECONDS_EACH / _seconds_per_sheet(self.study, self.clip_seconds)
        return min(LISTENERS, max(EVALUATORS_PER_CLIP, int(sheets // clips)))

    def _finds(self, size: Size, difference: float) -> bool:
        if min(size.clips, size.listeners, self.recordings) < 2:
            return False
        study, sides = self.study, max(2, self.sides)
        goal = goal_for(study.kind, difference, POWER, sides, stopping=study.stops_early)
        plan = StudyPlan(size.clips, size.listeners, size.evaluators_per_clip, self.recordings)
        return power(plan, goal) >= POWER


def _seconds_per_sheet(study: Study, clip_seconds: float) -> float:
    return max(kind_of(study).assumed_seconds, round(clip_seconds) + SECONDS_TO_ANSWER)
