"""The result of an Errors study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from earmark.messages import Message, phrase
from earmark.statistics.results.base import Result, TableCells
from earmark.statistics.results.contrasts import (
    ESTIMATED_DIFFERENCES,
    PLAIN_MEANS,
    Contrast,
    MeanStandings,
    if_adjusted,
)
from earmark.statistics.results.figures import ENGLISH, Figures, Interval, Wording, estimate
from earmark.tables import Cell, Share, Table

ERRORS = {"hallucinations": phrase("Hallucinations"), "omissions": phrase("Omissions")}
SENTENCES = (
    phrase(
        "Listeners found clearly fewer in %(a)s than in %(b)s: %(a_mean).2f against %(b_mean).2f "
        "per caption (%(p)s)."
    ),
    phrase(
        "This study cannot tell %(a)s from %(b)s: %(a_mean).2f against %(b_mean).2f per caption "
        "may be chance (%(p)s)."
    ),
    phrase(
        "Listeners found %(a_mean).2f per caption in %(a)s and %(b_mean).2f in %(b)s, but the "
        "difference cannot be tested. %(reason)s"
    ),
)


@dataclass(kw_only=True)
class SystemErrors(Figures):
    ratings: int
    total: int
    per_caption: float
    per_caption_ci95: Interval
    these_listeners_ci95: Interval = None  # Per caption.
    per_100_words: float | None
    per_100_words_ci95: Interval
    share_with_any: float
    krippendorff_alpha: float | None  # On the counts.
    word_alpha: float | None = None  # On which words were marked; for hallucinations only.


@dataclass(kw_only=True)
class ErrorCounts(MeanStandings):
    better = -1
    sentences = SENTENCES
    ahead = phrase("listeners found clearly fewer in %(a)s than in %(b)s")
    only_system = phrase("listeners found %(a_mean).2f per caption in %(a)s")

    criterion: str  # A key of `ERRORS`.
    systems: dict[str, SystemErrors]
    comparisons: list[Contrast]

    @property
    def means(self) -> dict[str, tuple[float, Interval, Interval]]:
        return {
            name: (s.per_caption, s.per_caption_ci95, s.these_listeners_ci95)
            for name, s in self.systems.items()
        }


@dataclass(kw_only=True, repr=False)
class ErrorsResult(Result):
    kind = "errors"

    criteria: list[ErrorCounts]

    @property
    def standings(self) -> list[ErrorCounts]:
        return self.criteria

    def labelled(self, wording: Wording) -> Wording:
        labels = {key: wording(label) for key, label in ERRORS.items()}
        return replace(super().labelled(wording), criteria=labels)

    def _in_sentences(self, wording: Wording) -> Wording:
        labels = {key: wording(label).lower() for key, label in ERRORS.items()}
        return replace(wording, criteria=labels)

    def tables(self, wording: Wording = ENGLISH) -> list[Table]:
        return [t for t in (self._rates(wording), self._differences(wording)) if t.rows]

    def details(self, wording: Wording = ENGLISH) -> list[Table]:
        header = wording.all(phrase("Error"), phrase("System"), phrase("Ratings"), phrase("Found"))
        header += wording.all(phrase("Captions with any"), phrase("α on counts"))
        header += [wording(phrase("α on marked words"))]
        rows: list[list[Cell]] = [
            [
                *(wording(ERRORS[each.criterion]), wording.label(name), s.ratings, s.total),
                *(Share(s.share_with_any), s.krippendorff_alpha, s.word_alpha),
            ]
            for each in self.criteria
            for name in each.order
            for s in [each.systems[name]]
        ]
        note = wording(phrase("Krippendorff's α: 1 is full agreement and 0 is chance."))
        note = wording.note(note, self._systems, "krippendorff_alpha", "word_alpha")
        title = wording(phrase("Agreement between listeners"))
        agreement = [Table("study-agreement", title, header, rows, note)] if rows else []
        return agreement + self._these_listeners_tables(wording)

    def _metric_cells(self, metrics: Mapping[str, Any], wording: Wording) -> TableCells:
        header, rows, note = super()._metric_cells(metrics, wording)
        sign = wording(phrase("Fewer errors count as a higher score."))
        return header, rows, f"{sign} {note}"

    @property
    def _systems(self) -> list[SystemErrors]:
        return [system for each in self.criteria for system in each.systems.values()]

    def _rates(self, wording: Wording) -> Table:
        header = [wording(phrase("System"))] + [
            wording(template, errors=wording(ERRORS[each.criterion]))
            for each in self.criteria
            for template in (phrase("%(errors)s per caption"), phrase("%(errors)s per 100 words"))
        ]
        rows = []
        for name in dict.fromkeys(name for each in self.criteria for name in each.order):
            row: list[Cell] = [wording.label(name)]
            for s in (each.systems.get(name) for each in self.criteria):
                row.append(estimate(s.per_caption, s.per_caption_ci95) if s else None)
                row.append(estimate(s.per_100_words, s.per_100_words_ci95) if s else None)
            rows.append(row)
        keys = "per_caption_ci95", "per_100_words_ci95"
        note = if_adjusted(self.all_comparisons, wording, self._intervals(wording), PLAIN_MEANS)
        note = wording.note(note, self._systems, *keys)
        return Table("study-errors", wording(phrase("Errors found")), header, rows, note)

    def _differences(self, wording: Wording) -> Table:
        header = wording.all(phrase("Error"), phrase("System"), phrase("Against"))
        header += wording.all(phrase("Difference per caption"), phrase("p, clustered"))
        rows: list[list[Cell]] = [
            [wording(ERRORS[each.criterion]), *p.cells(wording)]
            for each in self.criteria
            for p in each.comparisons
        ]
        note = phrase(
            "P-values are corrected for the number of rows, which the intervals are not. Clear "
            "differences are bold."
        )
        note = if_adjusted(self.all_comparisons, wording, wording(note), ESTIMATED_DIFFERENCES)
        note = wording.note(note, self.all_comparisons, "p_clustered")
        title = wording(phrase("Differences between systems"))
        return Table("study-comparisons", title, header, rows, note)

    @property
    def _has_intervals(self) -> bool:
        return any(system.per_caption_ci95 for system in self._systems)

    def _method(self) -> Iterator[Message]:
        if self.all_comparisons:
            yield Message("Systems were compared by errors per caption.")
        if self._has_intervals:
            yield Message("Rates have score intervals.")
