"""Saves an import's changes, a batch of clips to a transaction, and records how to undo them.

Each transaction compares its changes with what is stored at that moment. So an import that is
repeated, resumed after a crash or run beside another adds nothing twice.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Max
from django.utils.translation import gettext as _

from annotation.importing.merging import CaptionMerger, FileLabels
from annotation.importing.report import ImportReport, Outcome, Place
from annotation.models import Import, ImportedClip
from annotation.models.assignments import recount_slots
from annotation.privacy import spread_privacy
from earmark.files.label_rows import Label
from earmark.text.user_input import known_spelling
from projects.bulk import id_list, insert_rows, row_maker, text_list, update_rows
from projects.models import Clip, Scene
from projects.transactions import short_transaction

MEDIA_FIELDS = (
    "content_hash", "cut_from", "duration", "original", "audio", "video", "peaks", "is_silent",
)  # fmt: skip
_IMPLIED_FIELDS = frozenset(MEDIA_FIELDS) - {"content_hash", "duration"}
_new_clip, _new_link = row_maker(Clip), row_maker(ImportedClip)


@dataclass(slots=True)
class Change:
    name: str
    place: Place
    facts: dict[str, Any] = field(default_factory=dict)  # From columns: they replace what is there.
    defaults: dict[str, Any] = field(default_factory=dict)  # From the form: they only fill gaps.
    media: dict[str, Any] = field(default_factory=dict)  # The fields of a `Recording`.
    cut_from: str = ""  # For a piece, the content hash of the whole recording.
    cut_seconds: float = 0
    captions: list[FileLabels] = field(default_factory=list)
    position: int = 0  # Of the first `NamedClip` that it comes from.

    @property
    def labels(self) -> Sequence[Label]:
        if len(self.captions) == 1:
            return self.captions[0].labels
        return [label for from_file in self.captions for label in from_file.labels]


class ChangeWriter:
    def __init__(self, batch: Import, report: ImportReport, dry_run: bool) -> None:
        self.batch, self.project, self.report, self.dry_run = batch, batch.project, report, dry_run
        self.scenes = dict(self.project.scenes.values_list("name", "pk"))

    def save(self, changes: Sequence[Change], words: Mapping[str, str]) -> None:
        """Applies the changes. `words` has each caption tokenised, too slow for a transaction."""
        captions = CaptionMerger(self.batch, words, self.report)
        with nullcontext() if self.dry_run else short_transaction():
            if not self.dry_run:
                self.project.lock()
            stored = self.project.clips.filter(name__in=text_list([each.name for each in changes]))
            clips = {clip.name: clip for clip in stored}
            links = self._earlier_links(clips.values())
            changed: dict[tuple[str, ...], list[Clip]] = defaultdict(list)
            for change in changes:
                if change.name not in clips:
                    clips[change.name] = _new_clip(
                        project_id=self.batch.project_id, name=change.name
                    )
                clip = clips[change.name]
                if clip.name not in links:
                    links[clip.name] = _new_link(
                        is_new=clip.pk is None, before={}, filled_captions={}, matched_captions=[]
                    )
                if (fields := self._apply(change, clip, links[clip.name])) and clip.pk:
                    changed[fields].append(clip)
            captions.merge([(each.name, each.captions) for each in changes], clips, links)
            if not self.dry_run:
                self._write(clips, links, changed)
                captions.write()
                if any(change.media for change in changes):
                    spread_privacy(self.project)
                audible = [clip.pk for clip in clips.values() if clip.audio]
                recount_slots(self.project, Clip.objects.filter(pk__in=audible))

    def _earlier_links(self, clips: Iterable[Clip]) -> dict[str, ImportedClip]:
        """This import's records of these clips, by name."""
        if not (names := {clip.pk: clip.name for clip in clips}):
            return {}
        # Not filtered by import: the database would take a new one for small, and read all of it.
        rows = ImportedClip.objects.filter(clip__in=id_list(names)).values_list("pk", "batch")
        own = ImportedClip.objects.filter(
            pk__in=[pk for pk, batch in rows if batch == self.batch.id]
        )
        return {names[link.clip_id]: link for link in own}

    def _apply(self, change: Change, clip: Clip, link: ImportedClip) -> tuple[str, ...]:
        """Changes the clip in memory, and returns the fields that now differ."""
        if clip.pk is None and not (change.facts or change.defaults or change.media):
            link.given = link.given or {}  # Only a name, as most clips of a large table have.
            self.report.add_once(Outcome.CLIP_ADDED, change.place, clip.name)
            return ()
        values = self._values(change, clip)
        fields = tuple(key for key, value in values.items() if getattr(clip, key) != value)
        for key in fields:
            if not link.is_new and key != "peaks":
                link.before.setdefault(key, getattr(clip, key))
            setattr(clip, key, values[key])
        if change.cut_from:
            link.cut_from, link.cut_seconds = change.cut_from, change.cut_seconds
        link.given = (link.given or {}) | self._given(change, clip, values)

        if not link.is_new:
            self._report_unused_options(change, clip, values)
        if link.is_new:
            self.report.add_once(Outcome.CLIP_ADDED, change.place, clip.name)
        elif link.before.keys() - MEDIA_FIELDS and not self.report.has(
            Outcome.CLIP_ADDED, clip.name
        ):
            self.report.add_once(Outcome.CLIP_UPDATED, change.place, clip.name)
        if change.media:
            added = link.is_new or "content_hash" in link.before
            outcome = Outcome.RECORDING_ADDED if added else Outcome.RECORDING_PRESENT
            self.report.add_once(outcome, change.place, clip.name)
            if clip.is_silent:
                detail = _("%(name)s is silent.") % {"name": clip.name}
                self.report.add_once(Outcome.SILENT, change.place, clip.name, detail)
        return fields

    def _report_unused_options(self, change: Change, clip: Clip, values: dict[str, Any]) -> None:
        """Says so if the import's split or scene, which only fill gaps, were not applied."""
        split, scene = self.batch.split, self.batch.scene
        has_other_split = split and "split" not in values and clip.split != split
        has_other_scene = (
            scene
            and "scene_id" not in values
            and clip.scene_id != self.scenes.get(known_spelling(scene, self.scenes))
        )
        if change.defaults and (has_other_split or has_other_scene):
            detail = _(
                "%(name)s keeps the split or scene that it has. Change it in the clip browser."
            ) % {"name": clip.name}
            self.report.add_once(Outcome.OPTION_UNUSED, change.place, clip.name, detail)

    def _given(self, change: Change, clip: Clip, values: dict[str, Any]) -> dict[str, Any]:
        """The fields that the import set or confirmed, with their values, for undoing it."""
        given = change.defaults | change.facts | values
        if scene := given.pop("scene", ""):
            given["scene_id"] = self.scenes.get(known_spelling(scene, self.scenes))
        if change.media:
            given |= {"content_hash": change.media["content_hash"], "duration": clip.duration}
        return {
            k: v for k, v in given.items() if k not in _IMPLIED_FIELDS and getattr(clip, k) == v
        }

    def _values(self, change: Change, clip: Clip) -> dict[str, Any]:
        filled = {"split": "split_is_given", "scene": "scene_id"}
        values = {k: v for k, v in change.defaults.items() if not getattr(clip, filled.get(k, k))}
        values |= change.facts
        if clip.state == Clip.State.CUT and change.labels:
            values["state"] = Clip.State.ACTIVE  # These captions are about all of it.
        elif clip.state == Clip.State.PRIVATE:
            values.pop("state", None)
        if clip.duration is not None:
            values.pop("duration", None)  # A recording knows better, and tables round it.
        if not clip.content_hash:
            values |= change.media
        if "split" in values:
            values["split_is_given"] = True
        if "scene" in values:
            values["scene_id"] = self._scene(values.pop("scene"))
        return values

    def _scene(self, name: str) -> int:
        if (name := known_spelling(name, self.scenes)) not in self.scenes:
            if self.dry_run:
                return -1
            scene, is_new = Scene.objects.get_or_create(project=self.project, name=name)
            self.scenes[name] = scene.pk
            if is_new:
                self.batch.new_scenes.add(scene)
        return self.scenes[name]

    def _write(
        self,
        clips: dict[str, Clip],
        links: dict[str, ImportedClip],
        changed: dict[tuple[str, ...], list[Clip]],
    ) -> None:
        new = [clip for clip in clips.values() if clip.pk is None]
        latest = Clip.objects.aggregate(pk=Max("pk", default=0))["pk"]
        insert_rows(new)
        inserted = Clip.objects.filter(pk__gt=latest).values_list("project", "name", "pk")
        for project, name, pk in inserted:
            if project == self.batch.project_id:  # A filter might read all the project's clips.
                clips[name].pk = pk
        for fields, group in changed.items():
            update_rows(group, fields)
        for name, link in links.items():
            link.batch_id, link.clip_id = self.batch.id, clips[name].pk
        update_rows(
            [link for link in links.values() if link.pk],
            ["before", "given", "filled_captions", "matched_captions"],
        )
        insert_rows([link for link in links.values() if link.pk is None])
