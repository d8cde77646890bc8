"""Starts the scoring of a project's systems, on leaderboards that it makes as they are needed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext_noop

from captioning.models import Snapshot, System
from captioning.snapshots.freezing import AlreadyFrozenError, frozen_for_scoring, publish_frozen
from captioning.systems import checked_language, checked_split, default_split
from earmark.errors import InputError
from earmark.metrics.measure import TimedSettings
from earmark.metrics.registry import (
    METRICS,
    TIMED_METRICS,
    are_all_timed,
    default_metrics,
    parse_metrics,
    without_references,
)
from earmark.splits import training_split
from evaluation.models import Entry, Leaderboard, UploadedScores
from evaluation.scoring.entering import (
    captioned_by,
    clips_to_score,
    enter_systems,
    fits,
    referenced_clips,
)
from projects.deletion import mark_deleted
from projects.hiding import hide, remove_if_small
from projects.jobs.kinds import JobKind
from projects.languages import language_name
from projects.models import Member, Project, Role

References = Leaderboard.References
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
GIVEN = Leaderboard.Tokenizer.GIVEN
IDENTITY = ("language", "split", "protocol", "tokenizer", "clips", "references")
SETTINGS = ("train_split", "metrics", "timed_settings")

SCORE = JobKind("score", gettext_noop("Automatic scores"), "evaluation.scoring.work.score")


def leaderboards_of(project: Project) -> QuerySet[Leaderboard]:
    return Leaderboard.objects.filter(snapshot__project=project).select_related(
        "snapshot__project", "job"
    )


def leaderboards_with(system: System) -> QuerySet[Leaderboard]:
    """The leaderboards that the system is on: of the newest clips first, and there the oldest.

    For a model of the paper's experiment, those with its own tokenizer come before the others.
    If it drafted references and so is on none, those that say why.
    """
    every = leaderboards_of(system.project).filter(language=system.language)
    if system.snapshot_id:
        every = every.filter(snapshot=system.snapshot_id, split=system.split)
    else:
        entries = system.entries.filter(snapshot=OuterRef("snapshot"), split=OuterRef("split"))
        every = every.filter(Exists(entries))
    if _needs_given_tokens(system):
        every = every.alias(is_own=Q(tokenizer=GIVEN)).order_by("-is_own", "id")
    open_to_it = every.exclude(references=References.ALL)
    return open_to_it if system.drafted_references and open_to_it.exists() else every


def _again_if_already_frozen(action: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """So that two requests at once share a leaderboard, as they would one after the other."""

    @wraps(action)
    def repeated(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        while True:
            with suppress(AlreadyFrozenError):
                return action(*args, **kwargs)

    return repeated


@_again_if_already_frozen
def score_snapshot(
    *,
    actor: Member,
    snapshot: Snapshot | None = None,
    language: str = "",
    split: str = "",
    train_split: str | None = None,
    protocol: str = "",
    tokenizer: str = "",
    metrics: Sequence[str] = (),
    clips: str = "",
    references: str = "",
    match: str = "",
    collar: float | None = None,
    segment: float | None = None,
) -> Leaderboard:
    """Queues the scoring of a split. Omitted settings are those of its latest leaderboard.

    Without a `snapshot` it freezes the current data: the clips of `split`, or else those of the
    newest system. Another protocol, tokenizer or choice of clips or references makes another
    leaderboard.
    """
    actor.require(Role.ADMIN)
    project = actor.project
    language = checked_language(project, snapshot, language)
    with nullcontext(snapshot) if snapshot else _freeze_current(project, language, split) as frozen:
        if frozen.number:
            split = checked_split(frozen, split or default_split(frozen))
        elif train_split:
            raise InputError("Only a snapshot has a split to choose the deaf baseline on.")
        else:
            split = ""
        wanted = _changed_leaderboard(
            frozen, language, split,
            protocol=protocol, tokenizer=tokenizer, clips=clips, references=references,
        )  # fmt: skip
        if train_split is not None:
            wanted.train_split = train_split and checked_split(frozen, train_split)
        if split and wanted.train_split == split:
            raise InputError(
                "The deaf baseline cannot be chosen on the split that it is scored on."
            )
        if metrics:
            wanted.metrics = parse_metrics(",".join(metrics))
        timed = {"match": match or None, "collar": collar, "segment": segment}
        wanted.timed_settings |= {key: value for key, value in timed.items() if value is not None}
        TimedSettings(**wanted.timed_settings)  # Raises if they are wrong.
        enter_systems(frozen, split, language)
        if not wanted.has_references and not _can_score(wanted.systems, wanted.metrics):
            raise InputError(
                "These clips have no references in %(language)s, so only judge_audio and scores "
                "from the systems' files can compare them. Add references, or choose that metric.",
                language=language_name(language),
            )
        with transaction.atomic():
            project.lock()
            return _start(actor, _stored(wanted))


def _changed_leaderboard(
    snapshot: Snapshot, language: str, split: str, **chosen: str
) -> Leaderboard:
    """The split's leaderboard that is like its latest but for what is `chosen`. It may be new."""
    siblings = snapshot.leaderboards.filter(language=language, split=split).defer("result")
    latest = siblings.order_by(F("job_id").desc(nulls_last=True)).first() or default_leaderboard(
        snapshot, language, split
    )
    identity = {name: chosen.get(name) or getattr(latest, name) for name in IDENTITY}
    if not latest.has_references:  # The protocol is about references, and would only part them.
        identity["protocol"] = latest.protocol
    kept = {name: getattr(latest, name) for name in SETTINGS}
    return siblings.filter(**identity).first() or Leaderboard(snapshot=snapshot, **identity, **kept)


