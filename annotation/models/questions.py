from django.db import models

from projects.languages import localized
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


class QuestionSet(models.Model):
    """A project's questions as they stood at one time. It never changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="question_sets")
    digest = models.CharField(max_length=32)
    questions = models.JSONField()  # The key, prompt and hint of each, in their order.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "digest"], name="distinct_question_sets")
        ]

    @property
    def labels(self) -> dict[str, str]:
        return {each["key"]: localized(each["prompt"]) or each["key"] for each in self.questions}
