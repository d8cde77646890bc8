"""Assigns clips to raters.

Each transaction here locks one rater and then one clip at most, so none can deadlock another.
"""

from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.crowds.participants import keep_place
from annotation.drafts import set_condition
from annotation.headphones.checking import require_headphones
from annotation.models import Assignment, Rater
from annotation.rating.eligibility import clip_state_for, rater_of, record_skip, require_consent
from projects.bulk import update_rows
from projects.models import Clip, Member, Role
from projects.models.clips import ClipQuerySet
from projects.models.slots import lease_end, lock_clip
from projects.queries import compiled_once, unsynced_transaction

State = Assignment.State
Qualification = Rater.Qualification


class _TryAgainError(Exception):
    """Another request changed the clip between our choosing it and locking it."""


def next_assignment(*, actor: Member) -> Assignment | None:
    """The rater's open assignment, or a new one, or None when nothing is left for them."""
    assignment = _reserve(actor, State.OPEN)
    while assignment is None and _release_one_held_ahead(actor):
        assignment = _reserve(actor, State.OPEN)
    return assignment


def assignment_ahead(*, actor: Member) -> Assignment | None:
    """Holds the clip that will come after the open one, so that a page can load it meanwhile."""
    return _reserve(actor, State.AHEAD)


def skip_assignment(*, actor: Member, assignment: Assignment) -> None:
    """Frees the slot for someone else. This rater is not offered the clip again."""
    actor.require(Role.RATER)
    actor.assignments.filter(pk=assignment.pk).release(State.SKIPPED)
    record_skip(actor, actor.assignments.all())


def find_open_clip(rater: Rater) -> Clip | None:
    """An open clip that is new to the rater. The cursor saves rescanning what they have done.

    Clips that are put first have no cursor, so that one that reopens goes out again at once.
    """
    member = rater.member
    keys = member.project_id, member.pk
    first = _first_put_first(*keys) if member.project.rules.has_first_clips else []
    found = first or _first_after(*keys, rater.cursor) or _first_after(*keys, 0)
    return found[0] if found else None


def _reserve(actor: Member, state: str) -> Assignment | None:
    actor.require(Role.RATER)
    require_consent(actor)
    if actor.project.rules.require_headphones:
        require_headphones(actor)
    if state == State.OPEN and _others_overdue(actor.pk, timezone.now()):
        Assignment.objects.overdue().exclude(member=actor).release(State.EXPIRED)
    while True:
        try:
            return _try_to_reserve(actor, state)
        except _TryAgainError:
            continue


def _try_to_reserve(actor: Member, state: str) -> Assignment | None:
    with unsynced_transaction():
        (rater,) = _locked_rater(actor.pk) or _locked_rater(rater_of(actor).member_id)
        rater.member = actor
        if _lacks_place(rater):
            return None
        held = {assignment.state: assignment for assignment in _held_by(actor.pk)}
        assignment = held.get(state) or held.get(State.AHEAD)
        wanted = clip_state_for(rater)
        if assignment is None and wanted == Clip.State.PRACTICE:
            return _assign_practice(rater, state)
        if assignment is None:
            return _assign_next(rater, state, already_held=len(held)) if wanted else None
        if (clip := next(iter(_locked_clip(assignment.clip_id)), None)) is None:
            raise _TryAgainError
        assignment.clip, assignment.member = clip, actor
        # The clip may have been withdrawn since, or the rater have passed, failed or been stopped.
        if clip.state == wanted and assignment.is_practice == (wanted == Clip.State.PRACTICE):
            return _renew(assignment, actor, state)
    actor.assignments.filter(pk=assignment.pk, state=assignment.state).release(State.EXPIRED)
    raise _TryAgainError


def _lacks_place(rater: Rater) -> bool:
    """Whether they came through a crowd link, and neither hold nor can get one of its places."""
    return rater.quota is not None and not keep_place(rater.member, Role.RATER)


