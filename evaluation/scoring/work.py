"""The scoring job."""

from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from earmark.errors import InputError
from earmark.progress import Progress
from earmark.scoring.comparison import compare
from earmark.scoring.results import ScoringResult, system_key
from evaluation.models import Leaderboard, Note, Score
from evaluation.scoring.inputs import read_inputs
from projects.models import Job


def score(job: Job, progress: Progress) -> dict[str, int | bool]:
    # A later job for the same leaderboard supersedes this one, whether or not it has begun.
    if_current = Leaderboard.objects.filter(pk=job.arguments["leaderboard"], job=job)
    stored = 0
    if leaderboard := if_current.first():
        progress("Reading the captions", 0, 0)
        inputs = read_inputs(leaderboard)
        if inputs.withheld and not inputs.references:
            raise InputError("Every clip of this split is private, so there is nothing to score.")
        result = compare(
            inputs.references,
            inputs.systems,
            list(inputs.train.values()),
            inputs.options,
            progress,
            inputs.given,
            inputs.sources,
        )
        result = replace(result, withheld=inputs.withheld)
        with transaction.atomic():
            if stored := if_current.update(result=result.as_stored(), scored_at=timezone.now()):
                _store_scores(leaderboard, result)
    return {"leaderboard": job.arguments["leaderboard"], "superseded": not stored}


def _store_scores(leaderboard: Leaderboard, result: ScoringResult) -> None:
    systems = {system_key(system.name): system for system in leaderboard.systems}
    leaderboard.scores.all().delete()
    Score.objects.bulk_create(
        Score(
            leaderboard=leaderboard,
            row=row.key,
            system=systems.get(row.key),
            metric=column,
            signature=result.signatures[column],
            value=row.scores.get(column),
            per_clip=result.per_clip[row.key][column],
        )
        for row in result.rows
        for column in result.columns
    )
    leaderboard.notes.all().delete()
    Note.objects.bulk_create(
        Note(leaderboard=leaderboard, system=systems[key], name=name, per_clip=per_clip)
        for key, notes in result.notes.items()
        if key in systems
        for name, per_clip in notes.items()
    )
