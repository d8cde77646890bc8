from collections.abc import Mapping
from typing import Any

from django.db import models

from annotation.models.captions import Caption
from projects.models import Project


class TranslationQuerySet(models.QuerySet["Translation"]):
    def outdated(self, project: Project) -> set[int]:
        """The ids of the translated captions whose original has changed since.

        Every digest is compared, since an import and its undoing change answers without a revision.
        """
        rows = self.filter(caption__project=project).values_list(
            "caption",
            "original_digest",
            "caption__translation_of__text",
            "caption__translation_of__answers",
            "caption__translation_of__events",
        )
        return {
            caption
            for caption, digest, text, answers, events in rows.iterator()
            if digest != Caption(text=text, answers=answers, events=events).wording_digest
        }

    def made_from(self, digests: Mapping[Any, str]) -> list["Translation"]:
        """The translations of these wordings. `digests` has one for each original's id."""
        rows = self.filter(caption__translation_of__in=digests).select_related("caption")
        return [
            row for row in rows if row.original_digest == digests[row.caption.translation_of_id]
        ]


class Translation(models.Model):
    """A translated caption's provenance: its service, and which wording was translated."""

    caption = models.OneToOneField(Caption, models.CASCADE, related_name="provenance")
    service = models.CharField(max_length=300, blank=True)  # Empty if a person wrote it.
    original_digest = models.CharField(max_length=64)  # Of the wording that was translated.
    is_corrected = models.BooleanField(default=False)  # If so, no job overwrites it.

    objects = TranslationQuerySet.as_manager()


class TranslatedSentence(models.Model):
    """A service's translation of one sentence, cached so that it is never paid for twice."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="translated_sentences")
    service = models.CharField(max_length=300)
    source = models.CharField(max_length=16)
    target = models.CharField(max_length=16)
    digest = models.CharField(max_length=64)  # Of the sentence that was sent.
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "service", "source", "target", "digest"],
                name="sentence_translated_once",
            )
        ]
