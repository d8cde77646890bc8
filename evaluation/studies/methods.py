"""A study's methods paragraph, fit to paste into a paper."""

from collections.abc import Iterator, Mapping
from statistics import median
from typing import Any

from django.utils.text import get_text_list
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from captioning.systems import captioner_methods, training_overlap
from earmark.statistics.results.base import Result
from earmark.statistics.results.figures import Wording
from evaluation.audits.report import describe_choice, sample_methods
from evaluation.models import Audit, Study
from evaluation.recruiting.methods import recruitment_methods
from evaluation.studies.kinds import kind_of
from evaluation.studies.progress import (
    departures,
    first_adapted,
    is_provisional,
    tally,
    was_stopped,
)
from evaluation.studies.shown_text import blinding_methods


def methods(study: Study, result: Result, wording: Wording) -> str:
    """The design, the people, the exclusions, the statistics and the stopping rule."""
    analysis, audit = study.analysis or {}, Audit.of(study)
    return " ".join(
        [
            *(sample_methods(audit) if audit else [_sample(study)]),
            *_design(study, analysis["sheets"]["counted"]),
            *_ties(analysis["sheets"].get("automatic", 0)),
            *_systems(study),
            *_people(study, result, analysis["evaluators"]),
            *([] if result.generated else recruitment_methods(study)),
            *_checks(analysis["evaluators"]),
            *exclusions(analysis["sheets"]),
            result.methods(wording),
            *filter(None, [describe_choice(audit, result, wording)] if audit else []),
            *_size_and_stopping(study, analysis["sheets"]["counted"]),
        ]
    )


def exclusions(sheets: Mapping[str, int]) -> Iterator[str]:
    if count := sheets["skipped"]:
        yield ngettext(
            "Listeners skipped %(count)s sheet.", "Listeners skipped %(count)s sheets.", count
        ) % {"count": count}
    if count := sheets["surplus"]:
        yield ngettext(
            "The analysis leaves out %(count)s sheet that came too late.",
            "The analysis leaves out %(count)s sheets that came too late.",
            count,
        ) % {"count": count}
    if count := sheets["withheld_clips"]:
        yield ngettext(
            "The analysis leaves out %(count)s clip that is private or excluded.",
            "The analysis leaves out %(count)s clips that are private or excluded.",
            count,
        ) % {"count": count}


def _sample(study: Study) -> str:
    clips = study.clips.count()
    if study.snapshot is None:
        return ngettext(
            "We drew %(count)s clip at random from those that every system had captioned.",
            "We drew %(count)s clips at random from those that every system had captioned.",
            clips,
        ) % {"count": f"{clips:,}"}
    return ngettext(
        "We drew %(count)s clip at random from the split %(split)s of snapshot %(snapshot)s "
        "(digest %(digest)s).",
        "We drew %(count)s clips at random from the split %(split)s of snapshot %(snapshot)s "
        "(digest %(digest)s).",
        clips,
    ) % {
        "count": f"{clips:,}",
        "split": study.split,
        "snapshot": study.snapshot.number,
        "digest": study.snapshot.digest[:12],
    }


def machine_references(study: Study) -> Iterator[str]:
    if count := study.machine_references:
        yield _(
            "References shown that a machine wrote or translated, or that equal a system's "
            "captions: %(count)s."
        ) % {"count": f"{count:,}"}


def _references(study: Study) -> Iterator[str]:
    count = study.references_shown
    if count and (study.machine_references or study.project.is_generated):
        text = ngettext(
            "It also had %(count)s reference.", "It also had up to %(count)s references.", count
        )
        yield text % {"count": count}
    elif count:
        yield ngettext(
            "It also had %(count)s human reference.",
            "It also had up to %(count)s human references.",
            count,
        ) % {"count": count}
    yield from machine_references(study)
    if study.drafts == Study.Drafts.LEFT_OUT:
        yield _(
            "Since a system had drafted references, only those written without a draft were used."
        )
    elif study.drafts:
        yield _("Some references began as a machine's drafts, which people accepted or edited.")


