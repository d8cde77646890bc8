"""What raters are asked and told: a project's rules, examples and questions."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.languages import localized
from projects.models import Clip, Project


class RatingRules(models.Model):
    """How a project's clips are rated. Every project has one row."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="rules")

    require_listening = models.BooleanField(_("the clip must be heard to its end"), default=True)
    require_headphones = models.BooleanField(_("raters must pass a headphone check"), default=False)
    min_words = models.PositiveSmallIntegerField(_("fewest words in a caption"), default=1)
    max_words = models.PositiveSmallIntegerField(_("most words in a caption"), default=100)
    warn_language = models.BooleanField(_("warn of a caption in another language"), default=True)
    warn_repeats = models.BooleanField(_("warn of a caption that keeps repeating"), default=True)
    warn_visual = models.BooleanField(_("warn of words that describe the picture"), default=True)

    show_drafts = models.BooleanField(_("show the drafts to raters"), default=False)
    blind_share = models.FloatField(_("share of slots that stay blind"), default=1 / 3)
    use_decoys = models.BooleanField(_("make one draft in twenty another clip's"), default=False)
    ask_questions = models.BooleanField(_("ask the questions before the caption"), default=True)
    # False if no clip is put first, which saves a query for each clip that is handed out.
    has_first_clips = models.BooleanField(default=False)

    count_imported = models.BooleanField(_("imported captions count as raters"), default=False)
    guidelines = models.JSONField(default=dict, blank=True)  # By language, like `consent`.
    consent = models.JSONField(default=dict, blank=True)  # Empty if none is asked.
    require_qualification = models.BooleanField(
        _("raters must pass a practice round"), default=False
    )


class Example(models.Model):
    """A clip in the guidelines, with what a good caption of it says."""

    clip = models.OneToOneField(Clip, models.CASCADE, related_name="example")
    text = models.JSONField(default=dict, blank=True)  # By language.

    class Meta:
        verbose_name = _("example in the guidelines")
        verbose_name_plural = _("examples in the guidelines")
        ordering = ["id"]

    @classmethod
    def shown_in(cls, project: Project) -> "models.QuerySet[Example]":
        """The examples that raters may hear."""
        examples = cls.objects.filter(clip__project=project).select_related("clip")
        return examples.exclude(clip__audio="").exclude(clip__state=Clip.State.PRIVATE)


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
