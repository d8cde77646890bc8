"""A rater's or an evaluator's report that a clip is silent, broken or private."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from annotation.models import Flag
from annotation.privacy import make_private
from annotation.rating.assigning import skip_assignment
from projects.models import Clip, Member, Project, Role
from projects.models.slots import lock_clip


@transaction.atomic
def flag_clip(*, actor: Member, clip: Clip, reason: str, note: str = "") -> Flag:
    """Tells the admins, and skips the clip. A private one is withdrawn from everyone at once."""
    actor.require(Role.RATER, Role.EVALUATOR)
    if clip.project_id != actor.project_id:
        raise PermissionDenied
    is_decided = reason == Flag.Reason.PRIVATE and _was_kept_private(actor.project, clip.pk)
    if reason == Flag.Reason.PRIVATE and not is_decided:
        make_private(clip)
    lock_clip(clip.pk)
    flag, _ = clip.flags.get_or_create(
        member=actor,
        reason=Flag.Reason(reason),
        resolved_at=None,
        defaults={"note": note, "resolved_at": timezone.now() if is_decided else None},
    )
    if actor.is_rater and (assignment := actor.assignments.filter(clip=clip).first()):
        skip_assignment(actor=actor, assignment=assignment)
    return flag


def _was_kept_private(project: Project, clip_id: int) -> bool:
    """Whether an admin has decided that the clip is private, which a new flag must not reopen."""
    project.lock()
    clip = project.clips.filter(pk=clip_id, state=Clip.State.PRIVATE).first()
    undecided = Flag.objects.filter(reason=Flag.Reason.PRIVATE, resolved_at=None)
    return bool(clip and not undecided.filter(clip=clip.private_through_id or clip.pk).exists())
