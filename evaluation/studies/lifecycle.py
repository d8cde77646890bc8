"""Opens, closes, reopens and rewords studies. Opening freezes the captions."""

import random
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from annotation.corpus import CaptionRecord, ClipRecord
from annotation.corpus_queries import stream_clips
from annotation.dataset.tags import Tagger
from annotation.events import Events
from annotation.models import Caption
from captioning.models import System, SystemCaption
from captioning.systems import drafted_by, machine_written
from earmark.errors import InputError
from earmark.files.rating_records import HUMAN, MACHINE_REFERENCES
from earmark.progress import batched
from earmark.statistics.significance import MAX_CLIPS
from evaluation.models import Item, PracticeSheet, Sheet, Study, StudyClip, StudyEvent
from evaluation.models.studies import Criterion
from evaluation.studies.jobs import start_analysis
from evaluation.studies.kinds import KINDS, kind_of
from evaluation.studies.kinds.base import scores_of
from evaluation.studies.progress import (
    analysis_is_stale,
    clips_in_use,
    counted_sheets,
    is_complete,
    record_event,
)
from evaluation.studies.shown_events import STEPS, as_lines, blinded, shared_step
from evaluation.studies.shown_text import shared_marks
from projects.bulk import insert_rows, row_maker
from projects.hiding import hidden_while_built
from projects.models import Clip, Member, Role, audit
from projects.planner import refresh_statistics
from projects.transactions import short_transaction

MAX_SYSTEMS = 50
MAX_SOUNDS = 9  # Each has a digit key.
CLIPS_FOR_MARKS = 500  # Enough to tell how often each source uses a mark.
ROWS_AT_ONCE = 2000


class Candidate(NamedTuple):
    clip_id: int
    references: list[CaptionRecord]
    captions: list[str]  # One for each system.
    timelines: list[Events]  # Likewise: the captions' events, in a timed study.
    duration: float


def open_study(
    *, actor: Member, study: Study, systems: Sequence[System], clips: int | None = None
) -> Study:
    """Stores an unsaved study of a random sample of `clips` clips, or of all that can be judged.

    It takes references where there are any: those of a snapshot's split if all the systems were
    made for that, and otherwise the project's own. With none, `references_shown` becomes 0.
    """
    actor.require(Role.ADMIN)
    systems = sorted(set(systems), key=lambda system: system.pk)
    study.project = actor.project
    if study.kind not in KINDS:
        raise InputError("The kinds of study are: %(kinds)s.", kinds=", ".join(KINDS))
    candidates = candidates_for(study, systems)
    rng = random.Random(study.seed)
    sample = rng.sample(candidates, _sample_size(study, clips, len(candidates)))
    if not any(each.references for each in sample):
        study.references_shown = 0
    study.criteria = kind_of(study).completed(study.criteria)
    study.full_clean()
    kind_of(study).check(study, len(systems))
    if study.stops_early and len(systems) + bool(study.references_shown) < 2:
        raise InputError("To stop by itself, a study needs two systems, or one and the references.")

    study.planned_sheets = len(sample) * study.evaluators_per_clip
    if study.is_timed:
        sample = _with_blinded_events(study, sample)
    study.shared_marks = shared_marks(_texts_by_source(study, sample[:CLIPS_FOR_MARKS]))
    shown = [
        rng.sample(each.references, min(len(each.references), study.references_shown))
        for each in sample
    ]
    study.machine_references = _count_machine_written(study, candidates, sample, shown)
    study.closed_at = timezone.now()  # So that no query for open studies finds its clips yet.
    with hidden_while_built(study):
        _freeze(study, systems, sample, shown)
        refresh_statistics(StudyClip, Item)
        with transaction.atomic():
            actor.project.lock()
            System.require_visible([system.pk for system in systems])
            study.closed_at = None
            study.publish()
            study.systems.set(systems)
            audit(actor, gettext_noop("Opened a study"), study)
    return study


@transaction.atomic
def close_study(*, actor: Member, study: Study) -> None:
    """Stops offering sheets, and starts the analysis of those submitted."""
    actor.require(Role.ADMIN)
    study.lock()
    if study.closed_at:
        return
    _close(study)
    record_event(study, StudyEvent.Type.CLOSED)
    audit(actor, gettext_noop("Closed a study"), study)
    if counted_sheets(study).exists():
        start_analysis(actor=actor, study=study)


@transaction.atomic
def stop_study(study: Study, analysed: Collection[int]) -> None:
    """Closes a study by its stopping rule, which has looked at the `analysed` sheets.

    Sheets that came during the look are too late, like those that come after it. So the ratings
    that count are the ones that decided.
    """
    study.lock()
    if study.closed_at:
        return
    _close(study)
    counted = Sheet.objects.filter(study_clip__in=clips_in_use(study)).exclude(slot=None)
    late = set(counted.values_list("pk", flat=True)).difference(analysed)
    for sheet in Sheet.objects.filter(pk__in=late).order_by("study_clip_id"):
        sheet.release_slot()
    record_event(study, StudyEvent.Type.STOPPED)
    operator = Member.operator(study.project)
    audit(operator, gettext_noop("Stopped a study by its rule"), study)
    start_analysis(actor=operator, study=study)


