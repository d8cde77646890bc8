from django.db import models
from django.utils.translation import gettext_lazy as _

from captioning.models.snapshots import Snapshot
from earmark.errors import InputError
from earmark.services.captioners.answers import error_from_json
from projects.models import Clip, Job, Project


class System(models.Model):
    """Anything that captions a snapshot's clips: a captioner, or a file from elsewhere."""

    class Origin(models.TextChoices):
        TRAINED = "trained", _("Trained here")
        UPLOADED = "uploaded", _("From a file")
        SERVICE = "service", _("Service")
        COMMAND = "command", _("Command")

    project = models.ForeignKey(Project, models.CASCADE, related_name="systems")
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="systems")
    name = models.CharField(_("name"), max_length=200)
    origin = models.CharField(max_length=16, choices=Origin)
    language = models.CharField(max_length=16)
    split = models.CharField(max_length=100)  # The clips that it captioned.
    train_split = models.CharField(max_length=100, blank=True)
    # These three are set where a job had a captioner caption the split.
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    captioner = models.CharField(max_length=100, blank=True)  # As in a `Choice`.
    details = models.JSONField(default=dict)  # Its model, prompt, settings, dates and tokens.
    drafted_references = models.PositiveIntegerField(default=0)  # Those that began as its drafts.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("system")
        verbose_name_plural = _("systems")
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="distinct_systems")]

    def __str__(self) -> str:
        return self.name

    @property
    def made_by(self) -> str:
        """Its captioner's key; empty if its captions came from a file."""
        return self.run.captioner_key if hasattr(self, "run") else self.captioner


class SystemCaption(models.Model):
    system = models.ForeignKey(System, models.CASCADE, related_name="captions")
    clip = models.ForeignKey(Clip, models.RESTRICT, related_name="system_captions")
    text = models.TextField(blank=True)
    # The tokens that the model generated. Tokenizing `text` again could give others.
    tokens = models.JSONField(null=True)
    error = models.JSONField(null=True)  # Why `text` is empty, if the captioner failed.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "clip"], name="captioned_once")]

    @property
    def reason(self) -> InputError | None:
        return error_from_json(self.error)


class StoredAnswer(models.Model):
    """A captioner's or a judge's answer, under the digest of what it was asked."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="stored_answers")
    key = models.CharField(max_length=64)
    answer = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="answered_once")]
