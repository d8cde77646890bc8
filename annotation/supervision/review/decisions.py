"""An admin's decisions on captions."""

from collections.abc import Mapping

from django.db import transaction
from django.utils.translation import gettext_noop

from annotation.models import Assignment, Caption, Rater, Review
from annotation.slots import lock_clip, recount_slots, release_slot, retake_slot
from annotation.supervision.assessments import assess
from earmark.errors import InputError
from earmark.text.tokens import words
from projects.audit import audit
from projects.models import Member, Role
from projects.versions import ConflictError, is_outdated

Decision, State = Review.Decision, Caption.State

MAX_TEXT = 5000

# For each decision, the states that it can be made in and the state that it leads to.
_TRANSITIONS: dict[str, tuple[set[str], str]] = {
    Decision.ACCEPT: ({State.UNREVIEWED, State.RETURNED, State.REJECTED}, State.ACCEPTED),
    Decision.TAKE_IN: ({State.SURPLUS}, State.ACCEPTED),
    Decision.EDIT: ({State.UNREVIEWED, State.RETURNED, State.ACCEPTED}, State.ACCEPTED),
    Decision.RETURN: ({State.UNREVIEWED, State.ACCEPTED}, State.RETURNED),
    Decision.REJECT: ({*Caption.COUNTED, State.RETURNED, State.SURPLUS}, State.REJECTED),
}
_AUDITED: dict[str, str] = {
    Decision.ACCEPT: gettext_noop("Accepted a caption"),
    Decision.TAKE_IN: gettext_noop("Took in a surplus caption"),
    Decision.EDIT: gettext_noop("Edited a caption"),
    Decision.RETURN: gettext_noop("Sent a caption back"),
    Decision.REJECT: gettext_noop("Rejected a caption"),
}


def possible_decisions(caption: Caption) -> set[str]:
    possible = {
        decision for decision, (states, _) in _TRANSITIONS.items() if caption.state in states
    }
    if not _has_rater_to_correct_it(caption):
        possible.discard(Decision.RETURN)
    if caption.translation_of_id:  # It follows its original, and is corrected beside it.
        possible.clear()
    if _is_decoy(caption):
        possible.clear()
    return possible


@transaction.atomic
def decide(
    *,
    actor: Member,
    caption: Caption,
    decision: str,
    comment: str = "",
    text: str | None = None,
    answers: Mapping[str, str] | None = None,
    revision: int | None = None,
    version: int | None = None,
) -> Review:
    """Applies a decision and returns its review. `text` and `answers` are for an edit.

    `version` is the caption's when the admin read it. `revision` counts only its edits.
    """
    actor.require(Role.ADMIN)
    lock_clip(caption.clip_id)
    caption = actor.project.captions.get(pk=caption.pk)
    if is_outdated(version, caption.version):
        raise ConflictError(
            "This caption was changed while your page was open. It is now “%(state)s”, and says: "
            "“%(text)s”",
            version=caption.version,
            state=caption.get_state_display(),
            text=caption.text,
        )
    _check(caption, decision, comment, revision)
    if decision == Decision.EDIT:
        _edit(actor, caption, caption.text if text is None else text.strip(), answers or {})
    elif text is not None or answers:
        raise InputError("Only an edit can change a caption's text or answers.")
    caption.state = _TRANSITIONS[decision][1]
    caption.save(update_fields=["state"])
    _update_slot(actor, caption)
    assess([caption.clip_id])
    audit(actor, _AUDITED[decision], caption.clip)
    return caption.reviews.create(
        decision=decision, comment=comment.strip(), created_by=actor.stored
    )


def _is_decoy(caption: Caption) -> bool:
    return hasattr(caption, "annotation") and caption.annotation.assignment.is_decoy


def _has_rater_to_correct_it(caption: Caption) -> bool:
    """Whether its author can come back to it. A crowd participant leaves after their batch."""
    author = caption.member if hasattr(caption, "annotation") else None
    if not (author and author.is_active and author.is_rater):
        return False
    return not hasattr(author, "rater") or (
        author.rater.quota is None and author.rater.qualification != Rater.Qualification.FAILED
    )


def _check(caption: Caption, decision: str, comment: str, revision: int | None) -> None:
    if revision is not None and revision != caption.revisions.count():
        raise InputError("This caption was changed while you were reading it. Read it again.")
    if caption.translation_of_id:
        raise InputError("This is a translation. Review its original, or correct it.")
    if _is_decoy(caption):
        raise InputError("This began as another clip's draft, so it cannot be kept.")
    if decision not in possible_decisions(caption):
        if decision == Decision.RETURN and caption.state in _TRANSITIONS[decision][0]:
            raise InputError("No rater will come back to this caption. Edit or reject it instead.")
        raise InputError(
            "This cannot be done to a caption whose state is “%(state)s”.",
            state=caption.get_state_display(),
        )
    if decision == Decision.RETURN and not comment.strip():
        raise InputError("Write a comment, so that the rater knows what to change.")


def _edit(actor: Member, caption: Caption, text: str, answers: Mapping[str, str]) -> None:
    if not words(text):
        raise InputError("A caption needs at least one word. To remove it, reject it.")
    known = {*caption.answers, *actor.project.questions.values_list("key", flat=True)}
    if unknown := set(answers) - known:
        raise InputError("There is no question with the key %(key)r.", key=min(unknown)[:50])
    changed = {key: new for key, new in answers.items() if new or key in caption.answers}
    caption.revise(text=text, answers=caption.answers | changed, by=actor.stored)


def _update_slot(actor: Member, caption: Caption) -> None:
    """A rejected annotation frees its slot. Any other holds one, even on a clip that is full."""
    assignment = Assignment.objects.filter(annotation__caption=caption).first()
    if assignment is None:  # Imported captions may count as raters.
        recount_slots(actor.project, actor.project.clips.filter(pk=caption.clip_id))
    elif caption.state == State.REJECTED:
        release_slot(assignment)
    else:
        retake_slot(assignment, even_if_full=True)
