from django.db import models
from django.urls import reverse
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from projects.languages import validate_language
from projects.models import Clip, Job, Member, Project, Scene


class Import(models.Model):
    """One batch of files, the choices made for it, and what came of it."""

    class State(models.TextChoices):
        DRAFT = "draft", _("Not imported yet")  # The API's name; it has nothing to do with `Draft`.
        STARTED = "started", _("Unfinished")
        DONE = "done", pgettext_lazy("state of an import", "Imported")
        UNDOING = "undoing", _("Partly undone")
        UNDONE = "undone", _("Undone")

    class Times(models.TextChoices):
        """What the times in label files are taken for."""

        EVENTS = "events", _("Events of whole clips")
        PARTS = "parts", _("Parts of recordings, each a clip of its own")

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    created_by = models.ForeignKey(Member, models.SET_NULL, null=True, blank=True, related_name="+")
    title = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, blank=True, related_name="+")

    # For the rows and recordings that do not say.
    language = models.CharField(
        _("language"), max_length=16, blank=True, validators=[validate_language]
    )
    split = models.CharField(_("split"), max_length=100, blank=True)
    scene = models.CharField(_("scene"), max_length=200, blank=True)
    encoding = models.CharField(_("encoding"), max_length=40, blank=True)
    cut = models.FloatField(null=True, blank=True)  # Seconds.
    times = models.CharField(
        max_length=16, choices=Times, blank=True
    )  # By default, as the project.
    columns = models.JSONField(default=dict, blank=True)  # {file or "*": {heading: role}}
    where = models.JSONField(default=dict, blank=True)  # {file or "*": {heading: values}}
    left_out = models.JSONField(default=list, blank=True)  # The paths of files not to import.

    summary = models.JSONField(null=True, blank=True)  # A preview's, until the import is done.
    undone = models.JSONField(null=True, blank=True)  # The counts of what undoing it has done.
    made_timed = models.BooleanField(default=False)  # Whether its events made the project timed.
    new_scenes = models.ManyToManyField(Scene, related_name="+", blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = _("import")
        verbose_name_plural = _("imports")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title or gettext("New import")

    def get_absolute_url(self) -> str:
        return reverse("importing:detail", args=[self.project.slug, self.pk])

    @property
    def folder(self) -> str:
        return f"{self.project.folder}/imports/{self.pk}"

    @property
    def report_name(self) -> str:
        return f"{self.folder}/report.csv"

    @property
    def reads_events(self) -> bool:
        return self.times == self.Times.EVENTS if self.times else self.project.is_timed

    def answers_for(self, path: str) -> tuple[dict[str, str], dict[str, list[str]]]:
        """The entries of `columns` and of `where` that apply to a file."""
        columns, where = (each.get(path, each.get("*", {})) for each in (self.columns, self.where))
        return columns, where

    @property
    def questions(self) -> list[str]:
        """What the latest preview asks about label files, before they can be imported."""
        return [
            table["error"]
            for table in (self.summary or {}).get("tables", [])
            if "question" in table
        ]

    @property
    def is_busy(self) -> bool:
        return self.job is not None and not self.job.is_finished


class Upload(models.Model):
    """A file that waits in storage, so that any worker can import it."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="uploads")
    path = models.CharField(max_length=500)  # Its name, after its folders if a folder was sent.
    size = models.BigIntegerField()
    stored = models.CharField(max_length=200)  # Named after its content.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "path", "stored"], name="distinct_uploads")
        ]


class ImportedClip(models.Model):
    """What an import changed on one clip, recorded so that it can be undone."""

    IS_UNCHANGED = models.Q(is_new=False, before={}, filled_captions={})

    batch = models.ForeignKey(Import, models.CASCADE, related_name="changes")
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="imported")
    is_new = models.BooleanField()
    before = models.JSONField(default=dict)  # The earlier values of the fields that it changed.
    filled_captions = models.JSONField(default=dict)  # {field: ids of captions that lacked it}
    # What its files say of the clip, whether or not that was new. None in version 1.0's rows.
    given = models.JSONField(null=True)  # {field: value}
    matched_captions = models.JSONField(default=list)  # Ids of those that were there already.
    cut_from = models.CharField(max_length=64, blank=True)  # The whole recording's content hash.
    cut_seconds = models.FloatField(default=0)  # The length that it was cut at.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["batch", "clip"], name="one_change_per_clip")
        ]
