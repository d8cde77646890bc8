from django.db import models
from django.utils.translation import gettext_lazy as _

from projects.models import Project


class RatingRules(models.Model):
    """How a project's clips are rated. Every project has one row."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="rules")

    require_listening = models.BooleanField(_("the clip must be heard to its end"), default=True)
    min_words = models.PositiveSmallIntegerField(_("fewest words in a caption"), default=1)
    max_words = models.PositiveSmallIntegerField(_("most words in a caption"), default=100)
    warn_language = models.BooleanField(_("warn of a caption in another language"), default=True)
    warn_repeats = models.BooleanField(_("warn of a caption that keeps repeating"), default=True)
    warn_visual = models.BooleanField(_("warn of words that describe the picture"), default=True)

    count_imported = models.BooleanField(_("imported captions count as raters"), default=False)
    guidelines = models.JSONField(default=dict, blank=True)  # By language, like `consent`.
    consent = models.JSONField(default=dict, blank=True)  # Empty if none is asked.
    require_qualification = models.BooleanField(
        _("raters must pass a practice round"), default=False
    )
