import secrets

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from captioning.models import Snapshot, System
from projects.models import Clip, Job, Member, Project
from projects.models.slots import SlotHolder


def new_seed() -> int:
    return secrets.randbits(31)


class Study(models.Model):
    """People score the captions of a sample of clips. Only its wording can change once it opens."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    name = models.CharField(_("name"), max_length=200)
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="studies")
    split = models.CharField(max_length=100)
    language = models.CharField(max_length=16)
    systems = models.ManyToManyField(System, through="StudySystem", related_name="studies")
    seed = models.PositiveIntegerField(default=new_seed)  # For the sample, orders and checks.

    evaluators_per_clip = models.PositiveSmallIntegerField(
        _("Evaluators per clip"),
        default=3,
        validators=[MinValueValidator(1), MaxValueValidator(50)],
    )
    references_shown = models.PositiveSmallIntegerField(
        _("References shown"), default=3, validators=[MaxValueValidator(10)]
    )
    each_score_once = models.BooleanField(_("Use each score once per clip"), default=False)
    plain_text = models.BooleanField(_("Hide capitals and punctuation"), default=True)
    check_decoys = models.BooleanField(_("Slip in a caption from another clip"), default=False)
    check_repeats = models.BooleanField(_("Repeat an earlier sheet"), default=False)
    question = models.JSONField(default=dict, blank=True)  # By language.
    scale = models.JSONField(default=list, blank=True)  # For 1, 2, ...: its label by language.

    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    analysis = models.JSONField(null=True, blank=True)
    analysed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = _("study")
        verbose_name_plural = _("studies")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("studies:detail", args=[self.project.slug, self.pk])

    @property
    def top_score(self) -> int:
        return len(self.scale)

    @property
    def system_ids(self) -> list[int]:
        return [system.pk for system in self.systems.all()]


class StudySystem(models.Model):
    """Protects a system, and so its name, from deletion while a study uses it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    system = models.ForeignKey(System, models.RESTRICT, related_name="+")

    class Meta:
        db_table = "evaluation_study_systems"
        verbose_name_plural = _("systems in studies")
        unique_together = [("study", "system")]


class StudyClip(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="clips")
    clip = models.ForeignKey(Clip, models.RESTRICT, related_name="study_entries")
    position = models.PositiveIntegerField()
    references = models.JSONField()  # All their texts, shown or not: metrics score against them.
    open_slots = models.PositiveSmallIntegerField()  # Evaluators still wanted.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "clip"], name="sampled_once")]


class Item(models.Model):
    """A caption to be rated, frozen with its system's name. References belong to `human`."""

    study_clip = models.ForeignKey(StudyClip, models.CASCADE, related_name="items")
    system = models.CharField(max_length=200)
    text = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]


class Sheet(SlotHolder):
    """One clip's captions, as one evaluator sees them. It counts only with a `slot`."""

    class Kind(models.TextChoices):
        ORDINARY = "ordinary"
        REPEAT = "repeat"  # A hidden check: an earlier sheet in a new order.
        DECOY = "decoy"  # A hidden check: the same, with one caption from another clip.

    class State(models.TextChoices):
        OPEN = "open"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"
        EXPIRED = "expired"

    clip_field = "study_clip"

    study_clip = models.ForeignKey(StudyClip, models.CASCADE, related_name="sheets")
    evaluator = models.ForeignKey(Member, models.RESTRICT, related_name="sheets")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.ORDINARY)
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    order = models.JSONField()  # From the top: [opaque id, item id].
    has_decoy = models.BooleanField(default=False)
    replaced_scores = models.JSONField(default=list)  # What corrections replaced, by opaque id.
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study_clip", "evaluator", "kind"], name="one_sheet_per_evaluator"
            ),
            models.UniqueConstraint(
                fields=["study_clip", "slot"],
                condition=Q(slot__isnull=False),
                name="one_sheet_per_slot",
            ),
        ]

    @property
    def study(self) -> Study:
        return self.study_clip.study

    @property
    def version(self) -> int:
        """How many times scores were stored for it."""
        return (self.state == self.State.SUBMITTED) + len(self.replaced_scores)

    def release(self, state: "Sheet.State") -> None:
        """Ends a sheet that was not submitted. Its slot goes to someone else."""
        row = Sheet.objects.filter(pk=self.pk, state__in=[Sheet.State.OPEN, Sheet.State.EXPIRED])
        if row.exclude(slot=None).update(slot=None):
            clip = StudyClip.objects.filter(pk=self.study_clip_id)
            clip.update(open_slots=models.F("open_slots") + 1)
        row.update(state=state)


class Rating(models.Model):
    sheet = models.ForeignKey(Sheet, models.CASCADE, related_name="ratings")
    item = models.ForeignKey(Item, models.CASCADE, related_name="ratings")
    score = models.PositiveSmallIntegerField()

    class Meta:
        verbose_name = _("rating")
        verbose_name_plural = _("ratings")
        constraints = [models.UniqueConstraint(fields=["sheet", "item"], name="rated_once")]
