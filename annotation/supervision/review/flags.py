"""An admin's decisions on clips that raters flagged."""

from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from annotation.privacy import make_private, make_public
from annotation.slots import lock_clip, recount_slots
from earmark.errors import InputError
from projects.audit import audit
from projects.models import Clip, Member, Role


class Ruling(models.TextChoices):
    DISMISS = "dismiss", _("Nothing is wrong with it")
    EXCLUDE = "exclude", _("Exclude")
    WITHHOLD = "withhold", _("Keep private")


_AUDITED: dict[str, str] = {
    Ruling.DISMISS: gettext_noop("Dismissed a clip's flags"),
    Ruling.EXCLUDE: gettext_noop("Excluded a flagged clip"),
    Ruling.WITHHOLD: gettext_noop("Kept a clip private"),
}


@transaction.atomic
def rule_on(*, actor: Member, clip: Clip, ruling: str, was_private: bool = False) -> Clip:
    """Closes the clip's flags. `was_private` is what the admin knew when deciding."""
    actor.require(Role.ADMIN)
    actor.project.lock()
    lock_clip(clip.pk)
    clips = actor.project.clips.filter(pk=clip.pk)
    clip = clips.get()
    is_private = clip.state == Clip.State.PRIVATE
    if is_private and not was_private and ruling != Ruling.WITHHOLD:
        raise InputError("This clip has been flagged as private. Listen to it again, then decide.")
    if ruling == Ruling.WITHHOLD:
        make_private(clip)
    elif ruling == Ruling.EXCLUDE:
        if is_private:  # Studies and exports of older snapshots would play an excluded clip.
            raise InputError("A private clip can be kept private, put back in use or deleted.")
        clips.update(state=Clip.State.EXCLUDED)
    elif is_private:
        make_public(clip)
    clip.flags.filter(resolved_at=None).update(resolved_at=timezone.now())
    recount_slots(actor.project, clips)
    audit(actor, _AUDITED[ruling], clip)
    return clips.get()
