"""Admits Prolific participants through a crowd link."""

from django.db import transaction
from django.urls import reverse

from annotation.crowds.places import current_participation, make_room
from annotation.crowds.tasks import task_of
from annotation.models import CrowdLink, HeadphoneCheck, Participant
from earmark.errors import InputError
from projects.models import Member, Role
from projects.models.secrets import hash_secret, new_secret
from projects.people.members import create_user, enrol


def entry_path(secret: str) -> str:
    return reverse("crowd", args=[secret])


def find_crowd_link(secret: str) -> CrowdLink | None:
    return CrowdLink.objects.filter(secret_hash=hash_secret(secret)).first()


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
    if participation := batches.filter(session_id=session_id).first():
        return _resume(participation)
    if batches.count() >= link.batches_per_person:
        raise InputError(
            "You have already taken part in this study. Please return this submission on Prolific."
        )

    link.lock()
    abandoned = participations.filter(link__role=link.role).at_work()
    abandoned.update(outcome=Participant.Outcome.DROPPED_OUT)
    task = task_of(link)
    has_room = link.is_open and make_room(link)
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


def _resume(participation: Participant) -> Member:
    """Signs them in again, unless they have begun a later batch."""
    if participation == current_participation(participation.member, participation.link.role):
        return participation.member
    if code := participation.code_given:
        raise InputError(
            "You have finished this study. Your completion code is %(code)s.", code=code
        )
    raise InputError(
        "You have already taken part in this study. Please return this submission on Prolific."
    )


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
