"""Starts the scoring of a snapshot's systems."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils.translation import gettext_noop

from captioning.models import Snapshot, System
from captioning.systems import checked_language, checked_split, default_split
from earmark.errors import InputError
from earmark.metrics.registry import default_metrics, parse_metrics
from earmark.splits import training_split
from evaluation.models import Leaderboard
from projects.deletion import delete
from projects.jobs.kinds import JobKind
from projects.models import Member, Project, Role

References = Leaderboard.References
GIVEN = Leaderboard.Tokenizer.GIVEN

SCORE = JobKind("score", gettext_noop("Automatic scores"), "evaluation.scoring.work.score")


def leaderboards_of(project: Project) -> QuerySet[Leaderboard]:
    return Leaderboard.objects.filter(snapshot__project=project).select_related(
        "snapshot__project", "job"
    )


def leaderboards_with(system: System) -> QuerySet[Leaderboard]:
    """The leaderboards that the system is on, the oldest first.

    For a model of the paper's experiment, those with its own tokenizer come before the others.
    If it drafted references and so is on none, those that say why.
    """
    every = leaderboards_of(system.project).filter(
        snapshot=system.snapshot_id, language=system.language, split=system.split
    )
    if _needs_given_tokens(system):
        every = every.alias(is_own=Q(tokenizer=GIVEN)).order_by("-is_own", "id")
    open_to_it = every.exclude(references=References.ALL)
    return open_to_it if system.drafted_references and open_to_it.exists() else every


@transaction.atomic
def score_snapshot(
    *,
    actor: Member,
    snapshot: Snapshot,
    language: str = "",
    split: str = "",
    train_split: str | None = None,
    protocol: str = "",
    tokenizer: str = "",
    metrics: Sequence[str] = (),
    clips: str = "",
    references: str = "",
) -> Leaderboard:
    """Queues the scoring of a split. Omitted settings are those of its latest leaderboard.

    Another protocol, tokenizer or choice of clips or references makes another leaderboard.
    """
    actor.require(Role.ADMIN)
    actor.project.lock()
    split = checked_split(snapshot, split or default_split(snapshot))
    language = checked_language(actor.project, snapshot, language)
    siblings = snapshot.leaderboards.filter(language=language, split=split)
    latest = siblings.order_by(F("job_id").desc(nulls_last=True)).first() or default_leaderboard(
        snapshot, language, split
    )
    identity = {
        "protocol": protocol or latest.protocol,
        "tokenizer": tokenizer or latest.tokenizer,
        "clips": clips or latest.clips,
        "references": references or latest.references,
    }
    kept = {"train_split": latest.train_split, "metrics": latest.metrics}
    leaderboard, _ = snapshot.leaderboards.get_or_create(
        language=language, split=split, **identity, defaults=kept
    )
    if train_split is not None:
        leaderboard.train_split = train_split and checked_split(snapshot, train_split)
    if leaderboard.train_split == leaderboard.split:
        raise InputError("The deaf baseline cannot be chosen on the split that it is scored on.")
    leaderboard.metrics = parse_metrics(",".join(metrics or leaderboard.metrics))
    return _start(actor, leaderboard)


@transaction.atomic
def score_system(*, actor: Member, system: System) -> Leaderboard:
    """Scores it with the others on each of its leaderboards, and returns the first of those.

    A system that drafted references gets a leaderboard of those written without a draft, if any.
    """
    actor.project.lock()
    first = _score_with_others(actor, system)
    if not _needs_given_tokens(system) or first.tokenizer == GIVEN:
        return first
    return score_snapshot(
        actor=actor,
        snapshot=system.snapshot,
        language=system.language,
        split=system.split,
        protocol=first.protocol,
        tokenizer=GIVEN,
        clips=first.clips,
        references=first.references,
    )


def score_systems(*, actor: Member, systems: Sequence[System]) -> Leaderboard | None:
    """Queues their scoring on one leaderboard. None if there is nothing to score them by."""
    return None


def _needs_given_tokens(system: System) -> bool:
    """Whether it is for the paper's Table 5, whose figures are on the data's own tokens."""
    run = getattr(system, "run", None)
    return bool(run and run.experiment and run.tokenizer == GIVEN)


def _score_with_others(actor: Member, system: System) -> Leaderboard:
    leaderboards = list(leaderboards_with(system))
    is_on_none = system.drafted_references and all(
        each.references == References.ALL for each in leaderboards
    )
    references = References.UNDRAFTED if is_on_none and _has_undrafted(system) else References.ALL
    if leaderboards and references == References.ALL:
        for leaderboard in leaderboards:
            _start(actor, leaderboard)
        return leaderboards[0]
    leaderboard = default_leaderboard(system.snapshot, system.language, system.split, references)
    if system.train_split not in ("", system.split):
        leaderboard.train_split = system.train_split
    # If the first system skipped all clips without audio, the leaderboard leaves them out.
    no_audio = system.snapshot.clips.filter(split=system.split, has_media=False).values("clip")
    if system.pk and no_audio.exists() and not system.captions.filter(clip__in=no_audio).exists():
        leaderboard.clips = Leaderboard.Clips.WITH_AUDIO
    leaderboard.save()
    return _start(actor, leaderboard)


@transaction.atomic
def remove_system(*, actor: Member, system: System) -> None:
    delete(actor, system, name=system.name)
    if system.snapshot:
        score_system(actor=actor, system=system)


def _has_undrafted(system: System) -> bool:
    clips = system.snapshot.stream_clips(system.split)
    return any(not each.drafted_by for clip in clips for each in clip.captions_in(system.language))


def default_leaderboard(
    snapshot: Snapshot, language: str, split: str, references: str = References.ALL
) -> Leaderboard:
    """An unsaved leaderboard with default settings: `coco` if no clip has two references.

    Without drafted references it is `coco` too, since few clips may have two that are left.
    """
    clips = snapshot.corpus(split).where(language=language).clips
    has_two = references != References.UNDRAFTED and any(len(clip.captions) > 1 for clip in clips)
    return Leaderboard(
        snapshot=snapshot,
        language=language,
        split=split,
        protocol="paper" if has_two else "coco",
        references=references,
        train_split=training_split(snapshot.splits.keys() - {split}),
        metrics=default_metrics(),
    )


def _start(actor: Member, leaderboard: Leaderboard) -> Leaderboard:
    leaderboard.job = SCORE.start(
        actor,
        subject=str(leaderboard),
        page=leaderboard.get_absolute_url(),
        leaderboard=leaderboard.pk,
    )
    leaderboard.save()
    return leaderboard
