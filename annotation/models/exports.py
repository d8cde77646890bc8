from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.models import Job, Project


class SharedFile(models.Model):
    """A stored file that is made for others. See `annotation.privacy` for when it is withdrawn."""

    # The clips whose text or audio it has. Null where that is not known, so it may have any.
    clip_ids = models.JSONField(null=True, blank=True)
    withdrawn_for = models.JSONField(default=list)  # Those of them made private or deleted since.

    class Meta:
        abstract = True


class Export(SharedFile):
    """A zip of a project's data, made by a job and kept in storage until it is deleted."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exports")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    layout = models.CharField(max_length=32)
    snapshot = models.PositiveIntegerField(null=True, blank=True)  # Its number; none is current.
    language = models.CharField(max_length=16, blank=True)
    split = models.CharField(max_length=100, blank=True)
    scene = models.CharField(max_length=200, blank=True)
    with_audio = models.BooleanField(default=False)
    size = models.BigIntegerField(null=True)  # Set once the zip is whole.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("export")
        verbose_name_plural = _("exports")
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.stem}.zip"

    @property
    def stem(self) -> str:
        version = f"snapshot{self.snapshot}" if self.snapshot else ""
        return "-".join(filter(None, [self.project.slug, version, self.language, self.layout]))

    @property
    def folder(self) -> str:
        return f"{self.project.folder}/exports/{self.pk}"

    @property
    def stored(self) -> str:
        return f"{self.folder}/export.zip"
