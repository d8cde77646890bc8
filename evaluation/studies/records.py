"""Reads a study's submitted sheets: the ratings that count, and each evaluator's checks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.http import FileResponse

from evaluation.models import Item, Rating, Sheet, Study
from evaluation.studies.progress import clips_in_use
from evaluation.studies.screening import CheckResults, passes_decoy, passes_repeat
from projects.downloads import csv_download


class Row(NamedTuple):
    """The columns of the ratings file."""

    clip: str
    system: str
    caption: str
    evaluator: str
    score: int
    item: int
    position: int
    seconds: float
    evaluator_marks: str
    generated: bool


class Records:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.clips = {clip.pk: clip for clip in clips_in_use(study).select_related("clip")}
        self.items = Item.objects.filter(study_clip__in=self.clips).in_bulk()
        submitted = Sheet.objects.filter(study_clip__in=self.clips, state=Sheet.State.SUBMITTED)
        self.sheets = list(submitted.select_related("evaluator").order_by("study_clip", "id"))
        # Read after the sheets, so that every one of those is here in full.
        self._scores: dict[int, dict[int, int]] = defaultdict(dict)
        ratings = Rating.objects.filter(sheet__study_clip__study=study)
        for sheet, item, score in ratings.values_list("sheet", "item", "score"):
            self._scores[sheet][item] = score
        self.counted = [sheet for sheet in self.sheets if sheet.slot is not None]
        self.checks = self._screen()

    def rows(self) -> Iterator[Row]:
        """A row for each rating that counts, so none for hidden checks or surplus sheets."""
        marks = {name: " ".join(checks.marks) for name, checks in self.checks.items()}
        for sheet in self.counted:
            places = {item: place for place, (_, item) in enumerate(sheet.order, start=1)}
            for item, score in sorted(self._own_scores(sheet).items()):
                yield Row(
                    clip=self.clips[sheet.study_clip_id].clip.name,
                    system=self.items[item].system,
                    caption=self.items[item].text,
                    evaluator=sheet.evaluator.pseudonym,
                    score=score,
                    item=item,
                    position=places[item],
                    seconds=round(sheet.seconds or 0, 1),
                    evaluator_marks=marks[sheet.evaluator.pseudonym],
                    generated=self.study.project.is_generated,
                )

    def _own_scores(self, sheet: Sheet) -> dict[int, int]:
        """The sheet's scores by item, without the decoy's."""
        return {
            item: score
            for item, score in self._scores[sheet.pk].items()
            if item in self.items and self.items[item].study_clip_id == sheet.study_clip_id
        }

    def _screen(self) -> dict[str, CheckResults]:
        top = self.study.top_score
        checks: dict[str, CheckResults] = defaultdict(CheckResults)
        firsts: dict[tuple[int, int], dict[int, int]] = {}
        for sheet in self.sheets:
            evaluator, own = checks[sheet.evaluator.pseudonym], self._own_scores(sheet)
            first = firsts.setdefault((sheet.evaluator_id, sheet.study_clip_id), own)
            if sheet.kind == Sheet.Kind.ORDINARY:  # A repeated clip may well take less time.
                duration = self.clips[sheet.study_clip_id].clip.duration or 0
                evaluator.add_sheet(sheet.seconds or 0, duration, len(sheet.order))
            if sheet.kind == Sheet.Kind.REPEAT:
                evaluator.passed["repeat"].append(passes_repeat(first, own, top))
            for item, score in self._scores[sheet.pk].items():
                if item not in own:
                    evaluator.passed["decoy"].append(passes_decoy(score, list(own.values()), top))
        return dict(sorted(checks.items()))


def ratings_csv(study: Study) -> FileResponse:
    """The file that `earmark agreement` reads."""
    name = f"{study.project.slug}-study-{study.pk}-ratings.csv"
    return csv_download(name, Row._fields, Records(study).rows())
