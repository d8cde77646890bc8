from typing import Any

from django.dispatch import receiver

from captioning.models import System
from captioning.standings import Standing, standing_wanted
from captioning.systems import system_ready
from evaluation.scoring.leaderboards import score_system
from evaluation.scoring.standings import standing
from projects.models import Member


@receiver(system_ready)
def score_when_ready(system: System, actor: Member, **kwargs: Any) -> None:
    score_system(actor=actor, system=system)


@receiver(standing_wanted)
def tell_standing(system: System, **kwargs: Any) -> Standing | None:
    return standing(system)
