"""A study's progress, its planned looks and how it ended, and each evaluator's workload."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db.models import Avg, Count, Exists, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from annotation.models import Caption, Flag, Revision
from earmark.files.rating_records import Stage
from earmark.statistics.significance import looks
from evaluation.models import Sheet, Study, StudyClip, StudyEvent
from evaluation.models.studies import SheetQuerySet
from evaluation.recruiting.batches import batch_of
from evaluation.studies.kinds import kind_of
from projects.models import Clip, Member, Role

Type = StudyEvent.Type

LISTENERS_SHOWN = 24


class Tally(NamedTuple):
    clips: int
    done: int
    wanted: int  # For the clips in use, so at most `Study.planned_sheets`.


def withheld_clips(study: Study) -> QuerySet[StudyClip]:
    """The clips whose ratings do not count: those that an admin has excluded or kept private.

    A flag alone hides a clip, but leaves it in the results.
    """
    flagged = Coalesce(OuterRef("private_through"), OuterRef("pk"))
    undecided = Flag.objects.filter(clip=flagged, reason=Flag.Reason.PRIVATE, resolved_at=None)
    is_hidden = Q(state=Clip.State.PRIVATE, state_before_private=Clip.State.ACTIVE)
    inactive = Clip.objects.inactive().filter(project=study.project_id)
    return study.clips.filter(clip__in=inactive.exclude(is_hidden & Exists(undecided)))


def clips_in_use(study: Study) -> QuerySet[StudyClip]:
    """The clips whose ratings count."""
    return study.clips.exclude(pk__in=withheld_clips(study))


def visible_clips(study: Study) -> QuerySet[StudyClip]:
    """Those of `clips_in_use` that may be played, and whose captions may be quoted."""
    return study.clips.filter(clip__state=Clip.State.ACTIVE)


def sheets_in_use(study: Study) -> QuerySet[Sheet]:
    return study.sheets.exclude(study_clip__in=withheld_clips(study))


def counted_sheets(study: Study) -> QuerySet[Sheet]:
    return sheets_in_use(study).filter(state=Sheet.State.SUBMITTED).exclude(slot=None)


def abandoned_sheets(study: Study) -> SheetQuerySet:
    """Overdue sheets that still hold a slot."""
    return Sheet.objects.overdue().filter(study=study).exclude(slot=None)


def tally(study: Study) -> Tally:
    if kept := getattr(study, "kept_tally", None):
        return kept
    clips = clips_in_use(study).count()
    return Tally(clips, counted_sheets(study).count(), clips * study.evaluators_per_clip)


@contextmanager
def tallied_once(study: Study) -> Iterator[None]:
    """Within the block, `tally` counts only once. For a page, most of whose parts ask for it."""
    vars(study)["kept_tally"] = tally(study)
    try:
        yield
    finally:
        del vars(study)["kept_tally"]


def latest_listeners(study: Study) -> list[tuple[str, int]]:
    """The names of those who answered most recently, and how many of their sheets count."""
    sheets = study.sheets.answered().exclude(slot=None)
    counts = sheets.values_list("evaluator__user__name").annotate(Count("pk"))
    return list(counts.alias(latest=Max("submitted_at")).order_by("-latest")[:LISTENERS_SHOWN])


def is_complete(study: Study) -> bool:
    return (
        not clips_in_use(study).filter(open_slots__gt=0).exists()
        and not sheets_in_use(study).filter(state=Sheet.State.OPEN).exclude(slot=None).exists()
        and counted_sheets(study).exists()
    )


def evaluators_short(study: Study) -> int:
    """How many more evaluators the project needs to fill every slot, unless a crowd is coming."""
    if study.study_links.filter(link__is_open=True).exists():
        return 0
    invited = study.project.members.exclude(participations__link__role=Role.EVALUATOR)
    members = invited.filter(is_evaluator=True, is_active=True)
    available = set(members.values_list("pk", flat=True))
    unfilled = visible_clips(study).filter(open_slots__gt=0)
    authors = Caption.objects.filter(clip__in=unfilled.values("clip"), member__in=members)
    editors = Revision.objects.filter(
        caption__clip__in=unfilled.values("clip"), replaced_by__in=members
    )
    sheets = Sheet.objects.not_expired().filter(study=study)
    if len(available) >= study.evaluators_per_clip:
        # Then a clip can be short only if it bars someone who has none of its slots.
        without_slot = sheets.filter(slot=None, kind=Sheet.Purpose.ORDINARY)
        unfilled = unfilled.filter(
            Q(pk__in=without_slot.values("study_clip"))
            | Q(clip__in=authors.values("clip"))
            | Q(clip__in=editors.values("caption__clip"))
        )
    sheets = sheets.filter(study_clip__in=unfilled)
    barred = defaultdict(set)
    for clip, member in [
        *authors.values_list("clip", "member"),
        *editors.values_list("caption__clip", "replaced_by"),
        *sheets.values_list("study_clip__clip", "evaluator"),
    ]:
        barred[clip].add(member)
    slots = unfilled.values_list("clip", "open_slots")
    return max([0, *(count - len(available - barred[clip]) for clip, count in slots)])


def clips_have_changed(study: Study) -> bool:
    """Whether a clip has left the study, or come back, since its analysis."""
    if not study.analysis:
        return False
    withheld = sorted(withheld_clips(study).values_list("pk", flat=True))
    if "withheld" in study.analysis:
        return withheld != study.analysis["withheld"]
    return len(withheld) != study.analysis["sheets"]["withheld_clips"]  # Stored by version 1.0.


def analysis_is_stale(study: Study) -> bool:
    if not (study.analysis and study.analysed_at):
        return counted_sheets(study).exists()
    return (
        clips_have_changed(study)
        or sheets_in_use(study).filter(submitted_at__gt=study.analysed_at).exists()
        or counted_sheets(study).count() != study.analysis["sheets"]["counted"]
    )


def clips_for(evaluator: Member) -> QuerySet[StudyClip]:
    """The clips an evaluator may judge: active ones whose captions they did not write or edit."""
    captions = Caption.objects.filter(clip=OuterRef("clip"))
    is_theirs = Q(member=evaluator) | Q(revisions__replaced_by=evaluator)
    is_active = Exists(Clip.objects.filter(pk=OuterRef("clip"), state=Clip.State.ACTIVE))
    return StudyClip.objects.filter(is_active, ~Exists(captions.filter(is_theirs)))


def unseen_clips(evaluator: Member, study: Study) -> QuerySet[StudyClip]:
    """Those of `clips_for` in the study that the evaluator has not had, or has only let expire."""
    seen = _seen_sheets(evaluator).filter(study_clip=OuterRef("pk"))
    return clips_for(evaluator).filter(~Exists(seen), study=study)


def clips_left(evaluator: Member, study: Study) -> QuerySet[StudyClip]:
    return unseen_clips(evaluator, study).filter(open_slots__gt=0)


def count_clips_left(evaluator: Member, study: Study) -> int:
    """The number of `clips_left`. Only the clips that they cannot have are read, not all."""
    inactive = Clip.objects.inactive().filter(project=study.project_id).values("pk")
    edited = Revision.objects.filter(replaced_by=evaluator).order_by().values("caption__clip")
    barred = study.clips.filter(clip__in=inactive.union(evaluator.captions.values("clip"), edited))
    seen = _seen_sheets(evaluator).filter(study=study).values("study_clip")
    unfilled = study.clips.filter(open_slots__gt=0)
    return unfilled.exclude(pk__in=seen.union(barred.values("pk"), all=True)).count()


def _seen_sheets(evaluator: Member) -> QuerySet[Sheet]:
    return evaluator.sheets.not_expired().filter(kind=Sheet.Purpose.ORDINARY)


def workload(evaluator: Member) -> dict[str, float | None]:
    """The evaluator's progress in all studies or, for a crowd participant, in their batch."""
    batch = batch_of(evaluator)
    submitted = batch.submitted() if batch else evaluator.sheets.visible().answered()
    studies = (batch.studies if batch else evaluator.project.studies).filter(closed_at=None)
    left = sum(count_clips_left(evaluator, study) for study in studies.only("project"))
    return {
        **submitted.aggregate(done=Count("*"), mean_seconds=Avg("seconds")),
        "left": evaluator.sheets.held().count() + (min(left, batch.room()) if batch else left),
    }


