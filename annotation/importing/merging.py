"""Matches imported rows to stored captions one to one, by text and events, and creates the rest.

So a file that comes again adds nothing, also after edits, and one that says a sentence twice adds
it twice.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotation.events import Events, count_spans
from annotation.importing.events import Signature, fitting_events, signature
from annotation.importing.report import ImportReport, Outcome, Place
from annotation.models import Caption, Import, ImportedClip, Revision, Translation
from earmark.events import events_as_json
from earmark.files.label_rows import Label
from earmark.messages import Message
from projects.bulk import insert_rows, row_maker, update_rows
from projects.models import Clip

TRANSLATED = ("answers", "events")  # Filling in one of these outdates a caption's translations.
# What no person wrote stays marked as such when it moves to another project.
_KEPT_ORIGINS = (Caption.Origin.TRANSLATED, Caption.Origin.GENERATED)
_IMPORTED = Caption.Origin.IMPORTED.value
_RATER_LENGTH = 200
_NO_EVENTS: Signature = frozenset()
_new_caption = row_maker(Caption)

# A language, whether a machine wrote it, a text, and events or, for any, None.
_Key = tuple[str, bool, str, Signature | None]
ByText = defaultdict[_Key, list[Caption]]  # One clip's captions.


class FileLabels(NamedTuple):
    file: str
    language: str  # Of the labels that name none.
    labels: Sequence[Label]


class CaptionMerger:
    """Merges the labels of one batch of clips in memory, and then writes the result."""

    def __init__(self, batch: Import, words: Mapping[str, str], report: ImportReport) -> None:
        self.batch, self.words, self.report = batch, words, report
        self.new: list[tuple[Clip, Caption]] = []
        self.filled: dict[str, list[Caption]] = defaultdict(list)
        self.updated: set[int] = set()
        self.timed: set[int] = set()  # The identities of those whose events have been counted.
        # For each caption that gets answers or events, its earlier wording's digest, and the row.
        self.reworded: dict[Any, tuple[str, Place, str]] = {}

    def merge(
        self,
        labels: Iterable[tuple[str, Sequence[FileLabels]]],
        clips: Mapping[str, Clip],
        links: Mapping[str, ImportedClip],
    ) -> None:
        """All three are by the clip's name."""
        stored: dict[int, ByText] = defaultdict(lambda: defaultdict(list))
        known = [clip.pk for clip in clips.values() if clip.pk] if self.words else []
        edits = Revision.objects.filter(caption__clip__in=known).order_by("-pk")
        first_wordings = {row[0]: row[1:] for row in edits.values_list("caption", "text", "events")}
        for caption in Caption.objects.filter(clip__in=known).order_by("pk"):
            _index(stored[caption.clip_id], caption, caption.text, caption.events)
            if caption.pk in first_wordings:
                _index(stored[caption.clip_id], caption, *first_wordings[caption.pk])
        for name, files in labels:
            clip = clips[name]
            if clip.pk not in stored and len(files) == 1:
                self._add_file(files[0], clip, links[name])
                continue
            by_text = stored[clip.pk] if clip.pk else defaultdict(list)
            taken: set[int] = set()
            for file in dict.fromkeys(part.file for part in files):
                parts = [part for part in files if part.file == file]
                self._merge_file(parts, clip, links[name], by_text, taken)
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
