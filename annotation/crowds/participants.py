"""Admits participants, keeps track of a link's places, and records how each batch ends.

Only someone who holds a place gets work. Prolific sends a replacement as soon as someone returns a
study, and does not tell the site who that was. So at a full link, a place passes from whoever has
been idle longest. If that was the wrong person, they take the next such place with their next
request.

A code is stored when it is given. After that, nothing changes it or the outcome that earned it.
"""

from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from urllib.parse import urlencode

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.crowds.tasks import task_of
from annotation.models import CrowdLink, HeadphoneCheck, Participant
from annotation.models.crowds import ParticipantQuerySet
from annotation.rating.eligibility import is_stopped
from earmark.errors import InputError
from projects.models import Member, Project, Role, User
from projects.models.secrets import new_secret
from projects.models.slots import LEASE
from projects.people.members import create_user, enrol

Outcome = Participant.Outcome

COMPLETION_PAGE = "https://app.prolific.com/submissions/complete"
HELD_FOR = timedelta(minutes=3)  # How long one who has submitted work may idle and keep a place.


def current_participation(member: Member, role: str | None = None) -> Participant | None:
    """The member's latest participation in `role`, or in any. Only that one gets work."""
    participations = member.participations.select_related("link").order_by("id")
    return (participations.filter(link__role=role) if role else participations).last()


@transaction.atomic
def keep_place(member: Member, role: Role | None = None) -> bool:
    """Whether the member may be given work. A participant who lost their place tries for another.

    At a closed link, only those who were away in the middle of their batch can get one. Someone
    who was stopped for skipping gets none, or each reload would take another's.
    """
    participation = current_participation(member, role)
    if participation is None:
        return True
    if participation.has_ended or (participation.outcome == Outcome.SKIPPED and is_stopped(member)):
        return False
    if participation.outcome != Outcome.WORKING:
        link = participation.link
        link.lock()
        may_return = link.is_open or participation.outcome == Outcome.DROPPED_OUT
        if not (may_return and _make_room(link)):
            return False
    unchanged = _row(participation).filter(outcome=participation.outcome)
    is_kept = unchanged.update(outcome=Outcome.WORKING, active_at=timezone.now())
    return bool(is_kept) or keep_place(member, role)


def _make_room(link: CrowdLink) -> bool:
    """Whether a place is free, or could be freed. The caller has locked the link."""
    record_dropouts(link.project)
    free = link.max_participants - link.participants.with_a_place().count()
    if free:
        return free > 0
    may_have_left = Q(done=0) | Q(active_at__lt=timezone.now() - HELD_FOR)
    idle = link.participants.at_work().filter(may_have_left)
    longest = idle.order_by("active_at").first()
    if not (longest and idle.filter(pk=longest.pk).update(outcome=Outcome.DROPPED_OUT)):
        return False
    task_of(link).release_work(longest.member)
    return True


def record_dropouts(project: Project) -> None:
    """Frees the places of those who have gone away."""
    at_work = Participant.objects.filter(link__project=project).at_work()
    at_work.filter(active_at__lt=timezone.now() - LEASE).update(outcome=Outcome.DROPPED_OUT)


