"""Reads a study's submitted sheets: the answers that count, and each evaluator's checks."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from django.http import FileResponse

from evaluation.models import Audit, Item, Rating, Sheet, Study
from evaluation.studies.checks import CheckResults
from evaluation.studies.kinds import kind_of
from evaluation.studies.kinds.base import AnsweredSheet, Rated
from evaluation.studies.progress import clips_in_use, stage_of
from projects.downloads import csv_download
from projects.models import Clip

# Named tuples, since a large study has too many sheets to hold them as models.
SHEET_FIELDS = (
    "pk", "study_clip", "evaluator__pseudonym", "kind", "slot", "order", "seconds", "submitted_at",
    "is_automatic",
)  # fmt: skip
TEXT_COLUMNS = {
    "caption", "caption_a", "caption_b", "events", "events_a", "events_b", "marked_text",
    "missing_sounds",
}  # fmt: skip


class Submissions:
    """A study's submitted sheets, read in a few queries."""

    def __init__(self, study: Study) -> None:
        self.study, self.kind, self.audit = study, kind_of(study), Audit.of(study)
        self.clips = {clip.pk: clip for clip in clips_in_use(study).select_related("clip")}
        self.items = Item.objects.filter(study_clip__in=self.clips).in_bulk()
        submitted = Sheet.objects.filter(study_clip__in=self.clips, state=Sheet.State.SUBMITTED)
        submitted = submitted.order_by("study_clip", "id")
        self.sheets: list[Any] = list(submitted.values_list(*SHEET_FIELDS, named=True))
        # Read after the sheets, so that every one of those is here in full.
        self._values: dict[int, dict[int, Any]] = defaultdict(dict)
        ratings = Rating.objects.filter(sheet__study_clip__study=study)
        for sheet, item, score, details in ratings.values_list("sheet", "item", "score", "details"):
            self._values[sheet][item] = details if score is None else score
        study.require_not_deleted()
        self.counted = [sheet for sheet in self.sheets if sheet.slot is not None]
        self.checks = self._screen()
        self.stage = stage_of(study, len(self.counted))

    def answers(self) -> Iterator[AnsweredSheet]:
        """One for each sheet that counts, so none for hidden checks or surplus sheets."""
        for sheet in self.counted:
            own = self._own_values(sheet)
            captions = [
                Rated(self.items[item], own[item], position)
                for position, (_, item) in enumerate(sheet.order, start=1)
                if item in own
            ]
            clip = self.clips[sheet.study_clip].clip
            evaluator, seconds = sheet.evaluator__pseudonym, sheet.seconds or 0
            # An audit is about its file, whose rows were drawn one by one, whatever their source.
            source = "" if self.audit else clip.source
            yield AnsweredSheet(clip.name, evaluator, seconds, captions, source, sheet.is_automatic)

    def for_statistics(self) -> list[Any]:
        """The records of the answers, and of those that the study asked for and does not have."""
        study = self.study
        records = [each for answer in self.answers() for each in self.kind.records(study, answer)]
        sheets = Counter(sheet.study_clip for sheet in self.counted)
        items = defaultdict(list)
        for item in self.items.values():
            items[item.study_clip_id].append(item)
        for pk, clip in self.clips.items():
            missing = study.evaluators_per_clip - sheets[pk]
            records += list(self.kind.unanswered(study, clip.clip.name, items[pk])) * missing
        return records

    def rows(self) -> Iterator[dict[str, Any]]:
        """The rows of the ratings file, by column. A private clip's rows have no text."""
        clips = (each.clip for each in self.clips.values())
        private = {clip.name for clip in clips if clip.state == Clip.State.PRIVATE}
        marks = {name: " ".join(checks.marks) for name, checks in self.checks.items()}
        for answer in self.answers():
            shared = {
                "clip": answer.clip,
                "evaluator": answer.evaluator,
                "seconds": round(answer.seconds, 1),
                "evaluator_marks": marks.get(answer.evaluator, ""),
                "generated": self.study.project.is_generated,
                "stopping": self.stage,
                "source": answer.source,
            }
            if answer.clip in private:
                shared |= dict.fromkeys(TEXT_COLUMNS, "")
            yield from (row | shared for row in self.kind.rows(self.study, answer))

    def _own_values(self, sheet: Any) -> dict[int, Any]:
        """The sheet's values by item, without the decoy's."""
        return {
            item: value
            for item, value in self._values[sheet.pk].items()
            if item in self.items and self.items[item].study_clip_id == sheet.study_clip
        }

    def _screen(self) -> dict[str, CheckResults]:
        study, kind = self.study, self.kind
        checks: dict[str, CheckResults] = defaultdict(CheckResults)
        firsts: dict[tuple[str, int], Any] = {}
        for sheet in self.sheets:
            if sheet.is_automatic:
                continue
            if sheet.slot is None and study.closed_at and sheet.submitted_at > study.closed_at:
                continue  # Nothing that came after the end changes the result.
            evaluator, own = checks[sheet.evaluator__pseudonym], self._own_values(sheet)
            first = firsts.setdefault((sheet.evaluator__pseudonym, sheet.study_clip), sheet)
            if sheet.kind == Sheet.Purpose.ORDINARY:  # A repeated clip may well take less time.
                duration = self.clips[sheet.study_clip].clip.duration or 0
                evaluator.add_sheet(sheet.seconds or 0, duration, len(sheet.order))
            if sheet.kind == Sheet.Purpose.REPEAT:
                evaluator.passed["repeat"].append(kind.agrees(study, self._values[first.pk], own))
            for item, value in self._values[sheet.pk].items():
                if item not in own:
                    evaluator.passed["decoy"].append(
                        kind.passes_decoy(study, value, list(own.values()))
                    )
        return dict(sorted(checks.items()))


def ratings_csv(study: Study) -> FileResponse:
    """The file that `earmark agreement` reads."""
    name = f"{study.project.slug}-study-{study.pk}-ratings.csv"
    kind = kind_of(study)
    columns = kind.columns + kind.timed_columns * study.is_timed
    return csv_download(name, columns, map(itemgetter(*columns), Submissions(study).rows()))
