import secrets
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypedDict

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.models import CrowdLink
from captioning.models import Snapshot, System
from projects.models import Clip, Job, Member, Project
from projects.models.hideable import Hideable
from projects.models.slots import SlotHolder, SlotHolderQuerySet

Texts = Mapping[str, str]  # By language.


class Criterion(TypedDict):
    """What evaluators are asked. Only a scale has labels, and more than one criterion."""

    key: str
    name: Texts
    question: Texts
    lowest: int
    labels: Sequence[Texts]  # One for each score, from the lowest up.


def new_seed() -> int:
    return secrets.randbits(31)


class Study(Hideable):
    """People judge the captions of a sample of clips. Only its wording can change once it opens."""

    class Drafts(models.TextChoices):
        """What became of references that began as a machine's drafts, if there were any."""

        KEPT = "kept"
        LEFT_OUT = "left_out"

    project = models.ForeignKey(Project, models.CASCADE, related_name="studies")
    name = models.CharField(_("name"), max_length=200)
    kind = models.CharField(max_length=16, default="scale")  # A key of `studies.kinds.KINDS`.
    # Set if all its systems were made for this split, whose references it then takes.
    snapshot = models.ForeignKey(
        Snapshot, models.RESTRICT, null=True, blank=True, related_name="studies"
    )
    split = models.CharField(max_length=100, blank=True)
    language = models.CharField(max_length=16)
    systems = models.ManyToManyField(System, through="StudySystem", related_name="studies")
    seed = models.PositiveIntegerField(default=new_seed)  # For the sample, orders and checks.

    evaluators_per_clip = models.PositiveSmallIntegerField(
        _("Listeners per clip"),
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
    require_headphones = models.BooleanField(_("Begin with a headphone check"), default=False)
    stops_early = models.BooleanField(_("Stop as soon as the verdict is in"), default=False)
    criteria = models.JSONField(default=list, blank=True)  # A list of `Criterion`.

    # Recorded when it opens.
    machine_references = models.PositiveIntegerField(default=0)  # Of those shown.
    drafts = models.CharField(max_length=16, choices=Drafts, blank=True)
    planned_sheets = models.PositiveIntegerField(default=0)
    # The keys of `shown_text.MARKS` that plain text keeps. Null in a study from before they were
    # chosen, which keeps them all.
    shared_marks = models.JSONField(null=True, blank=True)
    # In a study of timed captions, the seconds to which all times are rounded.
    time_step = models.FloatField(null=True, blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")
    analysis = models.JSONField(null=True, blank=True)
    analysed_at = models.DateTimeField(null=True, blank=True)

    parts = ("clips", "sheets")

    class Meta:
        verbose_name = _("study")
        verbose_name_plural = _("studies")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("studies:detail", args=[self.project.slug, self.pk])

    def lock(self) -> None:
        """Locks the row until the transaction ends, and reloads `closed_at`.

        Handing out, submitting, closing and reopening all do this before they touch a sheet.
        """
        locked = Study.with_hidden.select_for_update(no_key=True)
        self.refresh_from_db(fields=["closed_at"], from_queryset=locked)

    def hide(self) -> None:
        """Also closes it, and takes back the sheets that evaluators are working on."""
        super().hide()
        Study.with_hidden.filter(pk=self.pk).update(closed_at=self.hidden_until)
        held = Sheet.objects.filter(study=self).held()
        held.update(state=Sheet.State.EXPIRED, slot=None)

    @property
    def positions(self) -> range:
        """Those of its clips. They are in random order, so a random one is a random clip."""
        return range(self.planned_sheets // self.evaluators_per_clip or 1)

    @property
    def is_timed(self) -> bool:
        return self.time_step is not None

    @property
    def question(self) -> Texts:
        """The first criterion's question."""
        return self._first_criterion()["question"]

    @question.setter
    def question(self, question: Texts) -> None:
        self.criteria = [self._first_criterion() | {"question": question}, *self.criteria[1:]]

    @property
    def scale(self) -> Sequence[Texts]:
        """The first criterion's labels, from its lowest score up."""
        return self._first_criterion()["labels"]

    @scale.setter
    def scale(self, labels: Sequence[Texts]) -> None:
        self.criteria = [self._first_criterion() | {"labels": labels}, *self.criteria[1:]]

    @property
    def top_score(self) -> int:
        return self._first_criterion()["lowest"] + len(self.scale) - 1

    def _first_criterion(self) -> Criterion:
        blank = Criterion(key="", name={}, question={}, lowest=1, labels=[])
        return self.criteria[0] if self.criteria else blank

    @property
    def has_references(self) -> bool:
        return self.clips.exclude(references=[]).exists()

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


class StudyEvent(models.Model):
    """A step that a reader needs to know of to trust a study's p-values."""

    class Type(models.TextChoices):
        ANALYSED = "analysed"  # At an admin's request, or on closing.
        LOOK = "look"  # An analysis that was planned when the study opened.
        STOPPED = "stopped"  # By its stopping rule.
        CLOSED = "closed"  # By an admin.
        REOPENED = "reopened"

    study = models.ForeignKey(Study, models.CASCADE, related_name="events")
    type = models.CharField(max_length=16, choices=Type)
    sheets = models.PositiveIntegerField()  # How many counted at the time.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]


class MetricPoints(models.Model):
    """Each rated caption's metrics and mean rating, from its study's latest analysis.

    They may take tens of megabytes, which would slow every page and sheet that reads the study.
    """

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    by_item = models.JSONField()


class StudyLink(models.Model):
    """Makes a crowd link lead to a study. The link outlives it, with the list of whom to pay."""

    link = models.OneToOneField(CrowdLink, models.CASCADE, related_name="study_link")
    study = models.ForeignKey(Study, models.CASCADE, related_name="study_links")


class StudyClip(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="clips")
    clip = models.ForeignKey(Clip, models.RESTRICT, related_name="study_entries")
    position = models.PositiveIntegerField()
    references = models.JSONField()  # All their texts, shown or not: metrics score against them.
    sounds = models.JSONField(default=list)  # What its raters heard, to tick as missing.
    open_slots = models.PositiveSmallIntegerField()  # Evaluators still wanted.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "clip"], name="sampled_once")]
        indexes = [
            models.Index(fields=["study", "open_slots", "position"], name="study_clips_by_need")
        ]


class Item(models.Model):
    """A caption to be rated, frozen with its system's name. See `is_references` for theirs."""

    study_clip = models.ForeignKey(StudyClip, models.CASCADE, related_name="items")
    system = models.CharField(max_length=200)
    text = models.TextField(blank=True)
    events = models.JSONField(default=list)  # In the JSON form of `earmark.events`.

    class Meta:
        ordering = ["id"]


class SheetQuerySet(SlotHolderQuerySet["Sheet"]):
    def visible(self) -> Self:
        """Without those of a deleted study, which may not have been removed yet."""
        return self.filter(study__hidden_until=None)

    def submitted(self) -> Self:
        return self.filter(state=Sheet.State.SUBMITTED)

    def answered(self) -> Self:
        """Those that their evaluator submitted, so without automatic ties."""
        return self.submitted().filter(is_automatic=False)

    def to_show(self) -> Self:
        """With their clips and studies, but not the analysis, which may have megabytes."""
        return self.select_related("study", "study_clip__clip").defer("study__analysis")


class Sheet(SlotHolder):
    """One clip's captions, as one evaluator sees them. It counts only with a `slot`."""

    class Purpose(models.TextChoices):
        ORDINARY = "ordinary"
        REPEAT = "repeat"  # A hidden check: an earlier sheet in a new order.
        DECOY = "decoy"  # A hidden check: the same, with one caption from another clip.

    class State(models.TextChoices):
        OPEN = "open"
        SUBMITTED = "submitted"
        SKIPPED = "skipped"
        EXPIRED = "expired"

    HELD = (State.OPEN,)
    clip_field, clip_path = "study_clip", "study_clip__clip"

    study_clip = models.ForeignKey(StudyClip, models.CASCADE, related_name="sheets")
    # That of its clip, kept here so that a study's sheets can be counted in one index.
    study = models.ForeignKey(Study, models.CASCADE, related_name="sheets", db_index=False)
    evaluator = models.ForeignKey(Member, models.RESTRICT, related_name="sheets", db_index=False)
    kind = models.CharField(max_length=16, choices=Purpose, default=Purpose.ORDINARY)
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    order = models.JSONField()  # From the top: [opaque id, item id].
    pair = models.CharField(max_length=8, blank=True)  # Its two systems' numbers, such as "2-0".
    has_decoy = models.BooleanField(default=False)
    is_automatic = models.BooleanField(default=False)  # A tie of identical captions, never shown.
    replaced_scores = models.JSONField(default=list)  # What corrections replaced, by opaque id.
    seconds = models.FloatField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    submitted_at = models.DateTimeField(null=True)

    objects = SheetQuerySet.as_manager()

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
        # Each has all the columns of the counts that are taken for every sheet.
        indexes = [
            models.Index(
                fields=["study", "state", "pair", "slot", "study_clip"], name="sheets_by_study"
            ),
            models.Index(
                fields=["evaluator", "state", "study", "is_automatic", "seconds"],
                name="sheets_by_evaluator",
            ),
            models.Index(
                fields=[
                    "evaluator", "study", "kind", "state", "study_clip", "is_automatic", "has_decoy"
                ],
                name="sheets_by_purpose",
            ),
        ]  # fmt: skip

    @property
    def needs_slot(self) -> bool:
        return self.kind == self.Purpose.ORDINARY

    @property
    def version(self) -> int:
        """How many times scores were stored for it."""
        return (self.state == self.State.SUBMITTED) + len(self.replaced_scores)


class Rating(models.Model):
    """What an evaluator said of one caption: a single `score`, or else `details`."""

    sheet = models.ForeignKey(Sheet, models.CASCADE, related_name="ratings")
    item = models.ForeignKey(Item, models.CASCADE, related_name="ratings")
    score = models.PositiveSmallIntegerField(null=True)
    details = models.JSONField(null=True)  # The study's kind decides their form.

    class Meta:
        verbose_name = _("rating")
        verbose_name_plural = _("ratings")
        constraints = [models.UniqueConstraint(fields=["sheet", "item"], name="rated_once")]

    @classmethod
    def of(cls, sheet: Sheet, item_id: int, value: Any) -> "Rating":
        field = "score" if isinstance(value, int) else "details"
        return cls(sheet=sheet, item_id=item_id, **{field: value})

    @property
    def value(self) -> Any:
        return self.details if self.score is None else self.score
