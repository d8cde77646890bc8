"""Saves an import's changes, a batch of clips to a transaction, and records how to undo them.

Each transaction compares its changes with what is stored at that moment. So an import that is
repeated, resumed after a crash or run beside another adds nothing twice.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import Max
from django.utils.translation import gettext as _

from annotation.events import Events, count_spans
from annotation.importing.events import Signature, fitting_events, signature
from annotation.importing.report import ImportReport, Outcome, Place
from annotation.models import Caption, Import, ImportedClip, Revision, Translation
from annotation.models.assignments import recount_slots
from annotation.privacy import spread_privacy
from earmark.events import events_as_json
from earmark.files.label_rows import Label
from earmark.messages import Message
from earmark.text.user_input import known_spelling
from projects.bulk import id_list, insert_rows, row_maker, text_list, update_rows
from projects.models import Clip, Scene
from projects.transactions import short_transaction

MEDIA_FIELDS = (
    "content_hash", "cut_from", "duration", "original", "audio", "video", "peaks", "is_silent",
)  # fmt: skip
# What no person wrote stays marked as such when it moves to another project.
_KEPT_ORIGINS = (Caption.Origin.TRANSLATED, Caption.Origin.GENERATED)
_IMPORTED = Caption.Origin.IMPORTED.value
_IMPLIED_FIELDS = frozenset(MEDIA_FIELDS) - {"content_hash", "duration"}
_RATER_LENGTH = 200
_new_clip, _new_link, _new_caption = row_maker(Clip), row_maker(ImportedClip), row_maker(Caption)

TRANSLATED = ("answers", "events")  # Filling in one of these outdates a caption's translations.
_NO_EVENTS: Signature = frozenset()

# A language, whether a machine wrote it, a text, and events or, for any, None.
_Key = tuple[str, bool, str, Signature | None]
ByText = defaultdict[_Key, list[Caption]]  # One clip's captions.


class FileLabels(NamedTuple):
    file: str
    language: str  # Of the labels that name none.
    labels: Sequence[Label]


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
        captions = CaptionMerger(self.batch, changes, words, self.report)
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
            captions.merge(clips, links)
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


class CaptionMerger:
    """Matches rows to stored captions one to one by text and events, and creates the rest.

    So a file that comes again adds nothing, also after edits, and one that says a sentence twice
    adds it twice.
    """

    def __init__(
        self,
        batch: Import,
        changes: Sequence[Change],
        words: Mapping[str, str],
        report: ImportReport,
    ) -> None:
        self.batch, self.changes, self.words, self.report = batch, changes, words, report
        self.new: list[tuple[Clip, Caption]] = []
        self.filled: dict[str, list[Caption]] = defaultdict(list)
        self.updated: set[int] = set()
        self.timed: set[int] = set()  # The identities of those whose events have been counted.
        # For each caption that gets answers or events, its earlier wording's digest, and the row.
        self.reworded: dict[Any, tuple[str, Place, str]] = {}

    def merge(self, clips: Mapping[str, Clip], links: Mapping[str, ImportedClip]) -> None:
        stored: dict[int, ByText] = defaultdict(lambda: defaultdict(list))
        known = [clip.pk for clip in clips.values() if clip.pk] if self.words else []
        edits = Revision.objects.filter(caption__clip__in=known).order_by("-pk")
        first_wordings = {row[0]: row[1:] for row in edits.values_list("caption", "text", "events")}
        for caption in Caption.objects.filter(clip__in=known).order_by("pk"):
            _index(stored[caption.clip_id], caption, caption.text, caption.events)
            if caption.pk in first_wordings:
                _index(stored[caption.clip_id], caption, *first_wordings[caption.pk])
        for change in self.changes:
            clip = clips[change.name]
            if clip.pk not in stored and len(change.captions) == 1:
                self._add_file(change.captions[0], clip, links[change.name])
                continue
            by_text = stored[clip.pk] if clip.pk else defaultdict(list)
            taken: set[int] = set()
            for file in dict.fromkeys(part.file for part in change.captions):
                parts = [part for part in change.captions if part.file == file]
                self._merge_file(parts, clip, links[change.name], by_text, taken)
        self._report_outdated_translations()

    def write(self) -> None:
        for clip, caption in self.new:
            caption.clip_id = clip.pk  # A new clip has only now been given its id.
        insert_rows([caption for _clip, caption in self.new])
        for name, captions in self.filled.items():
            update_rows(captions, [name, "searchable"])

    def _add_file(self, part: FileLabels, clip: Clip, link: ImportedClip) -> None:
        """For a clip with no other captions, among which a row could find its own."""
        for label in part.labels:
            place = Place(part.file, label.row)
            events = self._events_for(clip, label, place)
            if events or own_text(label):
                caption = self._create(clip, label.language or part.language, label, events)
                self.report.add(Outcome.CAPTION_ADDED, place, clip.name, label.caption)
                if events:
                    self._count_events(caption, link)

    def _merge_file(
        self,
        parts: Sequence[FileLabels],
        clip: Clip,
        link: ImportedClip,
        by_text: ByText,
        counted: set[int],
    ) -> None:
        matched: set[int] = set()
        for part in parts:
            for label in part.labels:
                place, language = Place(part.file, label.row), label.language or part.language
                events = self._events_for(clip, label, place)
                if not (events or own_text(label)):
                    continue
                keys = _keys_of_label(label, language, events)
                unmatched = (c for key in keys for c in by_text[key] if id(c) not in matched)
                caption = _first_match(list(unmatched), label.rater[:_RATER_LENGTH])
                if caption is None:
                    caption = self._create(clip, language, label, events)
                    _index(by_text, caption, caption.text, events)
                else:
                    self._fill_missing(caption, label, events, link, place, clip.name)
                    if not self._is_own(caption):
                        link.matched_captions.append(caption.pk)
                    if events:  # A later file must find it by the events that it may have got.
                        by_text[keys[-1]] = [c for c in by_text[keys[-1]] if not c.events]
                        _index(by_text, caption, caption.text, caption.events)
                matched.add(id(caption))
                # After a crash, what the first attempt stored still counts as added.
                is_added = self._is_own(caption) and id(caption) not in counted
                counted.add(id(caption))
                outcome = Outcome.CAPTION_ADDED if is_added else Outcome.CAPTION_PRESENT
                self.report.add(outcome, place, clip.name, label.caption)
                is_filled = any(caption.pk in ids for ids in link.filled_captions.values())
                if is_filled and caption.pk not in self.updated:
                    self.updated.add(caption.pk)
                    self.report.add(Outcome.CAPTION_UPDATED, place, clip.name, label.caption)
                if events and id(caption) not in self.timed:
                    self._count_events(caption, link)

    def _events_for(self, clip: Clip, label: Label, place: Place) -> Events:
        if not label.events:
            return []
        events, problems = fitting_events(label.events, clip.duration)
        for problem in problems:
            detail = Message("%(name)s: %(cause)s", name=clip.name, cause=problem)
            self.report.add(Outcome.SKIPPED, place, clip.name, detail)
        return events

    def _count_events(self, caption: Caption, link: ImportedClip) -> None:
        if self._is_own(caption) or caption.pk in link.filled_captions.get("events", ()):
            self.timed.add(id(caption))
            self.report.events += len(caption.events)
            self.report.spans += count_spans(caption.events)

    def _report_outdated_translations(self) -> None:
        digests = {pk: digest for pk, (digest, *_row) in self.reworded.items()}
        for translation in Translation.objects.made_from(digests):
            _digest, place, clip = self.reworded[translation.caption.translation_of_id]
            detail = _(
                "A caption of %(name)s gets answers or events that its translation lacks. The "
                "translation is left out of the dataset until it is done again."
            )
            self.report.add(Outcome.TRANSLATION_OUTDATED, place, clip, detail % {"name": clip})

    def _create(self, clip: Clip, language: str, label: Label, events: Events) -> Caption:
        text = own_text(label)
        caption = _new_caption(
            project_id=self.batch.project_id,
            language=language,
            text=text,
            words=self.words[text],
            events=events,
            given_tokens=label.tokens,
            answers=label.answers,
            origin=label.origin if label.origin in _KEPT_ORIGINS else _IMPORTED,
            given_rater=label.rater[:_RATER_LENGTH],
            draft=label.draft,
            drafted_by=label.drafted_by,
            imported_by_id=self.batch.id,
        )
        self.new.append((clip, caption))
        return caption

    def _fill_missing(
        self,
        caption: Caption,
        label: Label,
        events: Events,
        link: ImportedClip,
        place: Place,
        clip: str,
    ) -> None:
        """Adds what a caption lacks: the paper has tokens and answers in separate files."""
        tokens = label.tokens if label.caption == caption.text else None
        given = {"given_tokens": tokens, "answers": label.answers, "events": events}
        given |= {"draft": label.draft, "drafted_by": label.drafted_by}
        for name, value in given.items():
            if value and not getattr(caption, name) and caption.member_id is None:
                if name in TRANSLATED and caption.pk:
                    self.reworded.setdefault(caption.pk, (caption.wording_digest, place, clip))
                setattr(caption, name, value)
                if caption.pk:
                    self.filled[name].append(caption)
                    link.filled_captions.setdefault(name, []).append(caption.pk)

    def _is_own(self, caption: Caption) -> bool:
        return caption.pk is None or (
            self.batch.pk is not None and caption.imported_by_id == self.batch.pk
        )


def own_text(label: Label) -> str:
    """The label's sentence about the whole clip. Many timed files have none."""
    return "" if label.is_joined else label.caption