def _design(study: Study, done: int) -> Iterator[str]:
    if names := [system.name for system in study.systems.order_by("pk")]:
        yield ngettext(
            "Each clip had a caption from the system %(names)s.",
            "Each clip had a caption from each of the systems %(names)s.",
            len(names),
        ) % {"names": get_text_list(names, _("and"))}
    yield from _references(study)
    yield ngettext(
        "We planned %(count)s sheet per clip.",
        "We planned %(count)s sheets per clip, each for a different listener.",
        study.evaluators_per_clip,
    ) % {"count": study.evaluators_per_clip}
    yield kind_of(study).design(study)
    if (first_adapted(study) or done) < done:
        yield _("Pairs whose order was settled at the latest analysis were drawn less often.")
    yield _("The captions' origins were hidden, and their order was balanced.")
    yield from blinding_methods(study)


def _ties(count: int) -> Iterator[str]:
    if count:
        yield ngettext(
            "%(count)s sheet had two identical captions; it was not shown, and counts as a tie of "
            "the listener who drew it.",
            "%(count)s sheets had two identical captions; they were not shown, and each counts as "
            "a tie of the listener who drew it.",
            count,
        ) % {"count": f"{count:,}"}


def _systems(study: Study) -> Iterator[str]:
    for system in study.systems.order_by("pk"):
        yield from captioner_methods(system)
        yield from filter(None, [training_overlap(system)])


def _people(study: Study, result: Result, evaluators: Mapping[str, Any]) -> Iterator[str]:
    yield ngettext(
        "In all, %(count)s listener took part, with a median of %(seconds).0f s per sheet.",
        "In all, %(count)s listeners took part, with a median of %(seconds).0f s per sheet.",
        result.evaluators,
    ) % {
        "count": f"{result.evaluators:,}",
        "seconds": median([each["median_seconds"] for each in evaluators.values()] or [0]),
    }
    ratings = ngettext("%(count)s rating", "%(count)s ratings", result.ratings)
    clips = ngettext("%(count)s clip", "%(count)s clips", result.clips)
    yield _("The analysis covers %(ratings)s of %(clips)s.") % {
        "ratings": ratings % {"count": f"{result.ratings:,}"},
        "clips": clips % {"count": f"{result.clips:,}"},
    }
    if study.has_references:
        yield _("No one judged a clip that they had captioned in this project.")
    if result.generated:
        yield _("The ratings were generated by a program.")


def _checks(evaluators: Mapping[str, Any]) -> Iterator[str]:
    given = {
        name
        for each in evaluators.values()
        for name, check in each["checks"].items()
        if check["of"]
    }
    if "decoy" in given:
        yield _("Captions from other clips served as hidden checks.")
    if "repeat" in given:
        yield _("Repeated sheets served as hidden checks.")
    if count := sum(bool(each["marks"]) for each in evaluators.values()):
        yield ngettext(
            "We marked %(count)s listener who rushed, or failed checks, more than a third of the "
            "time; the main analysis includes their ratings, and a second one leaves them out.",
            "We marked %(count)s listeners who rushed, or failed checks, more than a third of the "
            "time; the main analysis includes their ratings, and a second one leaves them out.",
            count,
        ) % {"count": count}
    else:
        yield _("No listener was excluded.")


def _size_and_stopping(study: Study, done: int) -> Iterator[str]:
    planned = study.planned_sheets
    figures = {"done": f"{done:,}", "planned": f"{planned:,}"}
    if not study.stops_early:
        yield (
            ngettext(
                "The size was fixed in advance at %(planned)s sheet.",
                "The size was fixed in advance at %(planned)s sheets.",
                planned,
            )
            % figures
        )
    elif was_stopped(study):
        yield _("The rule stopped the study at %(done)s of %(planned)s sheets.") % figures
    elif done >= tally(study).wanted:
        yield _("The study ran to its planned end.")
    yield from departures(study)
    if is_provisional(study):
        yield _("This analysis is provisional, at %(done)s of %(planned)s sheets.") % figures
