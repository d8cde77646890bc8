from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from earmark.text.tags import MAX_LENGTH
from projects.models import Project


class TagPair(models.Model):
    """A tag and its merge target, stored as typed so that normalisation can change later."""

    language = models.CharField(max_length=16)
    question = models.SlugField(db_index=False)  # A key, as in `Caption.answers`.
    tag = models.CharField(max_length=MAX_LENGTH)
    into = models.CharField(max_length=MAX_LENGTH)

    class Meta:
        abstract = True


class TagMerge(TagPair):
    """An admin's decision that `tag` and its spelling variants count as `into`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tag_merges")
    created_at = models.DateTimeField(default=timezone.now)  # The same for those made together.

    class Meta:
        verbose_name = _("tag merge")
        verbose_name_plural = _("tag merges")
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "language", "question", "tag"], name="tag_merged_once"
            )
        ]


class TagSuggestion(TagPair):
    """A merge that a sentence model proposes. It changes no count until it is accepted."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tag_suggestions")
    similarity = models.FloatField()
    is_dismissed = models.BooleanField(default=False)  # Kept, so that it is not proposed again.

    class Meta:
        ordering = ["id"]
