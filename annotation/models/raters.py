"""What a rater or an evaluator has done to be given work: consent, practice and headphones."""

import secrets
from typing import Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotation.headphones.huggins import INTERVALS
from projects.models import Member

TRIALS = 6  # Of a headphone check.


class Rater(models.Model):
    """A rater's or an evaluator's consent, qualification and limits, from their first visit on."""

    class Qualification(models.TextChoices):
        PRACTISING = "practising", _("Practising")
        WAITING = "waiting", _("Waiting for a decision")
        PASSED = "passed", _("Passed")
        FAILED = "failed", _("Not passed")

    member = models.OneToOneField(Member, models.CASCADE, related_name="rater")
    cursor = models.BigIntegerField(default=0)  # The search for a clip starts after this id.
    consent = models.JSONField(default=dict)  # A copy of the text that they agreed to.
    consented_at = models.DateTimeField(null=True)
    qualification = models.CharField(
        max_length=16, choices=Qualification, default=Qualification.PRACTISING
    )
    quota = models.PositiveIntegerField(null=True)  # For crowd participants: clips in all.
    # For skipping or flagging most of their clips, as a rater or as an evaluator.
    is_stopped = models.BooleanField(default=False)
    resumed_at = models.DateTimeField(null=True)  # When an admin last let them go on.


def new_trials() -> list[dict[str, int]]:
    return [
        {"seed": secrets.randbits(48), "target": 1 + secrets.randbelow(INTERVALS)}
        for _trial in range(TRIALS)
    ]


class HeadphoneCheckQuerySet(models.QuerySet["HeadphoneCheck"]):
    def finished(self) -> Self:
        """Those that were passed or failed, latest first."""
        over = self.exclude(state=HeadphoneCheck.State.STARTED)
        return over.select_related("member__user").order_by("-updated_at", "-id")


class HeadphoneCheck(models.Model):
    """A member's one try at the headphone check."""

    class State(models.TextChoices):
        STARTED = "started", _("Started")
        PASSED = "passed", _("Passed")
        FAILED = "failed", _("Not passed")

    member = models.OneToOneField(Member, models.CASCADE, related_name="headphone_check")
    trials = models.JSONField(default=new_trials)  # Never sent to a browser.
    answers = models.JSONField(default=list)  # The intervals chosen so far.
    state = models.CharField(max_length=16, choices=State, default=State.STARTED)
    updated_at = models.DateTimeField(auto_now=True)

    objects = HeadphoneCheckQuerySet.as_manager()

    @property
    def right_answers(self) -> int:
        pairs = zip(self.trials, self.answers, strict=False)
        return sum(trial["target"] == answer for trial, answer in pairs)
