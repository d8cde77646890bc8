"""An evaluator's practice with its feedback, and the admin's making of its sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Exists, Q, QuerySet
from django.utils.translation import gettext_noop

from annotation.events import Events
from annotation.models import Caption
from annotation.questions import clean_texts
from annotation.rating.eligibility import require_consent
from annotation.rating.flags import flag_clip
from earmark.errors import InputError
from earmark.events import events_as_json
from earmark.text.timed_replies import read_timed_reply
from evaluation.models import PracticeAnswer, PracticeSheet, Study, StudyClip
from evaluation.studies.kinds import kind_of
from evaluation.studies.lifecycle import sounds_heard
from evaluation.studies.shown_events import as_lines, blinded, with_lines
from evaluation.studies.shown_text import shown_text
from projects.languages import localized
from projects.models import Clip, Member, Role, audit
from projects.models.clips import ClipQuerySet
from projects.versions import ConflictError, is_outdated

MAX_SHEETS = 20
MAX_CAPTIONS = 10
MAX_CAPTION = 1000  # Characters, like the next.
MAX_EXPLANATION = 4000


@dataclass(frozen=True)
class CaptionFeedback:
    text: str
    given: str
    expected: str


@dataclass(frozen=True)
class Feedback:
    agrees: bool
    captions: list[CaptionFeedback]
    explanation: str


def practice_left(evaluator: Member, study: Study) -> QuerySet[PracticeSheet]:
    """Those that they have not had. Sheets that are added later do not interrupt their work."""
    submitted = evaluator.sheets.submitted().filter(study=study)
    offered = study.practice_sheets.offered()
    return offered.filter(~Exists(submitted)).exclude(answers__evaluator=evaluator)


def answer_practice(*, actor: Member, sheet: PracticeSheet, scores: Mapping[str, Any]) -> Feedback:
    """Stores the evaluator's first answer, and compares that one with the admin's."""
    actor.require(Role.EVALUATOR)
    require_consent(actor)
    scores = kind_of(sheet.study).clean(sheet.study, shown_texts(sheet), scores)
    answer = sheet.answers.get_or_create(evaluator=actor, defaults={"scores": scores})[0]
    return feedback_on(sheet, answer.scores or scores)


@transaction.atomic
def skip_practice(*, actor: Member, sheet: PracticeSheet, flag: str = "", note: str = "") -> None:
    actor.require(Role.EVALUATOR)
    PracticeAnswer.objects.get_or_create(sheet=sheet, evaluator=actor)
    if flag:
        flag_clip(actor=actor, clip=sheet.clip, reason=flag, note=note)


def feedback_on(sheet: PracticeSheet, scores: Mapping[str, Any]) -> Feedback:
    study, kind = sheet.study, kind_of(sheet.study)
    captions = [
        CaptionFeedback(
            text,
            kind.describe(study, text, scores[key]),
            kind.describe(study, text, sheet.expected[key]),
        )
        for key, text in shown_texts(sheet).items()
    ]
    return Feedback(agrees(sheet, scores), captions, localized(sheet.explanation))


def agrees(sheet: PracticeSheet, scores: Mapping[str, Any]) -> bool:
    """Whether an answer is as close to the admin's as a repeated sheet must be to the first."""
    return kind_of(sheet.study).agrees(sheet.study, sheet.expected, scores)


def shown_texts(sheet: PracticeSheet) -> dict[str, str]:
    """The captions as evaluators see them, by id."""
    if sheet.study.is_timed:
        return {key: as_lines(events) for key, events in shown_timelines(sheet).items()}
    return {
        str(number): shown_text(sheet.study, text) for number, text in enumerate(sheet.captions, 1)
    }


def shown_timelines(sheet: PracticeSheet) -> dict[str, Events]:
    """In a timed study, the events that the captions were typed with, by id."""
    study, duration = sheet.study, sheet.clip.duration or 0
    if study.time_step is None:
        return {}
    timelines = (
        blinded(_typed(text, duration), study.time_step, duration) for text in sheet.captions
    )
    return {
        str(number): with_lines(events, shown_text(study, as_lines(events)))
        for number, events in enumerate(timelines, 1)
    }


