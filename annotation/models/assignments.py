"""Clips as they are handed to raters, their drafts, and what comes back."""

import random
from typing import Any, Self

from django.db import connection, models, transaction
from django.db.models import Case, Count, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Greatest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.models.captions import Caption, summary_of
from projects.models import Clip, Member, Project
from projects.models.slots import SlotHolder, SlotHolderQuerySet
from projects.transactions import short_transaction

RECOUNTED_AT_ONCE = 5000


def random_offset() -> float:
    return random.random()


class Draft(models.Model):
    """A machine's sentence about a clip, for raters to correct. It is no caption."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="drafts")
    clip = models.OneToOneField(Clip, models.CASCADE, related_name="draft")
    text = models.TextField()  # It may be empty if there are events.
    events = models.JSONField(default=list)
    drafted_by = models.CharField(max_length=200)  # The name of a captioner or of a file.
    offset = models.FloatField(default=random_offset)  # It decides which slots are blind.

    class Meta:
        verbose_name = _("draft")
        verbose_name_plural = _("drafts")

    @property
    def summary(self) -> str:
        return summary_of(self.text, self.events)

    def is_blind(self, slot: int, share: float) -> bool:
        """Whether the rater in `slot` works without this draft.

        This is systematic sampling: any slot is blind with the probability `share`, and at one in
        three, exactly one of three slots is.
        """
        return (self.offset + slot * share) % 1 < share


class AssignmentQuerySet(SlotHolderQuerySet["Assignment"]):
    def done(self) -> Self:
        """Those that were submitted, without practice."""
        return self.filter(state=Assignment.State.SUBMITTED, is_practice=False)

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
    clip_field = clip_path = "clip"

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="assignments")
    member = models.ForeignKey(Member, models.RESTRICT, related_name="assignments")
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    is_practice = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(default=timezone.now)
    # All four are empty on a clip without a draft. A blind assignment has the draft too, to
    # compare its caption with, so give a rater only `shown_draft` and `shown_events`.
    condition = models.CharField(max_length=16, choices=Condition, blank=True)
    draft = models.TextField(blank=True)
    draft_events = models.JSONField(default=list)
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
    def shows_draft(self) -> bool:
        return self.condition in (self.Condition.DRAFTED, self.Condition.DECOY)

    @property
    def shown_draft(self) -> str:
        return self.draft if self.shows_draft else ""

    @property
    def shown_events(self) -> list[dict[str, Any]]:
        return self.draft_events if self.shows_draft else []

    @property
    def is_decoy(self) -> bool:
        return self.condition == self.Condition.DECOY

    @property
    def needs_slot(self) -> bool:
        return not self.is_practice

    def _count_freed_slot(self) -> None:
        # The clip may have been over its number, or withdrawn.
        recount_slots(self.member.project, self._clip_row())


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


class PendingRecount(models.Model):
    """A project whose clips from `first_clip` on still have `open_slots` by earlier settings."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    first_clip = models.BigIntegerField()


@transaction.atomic
def recount_project(project: Project, first_clip: int = 0) -> None:
    """Recounts one batch of a project's clips, and leaves any others to `finish_recounts`."""
    project.lock()
    clips = project.clips.filter(pk__gte=first_clip).order_by("pk")
    ids = list(clips.values_list("pk", flat=True)[: RECOUNTED_AT_ONCE + 1])
    recount_slots(project, Clip.objects.filter(pk__in=ids[:RECOUNTED_AT_ONCE]))
    PendingRecount.objects.filter(project=project).delete()
    if len(ids) > RECOUNTED_AT_ONCE:
        PendingRecount.objects.create(project=project, first_clip=ids[-1])


def finish_recounts() -> None:
    pending = PendingRecount.objects.filter(project__hidden_until=None)
    while project := Project.objects.filter(pk__in=pending.values("project")).first():
        with short_transaction():
            project.lock()
            if own := pending.filter(project=project).select_related("project__rules").first():
                recount_project(own.project, own.first_clip)


@transaction.atomic(savepoint=False)
def recount_slots(project: Project, clips: QuerySet[Clip]) -> None:
    """Recomputes `open_slots`. Call after anything that changes how many raters `clips` need."""
    # An UPDATE that had to wait for a row would count assignments as they were before the wait.
    if connection.features.has_select_for_update:
        list(clips.select_for_update(no_key=True, of=["self"]).order_by("pk").values_list("pk"))
    wanted: Any = Value(project.raters_per_clip) - _count(Assignment.objects.exclude(slot=None))
    if project.rules.count_imported:
        imported = Caption.objects.filter(
            origin=Caption.Origin.IMPORTED, language=project.language, state__in=Caption.COUNTED
        )
        wanted -= _count(imported)
    is_offered = Q(state=Clip.State.ACTIVE) & ~Q(audio="")
    clips.update(open_slots=Case(When(is_offered, then=Greatest(wanted, 0)), default=0))


def _count(rows: QuerySet[Any]) -> Coalesce:
    counted = rows.filter(clip=OuterRef("pk")).values("clip").annotate(n=Count("*")).values("n")
    return Coalesce(Subquery(counted), 0)