def _freeze_current(
    project: Project, language: str, split: str
) -> AbstractContextManager[Snapshot]:
    newest = list(project.systems.filter(language=language).order_by("-pk")[:1])
    clips = clips_to_score(project, language, newest)
    if split:
        clips = referenced_clips(project, language).filter(split=split)
    return frozen_for_scoring(project, clips, language)


@_again_if_already_frozen
def score_systems(*, actor: Member, systems: Sequence[System]) -> Leaderboard | None:
    """Queues their scoring on one leaderboard, of their clips and the current references.

    Returns None if there is nothing to score them by. Equal data gives the same leaderboard.
    """
    actor.require(Role.ADMIN)
    project, languages = actor.project, {system.language for system in systems}
    if len(languages) != 1:
        raise InputError("A leaderboard's systems must share a language.")
    language = languages.pop()
    if not _have_references(systems) and not _can_score(systems, default_metrics()):
        return None
    clips = clips_to_score(project, language, systems)
    with frozen_for_scoring(project, clips, language) as snapshot:
        enter_systems(snapshot, "", language, systems)
        return _score_together(actor, systems, snapshot, "")


def score_system(*, actor: Member, system: System) -> None:
    """Scores a new system on every leaderboard that it fits, or else on a new one."""
    if system.snapshot:
        enter_systems(system.snapshot, system.split, system.language)
        first = _score_together(actor, [system], system.snapshot, system.split)
        if _needs_given_tokens(system) and first.tokenizer != GIVEN:
            kept = ("snapshot", "language", "split", "protocol", "clips", "references")
            score_snapshot(actor=actor, tokenizer=GIVEN, **{k: getattr(first, k) for k in kept})
        return
    leaderboards = leaderboards_of(actor.project).filter(language=system.language).defer("result")
    parts = dict.fromkeys((each.snapshot, each.split) for each in leaderboards.reverse())
    fitting = [part for part in parts if fits(system, *part)]
    for snapshot, split in fitting:
        enter_systems(snapshot, split, system.language)
        _score_together(actor, [system], snapshot, split)
    is_scored = any(snapshot.caption_count for snapshot, _split in fitting)
    if not is_scored and (not fitting or _have_references([system])):
        score_systems(actor=actor, systems=[system])


def _have_references(systems: Sequence[System]) -> bool:
    clips = referenced_clips(systems[0].project, systems[0].language)
    return clips.filter(captioned_by(systems)).exists()


def _can_score(systems: Iterable[System], metrics: Sequence[str]) -> bool:
    """Whether anything compares the systems without references."""
    uploaded = UploadedScores.objects.filter(system__in=systems)
    return bool(without_references(metrics)) or uploaded.exists()


def _needs_given_tokens(system: System) -> bool:
    """Whether it is for the paper's Table 5, whose figures are on the data's own tokens."""
    run = getattr(system, "run", None)
    return bool(run and run.experiment and run.tokenizer == GIVEN)


def _score_together(
    actor: Member, systems: Sequence[System], snapshot: Snapshot, split: str
) -> Leaderboard:
    """Starts the clips' leaderboards that the systems are on, or a new one. Returns the oldest.

    If one drafted references, that is a leaderboard of those written without a draft, if any.
    """
    first = systems[0]
    new = default_leaderboard(snapshot, first.language, split)
    leaderboards = list(snapshot.leaderboards.filter(language=first.language, split=split))
    if not set(systems).isdisjoint(new.drafters):
        open_to_them = [each for each in leaderboards if each.references != References.ALL]
        if open_to_them or _has_undrafted(new):
            leaderboards = open_to_them
            new = default_leaderboard(snapshot, first.language, split, References.UNDRAFTED)
    if not leaderboards and snapshot == first.snapshot:
        if first.train_split not in ("", split):
            new.train_split = first.train_split
        # If the first system skipped all clips without audio, the leaderboard leaves them out.
        no_audio = snapshot.clips.filter(split=split, has_media=False).values("clip")
        if no_audio.exists() and not first.captions.filter(clip__in=no_audio).exists():
            new.clips = Leaderboard.Clips.WITH_AUDIO
    for leaderboard in leaderboards or [new]:
        _add_metrics_for(leaderboard, systems)
    with transaction.atomic():
        actor.project.lock()
        started = [_start(actor, each) for each in leaderboards or [_stored(new)]]
    return started[0]


