"""Admits Prolific participants, and sends them back with their completion code."""

from urllib.parse import urlencode

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from annotation.models.raters import CrowdLink, Participant, Rater
from annotation.rating.queries import clips_done
from ml.errors import InputError
from projects.models import Member, Role, User
from projects.models.secrets import hash_secret, new_secret
from projects.people.members import create_user, enrol

COMPLETION_PAGE = "https://app.prolific.com/submissions/complete"
# Prolific fills these in for each participant.
PLACEHOLDERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def entry_path(secret: str) -> str:
    return reverse("crowd", args=[secret])


def find_crowd_link(secret: str) -> CrowdLink | None:
    return CrowdLink.objects.filter(secret_hash=hash_secret(secret)).first()


@transaction.atomic
def admit(*, link: CrowdLink, prolific_id: str, study_id: str, session_id: str) -> Member:
    """The same person is always the same member, so that no clip gets them twice."""
    link.project.lock()  # One at a time.
    turns = Participant.objects.filter(link__project=link.project, prolific_id=prolific_id)
    earlier = turns.first()
    if earlier and not _is_only_a_participant(earlier.member):
        raise InputError("This link can no longer sign you in. Write to the researcher.")
    if turn := turns.filter(link=link).first():
        # Participants' ids get passed around; the id of their submission does not.
        if turn.session_id != session_id:
            raise InputError("You have already taken part in this study.")
        return turn.member

    has_clips = link.project.clips.filter(open_slots__gt=0).exists()
    if not (link.is_open and has_clips and link.participants.count() < link.max_participants):
        raise InputError("This study has no places left. Please return it on Prolific.")
    if earlier:
        member = earlier.member
    else:
        member = enrol(link.project, create_user(f"participant-{new_secret()[:8]}"), Role.RATER)
    link.participants.create(
        member=member, prolific_id=prolific_id, study_id=study_id, session_id=session_id
    )
    quota = clips_done(member) + link.batch_size
    Rater.objects.update_or_create(member=member, defaults={"quota": quota})
    return member


def finish_turns(member: Member) -> None:
    """For a rater with nothing left to do. Clips may run out first, which is not their fault."""
    member.participations.filter(finished_at=None).update(finished_at=timezone.now())


def earned_code(member: Member) -> str:
    turn = member.participations.select_related("link").order_by("id").last()
    return turn.link.completion_code if turn and turn.finished_at else ""


def completion_url(code: str) -> str:
    return f"{COMPLETION_PAGE}?{urlencode({'cc': code})}"


def forget_participant(user: User) -> None:
    Participant.objects.filter(member__user=user).update(prolific_id="", study_id="", session_id="")


def _is_only_a_participant(member: Member) -> bool:
    """A link that a whole crowd holds must not open an account that has since been given more."""
    user = member.user
    return (
        member.is_active
        and user.is_active
        and member.roles == [Role.RATER]
        and not user.is_site_admin
        and user.memberships.count() == 1
    )