def _close(study: Study) -> None:
    Sheet.objects.filter(study_clip__study=study).held().release(Sheet.State.EXPIRED)
    study.closed_at = timezone.now()
    study.save(update_fields=["closed_at"])


@transaction.atomic
def reopen_study(*, actor: Member, study: Study) -> None:
    """Offers sheets again. Those submitted while it was closed count where a slot is free."""
    actor.require(Role.ADMIN)
    study.lock()
    if not study.closed_at:
        return
    record_event(study, StudyEvent.Type.REOPENED)
    study.closed_at = None
    study.save(update_fields=["closed_at"])
    late = Sheet.objects.submitted().filter(study_clip__study=study, slot=None)
    for sheet in late.order_by("submitted_at"):
        sheet.retake_slot()
    # Under a stopping rule, an analysis that was final is one no longer.
    if (analysis_is_stale(study) and is_complete(study)) or (study.stops_early and study.analysis):
        start_analysis(actor=actor, study=study)
    audit(actor, gettext_noop("Reopened a study"), study)


@transaction.atomic
def reword_study(*, actor: Member, study: Study, criteria: list[Criterion]) -> None:
    """Changes the words of the criteria."""
    actor.require(Role.ADMIN)
    before, after = (
        [(each["key"], scores_of(each)) for each in own] for own in (study.criteria, criteria)
    )
    if before != after:
        raise InputError("The criteria and their scores cannot change once a study has opened.")
    kind_of(study).check_criteria(criteria)
    study.criteria = criteria
    study.save(update_fields=["criteria"])
    audit(actor, gettext_noop("Changed a study's wording"), study)


def candidates_for(study: Study, systems: Sequence[System]) -> list[Candidate]:
    """The clips that an unsaved study could judge. Sets what it takes from the systems.

    A clip needs audio and every system's caption, and references only if the design does. Those of
    an open study's practice sheets are left out, since evaluators learn the answers.
    """
    _adopt_systems(study, systems)
    practised = PracticeSheet.objects.filter(study__project=study.project, study__closed_at=None)
    in_use = study.project.clips.offerable().exclude(
        content_hash__in=practised.values("clip__content_hash")
    )
    in_use = in_use.filter(system_captions__system=systems[0])
    audible = set(in_use.values_list("pk", flat=True))
    stored = SystemCaption.objects.filter(system__in=systems)
    rows = stored.values_list("system", "clip", "text")
    texts = {(system, clip): text for system, clip, text in rows}
    timed = stored.values_list("system", "clip", "events") if study.is_timed else ()
    events = {(system, clip): own for system, clip, own in timed}
    clips = [
        clip
        for clip in _with_references(study, in_use)
        if clip.id in audible and all((system.pk, clip.id) in texts for system in systems)
    ]
    if not clips:
        raise InputError(
            "No clip can be judged. A clip needs its sound and a caption from every system."
        )
    references_of = ClipRecord.timelines_in if study.is_timed else ClipRecord.captions_in
    if not any(references_of(clip, study.language) for clip in clips):
        study.references_shown = 0
    # Beside a system that drafted some, only references written without a draft are fair.
    drafted = [c for c in clips if any(each.drafted_by for each in c.captions_in(study.language))]
    has_drafter = any(drafted_by(system, drafted) for system in systems)
    if drafted:
        study.drafts = Study.Drafts.LEFT_OUT if has_drafter else Study.Drafts.KEPT
    fewest = _fewest_references(study, len(systems))
    no_events: Events = []  # One list for all: the garbage collector would walk each.
    candidates = []
    for clip in clips:
        written = references_of(clip, study.language)
        references = [each for each in written if not (has_drafter and each.drafted_by)]
        if len(references) >= fewest:
            captions = [texts[system.pk, clip.id] for system in systems]
            timelines = [events.get((system.pk, clip.id), no_events) for system in systems]
            duration = clip.duration or 0
            candidates.append(Candidate(clip.id, references, captions, timelines, duration))
    if not candidates and has_drafter:
        raise InputError(
            "One of the systems drafted references, so a clip needs %(references)s or more that "
            "were written without a draft, and none has them. Show fewer references, or none.",
            references=fewest,
        )
    if not candidates:
        raise InputError(
            "No clip has the %(references)s references that this study needs.", references=fewest
        )
    return candidates


def _adopt_systems(study: Study, systems: Sequence[System]) -> None:
    """Checks the systems, and gives the study their language and any split that they share.

    It is timed if they all have events. Beside one that has none, it compares sentences.
    """
    if not 1 <= len(systems) <= MAX_SYSTEMS:
        raise InputError("A study needs from 1 to %(most)s systems.", most=MAX_SYSTEMS)
    if any(system.project_id != study.project_id for system in systems):
        raise InputError("A study can only use this project's systems.")
    if len({system.language for system in systems}) > 1:
        raise InputError("A study's systems must share a language.")
    first = systems[0]
    study.language, study.snapshot, study.split = first.language, None, ""
    if first.snapshot and len({(each.snapshot_id, each.split) for each in systems}) == 1:
        study.snapshot, study.split = first.snapshot, first.split
    is_timed = study.project.is_timed and all(system.has_events for system in systems)
    study.time_step = STEPS[-1] if is_timed else None