def record_event(study: Study, type: StudyEvent.Type, sheets: int | None = None) -> None:
    study.events.create(
        type=type, sheets=counted_sheets(study).count() if sheets is None else sheets
    )


def is_look_due(study: Study, done: int | None = None) -> bool:
    """Whether `done` sheets, by default all that count, reach a planned look not yet taken."""
    if study.closed_at or not (study.stops_early or kind_of(study).is_adaptive(study)):
        return False
    last = study.events.filter(type=Type.LOOK).aggregate(sheets=Max("sheets", default=0))["sheets"]
    done = counted_sheets(study).count() if done is None else done
    is_reached = any(last < count <= done for count in looks(study.planned_sheets))
    return is_reached and done < tally(study).wanted


def was_stopped(study: Study) -> bool:
    """Whether the study is closed, and by its own rule."""
    endings = study.events.filter(type__in=[Type.STOPPED, Type.CLOSED])
    return bool(study.closed_at) and endings.values_list("type", flat=True).last() == Type.STOPPED


def stage_of(study: Study, done: int) -> Stage:
    """The level at which an analysis of `done` sheets is tested."""
    if not study.stops_early:
        return "fixed"
    has_ended = study.closed_at or done >= tally(study).wanted
    return "final" if has_ended and not was_stopped(study) else "interim"


