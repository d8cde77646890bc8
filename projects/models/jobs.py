from datetime import timedelta

from django.db import models
from django.urls import get_script_prefix, reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from projects.models.projects import Member, Project

# Well above SQLite's 20 s wait for a lock, so that a busy worker is not taken for dead.
SILENCE_LIMIT = timedelta(seconds=30)


class Queue(models.TextChoices):
    SHORT = "short", _("Short jobs")
    LONG = "long", _("Training")


class Job(models.Model):
    """A background job. This row holds all its state; a Celery message carries only its id."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    UNFINISHED = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    created_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=50)
    title = models.CharField(max_length=200)  # English, translated when shown; so is `stage`.
    subject = models.TextField(blank=True)
    page = models.CharField(max_length=300, blank=True)  # Relative, since the site may move.
    language = models.CharField(max_length=16)
    queue = models.CharField(max_length=16, choices=Queue)
    arguments = models.JSONField(default=dict)

    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    interruptions = models.PositiveSmallIntegerField(default=0)
    stage = models.CharField(max_length=200, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    stage_ends_at = models.DateTimeField(null=True)
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    # Queued: when its message was last sent. Running: its worker's last heartbeat.
    heard_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        ordering = ["-id"]

    def __str__(self) -> str:
        return gettext(self.title)

    def get_absolute_url(self) -> str:
        if self.page:
            return get_script_prefix() + self.page
        return reverse("jobs:detail", args=[self.project.slug, self.pk])

    @property
    def actor(self) -> Member:
        """Who the job acts as. The permission was checked when it was started."""
        if self.created_by and self.created_by.is_active and self.created_by.is_admin:
            return self.created_by
        return Member.operator(self.project)

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED

    @property
    def seconds_left(self) -> float | None:
        if self.state != self.State.RUNNING or self.stage_ends_at is None:
            return None
        return max(0, (self.stage_ends_at - timezone.now()).total_seconds())

    @property
    def lacks_worker(self) -> bool:
        return (
            self.state == self.State.QUEUED and not Worker.alive().filter(queue=self.queue).exists()
        )


class Worker(models.Model):
    """A Celery worker's last heartbeat, for one of the queues that it serves."""

    name = models.CharField(max_length=300)
    queue = models.CharField(max_length=16, choices=Queue)
    heard_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "queue"], name="distinct_workers")]

    @classmethod
    def alive(cls) -> "models.QuerySet[Worker]":
        return cls.objects.filter(heard_at__gt=timezone.now() - SILENCE_LIMIT)


class Backup(models.Model):
    """A note that `earmark backup` finished, for the status page."""

    name = models.TextField()
    size = models.BigIntegerField()
    made_at = models.DateTimeField(auto_now_add=True)
