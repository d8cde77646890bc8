"""Review: the queue of annotations, and an admin's decisions on captions and flagged clips."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db import models, transaction
from django.db.models import Case, Exists, F, OuterRef, Prefetch, Q, QuerySet, When
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from annotation.events import Events, clean_events, timeline_of
from annotation.models import (
    Annotation,
    Assessment,
    Assignment,
    Caption,
    Flag,
    Rater,
    Review,
)
from annotation.models.assignments import recount_slots
from annotation.privacy import make_private, make_public
from annotation.questions import question_labels
from annotation.supervision.agreement import agreement_on_times
from annotation.supervision.assessments import DISSIMILAR, PRIORITY_OF_FLAG, assess
from annotation.supervision.search import open_flags
from earmark.errors import InputError
from earmark.text.tokens import words
from projects.models import Clip, Member, Project, Role, audit
from projects.models.slots import lock_clip
from projects.versions import ConflictError, is_outdated

Decision, State = Review.Decision, Caption.State

MAX_TEXT = 5000
OTHERS_SHOWN = 6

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
    if caption.translation_of_id or _is_decoy(caption):  # A translation follows its original.
        return set()
    possible = {
        decision for decision, (states, _) in _TRANSITIONS.items() if caption.state in states
    }
    if not _has_rater_to_correct_it(caption):
        possible.discard(Decision.RETURN)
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
    events: Events | None = None,
    revision: int | None = None,
    version: int | None = None,
) -> Review:
    """Applies a decision and returns its review. `text`, `answers` and `events` are for an edit.

    `version` is the caption's when the admin read it. The API also takes its number of edits, as
    `revision`.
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
        _edit(actor, caption, text, answers or {}, events)
    elif text is not None or answers:
        raise InputError("Only an edit can change a caption's text or answers.")
    elif events is not None:
        raise InputError("Only an edit can change a caption's events.")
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


def _edit(
    actor: Member,
    caption: Caption,
    text: str | None,
    answers: Mapping[str, str],
    events: Events | None,
) -> None:
    """What is None stays. A caption that came with events alone may go on without a text."""
    text = caption.text if text is None else text.strip()
    if events is None or events == caption.events:
        events = caption.events
    else:
        events = clean_events(events, actor.project, caption.clip.duration)
    if not words(text) and (text or caption.text or not events):
        raise InputError("A caption needs at least one word. To remove it, reject it.")
    known = {*caption.answers, *actor.project.questions.values_list("key", flat=True)}
    if unknown := set(answers) - known:
        raise InputError("There is no question with the key %(key)r.", key=min(unknown)[:50])
    changed = {key: new for key, new in answers.items() if new or key in caption.answers}
    caption.revise(text=text, answers=caption.answers | changed, events=events, by=actor.stored)


def _update_slot(actor: Member, caption: Caption) -> None:
    """A rejected annotation frees its slot. Any other holds one, even on a clip that is full."""
    assignment = Assignment.objects.filter(annotation__caption=caption).first()
    if assignment is None:  # Imported captions may count as raters.
        recount_slots(actor.project, actor.project.clips.filter(pk=caption.clip_id))
    elif caption.state == State.REJECTED:
        assignment.release_slot()
    else:
        assignment.retake_slot(even_if_full=True)


class Ruling(models.TextChoices):
    DISMISS = "dismiss", gettext_lazy("Nothing is wrong with it")
    EXCLUDE = "exclude", gettext_lazy("Exclude")
    WITHHOLD = "withhold", gettext_lazy("Keep private")


_RULING_AUDITED: dict[str, str] = {
    Ruling.DISMISS: gettext_noop("Dismissed a clip's flags"),
    Ruling.EXCLUDE: gettext_noop("Excluded a flagged clip"),
    Ruling.WITHHOLD: gettext_noop("Kept a clip private"),
}


@transaction.atomic
def rule_on(*, actor: Member, clip: Clip, ruling: str, was_private: bool = False) -> Clip:
    """Closes the clip's flags. `was_private` is what the admin knew when deciding."""
    actor.require(Role.ADMIN)
    actor.project.lock()
    lock_clip(clip.pk)
    clips = actor.project.clips.filter(pk=clip.pk)
    clip = clips.get()
    is_private = clip.state == Clip.State.PRIVATE
    if is_private and not was_private and ruling != Ruling.WITHHOLD:
        raise InputError("This clip has been flagged as private. Listen to it again, then decide.")
    if ruling == Ruling.WITHHOLD:
        make_private(clip)
    elif ruling == Ruling.EXCLUDE:
        if is_private:  # Studies and exports of older snapshots would play an excluded clip.
            raise InputError("A private clip can be kept private, put back in use or deleted.")
        clips.update(state=Clip.State.EXCLUDED)
    elif is_private:
        make_public(clip)
    clip.flags.filter(resolved_at=None).update(resolved_at=timezone.now())
    recount_slots(actor.project, clips)
    audit(actor, _RULING_AUDITED[ruling], clip)
    return clips.get()


