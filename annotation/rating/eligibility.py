"""Who may be given work: consent, the practice round, and the stop after many skips."""

from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from annotation.models import Rater
from projects.errors import StepRequiredError
from projects.models import Clip, Member, Project, Role, audit
from projects.models.slots import SlotHolderQuerySet

STOP_AT = 10  # Clips skipped or flagged, if they also outnumber those that were answered.
STOPPED = gettext_lazy(
    "You have skipped or flagged most of your clips, so you get no more until an admin has looked."
)
FAILED = gettext_lazy("Thank you for trying. You did not pass this project's practice round.")


def rater_of(member: Member) -> Rater:
    rater = Rater.objects.get_or_create(member=member)[0]
    rater.member = member  # With its project and rules, which are loaded already.
    return rater


def needs_consent(member: Member) -> bool:
    """Whether there is a consent text, and the member has not agreed to its current wording."""
    text = member.project.rules.consent
    return any(text.values()) and rater_of(member).consent != text


def require_consent(member: Member) -> None:
    if needs_consent(member):
        raise StepRequiredError(
            _("This project asks for your consent before you go on."),
            page=reverse("rating:consent", args=[member.project.slug]),
        )


def give_consent(*, actor: Member) -> None:
    actor.require(Role.RATER, Role.EVALUATOR)
    if needs_consent(actor):
        Rater.objects.filter(member=actor).update(
            consent=actor.project.rules.consent, consented_at=timezone.now()
        )


def must_practise(rater: Rater) -> bool:
    """Whether they have yet to pass. Crowd participants are exempt: they cannot wait for it."""
    return (
        rater.member.project.rules.require_qualification
        and rater.qualification != Rater.Qualification.PASSED
        and rater.quota is None
    )


def has_failed(rater: Rater) -> bool:
    return rater.qualification == Rater.Qualification.FAILED and must_practise(rater)


def clip_state_for(rater: Rater) -> Clip.State | None:
    """The state of the clips that the rater may be given now. None if they may have none."""
    if rater.is_stopped or has_failed(rater):
        return None
    return Clip.State.PRACTICE if must_practise(rater) else Clip.State.ACTIVE


def record_skip(member: Member, work: SlotHolderQuerySet[Any]) -> None:
    """Stops a member who mostly skips or flags `work`, which is their assignments or sheets.

    Otherwise anyone with a link could hear a project's every clip, or flag them all as private.
    Clips that are silent, or that an admin has excluded since, are not held against them.
    """
    if member.is_admin:
        return
    rater = rater_of(member)
    if rater.resumed_at:
        work = work.filter(created_at__gte=rater.resumed_at)
    clip, states = work.model.clip_path, work.model.State
    is_faulty = Q((f"{clip}__is_silent", True)) | Q((f"{clip}__state", Clip.State.EXCLUDED))
    is_skipped = Q(state=states.SKIPPED) | Q((f"{clip}__in", member.flags.values("clip")))
    counts = work.exclude(is_faulty).aggregate(
        skipped=Count("pk", is_skipped),
        answered=Count("pk", Q(state=states.SUBMITTED) & ~is_skipped),
    )
    if counts["skipped"] >= STOP_AT and counts["skipped"] > counts["answered"]:
        Rater.objects.filter(pk=rater.pk).update(is_stopped=True)


def is_stopped(member: Member) -> bool:
    return Rater.objects.filter(member=member, is_stopped=True).exists()


def stopped_members(project: Project) -> QuerySet[Member]:
    stopped = project.members.filter(rater__is_stopped=True, is_active=True)
    return stopped.select_related("user").order_by("id")


@transaction.atomic
def resume(*, actor: Member, member: Member) -> None:
    """Lets someone who was stopped have work again. Their skips are counted afresh."""
    actor.require(Role.ADMIN)
    stopped = Rater.objects.filter(member=member, member__project=actor.project, is_stopped=True)
    if stopped.update(is_stopped=False, resumed_at=timezone.now()):
        audit(actor, gettext_noop("Let someone go on after many skips"), member)
