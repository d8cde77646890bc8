"""Tells a run's pages and its model card how the system has scored."""

from captioning.models import System
from captioning.standings import Standing
from evaluation.scoring.leaderboards import leaderboards_of
from ml.metrics.results import DEAF, system_key
from projects.models import Job


def standing(system: System) -> Standing | None:
    same_clips = {
        "snapshot": system.snapshot_id,
        "language": system.language,
        "split": system.split,
    }
    leaderboard = leaderboards_of(system.project).filter(**same_clips).first()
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
