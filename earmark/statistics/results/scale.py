"""The result of a Scale study."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from earmark.messages import Message, phrase
from earmark.statistics.results.audit import AuditResult
from earmark.statistics.results.base import Result
from earmark.statistics.results.contrasts import (
    ESTIMATED_DIFFERENCES,
    PLAIN_MEANS,
    Contrast,
    MeanStandings,
    if_adjusted,
)
from earmark.statistics.results.figures import ENGLISH, Figures, Interval, Wording, optional
from earmark.statistics.significance import SIGNIFICANCE
from earmark.tables import Cell, Estimate, PValue, Share, Table

SENTENCES = (
    phrase(
        "Listeners scored %(a)s clearly above %(b)s: %(a_mean).2f against %(b_mean).2f (%(p)s)."
    ),
    phrase(
        "This study cannot tell %(a)s from %(b)s: %(a_mean).2f against %(b_mean).2f may be "
        "chance (%(p)s)."
    ),
    phrase(
        "Listeners gave %(a)s %(a_mean).2f and %(b)s %(b_mean).2f, but the difference cannot "
        "be tested. %(reason)s"
    ),
)


@dataclass(kw_only=True)
class SystemScores(Figures):
    mean: float
    ci95: Interval
    these_listeners_ci95: Interval = None
    ratings: int
    missing: int
    items: int
    items_by_rating_count: dict[str, int]
    distribution: dict[str, int]
    raw_agreement: float | None
    fleiss_kappa: float | None
    kappa_by_score: dict[str, float | None]
    krippendorff_alpha: float | None


@dataclass(kw_only=True)
class ScoreContrast(Contrast):
    p_t_test: float | None


@dataclass(kw_only=True)
class CriterionScores(MeanStandings):
    sentences = SENTENCES
    ahead = phrase("listeners scored %(a)s clearly above %(b)s")
    only_system = phrase("listeners gave %(a)s a mean score of %(a_mean).2f")

    criterion: str = ""
    level: Literal["ordinal", "interval"] = "ordinal"  # Version 1.0 did not store it.
    scale: list[str]  # Every score or, on an interval scale, the lowest and the highest.
    systems: dict[str, SystemScores]
    unrated_systems: list[str]
    comparisons: list[ScoreContrast]

    @property
    def means(self) -> dict[str, tuple[float, Interval, Interval]]:
        return {name: (s.mean, s.ci95, s.these_listeners_ci95) for name, s in self.systems.items()}

    @property
    def categories(self) -> list[str]:
        return self.scale if self.level == "ordinal" else []

    def means_table(self, wording: Wording, note: str) -> Table:
        header = wording.all(phrase("System"), phrase("Mean"), phrase("Captions"))
        header += wording.all(phrase("Ratings"), phrase("Missing"))
        header += [wording(phrase("Scored %(score)s"), score=score) for score in self.categories]
        rows: list[list[Cell]] = []
        for name in self.order:
            s = self.systems[name]
            shares = [Share(s.distribution[score] / s.ratings) for score in self.categories]
            mean = Estimate(s.mean, s.ci95)
            rows.append([wording.label(name), mean, s.items, s.ratings, s.missing, *shares])
        note = if_adjusted(self.comparisons, wording, note, PLAIN_MEANS)
        note = wording.note(note, self.systems.values(), "ci95")
        return Table("study-means", wording(phrase("Listeners' scores")), header, rows, note)

    def comparisons_table(self, wording: Wording) -> Table:
        header = wording.all(phrase("System"), phrase("Against"), phrase("Difference"))
        header += wording.all(phrase("p, clustered"), phrase("p, t-test"))
        rows = [[*p.cells(wording), optional(PValue, p.p_t_test)] for p in self.comparisons]
        note = phrase(
            "The clustered test is the one to quote; it is corrected for the number of pairs, "
            "which the intervals are not. Clear differences are bold. The t-test is the paper's."
        )
        uneven = ESTIMATED_DIFFERENCES, phrase("The t-test compares the plain means.")
        note = if_adjusted(self.comparisons, wording, wording(note), *uneven)
        note = wording.note(note, self.comparisons, "p_clustered", "p_t_test")
        title = wording(phrase("Differences between systems"))
        return Table("study-comparisons", title, header, rows, note)

    def agreement_table(self, wording: Wording) -> Table:
        header = [
            *wording.all(phrase("System"), phrase("Ratings per caption")),
            *wording.all(phrase("Raw agreement"), phrase("Fleiss' κ")),
            *(wording(phrase("κ on %(score)s"), score=score) for score in self.categories),
            wording(phrase("Krippendorff's α")),
        ]
        rows: list[list[Cell]] = []
        for name in self.order:
            s = self.systems[name]
            counts = sorted(s.items_by_rating_count.items(), key=lambda entry: int(entry[0]))
            rows.append(
                [
                    wording.label(name),
                    ", ".join(f"{ratings} ({items})" for ratings, items in counts),
                    optional(Share, s.raw_agreement),
                    s.fleiss_kappa,
                    *(s.kappa_by_score[score] for score in self.categories),
                    s.krippendorff_alpha,
                ]
            )
        note = (
            phrase(
                "1 is full agreement and 0 is chance; α is ordinal. In brackets: how many captions."
            )
            if self.categories
            else phrase("The scale is fine, so α is for intervals. In brackets: how many captions.")
        )
        note = wording.note(wording(note), self.systems.values(), "fleiss_kappa", "kappa_by_score")
        title = wording(phrase("Agreement between listeners"))
        return Table("study-agreement", title, header, rows, note)


@dataclass(kw_only=True, repr=False)
class ScaleResult(Result):
    kind = "scale"

    criteria: list[CriterionScores]
    audit: AuditResult | None = None  # If the clips are a sample of one system's file.

    def verdict(self, wording: Wording = ENGLISH) -> str:
        return self.audit.sentences(wording)[0] if self.audit else super().verdict(wording)

    def explanation(self, wording: Wording = ENGLISH) -> list[str]:
        return self.audit.sentences(wording)[1:] if self.audit else super().explanation(wording)

    @property
    def standings(self) -> list[CriterionScores]:
        return self.criteria

    @property
    def systems(self) -> dict[str, SystemScores]:
        """The first criterion's systems."""
        return self.criteria[0].systems

    @property
    def comparisons(self) -> list[ScoreContrast]:
        """The first criterion's comparisons."""
        return self.criteria[0].comparisons

    def tables(self, wording: Wording = ENGLISH) -> list[Table]:
        if not self.ratings:
            return []
        if len(self.criteria) == 1:
            return [self.criteria[0].means_table(wording, self._intervals(wording))]
        labels = [wording.criteria.get(each.criterion, each.criterion) for each in self.criteria]
        rows: list[list[Cell]] = []
        for name in dict.fromkeys(name for each in self.criteria for name in each.order):
            own = [each.systems.get(name) for each in self.criteria]
            rows.append(
                [wording.label(name), *(Estimate(s.mean, s.ci95) if s else None for s in own)]
            )
        systems = [system for each in self.criteria for system in each.systems.values()]
        title = phrase("Listeners' scores")
        note = if_adjusted(self.all_comparisons, wording, self._intervals(wording), PLAIN_MEANS)
        header = [wording(phrase("System")), *labels]
        return [
            Table("study-means", wording(title), header, rows, wording.note(note, systems, "ci95"))
        ]

    def details(self, wording: Wording = ENGLISH) -> list[Table]:
        tables = []
        for number, each in enumerate(self.criteria, start=1):
            own = [each.comparisons_table(wording), each.agreement_table(wording)]
            if len(self.criteria) > 1:
                own = [
                    replace(
                        t, name=f"{t.name}-{number}", title=wording.about(each.criterion, t.title)
                    )
                    for t in [each.means_table(wording, self._intervals(wording)), *own]
                ]
            tables += own
        tables += self.audit.tables(wording) if self.audit else []
        return [table for table in tables if table.rows] + self._these_listeners_tables(wording)

    @property
    def _has_intervals(self) -> bool:
        return any(system.ci95 for each in self.criteria for system in each.systems.values())

    def _method(self) -> Iterator[Message]:
        if self.all_comparisons:
            yield Message("Systems were compared by their mean scores.")
        yield from self.audit.methods() if self.audit else ()

    def _without_marked(self, trusted: Result, wording: Wording) -> Message:
        """An audit has a figure, and no conclusion that could change or stay."""
        if not (self.audit and trusted.ratings):
            return super()._without_marked(trusted, wording)
        return Message(
            "Listeners marked: %(count)s. The result without them: %(verdict)s",
            count=self.evaluators - trusted.evaluators,
            verdict=trusted.verdict(wording),
        )

    def _cautions(self, wording: Wording) -> Iterator[Message]:
        yield from self.audit.cautions() if self.audit else ()
        if self.stopping != "interim" and any(
            pair.p_t_test < SIGNIFICANCE <= pair.p_clustered
            for each in self.criteria
            for pair in each.comparisons
            if pair.p_t_test is not None and pair.p_clustered is not None
        ):
            yield Message(
                "The t-test finds a difference that the clustered test does not. Trust the "
                "clustered test: the t-test takes ratings of one clip, or by one listener, as "
                "independent."
            )

    @staticmethod
    def _flatten(data: dict[str, Any]) -> dict[str, Any]:
        criteria = data.pop("criteria")
        if data["audit"] is None:
            del data["audit"]
        return data | criteria[0] | ({"criteria": criteria} if len(criteria) > 1 else {})

    @staticmethod
    def _nest(data: dict[str, Any]) -> dict[str, Any]:
        return {"criteria": [data]} | data