def _with_references(study: Study, clips: QuerySet[Clip]) -> Iterable[ClipRecord]:
    if study.snapshot:
        return study.snapshot.stream_clips(study.split)
    return stream_clips(study.project, with_generated=study.project.is_generated, among=clips)


def _fewest_references(study: Study, systems: int) -> int:
    if study.each_score_once:
        return study.references_shown
    needs_one = study.snapshot is not None or (systems == 1 and study.kind == "pairs")
    return min(int(needs_one), study.references_shown)


def _sample_size(study: Study, wanted: int | None, available: int) -> int:
    size = available if wanted is None else wanted
    if not 1 <= size <= min(available, MAX_CLIPS):
        raise InputError(
            "This study can have from 1 to %(most)s clips.", most=min(available, MAX_CLIPS)
        )
    if study.check_decoys and size < 2:
        raise InputError("A caption from another clip needs a study of two or more clips.")
    return size


def _with_blinded_events(study: Study, sample: Sequence[Candidate]) -> list[Candidate]:
    """Sets the study's `time_step`, and gives each caption the events and text that are shown."""
    by_system = zip(*([(own, c.duration) for own in c.timelines] for c in sample), strict=True)
    people = [(each.events, clip.duration) for clip in sample for each in clip.references]
    step = study.time_step = shared_step([*by_system, people if study.references_shown else []])

    def blind(clip: Candidate) -> Candidate:
        timelines = [blinded(events, step, clip.duration) for events in clip.timelines]
        references = [
            replace(each, text=as_lines(events), events=events)
            for each in clip.references
            for events in [blinded(each.events, step, clip.duration)]
        ]
        captions = [*map(as_lines, timelines)]
        return clip._replace(references=references, captions=captions, timelines=timelines)

    return [*map(blind, sample)]


def _texts_by_source(study: Study, sample: Sequence[Candidate]) -> list[Sequence[str]]:
    """Each system's captions and, if any are shown, the references; or their events' sentences."""
    references = [caption.text for clip in sample for caption in clip.references]
    by_system = zip(*(clip.captions for clip in sample), strict=True)
    sources: list[Sequence[str]] = [*by_system, *[references] * bool(study.references_shown)]
    return ["\n".join(own).split("\n") if study.is_timed else own for own in sources]


def _freeze(
    study: Study,
    systems: Sequence[System],
    sample: Sequence[Candidate],
    shown: Sequence[Sequence[CaptionRecord]],
) -> None:
    """Writes the sample's clips, with the systems' captions and the `shown` references."""
    names, new_item = [system.name for system in systems], row_maker(Item)
    # The references are not called human if a machine wrote any of them.
    writer = MACHINE_REFERENCES if study.machine_references else HUMAN
    size = ROWS_AT_ONCE // (1 + len(systems) + study.references_shown)
    for positions in batched(range(len(sample)), size):
        clips, items = [], []
        for position in positions:
            own = sample[position]
            clips.append(
                StudyClip(
                    study=study,
                    clip_id=own.clip_id,
                    position=position,
                    references=[caption.text for caption in own.references],
                    sounds=sounds_heard(own.references) if kind_of(study).lists_sounds else [],
                    open_slots=study.evaluators_per_clip,
                )
            )
            captions = [
                *zip(names, own.captions, own.timelines, strict=True),
                *((writer, each.text, each.events) for each in shown[position]),
            ]
            items.append(
                [
                    new_item(system=name, text=text, events=events if study.is_timed else [])
                    for name, text, events in captions
                ]
            )
        with short_transaction():
            study.renew()
            for clip, its_items in zip(StudyClip.objects.bulk_create(clips), items, strict=True):
                for item in its_items:
                    item.study_clip_id = clip.pk
            insert_rows([*chain.from_iterable(items)])


def _count_machine_written(
    study: Study,
    candidates: Sequence[Candidate],
    sample: Sequence[Candidate],
    shown: Sequence[Sequence[CaptionRecord]],
) -> int:
    """How many of the references that are shown for the sample a machine wrote."""
    if not any(shown):
        return 0
    references = {each.clip_id: each.references for each in candidates}
    by_machine = machine_written(study.project, references)
    if (step := study.time_step) is not None:  # The sample has the text that is shown.
        by_machine = {
            (clip.clip_id, as_lines(blinded(each.events, step, clip.duration)))
            for clip in candidates
            for each in clip.references
            if (clip.clip_id, each.text) in by_machine
        }
    pairs = zip(sample, shown, strict=True)
    return sum((clip.clip_id, each.text) in by_machine for clip, own in pairs for each in own)


def sounds_heard(references: Iterable[Caption | CaptionRecord]) -> list[str]:
    """The sounds that the clip's raters named most often."""
    tags = Tagger("sounds").count(each.answers.get("sounds", "") for each in references)
    return [each.tag for each in tags[:MAX_SOUNDS]]
