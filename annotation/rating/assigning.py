"""Hands out clips.

Each transaction here locks one rater and then one clip at most, so none can deadlock another.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.models import Assignment
from annotation.models.raters import Rater
from annotation.rating import queries
from annotation.rating.admission import is_on_trial, rater_of, require_consent
from annotation.slots import lock_clip, release_slot, take_slot
from projects.models import Clip, Member, Role

State = Assignment.State
Qualification = Rater.Qualification

LEASE = timedelta(minutes=30)


class _TryAgainError(Exception):
    """Another request changed the clip between our choosing it and locking it."""


def next_assignment(*, actor: Member) -> Assignment | None:
    """The rater's open assignment, or a new one, or None when nothing is left for them."""
    assignment = _hold(actor, State.OPEN)
    while assignment is None and _reclaim_from_ahead(actor):
        assignment = _hold(actor, State.OPEN)
    return assignment


def assignment_ahead(*, actor: Member) -> Assignment | None:
    """Holds the clip that will come after the open one, so that a page can load it meanwhile."""
    return _hold(actor, State.AHEAD)


def skip_assignment(*, actor: Member, assignment: Assignment) -> None:
    """The slot goes to someone else, and this rater is not offered the clip again."""
    actor.require(Role.RATER)
    unfinished = actor.assignments.exclude(state=State.SUBMITTED)
    _give_up(unfinished.filter(pk=assignment.pk), State.SKIPPED)


def find_open_clip(rater: Rater) -> Clip | None:
    """Without the cursor, a search would step over all that this rater has done before others."""
    member = rater.member
    return queries.open_clip_after(member, rater.cursor) or queries.open_clip_after(member, 0)


def _hold(actor: Member, state: str) -> Assignment | None:
    actor.require(Role.RATER)
    require_consent(actor)
    if state == State.OPEN and queries.is_any_overdue():
        held = Assignment.objects.filter(state__in=Assignment.HELD).exclude(member=actor)
        _give_up(held.filter(expires_at__lt=timezone.now()), State.EXPIRED)
    while True:
        try:
            return _try_to_hold(actor, state)
        except _TryAgainError:
            continue


def _try_to_hold(actor: Member, state: str) -> Assignment | None:
    with transaction.atomic():
        rater = queries.locked_rater(actor)
        rater.member = actor
        held = queries.held_by(actor)
        assignment = held.get(state) or held.get(State.AHEAD)
        if assignment is None:
            return _hand_out(rater, state, already_held=len(held))
        if (clip := queries.locked_clip(assignment.clip_id)) is None:
            raise _TryAgainError
        assignment.clip = clip
        if _may_keep(rater, assignment):
            return _renew(assignment, state)
    _give_up(actor.assignments.filter(pk=assignment.pk, state=assignment.state), State.EXPIRED)
    raise _TryAgainError


def _may_keep(rater: Rater, assignment: Assignment) -> bool:
    """The clip may have been withdrawn since it was handed out, or the rater passed or failed."""
    if is_on_trial(rater):
        is_failed = rater.qualification == Qualification.FAILED
        wanted = None if is_failed else Clip.State.PRACTICE
    else:
        wanted = Clip.State.ACTIVE
    return assignment.clip.state == wanted and assignment.is_practice == is_on_trial(rater)


def _renew(assignment: Assignment, state: str) -> Assignment:
    before, now = assignment.state, timezone.now()
    if before != state:
        assignment.opened_at = now
    assignment.state, assignment.expires_at = state, now + LEASE
    if not queries.renew(assignment, if_still=before):
        raise _TryAgainError
    return assignment


def _hand_out(rater: Rater, state: str, *, already_held: int) -> Assignment | None:
    if is_on_trial(rater):
        return _hand_out_practice(rater, state)
    if not _has_room(rater, already_held):
        return None
    clip = find_open_clip(rater)
    if clip is None:
        return None
    slot = take_slot(clip.pk)
    if slot is None:
        raise _TryAgainError
    queries.move_cursor(rater, clip.pk)
    return _assign(rater.member, clip, state, slot)


def _hand_out_practice(rater: Rater, state: str) -> Assignment | None:
    if rater.qualification == Qualification.FAILED:
        return None
    clip = _new_to(rater.member).filter(state=Clip.State.PRACTICE).exclude(audio="").first()
    if state == State.OPEN:
        rater.qualification = Qualification.PRACTISING if clip else Qualification.WAITING
        rater.save(update_fields=["qualification"])
    if clip is None:
        return None
    lock_clip(clip.pk)
    return _assign(rater.member, clip, state, slot=None)


def _assign(member: Member, clip: Clip, state: str, slot: int | None) -> Assignment:
    now = timezone.now()
    if queries.stored_assignment(member, clip.pk) is None:
        assignment = Assignment(member=member)
    elif (assignment := member.assignments.get(clip=clip)).state != State.EXPIRED:
        raise _TryAgainError  # Its late submission has just come in.
    assignment.clip, assignment.slot, assignment.is_practice = clip, slot, slot is None
    assignment.state, assignment.opened_at, assignment.expires_at = state, now, now + LEASE
    assignment.save()
    return assignment


def _has_room(rater: Rater, already_held: int = 0) -> bool:
    return rater.quota is None or queries.clips_done(rater.member) + already_held < rater.quota


def _new_to(member: Member) -> QuerySet[Clip]:
    seen = member.assignments.filter(clip=OuterRef("pk")).exclude(state=State.EXPIRED)
    return member.project.clips.filter(~Exists(seen))


def _reclaim_from_ahead(actor: Member) -> bool:
    """No one is sent home while a clip that they could do is only waiting in another's line."""
    rater = rater_of(actor)
    if is_on_trial(rater) or not _has_room(rater):
        return False
    waiting = Assignment.objects.filter(state=State.AHEAD, slot__isnull=False)
    found = waiting.filter(Exists(_new_to(actor).filter(pk=OuterRef("clip")))).first()
    if found:
        _give_up(waiting.filter(pk=found.pk), State.EXPIRED)
    return found is not None


def _give_up(assignments: QuerySet[Assignment], state: str) -> None:
    for assignment in assignments:
        with transaction.atomic():
            lock_clip(assignment.clip_id)
            if assignments.filter(pk=assignment.pk).update(state=state):
                release_slot(assignment)
