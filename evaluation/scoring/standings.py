"""Tells a run's pages and its model card how the system has scored."""

from captioning.models import System
from captioning.standings import Standing
from evaluation.scoring.leaderboards import leaderboards_with
from ml.metrics.results import DEAF, system_key
from projects.models import Job


def standing(system: System) -> Standing | None:
    leaderboard = leaderboards_with(system).first()
    if leaderboard is None:
        return None
    url, result, job = leaderboard.get_absolute_url(), leaderboard.comparison, leaderboard.job
    row = result.row(system_key(system.name)) if result else None
    if result is None or row is None:
        return Standing(url, job if job and job.state != Job.State.DONE else None)
    deaf = result.row(DEAF)
    return Standing(
        url,
        scores=row.scores,
        human=result.human.scores,
        deaf=deaf.scores if deaf else {},
        signatures=result.signatures,
    )
