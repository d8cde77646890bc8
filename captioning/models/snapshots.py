from collections.abc import Iterator
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.corpus import CaptionRecord, ClipRecord, Corpus
from annotation.sources import CLIP_COLUMNS, clip_record, rows_in_batches
from projects.models import Clip, Project

UNFINISHED = 0  # The number of a snapshot whose clips are still being written.


class FinishedSnapshots(models.Manager["Snapshot"]):
    def get_queryset(self) -> models.QuerySet["Snapshot"]:
        return super().get_queryset().exclude(number=UNFINISHED)


class Snapshot(models.Model):
    """Frozen text and splits, so that later edits cannot change a published number."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    number = models.PositiveIntegerField()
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

    objects = FinishedSnapshots()
    with_unfinished = models.Manager["Snapshot"]()

    class Meta:
        verbose_name = _("snapshot")
        verbose_name_plural = _("snapshots")
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "number"],
                condition=~models.Q(number=UNFINISHED),
                name="distinct_snapshots",
            )
        ]

    def __str__(self) -> str:
        return gettext("Snapshot %(number)s") % {"number": self.number}

    def get_absolute_url(self) -> str:
        return reverse("snapshots:list", args=[self.project.slug])

    def corpus(self, split: str = "") -> Corpus:
        return Corpus.of(self.stream_clips(split))

    def stream_clips(self, split: str = "") -> Iterator[ClipRecord]:
        rows = self.clips.filter(split=split) if split else self.clips.all()
        columns = ("split", "scene", "has_media", "captions", *(f"clip__{c}" for c in CLIP_COLUMNS))
        for batch in rows_in_batches(rows.values(*columns), "clip__id"):
            yield from map(_to_record, batch)


class SnapshotClip(models.Model):
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="clips")
    clip = models.ForeignKey(Clip, models.RESTRICT, related_name="snapshot_entries")
    split = models.CharField(max_length=100)
    scene = models.CharField(max_length=200, blank=True)
    has_media = models.BooleanField()
    captions = models.JSONField()  # The fields of each `CaptionRecord`.

    class Meta:
        verbose_name_plural = _("snapshots' copies of clips")
        constraints = [models.UniqueConstraint(fields=["snapshot", "clip"], name="frozen_once")]

    @property
    def records(self) -> list[CaptionRecord]:
        return [CaptionRecord(**caption) for caption in self.captions]


def _to_record(row: dict[str, Any]) -> ClipRecord:
    clip = {column: row[f"clip__{column}"] for column in CLIP_COLUMNS}
    clip |= {"split": row["split"], "scene__name": row["scene"]}
    if clip["original"] and not row["has_media"]:  # The sound came after this snapshot.
        clip |= {"original": "", "content_hash": "", "duration": None}
    return clip_record(clip, [CaptionRecord(**caption) for caption in row["captions"]])
