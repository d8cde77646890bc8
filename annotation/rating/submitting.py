"""Stores what a rater wrote. Sending it again stores nothing new; sending a change corrects it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.drafts import Edits, edits_of
from annotation.events import Events, clean_events
from annotation.models import Annotation, Assignment, Caption, QuestionSet
from annotation.questions import current_questions, questions_to_ask
from annotation.rating import checks
from annotation.rating.eligibility import FAILED, has_failed, rater_of, require_consent
from annotation.supervision.assessments import assess_submission
from earmark.errors import InputError
from earmark.text.tokens import spaced_words
from projects.bulk import update_rows
from projects.models import Member, Project, Role
from projects.queries import compiled_once
from projects.versions import ConflictError, is_outdated

REVIEWED = (Caption.State.ACCEPTED, Caption.State.REJECTED)


class Submission(NamedTuple):
    annotation: Annotation
    created: bool


def submit_annotation(
    *,
    actor: Member,
    assignment: Assignment,
    answers: Mapping[str, str],
    caption: str,
    events: Events | None = None,
    heard: bool | None = None,
    saw_draft: bool = True,
    seconds: float | None = None,
    generated: bool = False,
    version: int | None = None,
    questions: int | None = None,
    to_ask: QuestionSet | None = None,
) -> Submission:
    """Stores or corrects the annotation, and returns it with whether it is new.

    A correction without `events` keeps those that are stored.
    `seconds` is the time spent at work, by default all the time since the clip was opened.
    `saw_draft` is False if the assignment's draft, should it have one, was never on the page.
    A `generated` annotation is marked as such, and skips the listening check.
    `version` is that of the caption that the page showed, and `questions` the id of its questions.
    A caller that has `questions_to_ask` already can pass them as `to_ask`.
    """
    actor.require(Role.RATER)
    if assignment.member_id != actor.pk:
        raise PermissionDenied
    require_consent(actor)
    project, assignment.member = actor.project, actor
    if project.rules.require_qualification and has_failed(rater_of(actor)):
        raise PermissionDenied(str(FAILED))

    # All that needs no lock comes first, since SQLite makes every other writer wait for it.
    checks.check_size(caption, answers)
    asked = _asked(project, questions, to_ask or questions_to_ask(project), answers)
    written = Caption(
        project=project,
        clip_id=assignment.clip_id,
        member=actor,
        language=project.language,
        origin=Caption.Origin.GENERATED if generated else Caption.Origin.RATER,
        text=caption.strip(),
        words=spaced_words(caption),
        answers=_by_question(asked, answers),
        events=_events(project, assignment, events),
        asked=asked,
    )
    warnings = checks.find_warnings(actor, assignment, written)
    edits = edits_of(assignment, written)

    with transaction.atomic():
        assignment.lock_clip()
        if not (stored := _stored_state(assignment.pk)):
            raise InputError("This clip has been deleted.")
        assignment.state, assignment.slot, condition = stored[0]
        if assignment.state == Assignment.State.SUBMITTED:
            assignment.condition = condition  # The first submission settled it.
            corrected = _correct(assignment, written, warnings, edits, version)
            return Submission(corrected, created=False)
        if not generated:
            checks.check_listening(project, assignment, heard)
        checks.check_length(project, written.words)
        is_new_draft = condition != assignment.condition  # Another tab has just asked for it.
        if is_new_draft or (assignment.shows_draft and not saw_draft):
            assignment.condition = Assignment.Condition.UNSEEN
        spent = (seconds or 0) if generated else _time_spent(assignment, seconds)
        return Submission(_store(assignment, written, warnings, edits, spent), created=True)


@compiled_once
def _stored_state(assignment_id: int) -> QuerySet[Assignment, tuple[str, int | None, str]]:
    return Assignment.objects.filter(pk=assignment_id).values_list("state", "slot", "condition")


def _events(project: Project, assignment: Assignment, given: Events | None) -> Events:
    if given:
        return clean_events(given, project, assignment.clip.duration)
    if given is None and project.is_timed:
        stored = Caption.objects.filter(annotation__assignment=assignment)
        return stored.values_list("events", flat=True).first() or []
    return []


def _asked(
    project: Project, questions: int | None, to_ask: QuestionSet, answers: Mapping[str, str]
) -> QuestionSet:
    if questions is None and answers and not project.rules.ask_questions:
        return current_questions(project)  # A script may answer them all the same.
    if questions in (None, to_ask.pk):
        return to_ask
    if asked := project.question_sets.filter(pk=questions).first():
        return asked
    raise InputError("The project has never had the questions %(id)s.", id=questions)


def _by_question(asked: QuestionSet, answers: Mapping[str, str]) -> dict[str, str]:
    keys = list(asked.labels)
    if unknown := answers.keys() - keys:
        raise InputError(
            "There is no question %(key)r. This project asks: %(keys)s. "
            "On the rating page, reload; your text is kept.",
            key=min(unknown)[:50], keys=", ".join(keys),
        )  # fmt: skip
    return {key: answers.get(key, "").strip() for key in keys}


def _time_spent(assignment: Assignment, reported: float | None) -> float:
    now = timezone.now()
    if reported is None:
        return (now - assignment.opened_at).total_seconds()
    return min(reported, (now - assignment.created_at).total_seconds())


def _store(
    assignment: Assignment, caption: Caption, warnings: list[str], edits: Edits, seconds: float
) -> Annotation:
    if assignment.is_decoy:
        assignment.release_slot()
    else:
        assignment.take_slot()  # It has none if it was skipped, or its lease ran out.
    if assignment.shows_draft:
        caption.draft, caption.drafted_by = assignment.draft, assignment.drafted_by
    caption.state = _state_for(assignment, edits)
    assignment.state = Assignment.State.SUBMITTED
    update_rows([assignment], ["state", "slot", "condition"])
    caption.save()
    annotation = Annotation.objects.create(
        assignment=assignment,
        caption=caption,
        seconds=seconds,
        warnings=warnings,
        submitted_at=timezone.now(),
        **edits._asdict(),
    )
    assess_submission(caption)
    return annotation


def _correct(
    assignment: Assignment, written: Caption, warnings: list[str], edits: Edits, version: int | None
) -> Annotation:
    locked = Annotation.objects.select_related("caption").select_for_update(no_key=True)
    annotation = locked.filter(assignment=assignment).first()
    if annotation is None:
        raise InputError("An admin has deleted this caption, so it cannot be corrected.")
    caption = annotation.caption
    answers = caption.answers | written.answers  # Keeps answers to questions no longer asked.
    wording: dict[str, Any] = {"text": written.text, "answers": answers, "events": written.events}
    is_same = all(value == getattr(caption, name) for name, value in wording.items())
    is_stale = is_outdated(version, caption.version)
    if is_same and (is_stale or caption.state != Caption.State.RETURNED):
        return annotation
    if caption.state in REVIEWED:
        if wording in caption.revisions.values(*wording):
            return annotation  # A late retry must not undo the admin's edit.
        raise InputError("An admin has reviewed this caption, so it can no longer be corrected.")
    if is_stale:
        raise ConflictError(
            "This clip's caption was changed while your page was open. It now says: “%(text)s”",
            version=caption.version,
            text=caption.text,
        )
    if written.text != caption.text:  # A rule that came later does not apply to what is stored.
        checks.check_length(written.project, written.words)
    caption.revise(**wording, by=assignment.member)
    if caption.state in (Caption.State.RETURNED, Caption.State.DECOY):
        caption.state = _state_for(assignment, edits)
        caption.save(update_fields=["state"])
    annotation.assignment, annotation.warnings = assignment, warnings
    annotation.kept_words, annotation.edited_share, annotation.draft_similarity = edits
    annotation.save(update_fields=["warnings", *Edits._fields])
    assess_submission(caption)
    return annotation


def _state_for(assignment: Assignment, edits: Edits) -> str:
    if assignment.is_decoy:  # However much was changed, the rest may be about the other clip.
        return Caption.State.DECOY if edits.edited_share else Caption.State.REJECTED
    if assignment.is_practice:
        return Caption.State.PRACTICE
    return Caption.State.SURPLUS if assignment.slot is None else Caption.State.UNREVIEWED
