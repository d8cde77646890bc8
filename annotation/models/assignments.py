from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.models.captions import Caption
from projects.models import Clip, Member
from projects.models.slots import SlotHolder


class AssignmentQuerySet(models.QuerySet["Assignment"]):
    def held(self) -> Self:
        return self.filter(state__in=Assignment.HELD)

    def done(self) -> Self:
        """Those that were submitted, without practice."""
        return self.filter(state=Assignment.State.SUBMITTED, is_practice=False)

    def not_expired(self) -> Self:
        return self.exclude(state=Assignment.State.EXPIRED)

    def audible(self) -> Self:
        return self.exclude(clip__state=Clip.State.PRIVATE)


class Assignment(SlotHolder):
    """A clip handed to a rater. While `slot` is set, it is one of the clip's asked-for raters."""

    class State(models.TextChoices):
        AHEAD = "ahead", _("Next in line")  # Held while the rater's browser loads it.
        OPEN = "open", _("Open")
        SUBMITTED = "submitted", _("Submitted")
        SKIPPED = "skipped", _("Skipped")
        EXPIRED = "expired", _("Expired")  # The same rater may be offered the clip again.

    class Condition(models.TextChoices):
        """What the rater gets on a clip that has a draft."""

        BLIND = "blind", _("Blind")
        DRAFTED = "drafted", _("With a draft")
        DECOY = "decoy", _("With another clip's draft")
        # They submitted before it appeared. That was their choice, so it does not count as blind.
        UNSEEN = "unseen", _("Draft not seen")

    HELD = (State.AHEAD, State.OPEN)
    clip_field = "clip"

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="assignments")
    member = models.ForeignKey(Member, models.RESTRICT, related_name="assignments")
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    is_practice = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    # All three are empty on a clip without a draft. A blind assignment has the draft too, to
    # compare its caption with, so give a rater only `shown_draft`.
    condition = models.CharField(max_length=16, choices=Condition, blank=True)
    draft = models.TextField(blank=True)
    drafted_by = models.CharField(max_length=200, blank=True)

    objects = AssignmentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["clip", "member"], name="one_assignment_per_rater"),
            models.UniqueConstraint(
                fields=["clip", "slot"], condition=Q(slot__isnull=False), name="one_holder_per_slot"
            ),
        ]
        indexes = [
            models.Index(fields=["member", "state"], name="assignments_by_rater"),
            models.Index(fields=["state", "expires_at"], name="assignments_by_expiry"),
            models.Index(fields=["condition", "member"], name="assignments_by_condition"),
        ]

    @property
    def shown_draft(self) -> str:
        return "" if self.condition in (self.Condition.BLIND, self.Condition.UNSEEN) else self.draft

    @property
    def is_decoy(self) -> bool:
        return self.condition == self.Condition.DECOY


class Annotation(models.Model):
    """A rater's submission: its time and warnings. The text and review state are on the caption."""

    class Warning(models.TextChoices):
        LANGUAGE = "language", _("Another language")
        REPEAT = "repeat", _("Keeps repeating")
        VISUAL = "visual", _("Describes the picture")

    assignment = models.OneToOneField(Assignment, models.CASCADE, related_name="annotation")
    caption = models.OneToOneField(Caption, models.CASCADE, related_name="annotation")
    seconds = models.FloatField()  # Time spent on it, before any correction.
    warnings = models.JSONField(default=list)  # Of `Warning`, for the rater's latest wording.
    submitted_at = models.DateTimeField()
    # The rater's latest wording against the assignment's draft, shown or not. None without one.
    kept_words = models.PositiveSmallIntegerField(null=True)
    edited_share = models.FloatField(null=True)
    draft_similarity = models.FloatField(null=True)

    @property
    def is_unchanged_decoy(self) -> bool:
        """Whether the rater submitted another clip's draft as it was."""
        return self.edited_share == 0 and self.assignment.is_decoy


class Flag(models.Model):
    class Reason(models.TextChoices):
        SILENT = "silent", _("Silent")
        BROKEN = "broken", _("Broken")
        PRIVATE = "private", _("Private content")

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="flags")
    member = models.ForeignKey(Member, models.RESTRICT, related_name="flags")
    reason = models.CharField(max_length=16, choices=Reason)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    resolved_at = models.DateTimeField(null=True)
