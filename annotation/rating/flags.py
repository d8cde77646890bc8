from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, QuerySet

from annotation.models import Flag
from annotation.rating.assigning import skip_assignment
from annotation.slots import lock_clip, recount_slots
from projects.models import Clip, Member, Role


@transaction.atomic
def flag_clip(*, actor: Member, clip: Clip, reason: str, note: str = "") -> Flag:
    """Tells the admins, and skips the clip. A private one is withdrawn from everyone at once."""
    actor.require(Role.RATER, Role.EVALUATOR)
    if clip.project_id != actor.project_id:
        raise PermissionDenied
    lock_clip(clip.pk)
    flag, _ = clip.flags.get_or_create(
        member=actor, reason=Flag.Reason(reason), resolved_at=None, defaults={"note": note}
    )
    if reason == Flag.Reason.PRIVATE:
        clips = Clip.objects.filter(pk=clip.pk)
        withhold(clips)
        recount_slots(actor.project, clips)
    if actor.is_rater and (assignment := actor.assignments.filter(clip=clip).first()):
        skip_assignment(actor=actor, assignment=assignment)
    return flag


def withhold(clips: QuerySet[Clip]) -> None:
    """Remembers each one's state: a practice clip must not come back as part of the dataset."""
    clips.exclude(state=Clip.State.PRIVATE).update(
        state_before_private=F("state"), state=Clip.State.PRIVATE
    )
