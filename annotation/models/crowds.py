from typing import Self

from django.core.validators import MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from projects.models import Member, Project, Role


class CrowdLink(models.Model):
    """Admits people without an account as raters or as evaluators, each for one batch.

    They come from Prolific, unless it is a study's own link, which asks for their name.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="crowd_links")
    name = models.CharField(_("name"), max_length=200)
    role = models.CharField(max_length=16, choices=Role, default=Role.RATER)
    secret_hash = models.CharField(max_length=64, unique=True)
    secret = models.CharField(max_length=64, blank=True)  # Only a study's own link is shown again.
    batch_size = models.PositiveSmallIntegerField(
        _("clips for each participant"), default=20, validators=[MinValueValidator(1)]
    )
    max_participants = models.PositiveIntegerField(
        _("most participants"), default=100, validators=[MinValueValidator(1)]
    )
    # Prolific can let one person make several submissions to a study.
    batches_per_person = models.PositiveSmallIntegerField(
        _("batches for each person"), default=1, validators=[MinValueValidator(1)]
    )
    completion_code = models.CharField(_("completion code"), max_length=100)
    screen_out_code = models.CharField(
        _("code for a failed headphone check"), max_length=100, blank=True
    )
    is_open = models.BooleanField(default=True)  # Once closed, those admitted can still finish.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("crowd link")
        verbose_name_plural = _("crowd links")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("crowds:link", args=[self.project.slug, self.pk])

    @property
    def asks_name(self) -> bool:
        return bool(self.secret)

    def lock(self) -> None:
        """Locks the row until the transaction ends, so that places are given out one at a time."""
        locked = CrowdLink.objects.select_for_update(no_key=True)
        self.refresh_from_db(fields=["is_open", "max_participants"], from_queryset=locked)


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def at_work(self) -> Self:
        return self.filter(outcome=Participant.Outcome.WORKING)

    def from_prolific(self) -> Self:
        return self.filter(link__secret="")

    def by_name(self) -> Self:
        """Of listeners, who came through a study's own link."""
        return self.exclude(link__secret="")

    def with_a_place(self) -> Self:
        return self.filter(outcome__in=Participant.WITH_A_PLACE)


class Participant(models.Model):
    """A person's batch: on Prolific, one submission. Its ids go when their identity is erased."""

    class Outcome(models.TextChoices):
        WORKING = "working", _("At work")
        FINISHED = "finished", _("Returned with the code")
        DECLINED = "declined", _("Did not consent")
        SCREENED_OUT = "screened_out", _("Failed the headphone check")
        SKIPPED = "skipped", _("Skipped most clips")
        NO_WORK = "no_work", _("Found no work")
        DROPPED_OUT = "dropped_out", _("Dropped out")

    WITH_A_PLACE = (Outcome.WORKING, Outcome.FINISHED)

    link = models.ForeignKey(CrowdLink, models.RESTRICT, related_name="participants")
    member = models.ForeignKey(Member, models.CASCADE, related_name="participations")
    prolific_id = models.CharField(max_length=64, blank=True, db_index=True)
    study_id = models.CharField(max_length=64, blank=True)
    session_id = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    outcome = models.CharField(max_length=16, choices=Outcome, default=Outcome.WORKING)
    done = models.PositiveIntegerField(default=0)  # Stored, so that it outlives a deleted study.
    active_at = models.DateTimeField(default=timezone.now)  # When they last asked for work.
    finished_at = models.DateTimeField(null=True)  # When they were given the completion code.
    code_given = models.CharField(max_length=100, blank=True)  # The link's may change later.

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        verbose_name = _("crowd participant")
        verbose_name_plural = _("crowd participants")

    @property
    def has_ended(self) -> bool:
        """Whether their outcome is final. With any other, they can still come back to work."""
        return self.outcome in (self.Outcome.FINISHED, self.Outcome.SCREENED_OUT)

    @property
    def minutes(self) -> float:
        elapsed = (self.finished_at or self.active_at) - self.created_at
        return round(max(0.0, elapsed.total_seconds()) / 60, 1)
