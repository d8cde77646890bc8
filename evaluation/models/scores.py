from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models.functions import Coalesce
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.corpus import CaptionRecord
from captioning.models import Snapshot, System
from earmark.events import events_from_json, joined_caption
from earmark.scoring.results import ScoringResult
from earmark.text.tokens import tokenize
from projects.languages import language_name
from projects.models import Job
from projects.models.hideable import IS_VISIBLE, Hideable


def _with_text(caption: CaptionRecord) -> CaptionRecord:
    if caption.text or not caption.events:
        return caption
    text = joined_caption(events_from_json(caption.events))
    return replace(caption, text=text, words=tuple(tokenize(text, "word")))


class Leaderboard(Hideable):
    """Systems scored alike, on fixed clips and references in one language.

    Those are a split of a snapshot or else, with an empty `split`, what it froze for itself.
    """

    class Protocol(models.TextChoices):
        PAPER = "paper", _("Paper: each reference is left out in turn")
        COCO = "coco", _("COCO: against all references, as in DCASE")

    class Tokenizer(models.TextChoices):
        WORD = "word", _("Words, without punctuation")
        CHAR = "char", _("Characters, without punctuation")
        GIVEN = "given", _("The tokens that came with the data")
        PTB = "ptb", _("Penn Treebank tokens, as in DCASE")

    class Clips(models.TextChoices):
        ALL = "all", _("All clips of the split")
        WITH_AUDIO = "with_audio", _("Only the clips that have a recording")

    class References(models.TextChoices):
        ALL = "all", _("All, leaving out any system that drafted some")
        UNDRAFTED = "undrafted", _("Only those written without a draft")
        INSISTED = "insisted", _("All, also for a system that drafted some, which they favour")

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="leaderboards")
    language = models.CharField(max_length=16)
    split = models.CharField(max_length=100)
    protocol = models.CharField(max_length=16, choices=Protocol, default=Protocol.PAPER)
    tokenizer = models.CharField(max_length=16, choices=Tokenizer, default=Tokenizer.WORD)
    clips = models.CharField(max_length=16, choices=Clips, default=Clips.ALL)
    references = models.CharField(max_length=16, choices=References, default=References.ALL)

    # These can change, since they change no system's score.
    train_split = models.CharField(max_length=100, blank=True)
    metrics = models.JSONField(default=list)
    # The timed metrics' `match`, `collar` and `segment`, where they are not the defaults. They can
    # change too, and each score's signature has them.
    timed_settings = models.JSONField(default=dict)

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # The latest.
    result = models.JSONField(null=True)
    scored_at = models.DateTimeField(null=True)
    version = models.PositiveIntegerField(default=0)  # Of `result`, and of its scores and notes.

    parts = ("scores", "notes")

    class Meta:
        verbose_name = _("leaderboard")
        verbose_name_plural = _("leaderboards")
        ordering = ["-snapshot_id", "id"]
        constraints = [
            models.UniqueConstraint(
                fields=[
                    "snapshot", "language", "split", "protocol", "tokenizer", "clips", "references"
                ],
                condition=IS_VISIBLE,
                name="distinct_leaderboards",
            )
        ]  # fmt: skip

    def __str__(self) -> str:
        unusual = [
            *[self.protocol] * (self.protocol != self.Protocol.PAPER and self.has_references),
            *[self.tokenizer] * (self.tokenizer != self.Tokenizer.WORD),
            *[gettext("with a recording")] * (self.clips == self.Clips.WITH_AUDIO),
            *[gettext("without drafts")] * (self.references == self.References.UNDRAFTED),
            *[gettext("against own drafts")] * (self.references == self.References.INSISTED),
        ]
        parts = [str(self.snapshot), self.split, language_name(self.language), *unusual]
        return " · ".join(filter(None, parts))

    def get_absolute_url(self) -> str:
        return reverse("scoring:detail", args=[self.snapshot.project.slug, self.pk])

    @property
    def systems(self) -> models.QuerySet[System]:
        omits_drafters = self.references == self.References.ALL
        return self._entrants().filter(drafted=0) if omits_drafters else self._entrants()

    @property
    def drafters(self) -> models.QuerySet[Any]:
        """The clips' systems that drafted some references, on this leaderboard or not."""
        return self._entrants().filter(drafted__gt=0)

    def _entrants(self) -> models.QuerySet[Any]:
        """The systems made for its split or entered on it. `drafted` counts references."""
        part = {"snapshot": self.snapshot, "split": self.split}
        entries = Entry.objects.filter(**part)
        systems = self.snapshot.project.systems.filter(
            models.Q(**part) | models.Q(pk__in=entries.values("system")), language=self.language
        )
        own = entries.filter(system=models.OuterRef("pk")).values("drafted_references")
        return systems.annotate(drafted=Coalesce(models.Subquery(own), "drafted_references"))

    @property
    def has_references(self) -> bool:
        return self.snapshot.caption_count > 0

    @property
    def splits_read(self) -> set[str]:
        """Its own split, and any that the deaf baseline is chosen on."""
        return {self.split, self.train_split or self.split}

    def references_among(self, captions: Iterable[CaptionRecord]) -> list[CaptionRecord]:
        """Those of a clip's captions that this leaderboard scores against.

        One that has only events gets their sentences as its text, as when it is read from a file.
        """
        takes_drafted = self.references != self.References.UNDRAFTED
        return [
            _with_text(caption)
            for caption in captions
            if caption.language == self.language and (takes_drafted or not caption.drafted_by)
        ]

    @cached_property
    def comparison(self) -> ScoringResult | None:
        return ScoringResult.from_stored(self.result) if self.result else None

    @property
    def is_current(self) -> bool:
        """Whether the result is of the latest settings, and of the systems that exist now."""
        if not self.comparison or (self.job and self.job.state != Job.State.DONE):
            return False
        scored = {row.name for row in self.comparison.systems}
        return scored == set(self.systems.values_list("name", flat=True))


