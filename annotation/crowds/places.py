"""Who holds one of a link's places. Only they get work, and only they can earn the completion code.

Prolific sends a replacement as soon as someone returns a study, and does not tell the site who
that was. So at a full link, a place passes from whoever has been idle longest. If that was the
wrong person, they take the next such place with their next request.
"""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.crowds.tasks import task_of
from annotation.models import CrowdLink, Participant
from projects.models import Member, Project, Role
from projects.models.slots import LEASE

Outcome = Participant.Outcome

HELD_FOR = timedelta(minutes=3)  # How long one who has submitted work may idle and keep a place.


def current_participation(member: Member, role: str | None = None) -> Participant | None:
    """The member's latest participation in `role`, or in any. Only that one gets work."""
    participations = member.participations.select_related("link").order_by("id")
    return (participations.filter(link__role=role) if role else participations).last()


@transaction.atomic
def keep_place(member: Member, role: Role | None = None) -> bool:
    """Whether the member may be given work. A participant who lost their place tries for another.

    At a closed link, only those who were away in the middle of their batch can get one.
    """
    participation = current_participation(member, role)
    if participation is None:
        return True
    unchanged = Participant.objects.filter(pk=participation.pk, outcome=participation.outcome)
    if participation.has_ended:
        return False
    if participation.outcome != Outcome.WORKING:
        link = participation.link
        link.lock()
        if not ((link.is_open or participation.outcome == Outcome.DROPPED_OUT) and make_room(link)):
            return False
    is_kept = unchanged.update(outcome=Outcome.WORKING, active_at=timezone.now())
    return bool(is_kept) or keep_place(member, role)


def make_room(link: CrowdLink) -> bool:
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
