"""Receivers of the signals that `captioning` and `projects` send."""

from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext

from captioning.models import System
from captioning.systems import ScoreSummary, scores_wanted, system_ready
from earmark.scoring.results import DEAF, system_key
from earmark.scoring.tables import row_name
from evaluation.recruiting.batches import open_studies_for
from evaluation.scoring.leaderboards import leaderboards_with, score_system
from projects.models import Clip, Job, Member
from projects.signals import clip_requested


@receiver(system_ready)
def score_when_ready(system: System, actor: Member, **kwargs: Any) -> None:
    score_system(actor=actor, system=system)


@receiver(scores_wanted)
def give_scores(system: System, **kwargs: Any) -> ScoreSummary | None:
    leaderboard = leaderboards_with(system).first()
    if leaderboard is None:
        return None
    url, result, job = leaderboard.get_absolute_url(), leaderboard.comparison, leaderboard.job
    row = result.row(system_key(system.name)) if result else None
    if result is None or row is None:
        return ScoreSummary(url, job if job and job.state != Job.State.DONE else None)
    deaf = result.row(DEAF)
    return ScoreSummary(
        url,
        scores=row.scores,
        references=result.human.scores if result.references else {},
        references_name=row_name(result.human, gettext) if result.references else "",
        deaf=deaf.scores if deaf else {},
        signatures=result.signatures,
    )


@receiver(clip_requested)
def is_on_own_sheet(member: Member, clip: Clip, **kwargs: Any) -> bool:
    """Whether the clip is on a sheet of theirs, or a practice sheet of a study open to them."""
    if not member.is_evaluator:
        return False
    if member.sheets.visible().filter(study_clip__clip=clip).exists():
        return True
    return clip.practice_sheets.offered().filter(study__in=open_studies_for(member)).exists()
