"""Snapshots, systems with their captions, training runs, and uploaded recordings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import starmap
from pathlib import PurePath
from typing import Any, ClassVar, Self

from django.db import models
from django.urls import reverse
from django.utils.text import slugify
from django.utils.timezone import localtime
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.corpus_queries import CLIP_COLUMNS, clip_record, rows_in_batches
from earmark.errors import InputError
from earmark.files.cues import Cue
from earmark.services.captioners.answers import Answer, error_as_json, error_from_json
from ml.training.recipe import Recipe
from projects.bulk import id_list
from projects.models import Clip, Job, Project
from projects.models.hideable import IS_VISIBLE, Hideable, VisibleManager


class NumberedSnapshots(VisibleManager["Snapshot"]):
    def get_queryset(self) -> models.QuerySet["Snapshot"]:
        return super().get_queryset().filter(number__isnull=False)


class Snapshot(Hideable):
    """Frozen text and splits, so that later edits cannot change a published number.

    One without a `number` is what leaderboards froze for themselves. It is listed nowhere, and its
    only split is "".
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    number = models.PositiveIntegerField(null=True)
    digest = models.CharField(max_length=64)
    scenes = models.JSONField(default=list)  # Empty for all of them.
    languages = models.JSONField(default=list)
    splits = models.JSONField(default=dict)  # The number of clips in each.
    caption_count = models.PositiveIntegerField()
    generated_captions = models.JSONField(default=dict)  # How many a machine wrote, by split.
    drafted_captions = models.JSONField(default=dict)  # How many began as a draft, by split.
    tag_merges = models.JSONField(default=dict)  # Each tag's target, by language and question.
    leaking_clips = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar[NumberedSnapshots] = NumberedSnapshots()
    with_unnumbered: ClassVar[VisibleManager[Self]] = VisibleManager()
    parts = ("clips",)

    class Meta:
        verbose_name = _("snapshot")
        verbose_name_plural = _("snapshots")
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "number"], condition=IS_VISIBLE, name="distinct_snapshots"
            )
        ]

    def __str__(self) -> str:
        if self.number is None:
            count = self.splits[""]
            text = ngettext(
                "%(count)s clip, as of %(date)s", "%(count)s clips, as of %(date)s", count
            )
            return text % {
                "count": f"{count:,}",
                "date": f"{localtime(self.created_at):%Y-%m-%d %H:%M}",
            }
        return gettext("Snapshot %(number)s") % {"number": self.number}

    def get_absolute_url(self) -> str:
        return reverse("snapshots:list", args=[self.project.slug])

    def corpus(self, split: str = "") -> Corpus:
        return Corpus(self.stream_clips(split))

    def stream_clips(self, split: str = "") -> Iterator[ClipRecord]:
        rows = self.clips.filter(split=split) if split else self.clips.all()
        for batch in rows_in_batches(rows, "clip", "split", "scene", "has_media", "captions"):
            # With a join, PostgreSQL would read all earlier clips again for each batch.
            clips = Clip.objects.filter(pk__in=id_list(row[0] for row in batch)).order_by("pk")
            yield from starmap(
                _to_record, zip(batch, clips.values_list(*CLIP_COLUMNS), strict=True)
            )
        self.require_not_deleted()
        self.project.require_not_deleted()


class SnapshotClip(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="clips")
    clip = models.ForeignKey(Clip, models.RESTRICT, related_name="snapshot_entries")
    split = models.CharField(max_length=100)
    scene = models.CharField(max_length=200, blank=True)
    has_media = models.BooleanField()
    captions = models.JSONField()  # The arguments of each `CaptionRecord`.

    class Meta:
        verbose_name_plural = _("snapshots' copies of clips")
        constraints = [models.UniqueConstraint(fields=["snapshot", "clip"], name="frozen_once")]

    @property
    def records(self) -> list[CaptionRecord]:
        return [CaptionRecord(**caption) for caption in self.captions]


def _to_record(frozen: tuple[Any, ...], columns: tuple[Any, ...]) -> ClipRecord:
    _clip_id, split, scene, had_media, captions = frozen
    clip = clip_record(columns, split, scene, [CaptionRecord(**caption) for caption in captions])
    if clip.content_hash and not had_media:  # The sound came after this snapshot.
        return replace(clip, media="", content_hash="", duration=None)
    return clip


class System(Hideable):
    """A name and captions for some of a project's clips, from a captioner or a file."""

    class Origin(models.TextChoices):
        TRAINED = "trained", _("Trained here")
        UPLOADED = "uploaded", _("From a file")
        SERVICE = "service", _("Service")
        COMMAND = "command", _("Command")

    project = models.ForeignKey(Project, models.CASCADE, related_name="systems")
    name = models.CharField(_("name"), max_length=200)
    origin = models.CharField(max_length=16, choices=Origin)
    language = models.CharField(max_length=16)
    # These three are set where it was made for one split of a snapshot.
    snapshot = models.ForeignKey(Snapshot, models.SET_NULL, null=True, related_name="systems")
    split = models.CharField(max_length=100, blank=True)
    train_split = models.CharField(max_length=100, blank=True)
    # These three are set where a job had a captioner caption the clips.
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    captioner = models.CharField(max_length=100, blank=True)  # As in a `Choice`.
    details = models.JSONField(default=dict)  # Its model, prompt, settings, dates and tokens.
    drafted_references = models.PositiveIntegerField(default=0)  # Those that began as its drafts.
    created_at = models.DateTimeField(auto_now_add=True)

    parts = ("captions",)

    class Meta:
        verbose_name = _("system")
        verbose_name_plural = _("systems")
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=IS_VISIBLE, name="distinct_systems"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def made_for(self) -> str:
        """The snapshot and split that it captioned; empty if it was made for the project."""
        return f"{self.snapshot} · {self.split}" if self.snapshot else ""

    @property
    def has_events(self) -> bool:
        return self.captions.exclude(events=[]).exists()

    @property
    def made_by(self) -> str:
        """Its captioner's key; empty if its captions came from a file."""
        return self.run.captioner_key if hasattr(self, "run") else self.captioner


class SystemCaption(models.Model):
    system = models.ForeignKey(System, models.CASCADE, related_name="captions")
    clip = models.ForeignKey(Clip, models.RESTRICT, related_name="system_captions")
    text = models.TextField(blank=True)
    # The tokens that the model generated. Tokenizing `text` again could give others.
    tokens = models.JSONField(null=True)
    events = models.JSONField(default=list)  # In the JSON form of `earmark.events`.
    error = models.JSONField(null=True)  # Why `text` is empty, if the captioner failed.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["system", "clip"], name="captioned_once")]

    @classmethod
    def of(cls, clip_id: int, answer: Answer) -> "SystemCaption":
        error = answer.error and error_as_json(answer.error)
        text, events = answer.text, answer.events
        return cls(clip_id=clip_id, text=text, events=events, tokens=answer.words, error=error)

    @property
    def reason(self) -> InputError | None:
        return error_from_json(self.error)


class StoredAnswer(models.Model):
    """A captioner's or a judge's answer, under the digest of what it was asked."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="stored_answers")
    key = models.CharField(max_length=64)
    answer = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="answered_once")]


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
