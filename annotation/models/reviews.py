from django.db import models
from django.utils.translation import gettext_lazy as _

from annotation.models.captions import Caption
from projects.models import Member, Project


class Review(models.Model):
    """An admin's decision on a caption. The caption's state is the outcome of the latest."""

    class Decision(models.TextChoices):
        ACCEPT = "accept", _("Accepted")
        EDIT = "edit", _("Edited")
        RETURN = "return", _("Sent back")
        REJECT = "reject", _("Rejected")
        TAKE_IN = "take_in", _("Taken in")

    caption = models.ForeignKey(Caption, models.CASCADE, related_name="reviews")
    decision = models.CharField(max_length=16, choices=Decision)
    comment = models.TextField(blank=True)
    created_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("review")
        verbose_name_plural = _("reviews")
        ordering = ["id"]


class Assessment(models.Model):
    """Quality figures of one annotation, all derived by `annotation.supervision.assessments`.

    The dashboard and the review queue read only this narrow table, and mostly only its indexes.
    """

    caption = models.OneToOneField(
        Caption, models.CASCADE, primary_key=True, related_name="assessment"
    )
    project = models.ForeignKey(Project, models.CASCADE, related_name="assessments", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="assessments", db_index=False)
    state = models.CharField(max_length=16, choices=Caption.State)
    day = models.DateField()
    seconds = models.PositiveIntegerField()
    word_count = models.PositiveIntegerField()
    # To the clip's other captions, and None while there are none.
    similarity = models.FloatField(null=True, db_column="likeness")
    is_hasty = models.BooleanField()
    priority = models.FloatField(db_column="doubt")  # The review queue shows the highest first.

    class Meta:
        indexes = [
            models.Index(fields=["project", "state", "-priority", "caption"], name="review_queue"),
            models.Index(fields=["project", "day", "state"], name="work_by_day"),
            models.Index(
                fields=["member", "state", "seconds", "word_count", "similarity", "is_hasty"],
                name="work_by_rater",
            ),
        ]


class RaterWord(models.Model):
    """A word that a rater has used in a caption. Counting these rows gives their vocabulary."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="words", db_index=False)
    word = models.CharField(max_length=50)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "word"], name="distinct_words")]