def _typed(text: str, duration: float | None) -> Events:
    try:
        reply = read_timed_reply(text, duration)
        problem = next(iter(reply.problems), None)
    except InputError as error:
        problem = error
    if problem:
        raise InputError(
            "Type each caption like this: [0 - 2.5] a dog barks; [3 - 4] a door slams. In "
            "“%(text)s”, %(cause)s",
            text=text[:40],
            cause=problem,
        )
    return events_as_json(reply.events)


def usable_clips(study: Study) -> ClipQuerySet:
    """Those that evaluators may hear, and whose sound is not in this or any open study."""
    audible = study.project.clips.with_audio().exclude(state=Clip.State.PRIVATE)
    studies = study.project.studies.filter(Q(pk=study.pk) | Q(closed_at=None))
    judged = StudyClip.objects.filter(study__in=studies)
    return audible.exclude(content_hash__in=judged.values("clip__content_hash"))


def references_of(study: Study, clip: Clip) -> QuerySet[Caption]:
    captions = clip.captions.filter(language=study.language).order_by("id")
    return captions.exclude(state__in=Caption.DISCARDED).exclude(text="")


@transaction.atomic
def add_practice_sheet(
    *,
    actor: Member,
    study: Study,
    clip: Clip,
    captions: Sequence[str],
    explanation: Mapping[str, str],
) -> PracticeSheet:
    """Evaluators get the sheet once the admin has answered it."""
    actor.require(Role.ADMIN)
    if not usable_clips(study).filter(pk=clip.pk).exists():
        raise InputError(
            "%(name)s cannot be used. A practice clip must have sound, not be private, and not be "
            "in this study or in another open one.",
            name=clip.name,
        )
    if study.practice_sheets.count() >= MAX_SHEETS:
        raise InputError("A study can have up to %(most)s practice sheets.", most=MAX_SHEETS)
    captions = [text.strip() for text in captions if text.strip()]
    _check_captions(study, captions)
    for text in captions if study.is_timed else ():
        _typed(text, clip.duration)
    sheet = study.practice_sheets.create(
        clip=clip,
        captions=captions,
        sounds=sounds_heard(references_of(study, clip)),
        explanation=clean_texts(explanation),
    )
    audit(actor, gettext_noop("Added a practice sheet"), sheet)
    return sheet


@transaction.atomic
def set_expected_answer(
    *, actor: Member, sheet: PracticeSheet, scores: Mapping[str, Any], version: str | None = None
) -> None:
    """Stores the answer that evaluators are shown. `version` is the sheet's as the page had it."""
    actor.require(Role.ADMIN)
    locked = PracticeSheet.objects.select_for_update()
    sheet.refresh_from_db(fields=["expected"], from_queryset=locked)
    expected = kind_of(sheet.study).clean(sheet.study, shown_texts(sheet), scores)
    if expected == sheet.expected:
        return
    if is_outdated(version, sheet.version):
        raise ConflictError("This was changed while your page was open.", version=sheet.version)
    sheet.expected = expected
    sheet.save(update_fields=["expected"])
    audit(actor, gettext_noop("Changed a practice sheet"), sheet)


def explain_practice_sheet(
    *, actor: Member, sheet: PracticeSheet, explanation: Mapping[str, str]
) -> None:
    actor.require(Role.ADMIN)
    sheet.explanation = clean_texts(explanation)
    sheet.save(update_fields=["explanation"])
    audit(actor, gettext_noop("Changed a practice sheet"), sheet)


def _check_captions(study: Study, captions: Sequence[str]) -> None:
    size = kind_of(study).sheet_size(study)
    if size and len(captions) != size:
        raise InputError("A sheet of this study has %(count)s captions.", count=size)
    if not (size or 1 <= len(captions) <= MAX_CAPTIONS):
        raise InputError("A practice sheet has from 1 to %(most)s captions.", most=MAX_CAPTIONS)
    if max(map(len, captions)) > MAX_CAPTION:
        raise InputError("A caption can have up to %(most)s characters.", most=MAX_CAPTION)