def _renew(assignment: Assignment, member: Member, state: str) -> Assignment:
    unchanged = Assignment.objects.filter(pk=assignment.pk, state=assignment.state)
    if assignment.state != state:
        assignment.state, assignment.opened_at = state, timezone.now()
    assignment.expires_at = lease_end()
    draft = set_condition(assignment, member)  # Its clip may have been drafted meanwhile.
    if not unchanged.update(
        state=state, opened_at=assignment.opened_at, expires_at=assignment.expires_at, **draft
    ):
        raise _TryAgainError
    return assignment


def _assign_next(rater: Rater, state: str, *, already_held: int) -> Assignment | None:
    if not _is_under_quota(rater, already_held) or (clip := find_open_clip(rater)) is None:
        return None
    if not clip.is_first:
        rater.cursor = clip.pk
        update_rows([rater], ["cursor"])
    return _assign(rater.member, clip, state, is_practice=False)


def _assign_practice(rater: Rater, state: str) -> Assignment | None:
    clip = _unseen_clips(rater.member.project_id, rater.member_id).for_practice().first()
    if state == State.OPEN:
        rater.qualification = Qualification.PRACTISING if clip else Qualification.WAITING
        rater.save(update_fields=["qualification"])
    return _assign(rater.member, clip, state, is_practice=True) if clip else None


def _assign(member: Member, clip: Clip, state: str, *, is_practice: bool) -> Assignment:
    lock_clip(clip.pk)
    earlier = next(iter(_assignment_of(clip.pk, member.pk)), None)
    if earlier and earlier.state != State.EXPIRED:
        raise _TryAgainError  # Its late submission has just come in.
    assignment = earlier or Assignment()
    assignment.clip, assignment.member, assignment.is_practice = clip, member, is_practice
    if not (is_practice or assignment.take_slot()):
        raise _TryAgainError
    assignment.state, assignment.opened_at = state, timezone.now()
    assignment.expires_at = lease_end()
    set_condition(assignment, member)
    assignment.save()
    return assignment


def _is_under_quota(rater: Rater, already_held: int = 0) -> bool:
    assignments = rater.member.assignments
    return rater.quota is None or assignments.done().count() + already_held < rater.quota


def _unseen_clips(project_id: int, member_id: int) -> ClipQuerySet:
    """The clips that the member has not had, or has only let expire."""
    seen = Assignment.objects.not_expired().filter(member=member_id, clip=OuterRef("pk"))
    return Clip.objects.filter(~Exists(seen), project=project_id)


def _release_one_held_ahead(actor: Member) -> bool:
    """Frees a clip that another rater has only preloaded, if this one could take it."""
    rater = rater_of(actor)
    may_rate = clip_state_for(rater) == Clip.State.ACTIVE and _is_under_quota(rater)
    if not may_rate or _lacks_place(rater):
        return False
    waiting = Assignment.objects.filter(state=State.AHEAD, slot__isnull=False)
    unseen = _unseen_clips(actor.project_id, actor.pk)
    found = waiting.filter(Exists(unseen.filter(pk=OuterRef("clip")))).first()
    if found:
        waiting.filter(pk=found.pk).release(State.EXPIRED)
    return found is not None


@compiled_once
def _others_overdue(member_id: int, now: datetime) -> QuerySet[Assignment, int]:
    overdue = Assignment.objects.overdue(now).exclude(member=member_id)
    return overdue.values_list("pk", flat=True)[:1]


@compiled_once
def _locked_rater(member_id: int) -> QuerySet[Rater]:
    return Rater.objects.select_for_update().filter(member=member_id)


@compiled_once
def _held_by(member_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.held().filter(member=member_id)


@compiled_once
def _locked_clip(clip_id: int) -> QuerySet[Clip]:
    return Clip.objects.select_for_update(no_key=True).filter(pk=clip_id)


@compiled_once
def _first_put_first(project_id: int, member_id: int) -> QuerySet[Clip]:
    clips = _unseen_clips(project_id, member_id).with_open_slot()
    return clips.filter(is_first=True).order_by("pk")[:1]


@compiled_once
def _first_after(project_id: int, member_id: int, cursor: int) -> QuerySet[Clip]:
    clips = _unseen_clips(project_id, member_id).with_open_slot()
    return clips.filter(pk__gt=cursor).order_by("pk")[:1]


@compiled_once
def _assignment_of(clip_id: int, member_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(clip=clip_id, member=member_id)
