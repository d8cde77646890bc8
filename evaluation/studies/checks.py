"""Hidden attention checks: when an evaluator gets one, and which decoy caption it shows."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from earmark.files.rating_records import HUMAN
from earmark.messages import phrase
from evaluation.models import Item, Sheet, Study, StudyClip
from projects.models import Member

SHEETS_PER_CHECK = 10
DECOY_CANDIDATES = 30


class CheckSchedule:
    """One check of each kind in about ten sheets, at places that differ between evaluators."""

    def __init__(self, study: Study, evaluator: Member) -> None:
        self._study = study
        self._seed = f"{study.seed}:{evaluator.pk}"
        sheets = evaluator.sheets.filter(study_clip__study=study)
        self._earlier = list(sheets.values_list("kind", "has_decoy"))

    def wants_decoy(self) -> bool:
        given = sum(has_decoy for _, has_decoy in self._earlier)
        return self._study.check_decoys and self._is_due("decoy", given, first=1)

    def wants_repeat(self, *, last_chance: bool = False) -> bool:
        given = sum(kind == Sheet.Purpose.REPEAT for kind, _ in self._earlier)
        is_due = not given if last_chance else self._is_due("repeat", given, first=6)
        return self._study.check_repeats and is_due

    def _is_due(self, check: str, given: int, first: int) -> bool:
        delay = random.Random(f"{self._seed}:{check}:{given}").randrange(4)
        return len(self._earlier) >= first + given * SHEETS_PER_CHECK + delay


def pick_decoy(clip: StudyClip, own: Sequence[Item], allowed: Sequence[int]) -> Item | None:
    """Of some captions from the `allowed` clips, the one least like this clip's own."""
    others = [pk for pk in allowed if pk != clip.pk]
    sample = random.sample(others, min(len(others), DECOY_CANDIDATES))
    candidates = list(Item.objects.filter(study_clip__in=sample).exclude(text=""))
    known = _bigrams(" ".join([*clip.references, *(item.text for item in own)]))

    def similarity(item: Item) -> tuple[bool, float]:
        pairs = _bigrams(item.text)
        # A reference makes the better check: nothing but the sound tells that it is wrong.
        return item.system != HUMAN, len(pairs & known) / max(1, len(pairs))

    return min(candidates, key=similarity, default=None)


def beside_decoy(own: Sequence[Item], count: int) -> list[Item]:
    """`count` of a clip's captions at random, with a reference among them if it has one."""
    shuffled = random.sample(own, len(own))
    reference = next((item for item in shuffled if item.system == HUMAN), None)
    return sorted(shuffled, key=lambda item: item != reference)[:count]


def _bigrams(text: str) -> set[str]:
    """Character bigrams, which work for Chinese and English alike and need no dictionary."""
    text = text.casefold()
    return {text[start : start + 2] for start in range(len(text) - 1)}


# A careful person slips now and then, and another clip's caption may happen to fit.
TOLERATED_SHARE = 1 / 3
FASTEST_PLAYBACK = 2
SECONDS_PER_CAPTION = 0.5

MARKS = {
    "decoy": phrase("Missed decoys"),
    "repeat": phrase("Inconsistent"),
    "rushed": phrase("Rushed"),
}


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
