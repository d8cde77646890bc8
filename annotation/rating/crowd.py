"""Admits Prolific participants, and sends them back with their completion code."""

from urllib.parse import urlencode

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from annotation.models import Assignment, CrowdLink, Participant, Rater
from ml.errors import InputError
from projects.models import Member, Project, Role
from projects.models.secrets import hash_secret, new_secret
from projects.models.slots import LEASE
from projects.people.members import create_user, enrol

Outcome = Participant.Outcome

_DONE_AND_SKIPPED = (Assignment.State.SUBMITTED, Assignment.State.SKIPPED)
COMPLETION_PAGE = "https://app.prolific.com/submissions/complete"
# Prolific fills these in for each participant.
PLACEHOLDERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def entry_path(secret: str) -> str:
    return reverse("crowd", args=[secret])


def find_crowd_link(secret: str) -> CrowdLink | None:
    return CrowdLink.objects.filter(secret_hash=hash_secret(secret)).first()


@transaction.atomic
def admit(*, link: CrowdLink, prolific_id: str, study_id: str, session_id: str) -> Member:
    """Returns the participant's member, always the same one so that no clip gets them twice."""
    link.project.lock()  # One at a time.
    participations = Participant.objects.filter(link__project=link.project, prolific_id=prolific_id)
    earlier = participations.first()
    if earlier and not _is_only_a_participant(earlier.member):
        raise InputError("This link can no longer sign you in. Write to the researcher.")
    if participation := participations.filter(link=link).first():
        # Participants' ids get passed around; the id of their submission does not.
        if participation.session_id != session_id:
            raise InputError("You have already taken part in this study.")
        return participation.member

    has_clips = link.project.clips.with_open_slot().exists()
    record_dropouts(link.project)
    taken = link.participants.filter(outcome__in=Participant.WITH_A_PLACE).count()
    if not (link.is_open and has_clips and taken < link.max_participants):
        raise InputError("This study has no places left. Please return it on Prolific.")
    if earlier:
        member = earlier.member
    else:
        member = enrol(link.project, create_user(f"participant-{new_secret()[:8]}"), Role.RATER)
    link.participants.create(
        member=member, prolific_id=prolific_id, study_id=study_id, session_id=session_id
    )
    quota = member.assignments.done().count() + link.batch_size
    Rater.objects.update_or_create(member=member, defaults={"quota": quota})
    return member


def record_activity(member: Member, *, has_work: bool) -> None:
    """Updates a participant's outcome when they ask for a clip. Without one, their turn ends.

    Clips may run out before the batch is done, which is not their fault unless they skipped them.
    """
    now = timezone.now()
    for participation in member.participations.filter(finished_at=None):
        since = member.assignments.filter(created_at__gte=participation.created_at)
        participation.active_at, participation.outcome = now, Outcome.WORKING
        if not has_work:
            done, skipped = (since.filter(state=state).count() for state in _DONE_AND_SKIPPED)
            is_earned = done >= min(participation.link.batch_size, skipped)
            participation.outcome = Outcome.FINISHED if is_earned else Outcome.SKIPPED
            participation.finished_at = now if is_earned else None
        participation.save(update_fields=["active_at", "outcome", "finished_at"])


def record_refusal(member: Member) -> None:
    """Frees the place of a participant who does not consent. They may still change their mind."""
    member.participations.filter(finished_at=None).update(outcome=Outcome.DECLINED)


def record_dropouts(project: Project) -> None:
    """Frees the places of those who have gone away. One who comes back can still finish."""
    working = Participant.objects.filter(link__project=project, outcome=Outcome.WORKING)
    working.filter(active_at__lt=timezone.now() - LEASE).update(outcome=Outcome.DROPPED_OUT)


def has_skipped_too_much(member: Member) -> bool:
    participation = member.participations.order_by("id").last()
    return participation is not None and participation.outcome == Outcome.SKIPPED


def earned_code(member: Member) -> str:
    participation = member.participations.select_related("link").order_by("id").last()
    return participation.link.completion_code if participation and participation.finished_at else ""


def completion_url(code: str) -> str:
    return f"{COMPLETION_PAGE}?{urlencode({'cc': code})}"


def _is_only_a_participant(member: Member) -> bool:
    """Whether the account is only a rater here. A crowd link must not sign in to any other."""
    user = member.user
    return (
        member.is_active
        and user.is_active
        and member.roles == [Role.RATER]
        and not user.is_site_admin
        and user.memberships.count() == 1
    )
