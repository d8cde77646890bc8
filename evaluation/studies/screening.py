"""Marks evaluators who fail hidden checks or rush. Marking never removes a rating."""

from dataclasses import dataclass, field
from statistics import median
from typing import Any

from earmark.messages import phrase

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
