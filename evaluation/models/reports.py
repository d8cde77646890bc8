from django.db import models
from django.utils.translation import gettext_lazy as _

from annotation.models.exports import SharedFile
from evaluation.models.scores import Leaderboard
from evaluation.models.studies import Study
from projects.models import Job, Project


class Report(SharedFile):
    """A file that is written once. Later scores do not change it, nor does deleting them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="reports")
    leaderboard = models.ForeignKey(Leaderboard, models.SET_NULL, null=True, related_name="reports")
    study = models.ForeignKey(Study, models.SET_NULL, null=True, related_name="reports")
    title = models.TextField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    verdict = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    written_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("report")
        verbose_name_plural = _("reports")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title

    @property
    def folder(self) -> str:
        return f"{self.project.folder}/reports/{self.pk}"

    @property
    def page_file(self) -> str:
        return f"{self.folder}/report.html"

    @property
    def tables_file(self) -> str:
        return f"{self.folder}/tables.zip"
