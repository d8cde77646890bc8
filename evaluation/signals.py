"""Receivers of the signals that `captioning` sends."""

from typing import Any

from django.dispatch import receiver

from captioning.models import System
from captioning.systems import SystemScores, scores_wanted, system_ready
from evaluation.scoring.leaderboards import leaderboards_with, score_system
from ml.metrics.results import DEAF, system_key
from projects.models import Job, Member


@receiver(system_ready)
def score_when_ready(system: System, actor: Member, **kwargs: Any) -> None:
    score_system(actor=actor, system=system)


@receiver(scores_wanted)
def give_scores(system: System, **kwargs: Any) -> SystemScores | None:
    leaderboard = leaderboards_with(system).first()
    if leaderboard is None:
        return None
    url, result, job = leaderboard.get_absolute_url(), leaderboard.comparison, leaderboard.job
    row = result.row(system_key(system.name)) if result else None
    if result is None or row is None:
        return SystemScores(url, job if job and job.state != Job.State.DONE else None)
    deaf = result.row(DEAF)
    return SystemScores(
        url,
        scores=row.scores,
        human=result.human.scores,
        deaf=deaf.scores if deaf else {},
        signatures=result.signatures,
    )
