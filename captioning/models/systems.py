from django.db import models
from django.utils.translation import gettext_lazy as _

from captioning.models.snapshots import Snapshot
from projects.models import Clip, Project


class System(models.Model):
    """Anything that captions a snapshot's clips: a model trained here, or a file from elsewhere."""

    class Origin(models.TextChoices):
        TRAINED = "trained", _("Trained here")
        UPLOADED = "uploaded", _("From a file")

    project = models.ForeignKey(Project, models.CASCADE, related_name="systems")
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="systems")
    name = models.CharField(_("name"), max_length=200)
    origin = models.CharField(max_length=16, choices=Origin)
    language = models.CharField(max_length=16)
    split = models.CharField(max_length=100)  # The clips that it captioned.
    train_split = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("system")
        verbose_name_plural = _("systems")
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="distinct_systems")]

    def __str__(self) -> str:
        return self.name


class SystemCaption(models.Model):
    system = models.ForeignKey(System, models.CASCADE, related_name="captions")
    clip = models.ForeignKey(Clip, models.RESTRICT, related_name="system_captions")
    text = models.TextField(blank=True)
    # The tokens that the model generated. Tokenizing `text` again could give others.
    tokens = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "clip"], name="captioned_once")]
