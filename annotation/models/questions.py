from django.db import models

from projects.models import Project


class Question(models.Model):
    """One of the questions that come before the sentence. Answers are stored under its key."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="questions")
    key = models.SlugField()
    position = models.PositiveSmallIntegerField()
    prompt = models.JSONField(default=dict)  # By language, like `hint`.
    hint = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["position", "id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="distinct_questions")
        ]
