"""What a member must do before rating: consent, and pass the practice round."""

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.models import Rater
from projects.errors import StepRequiredError
from projects.models import Member, Role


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
