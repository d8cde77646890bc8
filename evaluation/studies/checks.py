"""Hidden attention checks: when an evaluator gets one, what it shows, and who is marked for it.

Marking an evaluator never removes a rating.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotation.rating.checks import FASTEST_PLAYBACK, pick_decoy
from earmark.files.rating_records import REFERENCES, is_references
from earmark.messages import phrase
from evaluation.models import Item, Sheet, Study, StudyClip
from projects.models import Member

SHEETS_PER_CHECK = 10
DECOY_CANDIDATES = 30  # Clips.
# A careful person slips now and then, and another clip's caption may happen to fit.
TOLERATED_SHARE = 1 / 3
SECONDS_PER_CAPTION = 0.5

MARKS = {
    "decoy": phrase("Missed decoys"),
    "repeat": phrase("Inconsistent"),
    "rushed": phrase("Rushed"),
}


class CheckSchedule:
    """One check of each kind in about ten sheets, at places that differ between evaluators."""

    def __init__(self, study: Study, evaluator: Member) -> None:
        self._study = study
        self._seed = f"{study.seed}:{evaluator.pk}"
        self._earlier = evaluator.sheets.filter(study=study, is_automatic=False)

    def wants_decoy(self) -> bool:
        return self._study.check_decoys and self._is_due("decoy", self._given["decoys"], first=1)

    def wants_repeat(self, *, last_chance: bool = False) -> bool:
        if not self._study.check_repeats:
            return False
        given = self._given["repeats"]
        return not given if last_chance else self._is_due("repeat", given, first=6)

    @cached_property
    def _given(self) -> dict[str, int]:
        return self._earlier.aggregate(
            sheets=Count("*"),
            decoys=Count("pk", Q(has_decoy=True)),
            repeats=Count("pk", Q(kind=Sheet.Purpose.REPEAT)),
        )

    def _is_due(self, check: str, given: int, first: int) -> bool:
        delay = random.Random(f"{self._seed}:{check}:{given}").randrange(4)
        return self._given["sheets"] >= first + given * SHEETS_PER_CHECK + delay


def sheets_with_checks(study: Study, ordinary: int) -> int:
    """The most sheets that an evaluator needs to get through this many `ordinary` ones."""
    kinds = study.check_decoys + study.check_repeats
    return ordinary + kinds * math.ceil(ordinary / (SHEETS_PER_CHECK - kinds))


def repeat_items(shown: Sequence[Item]) -> list[Item]:
    """The captions at random, but not as they were. So two of them change sides."""
    shuffled = random.sample(shown, len(shown))
    return shuffled[::-1] if shuffled == list(shown) else shuffled


def decoy_items(clip: StudyClip, count: int, allowed: QuerySet[StudyClip]) -> list[Item]:
    """`count` captions, of which one is from another `allowed` clip. Empty if none is fit for that.

    References make the better check, as the decoy and beside it: only the sound tells them apart.
    """
    positions = clip.study.positions
    drawn = random.sample(positions, min(len(positions), 3 * DECOY_CANDIDATES))  # Some are barred.
    others = allowed.filter(pk__in=clip.study.clips.filter(position__in=drawn)).exclude(pk=clip.pk)
    sample = list(others.order_by("?").values_list("pk", flat=True)[:DECOY_CANDIDATES])
    candidates, own = Item.objects.filter(study_clip__in=sample), list(clip.items.order_by("?"))
    for items in (candidates.filter(system__in=REFERENCES), candidates):
        by_text = {item.text: item for item in items.order_by("?")}
        if text := pick_decoy(by_text, [*clip.references, *(item.text for item in own)]):
            reference = next((item for item in own if is_references(item.system)), None)
            own.sort(key=lambda item: item != reference)
            return random.sample([by_text[text], *own[: count - 1]], count)
    return []


@dataclass
class CheckResults:
    """One evaluator's times, and the outcomes of each kind of check."""

    seconds: list[float] = field(default_factory=list)
    passed: dict[str, list[bool]] = field(default_factory=lambda: {mark: [] for mark in MARKS})

    def add_sheet(self, seconds: float, clip_seconds: float, captions: int) -> None:
        self.seconds.append(seconds)
        needed = max(clip_seconds / FASTEST_PLAYBACK, captions * SECONDS_PER_CAPTION)
        self.passed["rushed"].append(seconds >= needed)

    @property
    def marks(self) -> list[str]:
        return [
            mark
            for mark, outcomes in self.passed.items()
            if outcomes.count(False) > TOLERATED_SHARE * len(outcomes)
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "sheets": len(self.seconds),
            "median_seconds": median(self.seconds),
            "checks": {
                mark: {"failed": outcomes.count(False), "of": len(outcomes)}
                for mark, outcomes in self.passed.items()
            },
            "marks": self.marks,
        }