@transaction.atomic
def admit(*, link: CrowdLink, prolific_id: str, study_id: str, session_id: str) -> Member:
    """Returns the participant's member.

    It is the same one through every link, so that no one gets a clip twice or judges their own.
    """
    link.project.lock()  # One at a time.
    participations = Participant.objects.filter(link__project=link.project, prolific_id=prolific_id)
    earlier = participations.first()
    if earlier and not _is_only_a_participant(earlier.member):
        raise InputError("This link can no longer sign you in. Write to the researcher.")
    # Participants' ids get passed around; the id of their submission does not.
    batches = participations.filter(link=link)
    if begun := batches.filter(session_id=session_id).first():
        if begun == current_participation(begun.member, link.role):
            return begun.member
        if code := begun.code_given:  # They have started a later batch since.
            raise InputError(
                "You have finished this study. Your completion code is %(code)s.", code=code
            )
    if begun or batches.count() >= link.batches_per_person:
        raise InputError(
            "You have already taken part in this study. Please return this submission on Prolific."
        )

    link.lock()
    abandoned = participations.filter(link__role=link.role).at_work()
    abandoned.update(outcome=Participant.Outcome.DROPPED_OUT)
    task = task_of(link)
    has_room = link.is_open and _make_room(link)
    if link.is_open and not has_room and link.participants.at_work().exists():
        raise InputError(
            "Every place is taken just now. Try again in three minutes, when one may be free. "
            "If not, please return the study on Prolific."
        )
    if not (has_room and task.has_work()):
        raise InputError("This study has no places left. Please return it on Prolific.")
    user = earlier.member.user if earlier else create_user(f"participant-{new_secret()[:8]}")
    member = enrol(link.project, user, Role(link.role))
    link.participants.create(
        member=member, prolific_id=prolific_id, study_id=study_id, session_id=session_id
    )
    HeadphoneCheck.objects.filter(member=member).delete()  # They may have other equipment today.
    task.begin(member)
    return member


@transaction.atomic
def admit_listener(*, link: CrowdLink, name: str, known: Member | None = None) -> Member:
    """Admits someone by a study's own link. A `known` listener goes on, or begins a new batch."""
    link.project.lock()
    link.lock()
    require_welcome(link, known)
    if known and _is_in_batch(known, link):
        return known
    member = known or enrol(link.project, create_user(_account_name(name)), Role(link.role))
    member.participations.at_work().update(outcome=Outcome.DROPPED_OUT)
    link.participants.create(member=member)
    task_of(link).begin(member)
    return member


def require_welcome(link: CrowdLink, known: Member | None) -> None:
    """Refuses a listener whom a study's own link has nothing for."""
    if known and _is_in_batch(known, link):
        return
    if not link.is_open:
        raise InputError("This link has been closed. Thank you for coming.")
    if not task_of(link).has_work():
        raise InputError("This study needs no more listeners. Thank you for coming.")


def listener_signed_in(user: object, project: Project) -> Member | None:
    """The user's membership, if they are a listener of the project and nothing more."""
    member = project.members.filter(user=user).first() if isinstance(user, User) else None
    return member if member and is_listener(member) and _is_only_a_participant(member) else None


def is_listener(member: Member) -> bool:
    """Whether a study's own link is all that let them in."""
    return member.roles == [Role.EVALUATOR] and member.participations.by_name().exists()


def given_name(listener: Member) -> str:
    return listener.user.name.rpartition(" #")[0]


def _account_name(name: str) -> str:
    """Always numbered, so that a stranger takes neither an account's name nor a future member's."""
    names = (f"{User.normalize_username(name)[:140]} #{number}" for number in count(1))
    return next(each for each in names if not User.objects.named(each).exists())


def _is_in_batch(member: Member, link: CrowdLink) -> bool:
    current = current_participation(member, link.role)
    return current is not None and current.link == link and not current.has_ended


def _is_only_a_participant(member: Member) -> bool:
    """Whether the account has just the roles that links gave it. A link signs in to no other."""
    user = member.user
    return (
        member.is_active
        and user.is_active
        and set(member.roles) == set(member.participations.values_list("link__role", flat=True))
        and not user.is_site_admin
        and user.memberships.count() == 1
    )


@dataclass(frozen=True)
class Ending:
    """What someone is told once there is no more for them to do."""

    closing: str = ""
    completion_code: str = ""

    @property
    def completion_url(self) -> str:
        code = self.completion_code
        return code and f"{COMPLETION_PAGE}?{urlencode({'cc': code})}"