@dataclass(frozen=True)
class ReviewEntry:
    """A caption as a reviewer sees it."""

    caption: Caption
    answers: list[tuple[str, str]]  # Under their questions.
    concerns: list[str]
    decisions: set[str]
    timeline: dict[str, Any] | None = None  # Of its events and the others'.

    @property
    def is_correctable_translation(self) -> bool:
        caption = self.caption
        return (
            caption.translation_of_id is not None
            and caption.state in Caption.COUNTED
            and caption.clip.state == Clip.State.ACTIVE
        )

    @property
    def others(self) -> list[Caption]:
        others = [other for other in self.caption.clip.captions.all() if other != self.caption]
        return others[:OTHERS_SHOWN]

    @cached_property
    def agreement_on_times(self) -> float | None:
        return agreement_on_times(self.caption.events, (other.events for other in self.others))


def queue(project: Project, *, state: str, rater: int | None = None) -> QuerySet[Assessment]:
    """Assessments by priority, highest first. Open flags add to it here, as they change often."""
    assessments = project.assessments.filter(state=state)
    if rater:
        assessments = assessments.filter(member_id=rater)
    flagged = Caption.objects.filter(clip__in=open_flags(project).values("clip_id"))
    flag = Case(When(caption__in=flagged, then=PRIORITY_OF_FLAG), default=0.0)
    return assessments.order_by((F("priority") + flag).desc(), "caption_id")


def with_history(captions: QuerySet[Caption]) -> QuerySet[Caption]:
    """Loads all that `entries` and its template read."""
    flags = Flag.objects.filter(clip=OuterRef("clip"), resolved_at=None)
    return (
        captions.select_related(
            "member__user", "member__rater", "annotation__assignment", "assessment", "asked"
        )
        .annotate(is_flagged=Exists(flags))
        .prefetch_related("revisions__replaced_by__user", "reviews__created_by__user")
    )


def _with_others_of_clip(ids: Sequence[int]) -> list[Caption]:
    """The captions with these ids in order, each with its clip and that clip's other captions."""
    others = Caption.objects.exclude(
        Q(origin=Caption.Origin.TRANSLATED) | Q(state__in=Caption.DISCARDED)
    ).order_by("id")
    captions = with_history(Caption.objects.select_related("clip")).prefetch_related(
        Prefetch("clip__captions", others.select_related("member__user"))
    )
    found = captions.in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]


def entries(project: Project, captions: Iterable[Caption]) -> list[ReviewEntry]:
    labels = question_labels(project)

    def answers(caption: Caption) -> list[tuple[str, str]]:
        prompts = labels | (caption.asked.labels if caption.asked else {})
        keys = dict.fromkeys([*prompts, *caption.answers])
        return [(prompts.get(key, key), text) for key in keys if (text := caption.answers.get(key))]

    return [
        ReviewEntry(
            caption, answers(caption), list(_concerns(caption)), possible_decisions(caption)
        )
        for caption in captions
    ]


def entries_beside_others(
    request: HttpRequest, actor: Member, ids: Sequence[int]
) -> list[ReviewEntry]:
    """For supervision/beside_others.html."""
    return [
        replace(each, timeline=timeline_of(request, actor, own.clip, [own, *each.others]))
        for each in entries(actor.project, _with_others_of_clip(ids))
        for own in [each.caption]
    ]


def _concerns(caption: Caption) -> Iterator[str]:
    if not hasattr(caption, "assessment"):
        return
    if caption.assessment.is_hasty:
        yield _("Too fast")
    if caption.assessment.similarity is not None and caption.assessment.similarity < DISSIMILAR:
        yield _("Unlike the other captions")
    if caption.annotation.is_unchanged_decoy:
        yield str(Assignment.Condition.DECOY.label)
    for key in caption.annotation.warnings:
        yield str(Annotation.Warning(key).label)
    if getattr(caption, "is_flagged", False):
        yield _("Clip is flagged")
