from django.core.validators import MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from projects.models import Member, Project


class Rater(models.Model):
    """A member's consent, qualification and quota. The row is made on their first visit."""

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


class CrowdLink(models.Model):
    """Admits Prolific participants as raters, each for one batch of clips."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="crowd_links")
    name = models.CharField(_("name"), max_length=200)
    secret_hash = models.CharField(max_length=64, unique=True)
    batch_size = models.PositiveSmallIntegerField(
        _("clips for each participant"), default=20, validators=[MinValueValidator(1)]
    )
    max_participants = models.PositiveIntegerField(
        _("most participants"), default=100, validators=[MinValueValidator(1)]
    )
    completion_code = models.CharField(_("completion code"), max_length=100)
    is_open = models.BooleanField(default=True)  # Once closed, those admitted can still finish.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("crowd link")
        verbose_name_plural = _("crowd links")

    def __str__(self) -> str:
        return self.name


class Participant(models.Model):
    """One person's turn through one crowd link. Prolific's ids go when their identity is erased."""

    class Outcome(models.TextChoices):
        WORKING = "working", _("At work")
        FINISHED = "finished", _("Returned with the code")
        DECLINED = "declined", _("Did not consent")
        SKIPPED = "skipped", _("Skipped most clips")
        DROPPED_OUT = "dropped_out", _("Dropped out")

    WITH_A_PLACE = (Outcome.WORKING, Outcome.FINISHED)

    link = models.ForeignKey(CrowdLink, models.RESTRICT, related_name="participants")
    member = models.ForeignKey(Member, models.CASCADE, related_name="participations")
    prolific_id = models.CharField(max_length=64, blank=True, db_index=True)
    study_id = models.CharField(max_length=64, blank=True)
    session_id = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.WORKING)
    active_at = models.DateTimeField(default=timezone.now)  # When they last asked for a clip.
    finished_at = models.DateTimeField(null=True)  # When they were given the completion code.

    class Meta:
        verbose_name = _("crowd participant")
        verbose_name_plural = _("crowd participants")
        constraints = [models.UniqueConstraint(fields=["link", "member"], name="one_turn_per_link")]