def record_activity(member: Member, role: Role, *, has_work: bool) -> None:
    """Counts what a participant has done when they ask for work. Without any, their batch ends."""
    participation = current_participation(member, role)
    if participation is None or participation.outcome != Outcome.WORKING:
        return
    link, now = participation.link, timezone.now()
    # Work on a study or a clip that has been deleted since is still to be paid.
    done = max(task_of(link).count_submitted(participation), participation.done)
    outcome = Outcome.WORKING if has_work else _outcome_at_the_end(participation, done)
    changes = {"done": done, "active_at": now, "outcome": outcome}
    if outcome == Outcome.FINISHED:
        changes |= {"finished_at": now, "code_given": link.completion_code}
    _row(participation).at_work().update(**changes)


def _outcome_at_the_end(participation: Participant, done: int) -> Outcome:
    """If work runs out early, the code goes to those who answered or flagged at least half."""
    link, member = participation.link, participation.member
    if done >= link.batch_size:
        return Outcome.FINISHED
    unanswered = list(task_of(link).skipped_clips(participation))
    flags = set(member.flags.values_list("clip", flat=True))
    flagged = sum(clip in flags for clip in unanswered)
    if is_stopped(member) or len(unanswered) - flagged > done + flagged:
        return Outcome.SKIPPED
    return Outcome.FINISHED if done or flagged else Outcome.NO_WORK


def record_refusal(member: Member) -> None:
    """Frees the place of a participant who does not consent. They may still change their mind."""
    participation = current_participation(member)
    if participation and not participation.has_ended:
        _row(participation).update(outcome=Outcome.DECLINED)


def require_place(member: Member) -> None:
    """Refuses a participant whose batch is still to be done, and who cannot get a place for it."""
    participation = current_participation(member)
    if participation and not participation.has_ended and not keep_place(member):
        if participation.link.asks_name:
            raise InputError("This link has been closed. Thank you for coming.")
        raise InputError("This study has no places left. Please return it on Prolific.")


def record_screening_out(member: Member) -> None:
    """Ends the batch of a participant who has failed a headphone check that their task requires."""
    participation = current_participation(member)
    if participation and task_of(participation.link).requires_headphones:
        _row(participation).at_work().update(
            outcome=Outcome.SCREENED_OUT,
            active_at=timezone.now(),
            code_given=participation.link.screen_out_code,
        )


def has_left_with_screen_out_code(member: Member) -> bool:
    participation = current_participation(member)
    return bool(
        participation and participation.outcome == Outcome.SCREENED_OUT and participation.code_given
    )


def undo_screening_out(member: Member) -> None:
    """Lets a participant who was given no code come back, like one who has been away."""
    if has_left_with_screen_out_code(member):
        raise InputError(
            "This participant was given the code for a failed check, and is to be paid for that. "
            "They can take the check again through a new link."
        )
    if participation := current_participation(member):
        _row(participation).filter(outcome=Outcome.SCREENED_OUT).update(outcome=Outcome.DROPPED_OUT)


def ending_of(member: Member, role: Role | None = None) -> Ending:
    """How the member's batch ended. It is empty for one at work, and for an invited member."""
    participation = current_participation(member, role)
    if participation is None:
        return Ending()
    if participation.link.asks_name:
        is_done = participation.done >= participation.link.batch_size
        more = _("Thank you, you have done your share. To hear more, open the study's link again.")
        return Ending(more if is_done and task_of(participation.link).has_work() else "")
    if code := participation.code_given:
        return Ending(_("Thank you. Return to Prolific to record that you have finished."), code)
    closings: dict[str, str] = {
        Outcome.SCREENED_OUT: _("Please return the study on Prolific."),
        Outcome.SKIPPED: _(
            "You skipped more than you answered, so there is no completion code. "
            "Please return the study on Prolific."
        ),
        Outcome.NO_WORK: _("Sorry, no work is left for you. Please return the study on Prolific."),
        Outcome.DECLINED: _("This study has no places left. Please return it on Prolific."),
        Outcome.DROPPED_OUT: _(
            "Your place went to someone else while you were away. Reload this page in three "
            "minutes. If there is still none, write to the researcher on Prolific."
        ),
    }
    return Ending(closings.get(participation.outcome, ""))


def _row(participation: Participant) -> ParticipantQuerySet:
    return Participant.objects.filter(pk=participation.pk)
