"""Runs a member's headphone check: six trials, all of which must be right."""

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotation.crowds.participants import record_screening_out, require_place, undo_screening_out
from annotation.headphones.huggins import INTERVALS
from annotation.models import HeadphoneCheck
from annotation.rating.eligibility import require_consent
from earmark.errors import InputError
from projects.errors import StepRequiredError
from projects.models import Member, Role, audit

State = HeadphoneCheck.State


def has_passed_headphones(member: Member) -> bool:
    return HeadphoneCheck.objects.filter(member=member, state=State.PASSED).exists()


def has_failed_headphones(member: Member) -> bool:
    return HeadphoneCheck.objects.filter(member=member, state=State.FAILED).exists()


def require_headphones(member: Member) -> None:
    if not has_passed_headphones(member):
        raise StepRequiredError(
            _("You have to pass the headphone check before you go on."),
            page=reverse("headphones:check", args=[member.project.slug]),
        )


def start_check(*, actor: Member) -> HeadphoneCheck:
    """The member's check as it stands. There is only one, so starting again changes nothing."""
    actor.require(Role.RATER, Role.EVALUATOR)
    require_consent(actor)
    require_place(actor)
    return HeadphoneCheck.objects.get_or_create(member=actor)[0]


@transaction.atomic
def answer_trial(*, actor: Member, number: int, interval: int) -> HeadphoneCheck:
    """Stores the answer to the trial `number`, counting from 1. The first answer is final.

    Nothing tells whether it was right: the state changes only after the last trial.
    """
    check = start_check(actor=actor)
    check.refresh_from_db(from_queryset=HeadphoneCheck.objects.select_for_update())
    if not 1 <= interval <= INTERVALS:
        raise InputError("Choose the first, the second or the third noise.")
    if not 1 <= number <= min(len(check.answers) + 1, len(check.trials)):
        raise InputError("Answer the trials in their order.")
    if number <= len(check.answers):
        return check
    check.answers.append(interval)
    if number == len(check.trials):
        check.state = State.PASSED if check.right_answers == number else State.FAILED
    check.save()
    if check.state == State.FAILED:
        record_screening_out(actor)
    return check


@transaction.atomic
def allow_another_try(*, actor: Member, member: Member) -> None:
    """Forgets the member's check. Their next one has new sounds and new answers."""
    actor.require(Role.ADMIN)
    undo_screening_out(member)
    HeadphoneCheck.objects.filter(member=member).delete()
    audit(actor, gettext_noop("Allowed another try at the headphone check"), member)
