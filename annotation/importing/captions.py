"""Decides which of an import's captions are new."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from annotation.importing.changes import Change, FileLabels
from annotation.importing.report import Outcome, Place, Report
from annotation.models import Caption, Import, ImportedClip, Revision, Translation
from earmark.files import Label
from projects.bulk import insert_rows, update_rows
from projects.models import Clip

# What no person wrote stays marked as such when it moves to another project.
_KEPT_ORIGINS = (Caption.Origin.TRANSLATED, Caption.Origin.GENERATED)
_RATER_LENGTH = 200

# One clip's captions, by language, text and whether a machine wrote them.
ByText = dict[tuple[str, str, bool], list[Caption]]


class CaptionMerger:
    """Matches rows to stored captions one to one by text, and creates the rest.

    So a file that comes again adds nothing, also after edits, and one that says a sentence twice
    adds it twice.
    """

    def __init__(
        self, batch: Import, changes: Sequence[Change], words: Mapping[str, str], report: Report
    ) -> None:
        self.batch, self.changes, self.words, self.report = batch, changes, words, report
        self.new: list[tuple[Clip, Caption]] = []
        self.filled: dict[str, list[Caption]] = defaultdict(list)
        self.updated: set[int] = set()
        # For each caption that gets answers, its wording's digest before that, and the row.
        self.reworded: dict[Any, tuple[str, Place, str]] = {}

    def merge(self, clips: Mapping[str, Clip], links: Mapping[str, ImportedClip]) -> None:
        stored: dict[int, ByText] = defaultdict(lambda: defaultdict(list))
        known = [clip.pk for clip in clips.values() if clip.pk] if self.words else []
        edits = Revision.objects.filter(caption__clip__in=known).order_by("-pk")
        first_wordings = dict(edits.values_list("caption_id", "text"))
        for caption in Caption.objects.filter(clip__in=known).order_by("pk"):
            for text in {caption.text, first_wordings.get(caption.pk, caption.text)}:
                key = (caption.language, text, caption.origin == Caption.Origin.GENERATED)
                stored[caption.clip_id][key].append(caption)
        for change in self.changes:
            clip = clips[change.name]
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
        for field, captions in self.filled.items():
            update_rows(captions, [field, "searchable"])

    def _merge_file(
        self,
        parts: Sequence[FileLabels],
        clip: Clip,
        link: ImportedClip,
        by_text: ByText,
        counted: set[int],
    ) -> None:
        unmatched = {key: list(captions) for key, captions in by_text.items()}
        for part in parts:
            for label in part.labels:
                is_generated = label.origin == Caption.Origin.GENERATED
                key = (label.language or part.language, label.caption, is_generated)
                place = Place(part.file, label.row)
                caption = _pop_match(unmatched.get(key, []), label.rater[:_RATER_LENGTH])
                if caption is None:
                    caption = self._create(clip, key[0], label)
                    by_text[key].append(caption)
                else:
                    self._fill_missing(caption, label, link, place, clip.name)
                    if not self._is_own(caption):
                        link.matched_captions.append(caption.pk)
                # After a crash, what the first attempt stored still counts as added.
                is_added = self._is_own(caption) and id(caption) not in counted
                counted.add(id(caption))
                outcome = Outcome.CAPTION_ADDED if is_added else Outcome.CAPTION_PRESENT
                self.report.add(outcome, place, clip.name, label.caption)
                is_filled = any(caption.pk in ids for ids in link.filled_captions.values())
                if is_filled and caption.pk not in self.updated:
                    self.updated.add(caption.pk)
                    self.report.add(Outcome.CAPTION_UPDATED, place, clip.name, label.caption)

    def _report_outdated_translations(self) -> None:
        digests = {pk: digest for pk, (digest, *_row) in self.reworded.items()}
        for translation in Translation.objects.made_from(digests):
            _digest, place, clip = self.reworded[translation.caption.translation_of_id]
            detail = _(
                "A caption of %(name)s gets answers that its translation lacks. The translation "
                "is left out of the dataset until it is done again."
            )
            self.report.add(Outcome.TRANSLATION_OUTDATED, place, clip, detail % {"name": clip})

    def _create(self, clip: Clip, language: str, label: Label) -> Caption:
        caption = Caption(
            project_id=self.batch.project_id,
            language=language,
            text=label.caption,
            words=self.words[label.caption],
            given_tokens=label.tokens,
            answers=label.answers,
            origin=label.origin if label.origin in _KEPT_ORIGINS else Caption.Origin.IMPORTED,
            given_rater=label.rater[:_RATER_LENGTH],
            draft=label.draft,
            drafted_by=label.drafted_by,
            imported_by_id=self.batch.pk,
        )
        self.new.append((clip, caption))
        return caption

    def _fill_missing(
        self, caption: Caption, label: Label, link: ImportedClip, place: Place, clip: str
    ) -> None:
        """Adds what a caption lacks: the paper has tokens and answers in separate files."""
        tokens = label.tokens if label.caption == caption.text else None
        given = {"given_tokens": tokens, "answers": label.answers}
        given |= {"draft": label.draft, "drafted_by": label.drafted_by}
        for field, value in given.items():
            if value and not getattr(caption, field) and caption.member_id is None:
                if field == "answers" and caption.pk:
                    self.reworded[caption.pk] = (caption.wording_digest, place, clip)
                setattr(caption, field, value)
                if caption.pk:
                    self.filled[field].append(caption)
                    link.filled_captions.setdefault(field, []).append(caption.pk)

    def _is_own(self, caption: Caption) -> bool:
        return caption.pk is None or (
            self.batch.pk is not None and caption.imported_by_id == self.batch.pk
        )


def _pop_match(captions: list[Caption], rater: str) -> Caption | None:
    """Removes and returns the same rater's caption, or else one where either rater is unknown."""
    for fits in (lambda other: other == rater, lambda other: not (other and rater)):
        for place, caption in enumerate(captions):
            if fits(caption.given_rater):
                return captions.pop(place)
    return None