def _stored(new: Leaderboard) -> Leaderboard:
    """Saves it, unless an equal one has been saved meanwhile, and gives that its settings."""
    identity = {name: getattr(new, name) for name in IDENTITY}
    settings = {name: getattr(new, name) for name in SETTINGS}
    return new.snapshot.leaderboards.update_or_create(**identity, defaults=settings)[0]


def _add_metrics_for(leaderboard: Leaderboard, systems: Sequence[System]) -> None:
    """Adds the timed metrics for a system with events, and the usual ones for one without."""
    if not leaderboard.snapshot.project.is_timed:
        return
    wanted = set(leaderboard.metrics)
    have_events = [system.has_events for system in systems]
    if any(have_events) and wanted.isdisjoint(TIMED_METRICS) and any(_timelines(leaderboard)):
        wanted.update(TIMED_METRICS)
    if not all(have_events) and are_all_timed(leaderboard.metrics):
        wanted.update(default_metrics())
    leaderboard.metrics = [name for name in METRICS if name in wanted]


def _timelines(leaderboard: Leaderboard) -> Iterator[int]:
    """For each of its clips, how many of the references have events."""
    for clip in leaderboard.snapshot.stream_clips(leaderboard.split):
        yield sum(bool(each.events) for each in leaderboard.references_among(clip.captions))


def remove_system(*, actor: Member, system: System) -> None:
    """Deletes it and scores the others again. Clips that were frozen only for it are let go."""
    actor.require(Role.ADMIN)
    leaderboards = leaderboards_of(actor.project).filter(language=system.language).defer("result")
    with transaction.atomic():
        actor.project.lock()
        affected = [each.pk for each in leaderboards if each.systems.contains(system)]
        frozen = list(system.entries.values_list("snapshot", flat=True))
        mark_deleted(actor, system, name=system.name)
        own = Snapshot.with_unnumbered.filter(pk__in=frozen, number=None)
        unused = list(own.exclude(pk__in=Entry.objects.values("snapshot")))
        for snapshot in unused:
            hide(snapshot)
        for leaderboard in leaderboards.filter(pk__in=affected):
            _start(actor, leaderboard)
    for row in (system, *unused):
        remove_if_small(row)


def deleted_with(leaderboard: Leaderboard) -> Leaderboard | Snapshot:
    """What to delete to be rid of it: also the clips that it froze, unless another uses them."""
    snapshot = leaderboard.snapshot
    return leaderboard if snapshot.number or snapshot.leaderboards.count() > 1 else snapshot


def _has_undrafted(leaderboard: Leaderboard) -> bool:
    clips = leaderboard.snapshot.stream_clips(leaderboard.split)
    references = (each for clip in clips for each in clip.captions)
    return any(each.language == leaderboard.language and not each.drafted_by for each in references)


def default_leaderboard(
    snapshot: Snapshot, language: str, split: str, references: str = References.ALL
) -> Leaderboard:
    """An unsaved leaderboard with default settings: `coco` if no clip has two references.

    Without drafted references it is `coco` too, since few clips may have two that are left.
    Where the references and all systems have events, it has the timed metrics alone.
    """
    counts = (len(clip.captions_in(language)) for clip in snapshot.stream_clips(split))
    has_two = references != References.UNDRAFTED and any(count > 1 for count in counts)
    leaderboard = Leaderboard(
        snapshot=snapshot,
        language=language,
        split=split,
        protocol="paper" if has_two else "coco",
        references=references,
        train_split=training_split(snapshot.splits.keys() - {split}),
        metrics=default_metrics()
        if snapshot.caption_count
        else without_references(default_metrics()),
    )
    timelines = set(_timelines(leaderboard)) if snapshot.project.is_timed else set()
    if timelines - {0}:
        have_events = [system.has_events for system in leaderboard.systems]
        if all(have_events):
            # Both give a system the same score on a clip, and only `paper` leaves clips out.
            leaderboard.protocol = "coco" if 1 in timelines else "paper"
            leaderboard.metrics = [*TIMED_METRICS]
        elif any(have_events):
            leaderboard.metrics += TIMED_METRICS
        if snapshot.project.is_generated:  # A demo's sentences are from a list, and need no model.
            leaderboard.timed_settings = {"match": "exact"}
    return leaderboard


def _start(actor: Member, leaderboard: Leaderboard) -> Leaderboard:
    """Queues its scoring. Call it in a transaction, after all that reads its clips."""
    if leaderboard.snapshot.hidden_until:
        publish_frozen(leaderboard.snapshot)
    leaderboard.snapshot.require_not_deleted()
    leaderboard.job = SCORE.start(
        actor,
        subject=str(leaderboard),
        page=leaderboard.get_absolute_url(),
        leaderboard=leaderboard.pk,
    )
    leaderboard.save(update_fields=["job", *SETTINGS])
    return leaderboard
