"""How a system has scored. Scores belong to the package above, which answers when asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.dispatch import Signal

from captioning.models import System
from projects.models import Job

# Sent with `system`. The receiver returns a `SystemScores`, or None if there is nothing to tell.
scores_wanted = Signal()


@dataclass(frozen=True)
class SystemScores:
    """The mappings go by column, such as `bleu_4`, and are empty until the system is scored."""

    url: str
    job: Job | None = None  # The scoring that it is waiting for.
    scores: Mapping[str, float] = field(default_factory=dict)
    human: Mapping[str, float] = field(default_factory=dict)
    deaf: Mapping[str, float] = field(default_factory=dict)
    signatures: Mapping[str, str] = field(default_factory=dict)


def scores_of(system: System | None) -> SystemScores | None:
    answers: list[tuple[Any, Any]] = scores_wanted.send(System, system=system) if system else []
    return next((answer for _, answer in answers if answer), None)