class Entry(models.Model):
    """Puts a system on the leaderboards of frozen clips that it was not made for."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="+")
    split = models.CharField(max_length=100, blank=True)
    system = models.ForeignKey(System, models.CASCADE, related_name="entries")
    drafted_references = models.PositiveIntegerField(default=0)  # Of these clips.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["snapshot", "split", "system"], name="entered_once")
        ]


class CurrentManager(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        rows = super().get_queryset().filter(leaderboard__hidden_until=None)
        return rows.filter(version=models.F("leaderboard__version"))


class ResultPart(models.Model):
    """A large part of a leaderboard's result. The next result's parts are written beside it.

    `objects` and related managers give only those of a visible leaderboard's present result.
    """

    version = models.PositiveIntegerField(default=0)

    objects: ClassVar[CurrentManager] = CurrentManager()
    all_versions: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


class Score(ResultPart):
    """One cell of a leaderboard, with its per-clip values."""

    DELETED_AT_ONCE = 10

    leaderboard = models.ForeignKey(Leaderboard, models.CASCADE, related_name="scores")
    row = models.CharField(max_length=220)  # A `Row.key`.
    system = models.ForeignKey(System, models.CASCADE, null=True, related_name="scores")
    metric = models.CharField(max_length=50)
    signature = models.TextField()
    value = models.FloatField(null=True)
    per_clip = models.JSONField()  # In the order of the result's `clips`.

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["leaderboard", "version", "row", "metric"], name="scored_once"
            )
        ]


class Note(ResultPart):
    """What a metric says about each of a system's captions, such as its unsupported words."""

    DELETED_AT_ONCE = 5

    leaderboard = models.ForeignKey(Leaderboard, models.CASCADE, related_name="notes")
    system = models.ForeignKey(System, models.CASCADE, related_name="notes")
    name = models.CharField(max_length=50)
    per_clip = models.JSONField()  # In the order of the result's `clips`.

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["leaderboard", "version", "system", "name"], name="noted_once"
            )
        ]


class UploadedScores(models.Model):
    """Other tools' scores, from further columns of a system's file."""

    system = models.OneToOneField(System, models.CASCADE, related_name="+")
    by_clip = models.JSONField()  # By the clip's id, and then by heading.