def is_provisional(study: Study) -> bool:
    """Whether the stored analysis is of fewer sheets than the study has, or may still get."""
    if not study.analysis:
        return False
    now = tally(study)
    return study.analysis["sheets"]["counted"] < (now.done if study.closed_at else now.wanted)


def first_adapted(study: Study) -> int | None:
    """The sheets in the first analysis by which some pairs were to be drawn less often."""
    if not (study.analysis and kind_of(study).is_adaptive(study)):
        return None
    if "first_adapted" in study.analysis:
        return study.analysis["first_adapted"]
    # Releases up to 1.1 did not note it, so it may have been any analysis.
    analyses = study.events.filter(type__in=[Type.ANALYSED, Type.LOOK])
    return analyses.values_list("sheets", flat=True).first()


def departures(study: Study) -> Iterator[str]:
    """How the study's course departed from a fixed size, in sentences for its readers."""
    now, events = tally(study), list(study.events.all())
    figures = {"done": f"{now.done:,}", "planned": f"{study.planned_sheets:,}"}
    seen = False  # Whether an admin could have seen a result by then.
    seen_before_closing = False
    for event in events:
        if event.type == Type.REOPENED and seen:
            yield _(
                "The study was reopened at %(done)s of %(planned)s sheets, after its results had "
                "been analysed."
            ) % (figures | {"done": f"{event.sheets:,}"})
        if event.type == Type.CLOSED:
            seen_before_closing = seen
        seen = seen or event.type in (Type.ANALYSED, Type.LOOK)
    if not study.closed_at or now.done >= now.wanted or was_stopped(study):
        return
    if seen_before_closing:
        template = _(
            "The study was closed early, at %(done)s of %(planned)s sheets, after its results had "
            "been analysed."
        )
    else:
        template = _("The study was closed early, at %(done)s of %(planned)s sheets.")
    yield template % figures
