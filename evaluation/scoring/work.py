"""The scoring job."""

from typing import cast

from django.db import transaction
from django.utils import timezone

from captioning.models import System
from evaluation.models import Leaderboard, Score
from ml.metrics.comparison import compare
from ml.metrics.names import Protocol
from ml.metrics.options import Options
from ml.metrics.results import Comparison, system_key
from ml.metrics.sentences import Sentence
from ml.progress import Progress
from ml.tokens import Tokenizer
from projects.models import Job


def score(job: Job, progress: Progress) -> dict[str, int | bool]:
    # A later job for the same leaderboard supersedes this one, whether or not it has begun.
    if_current = Leaderboard.objects.filter(pk=job.arguments["leaderboard"], job=job)
    stored = 0
    if leaderboard := if_current.first():
        progress("Reading the captions", 0, 0)
        systems = list(leaderboard.systems)
        result = _compare(leaderboard, systems, progress)
        with transaction.atomic():
            if stored := if_current.update(result=result.as_stored(), scored_at=timezone.now()):
                _store_scores(leaderboard, result)
    return {"leaderboard": job.arguments["leaderboard"], "superseded": not stored}


def _compare(leaderboard: Leaderboard, systems: list[System], progress: Progress) -> Comparison:
    tokenizer = cast(Tokenizer, leaderboard.tokenizer)

    def references(split: str, *, with_sound: bool = False) -> dict[str, list[Sentence]]:
        corpus = leaderboard.snapshot.corpus(split).where(language=leaderboard.language)
        return {
            clip.name: [
                Sentence(each.text, tuple(each.tokens(tokenizer))) for each in clip.captions
            ]
            for clip in corpus.clips
            if clip.content_hash or not with_sound
        }

    def captions(system: System) -> dict[str, Sentence]:
        rows = system.captions.values_list("clip__name", "text", "tokens")
        return {clip: Sentence.of(text, tokenizer, tokens) for clip, text, tokens in rows}

    return compare(
        references(leaderboard.split, with_sound=leaderboard.clips == Leaderboard.Clips.WITH_AUDIO),
        {system.name: captions(system) for system in systems},
        list(references(leaderboard.train_split).values()) if leaderboard.train_split else [],
        Options(cast(Protocol, leaderboard.protocol), tokenizer, leaderboard.metrics),
        progress,
    )


def _store_scores(leaderboard: Leaderboard, result: Comparison) -> None:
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
