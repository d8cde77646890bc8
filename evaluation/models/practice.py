"""Practice has tables of its own, which no analysis or export reads."""

from typing import Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from evaluation.models.studies import Study, StudyClip
from projects.models import Clip, Member
from projects.versions import digest_of


class PracticeSheetQuerySet(models.QuerySet["PracticeSheet"]):
    def offered(self) -> Self:
        """Those that the admin has answered, unless their clip is private or being judged."""
        judged = StudyClip.objects.filter(
            study__project=models.OuterRef("study__project"),
            study__closed_at=None,
            clip__project=models.OuterRef("clip__project"),  # For the index of content hashes.
            clip__content_hash=models.OuterRef("clip__content_hash"),
        )
        answered = self.exclude(expected={}).exclude(clip__state=Clip.State.PRIVATE)
        return answered.exclude(models.Exists(judged))


class PracticeSheet(models.Model):
    """One clip's captions, which evaluators rate as practice and then see the admin's answer."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="practice_sheets")
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="practice_sheets")
    captions = models.JSONField()  # From the top. A caption's id is its number, from "1".
    sounds = models.JSONField(default=list, blank=True)  # To tick as missing.
    expected = models.JSONField(default=dict, blank=True)  # The admin's answer. Empty until given.
    explanation = models.JSONField(default=dict, blank=True)  # By language.

    objects = PracticeSheetQuerySet.as_manager()

    class Meta:
        verbose_name = _("practice sheet")
        verbose_name_plural = _("practice sheets")
        ordering = ["id"]

    def __str__(self) -> str:
        return self.clip.name

    @property
    def version(self) -> str:
        return digest_of(self.expected)


class PracticeAnswer(models.Model):
    sheet = models.ForeignKey(PracticeSheet, models.CASCADE, related_name="answers")
    evaluator = models.ForeignKey(Member, models.CASCADE, related_name="practice_answers")
    scores = models.JSONField(default=dict)  # Empty if they skipped it.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["sheet", "evaluator"], name="practised_once")
        ]
