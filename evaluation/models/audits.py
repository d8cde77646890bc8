from typing import Self

from django.db import models

from earmark.statistics.results.audit import Population
from evaluation.models.studies import Study
from projects.models import Job


class Audit(models.Model):
    """The file that a study's clips were drawn from. It is kept, to be filtered by a threshold."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="audit")
    system = models.CharField(max_length=200)
    reading = models.JSONField()  # The fields of `earmark.files.sampling.Reading`.
    seed = models.PositiveIntegerField()
    rows = models.PositiveBigIntegerField()
    without_audio = models.PositiveBigIntegerField()  # Rows that were drawn, and passed over.
    # These two are by the heading of each score column, as in `Population`.
    thresholds = models.JSONField(default=dict)
    scores = models.JSONField(default=dict)

    # The admin's latest choice, and the job that writes the rows that it keeps.
    heading = models.CharField(max_length=200, blank=True)
    threshold = models.FloatField(null=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    @classmethod
    def of(cls, study: Study) -> Self | None:
        return cls.objects.filter(study=study).first()

    @property
    def folder(self) -> str:
        return f"{self.study.project.folder}/audits/{self.pk}"

    @property
    def whole_file(self) -> str:
        return f"{self.folder}/whole"

    def kept_file(self, job: Job) -> str:
        return f"{self.folder}/kept/{job.pk}"

    @property
    def has_kept_file(self) -> bool:
        return self.job is not None and self.job.state == Job.State.DONE

    @property
    def drawn(self) -> int:
        return self.study.clips.count() + self.without_audio

    def population(self) -> Population:
        counts = self.rows, self.drawn, self.without_audio
        return Population(self.system, *counts, self.thresholds, self.scores)
