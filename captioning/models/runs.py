from pathlib import PurePath
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils.text import slugify
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from captioning.models.snapshots import Snapshot
from captioning.models.systems import System
from earmark.errors import InputError
from earmark.files.cues import Cue
from earmark.services.captioners.answers import error_from_json
from ml.training.recipe import Recipe
from projects.models import Job, Project


class Run(models.Model):
    """A model with its settings: trained here, or uploaded from another installation."""

    class Model(models.TextChoices):
        ATTENTION = "attention", _("Attention")
        GRU = "gru", _("The paper's GRU")

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    # Unless one was chosen, the job takes it, since freezing a large project is slow.
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, null=True, related_name="runs")
    job = models.ForeignKey(Job, models.RESTRICT, null=True, related_name="+")
    system = models.OneToOneField(System, models.SET_NULL, null=True, related_name="run")
    experiment = models.PositiveIntegerField(null=True)  # Shared by runs that began together.
    is_uploaded = models.BooleanField(default=False)

    model = models.CharField(max_length=16, choices=Model)
    features = models.TextField()
    language = models.CharField(max_length=16)
    tokenizer = models.CharField(max_length=16, default="word")
    epochs = models.PositiveIntegerField()
    seed = models.PositiveIntegerField()
    plain_loop = models.BooleanField(default=False)
    train_split = models.CharField(max_length=100, default="train")
    dev_split = models.CharField(max_length=100, default="dev")

    samples = models.JSONField(default=list)  # The id, name and a reference of a few clips.
    provenance = models.JSONField(null=True)  # Set once the model's files are in storage.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("run")
        verbose_name_plural = _("runs")
        ordering = ["-id"]

    def __str__(self) -> str:
        return gettext("Run %(number)s") % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("training:run", args=[self.project.slug, self.pk])

    @property
    def folder(self) -> str:
        return f"{self.project.folder}/runs/{self.pk}"

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.model, self.features, self.epochs, self.seed, self.plain_loop)

    @property
    def features_name(self) -> str:
        """`features` as pages show it: of an encoder's folder, only the last part of the path."""
        path = PurePath(self.features)
        return path.name if path.is_absolute() else self.features

    @property
    def name(self) -> str:
        features = slugify(PurePath(self.features).name, allow_unicode=True)
        return f"{self.model}-{features[:100]}-{self.language}"

    @property
    def captioner_key(self) -> str:
        """Names it among captioners. No name in captioners.toml has a colon."""
        return f"run:{self.pk}"

    @property
    def has_model(self) -> bool:
        return self.provenance is not None


class RunEpoch(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="history")
    number = models.PositiveIntegerField()
    loss = models.FloatField()
    held_out_loss = models.FloatField(null=True)
    seconds = models.FloatField()
    captions = models.JSONField()  # For the run's `samples`, in their order.

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="distinct_epochs")]


class CaptionedRecording(models.Model):
    """A recording that was uploaded for a captioner. It is not part of the dataset."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="recordings")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="recordings")
    # Without a run: a name in captioners.toml, and the prompt that it is given.
    captioner = models.CharField(max_length=100, blank=True)
    prompt = models.TextField(blank=True)
    job = models.ForeignKey(Job, models.RESTRICT, null=True, related_name="+")
    name = models.CharField(max_length=255)
    window = models.FloatField(null=True)  # Seconds; None for one caption of the whole.
    captions = models.JSONField(null=True)  # Start, end and text of each.
    errors = models.JSONField(default=dict)  # Why a caption is empty, by its position.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        db_table = "captioning_hearing"
        verbose_name = _("captioned recording")
        verbose_name_plural = _("captioned recordings")
        ordering = ["-id"]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.run:
            self.project_id = self.run.project_id
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("inference:result", args=[self.project.slug, self.pk])

    @property
    def made_by(self) -> str:
        return self.run.captioner_key if self.run else self.captioner

    @property
    def language(self) -> str:
        return (self.run or self.project).language

    @property
    def folder(self) -> str:
        return f"{(self.run or self.project).folder}/hearings/{self.pk}"

    @property
    def original(self) -> str:
        return f"{self.folder}/original"

    @property
    def audio(self) -> str:
        return f"{self.folder}/audio.flac"

    @property
    def cues(self) -> list[Cue]:
        return [Cue(*row) for row in self.captions or []]

    @property
    def cues_with_errors(self) -> list[tuple[Cue, InputError | None]]:
        return [(cue, error_from_json(self.errors.get(str(n)))) for n, cue in enumerate(self.cues)]
