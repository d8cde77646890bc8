from django.core.exceptions import PermissionDenied
from django.db import transaction

from annotation.models import Flag
from annotation.privacy import make_private
from annotation.rating.assigning import skip_assignment
from annotation.slots import lock_clip
from projects.models import Clip, Member, Role


@transaction.atomic
def flag_clip(*, actor: Member, clip: Clip, reason: str, note: str = "") -> Flag:
    """Tells the admins, and skips the clip. A private one is withdrawn from everyone at once."""
    actor.require(Role.RATER, Role.EVALUATOR)
    if clip.project_id != actor.project_id:
        raise PermissionDenied
    if reason == Flag.Reason.PRIVATE:
        make_private(clip)
    lock_clip(clip.pk)
    flag, _ = clip.flags.get_or_create(
        member=actor, reason=Flag.Reason(reason), resolved_at=None, defaults={"note": note}
    )
    if actor.is_rater and (assignment := actor.assignments.filter(clip=clip).first()):
        skip_assignment(actor=actor, assignment=assignment)
    return flag
