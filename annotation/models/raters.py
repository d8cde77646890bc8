from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.models import Member


class Rater(models.Model):
    """A member's consent, qualification and limits. The row is made on their first visit."""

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
