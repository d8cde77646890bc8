from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from projects.models.projects import Member, Project


class Scene(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="scenes")
    name = models.CharField(_("name"), max_length=200)

    class Meta:
        verbose_name = _("scene")
        verbose_name_plural = _("scenes")
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="distinct_scenes")]

    def __str__(self) -> str:
        return self.name


class ClipQuerySet(models.QuerySet["Clip"]):
    def with_audio(self) -> Self:
        return self.exclude(audio="")

    def offerable(self) -> Self:
        """Those that raters may be given: in use, and with sound."""
        return self.filter(state=Clip.State.ACTIVE).with_audio()

    def inactive(self) -> Self:
        return self.exclude(state=Clip.State.ACTIVE)

    def for_practice(self) -> Self:
        return self.filter(state=Clip.State.PRACTICE).with_audio()

    def with_open_slot(self) -> Self:
        return self.filter(open_slots__gt=0)

    def audible_to(self, member: Member) -> Self:
        clips = self.filter(project=member.project_id).with_audio()
        return clips if member.is_admin else clips.exclude(state=Clip.State.PRIVATE)


class Clip(models.Model):
    """A recording, or so far only its name: labels may arrive before their media."""

    class State(models.TextChoices):
        ACTIVE = "active", _("In use")
        PRIVATE = "private", _("Flagged as private")  # Only admins may hear it.
        EXCLUDED = "excluded", _("Excluded")
        PRACTICE = "practice", _("Practice")
        CUT = "cut", _("Cut into pieces")  # Kept so that further parts can be cut from it.

    project = models.ForeignKey(Project, models.CASCADE, related_name="clips")
    name = models.CharField(max_length=500)
    state = models.CharField(max_length=16, choices=State, default=State.ACTIVE)
    state_before_private = models.CharField(max_length=16, choices=State, default=State.ACTIVE)
    # Set where it is private only because it has some of that clip's sound.
    private_through = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    scene = models.ForeignKey(Scene, models.SET_NULL, null=True, blank=True, related_name="clips")
    split = models.CharField(max_length=100, blank=True)
    split_is_given = models.BooleanField(default=False)

    source = models.TextField(blank=True)
    offset = models.FloatField(null=True, blank=True)  # Seconds into the source.
    author = models.TextField(blank=True)
    licence = models.TextField(blank=True)

    content_hash = models.CharField(max_length=64, blank=True)
    cut_from = models.CharField(max_length=64, blank=True)  # For a piece, the whole's content hash.
    duration = models.FloatField(null=True, blank=True)
    # Names in storage. Models and exports get the original; browsers get the two copies.
    original = models.CharField(max_length=200, blank=True)
    audio = models.CharField(max_length=200, blank=True)
    video = models.CharField(max_length=200, blank=True)
    peaks = models.BinaryField(default=b"")
    is_silent = models.BooleanField(default=False)

    # Raters still wanted. Counting assignments instead took 500 ms at 370,000 clips.
    open_slots = models.PositiveSmallIntegerField(default=0)
    is_first = models.BooleanField(default=False)  # Such clips go to raters before all others.
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ClipQuerySet.as_manager()

    class Meta:
        verbose_name = _("clip")
        verbose_name_plural = _("clips")
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="distinct_clips")]
        indexes = [
            models.Index(
                fields=["project", "id"], condition=Q(open_slots__gt=0), name="open_clips"
            ),
            models.Index(
                fields=["project", "id"],
                condition=Q(is_first=True, open_slots__gt=0),
                name="open_first_clips",
            ),
            models.Index(fields=["project", "content_hash"], name="clips_by_content"),
            models.Index(fields=["project", "split"], name="clips_by_split"),
            models.Index(fields=["project", "cut_from"], name="clips_by_whole"),
            models.Index(fields=["project"], condition=Q(state="private"), name="private_clips"),
            # The planner passes over the key's own index, since nearly all of it is null.
            models.Index(
                fields=["private_through"],
                condition=Q(private_through__isnull=False),
                name="private_through_others",
            ),
            models.Index(fields=["project"], condition=~Q(state="active"), name="inactive_clips"),
        ]

    def __str__(self) -> str:
        return self.name
