"""The scoring job, and all that it reads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import cast

from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.corpus import ClipRecord
from annotation.privacy import private_names
from captioning.captioners.clips import judge_settings
from captioning.models import System, SystemCaption
from captioning.systems import machine_written
from earmark.errors import InputError
from earmark.events import events_from_json
from earmark.metrics.measure import Options
from earmark.metrics.sentences import Protocol, Sentence
from earmark.progress import Progress
from earmark.scoring.columns import ScoresByClip
from earmark.scoring.comparison import compare
from earmark.scoring.results import ScoringResult, system_key
from earmark.text.tokens import Tokenizer
from evaluation.models import Leaderboard, Note, Score
from evaluation.scoring.uploads import uploaded_scores
from projects.hiding import remove
from projects.models import Job
from projects.transactions import short_transaction


@dataclass(frozen=True)
class Inputs:
    references: dict[str, list[Sentence]]  # By clip, like `train` and each system.
    train: dict[str, list[Sentence]]
    systems: dict[str, dict[str, Sentence]]
    given: dict[str, ScoresByClip]
    options: Options
    sources: dict[str, str]  # Each clip's recording, if it is known.
    withheld: int  # How many of the split's clips are left out as private.


def read_inputs(leaderboard: Leaderboard) -> Inputs:
    tokenizer = cast(Tokenizer, leaderboard.tokenizer)
    systems = list(leaderboard.systems)
    private = private_names(leaderboard.snapshot.project)
    withheld = private | _withheld_from_systems(leaderboard)
    references, sources, left_out = {}, {}, 0

    def sentences(clip: ClipRecord) -> list[Sentence]:
        own = leaderboard.references_among(clip.captions)
        return [
            Sentence(each.text, tuple(each.tokens(tokenizer)), events_from_json(each.events))
            for each in own
        ]

    def captions(system: System) -> dict[str, Sentence]:
        rows = system.captions.values_list("clip__name", "text", "tokens", "events")
        return {
            clip: Sentence.of(text, tokenizer, tokens, events_from_json(events))
            for clip, text, tokens, events in rows
            if clip not in withheld
        }

    for clip in _clips_of(leaderboard):
        if clip.name in withheld:
            left_out += bool(sentences(clip)) or not leaderboard.has_references
        else:
            references[clip.name], sources[clip.name] = sentences(clip), clip.source
    train = leaderboard.snapshot.stream_clips(split) if (split := leaderboard.train_split) else ()
    protocol = cast(Protocol, leaderboard.protocol)
    return Inputs(
        references,
        {clip.name: sentences(clip) for clip in train if clip.name not in private},
        {system.name: captions(system) for system in systems},
        {system.name: uploaded_scores(system) for system in systems},
        Options(
            protocol,
            tokenizer,
            leaderboard.metrics,
            language=leaderboard.language,
            settings=judge_settings(leaderboard.snapshot.project)
            | {"timed": leaderboard.timed_settings},
        ),
        sources,
        left_out,
    )


def _clips_of(leaderboard: Leaderboard) -> Iterator[ClipRecord]:
    takes_all = leaderboard.clips == Leaderboard.Clips.ALL
    clips = leaderboard.snapshot.stream_clips(leaderboard.split)
    return (clip for clip in clips if takes_all or clip.content_hash)


def _withheld_from_systems(leaderboard: Leaderboard) -> set[str]:
    """The clips that were private when one of the systems was made, and so were not given to it."""
    failed = SystemCaption.objects.filter(system__in=leaderboard.systems, error__isnull=False)
    names = {
        name
        for name, error in failed.values_list("clip__name", "error")
        if error and error[0].startswith("It is private")  # The stored message's template.
    }
    # A model that ran here on this split has a row for every clip that it was given.
    audible = leaderboard.snapshot.clips.filter(split=leaderboard.split, has_media=True)
    made_for_it = leaderboard.systems.filter(snapshot=leaderboard.snapshot)
    for system in made_for_it.filter(Q(origin=System.Origin.TRAINED) | ~Q(run=None)):
        skipped = audible.exclude(clip__in=system.captions.values("clip"))
        names.update(skipped.values_list("clip__name", flat=True))
    return names


def _has_machine_references(leaderboard: Leaderboard) -> bool:
    project = leaderboard.snapshot.project
    clips = _clips_of(leaderboard)
    references = {clip.id: leaderboard.references_among(clip.captions) for clip in clips}
    return project.is_generated or bool(machine_written(project, references))


def score(job: Job, progress: Progress) -> dict[str, int | bool]:
    # A later job for the same leaderboard supersedes this one, whether or not it has begun.
    if_current = Leaderboard.objects.filter(pk=job.arguments["leaderboard"], job=job)
    stored = False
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
            needs_references=leaderboard.has_references,
        )
        result = replace(result, withheld=inputs.withheld)
        if leaderboard.has_references and _has_machine_references(leaderboard):
            result = result.with_machine_references()
        stored = _store(if_current, leaderboard, result)
    return {"leaderboard": job.arguments["leaderboard"], "superseded": not stored}


def _store(
    if_current: QuerySet[Leaderboard], leaderboard: Leaderboard, result: ScoringResult
) -> bool:
    """Writes the scores one by one, as the next version. Until the end, the old result stands.

    Returns False if a later job has taken over.
    """
    version = leaderboard.version + 1
    _remove_scores(Q(leaderboard__in=if_current, version=version))  # An interrupted job's.
    for cell in _cells(leaderboard, result):
        cell.version = version
        with short_transaction():
            if not if_current.select_for_update(no_key=True).exists():
                return False
            cell.save()
    if not if_current.update(result=result.as_stored(), version=version, scored_at=timezone.now()):
        return False
    _remove_scores(Q(leaderboard=leaderboard, version__lt=version))
    return True


def _remove_scores(condition: Q) -> None:
    remove(Score.all_versions.filter(condition))
    remove(Note.all_versions.filter(condition))


def _cells(leaderboard: Leaderboard, result: ScoringResult) -> Iterator[Score | Note]:
    """The unsaved rows for a result. Each has a value for every clip, so may have megabytes."""
    systems = {system_key(system.name): system for system in leaderboard.systems}
    for row, column in product(result.rows, result.columns):
        yield Score(
            leaderboard=leaderboard,
            row=row.key,
            system=systems.get(row.key),
            metric=column,
            signature=result.signatures[column],
            value=row.scores.get(column),
            per_clip=result.per_clip[row.key][column],
        )
    for key, system in systems.items():
        for name, per_clip in result.notes.get(key, {}).items():
            yield Note(leaderboard=leaderboard, system=system, name=name, per_clip=per_clip)
