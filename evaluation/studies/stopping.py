"""When a study is looked at, how it ended, and what that means for its analysis."""

from collections.abc import Iterator

from django.db.models import Max
from django.utils.translation import gettext as _

from earmark.statistics.stopping import Stage, looks
from evaluation.models import Study, StudyEvent
from evaluation.studies.kinds import kind_of
from evaluation.studies.progress import counted_sheets, tally

Type = StudyEvent.Type


def record(study: Study, type: StudyEvent.Type, sheets: int | None = None) -> None:
    study.events.create(
        type=type, sheets=counted_sheets(study).count() if sheets is None else sheets
    )


def is_look_due(study: Study, done: int | None = None) -> bool:
    """Whether `done` sheets, by default all that count, reach a planned look not yet taken."""
    if study.closed_at or not (study.stops_early or kind_of(study).is_adaptive(study)):
        return False
    now = tally(study)
    last = study.events.filter(type=Type.LOOK).aggregate(sheets=Max("sheets", default=0))["sheets"]
    done = now.done if done is None else done
    return done < now.wanted and any(last < count <= done for count in looks(study.planned_sheets))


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