def _index(by_text: ByText, caption: Caption, text: str, events: Events) -> None:
    """Files a wording of the caption under the key of each label that it would match."""
    kind = (caption.language, caption.origin == Caption.Origin.GENERATED)
    by_text[*kind, text, None].append(caption)
    if events:
        for each in {text, ""}:
            by_text[*kind, each, signature(events)].append(caption)
    elif caption.member_id is None and not caption.events:
        by_text[*kind, text, _NO_EVENTS].append(caption)


def _keys_of_label(label: Label, language: str, events: Events) -> list[_Key]:
    """A label with events matches a caption that has them, or else one that can be given them.

    The caption may have all of the label's, if it was stored before the clip's length was known.
    """
    own = (language, label.origin == Caption.Origin.GENERATED, own_text(label))
    if not events:
        return [(*own, None)]
    sought = dict.fromkeys([signature(events), signature(events_as_json(label.events)), _NO_EVENTS])
    return [(*own, each) for each in sought]


def _first_match(captions: Sequence[Caption], rater: str) -> Caption | None:
    """The same rater's caption, or else one where either rater is unknown."""
    same = (caption for caption in captions if caption.given_rater == rater)
    unknown = (caption for caption in captions if not (caption.given_rater and rater))
    return next(chain(same, unknown), None)
