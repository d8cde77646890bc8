"""What the results of all kinds of study share: counts, cautions, methods and JSON."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, is_dataclass, replace
from functools import cache
from html import escape
from statistics import NormalDist, fmean
from types import SimpleNamespace
from typing import Any, ClassVar, Self

from pydantic import TypeAdapter

from earmark.files.rating_records import Stage
from earmark.messages import Message, phrase
from earmark.metrics.registry import LABELS
from earmark.statistics.results.contrasts import (
    FEW,
    NO_GENERAL_CLAIM,
    Contrast,
    Standings,
    one_sentence,
)
from earmark.statistics.results.figures import (
    ENGLISH,
    Figures,
    Wording,
    estimate,
)
from earmark.statistics.significance import LEVELS, SIGNIFICANCE, Spread
from earmark.tables import Cell, Estimate, PValue, Table, as_html, as_markdown

TableCells = tuple[list[str], list[list[Cell]], str]  # A header, rows and a note.


@dataclass(kw_only=True, repr=False)
class Result(ABC):
    kind: ClassVar[str]
    _missing_note: ClassVar[str] = phrase(
        "%(missing)s of the %(planned)s planned ratings are missing. Every rating that was "
        "given is used, and a caption needs two to count towards agreement."
    )

    clips: int
    recordings: int | None = None  # Releases up to 1.1 did not count them.
    evaluators: int  # 0 if they are not known.
    ratings: int
    missing: int
    stopping: Stage = "fixed"
    generated: bool = False
    marked_evaluators: list[str] = field(default_factory=list)
    trusted: Any = None  # The result of the same type without the marked evaluators.
    metrics: dict[str, Any] = field(default_factory=dict)  # Each one's `metric_agreement`.

    @property
    @abstractmethod
    def standings(self) -> Sequence[Standings]:
        """One for each criterion."""

    @abstractmethod
    def tables(self, wording: Wording = ENGLISH) -> list[Table]:
        """The main tables. The first one goes with the verdict."""

    @abstractmethod
    def details(self, wording: Wording = ENGLISH) -> list[Table]:
        """Further tables, which a page folds away."""

    @abstractmethod
    def _method(self) -> Iterable[Message]:
        """Sentences on what was estimated, before those on the tests."""

    @property
    @abstractmethod
    def _has_intervals(self) -> bool:
        """Whether any system's own figure has a general interval."""

    def labelled(self, wording: Wording) -> Wording:
        """`wording`, with labels for the criteria that this kind always has."""
        return replace(wording, is_generated=True) if self.generated else wording

    def _in_sentences(self, wording: Wording) -> Wording:
        """As `labelled`, for the middle of a sentence."""
        return wording

    def _limits(self, wording: Wording) -> list[str]:
        """Clauses that end the verdict."""
        return []

    def _cautions(self, wording: Wording) -> Iterable[Message]:
        return ()

    @property
    def is_decided(self) -> bool:
        """Whether the best system differs clearly from every other, on every criterion."""
        return self.evidence == 1

    @property
    def evidence(self) -> float:
        """From 0 to 1: the weakest deciding comparison's z value, over the one that it needs."""
        tests = sum(len(each.comparisons) for each in self.standings)
        needed = LEVELS[self.stopping] / max(1, tests)
        shares = [
            1 if pair.significant else min(0.99, _z(pair.p_clustered_uncorrected) / _z(needed))
            for each in self.standings
            for pair in each.deciding
        ]
        if any(pair.rests_on_marked for each in self.standings for pair in each.deciding):
            shares.append(self.trusted.evidence)
        return min(shares, default=0.0)

    @property
    def lacks_evaluators(self) -> bool:
        """Whether an unproven difference rests on so few evaluators that they are the limit."""
        return self.evaluators < FEW and self._has_unproven_difference

    @property
    def lacks_recordings(self) -> bool:
        """Whether an unproven difference rests on so few recordings that they are the limit."""
        is_few = self.has_shared_recordings and (self.recordings or 0) < 2 * FEW
        return is_few and self._has_unproven_difference

    @property
    def has_shared_recordings(self) -> bool:
        """Whether some clips were cut from one recording."""
        return self.recordings is not None and self.recordings < self.clips

    @property
    def all_comparisons(self) -> list[Contrast]:
        """The comparisons on every criterion."""
        return [pair for each in self.standings for pair in each.comparisons]

    @property
    def _has_unproven_difference(self) -> bool:
        return any(pair.significant is False for pair in self.all_comparisons)

    def withdraw_tests(self, reason: str) -> None:
        """Makes every interval and clustered test undefined, and leaves the estimates."""
        for figures in _figures_in(self):
            for name in vars(figures):
                if name.endswith("ci95") or name.startswith(("p_clustered", "significant")):
                    setattr(figures, name, None)
                    figures.undefined[name] = reason

    def withdraw_claims_of_marked(self) -> None:
        """Keeps a difference significant only if it also is without the marked evaluators."""
        upheld = {claim for claim, pair in self.trusted._claims() if pair.significant}
        for claim, pair in self._claims():
            if pair.significant and claim not in upheld:
                pair.significant, pair.rests_on_marked = False, True

    def withdraw_counts_of_evaluators(self) -> None:
        """Clears the figures about evaluators. Anonymous ratings are analysed as one person's."""
        for pair in self.all_comparisons:
            if own := pair.these_listeners:
                own.more_evaluators = own.more_recordings = None
            if overlap := pair.overlap:
                overlap.evaluators = 0
                overlap.within = [each for each in overlap.within if each != "evaluator"]

    @property
    def spread(self) -> Spread | None:
        """For the planner: the spread of the differences, pooled over all comparisons."""
        if not (spreads := [astuple(pair.spread) for pair in self.all_comparisons if pair.spread]):
            return None
        return Spread(*(fmean(s**2 for s in own) ** 0.5 for own in zip(*spreads, strict=True)))

    def verdict(self, wording: Wording = ENGLISH) -> str:
        """The conclusion in one sentence, with the limits that it must not be quoted without."""
        if not (standings := [each for each in self.standings if each.order]):
            return wording(phrase("There is nothing to compare yet."))
        wording = self._in_sentences(wording)
        return one_sentence(standings, wording, self._scope(wording), self._limits(wording))

    def explanation(self, wording: Wording = ENGLISH) -> list[str]:
        """The figures and tests behind the verdict, with a line for each comparison."""
        wording = self.labelled(wording)
        return [
            wording.about(each.criterion, line)
            for each in self.standings
            if each.deciding
            for line in each.explanation(wording, self._scope(wording))
        ]

    def cautions(self, wording: Wording = ENGLISH) -> list[str]:
        """What a reader should know before quoting the verdict."""
        return [each.text(wording.translate) for each in self._all_cautions(wording)]

    def methods(self, wording: Wording = ENGLISH) -> str:
        """The statistics and the stopping rule, for the methods section of a paper."""
        sentences = *self._method(), *self._test_methods()
        return " ".join(each.text(wording.translate) for each in sentences)

    def metric_tables(self, wording: Wording = ENGLISH) -> list[Table]:
        """How well each of `metrics` follows people, in a table for each criterion."""
        by_criterion: dict[str, dict[str, Any]] = {}
        for metric, found in self.metrics.items():
            for each in found.get("criteria", [found]):
                by_criterion.setdefault(each.get("criterion", ""), {})[metric] = each
        wording, tables = self.labelled(wording), []
        for number, (criterion, own) in enumerate(by_criterion.items(), start=1):
            name = f"study-metrics-{number}" if number > 1 else "study-metrics"
            title = wording.about(criterion, wording(phrase("Metrics against listeners")))
            labels = {key: wording(label) for key, label in LABELS.items()}
            by_label = {labels.get(key, key): own[key] for key in [*labels, *own] if key in own}
            tables.append(Table(name, title, *self._metric_cells(by_label, wording)))
        return tables

    def as_json(self) -> dict[str, Any]:
        data = {"kind": self.kind, **asdict(replace(self, trusted=None))}
        data["trusted"] = self.trusted and self.trusted.as_json()
        for key in ("generated", "marked_evaluators", "trusted", "metrics"):
            if not data[key]:
                del data[key]
        return self._flatten(data | {"verdict": self.verdict(), "explanation": self.explanation()})

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        result = _adapter(cls).validate_python(cls._nest(dict(data)))
        result.trusted = result.trusted and cls.from_json(result.trusted)
        if result.trusted:  # Releases up to 1.1 stored results without this step.
            result.withdraw_claims_of_marked()
        return result

    @staticmethod
    def _flatten(data: dict[str, Any]) -> dict[str, Any]:
        """Moves the main figures to the top level of the JSON."""
        return data

    @staticmethod
    def _nest(data: dict[str, Any]) -> dict[str, Any]:
        """The inverse of `_flatten`."""
        return data

    def _metric_cells(self, metrics: Mapping[str, Any], wording: Wording) -> TableCells:
        """The correlations of the metrics, which are given by label."""
        header = [*wording.all(phrase("Metric"), phrase("Captions")), "Spearman ρ", "Pearson r"]
        header += ["Kendall τ", *wording.all(phrase("ρ by system"), phrase("r by system"))]
        rows: list[list[Cell]] = []
        parts = []
        for label, found in metrics.items():
            captions, systems = (SimpleNamespace(**found[k]) for k in ("per_caption", "per_system"))
            parts += [captions, systems]
            row = [label, captions.count, estimate(captions.spearman, captions.spearman_ci95)]
            rows.append(
                [*row, captions.pearson, captions.kendall, systems.spearman, systems.pearson]
            )
        note = phrase(
            "How each metric follows the listeners' mean score of a caption, and of a system. "
            "Any references are left out in turn, and count as one system."
        )
        return header, rows, wording.note(wording(note), parts, "spearman", "spearman_ci95")

    def _scope(self, wording: Wording) -> str:
        """Names the study's own listeners and recordings."""
        scope = wording(
            phrase("this listener") if self.evaluators == 1 else phrase("these listeners")
        )
        if self.has_shared_recordings:
            template = (
                phrase("%(listeners)s and this recording")
                if self.recordings == 1
                else phrase("%(listeners)s and these recordings")
            )
            scope = wording(template, listeners=scope)
        return scope

    def _test_methods(self) -> Iterator[Message]:
        """Sentences on those intervals and tests that were computed."""
        pairs = self.all_comparisons
        if any(pair.is_adjusted for pair in pairs):
            yield Message(
                "Where two systems were rated unevenly, their difference was estimated with fixed "
                "effects for the clips or listeners that they shared."
            )
        tests = sum(pair.p_clustered is not None for pair in pairs)
        own_tests = sum(pair.these_listeners is not None for pair in pairs)
        if (tests or self._has_intervals) and self.has_shared_recordings:
            yield Message(
                "Standard errors are clustered by recording, of which there were %(count)s, and by "
                "listener, on a t distribution.",
                count=self.recordings,
            )
        elif tests or self._has_intervals:
            yield Message(
                "Standard errors are clustered by clip and by listener, on a t distribution."
            )
        if own_tests:
            yield Message(
                "Results for the study's own listeners are clustered by clip alone, and make no "
                "claim about others."
            )
        if max(tests, own_tests) == 1:
            yield Message("The p-value is two-tailed.")
        elif tests or own_tests:
            yield Message(
                "P-values are two-tailed, and corrected over all %(count)s comparisons by Holm's "
                "method; intervals are not corrected.",
                count=tests or own_tests,
            )
        if tests and self.trusted:
            yield Message("A difference had to hold without the marked listeners too.")
        if self.stopping != "fixed":
            yield Message(
                "A Haybittle–Peto stopping rule was fixed in advance: a look after each tenth of "
                "the planned sheets, from 30 sheets on, at a level of 0.001, and a final analysis "
                "at 0.041. P-values and intervals are adjusted for it."
            )

    def _these_listeners_tables(self, wording: Wording) -> list[Table]:
        """Each difference for the study's own listeners, and what it rests on."""
        wording = self.labelled(wording)
        header = wording.all(phrase("System"), phrase("Against"), phrase("Difference"), phrase("p"))
        if any(pair.overlap for pair in self.all_comparisons):
            header += wording.all(phrase("Shared clips"), phrase("Shared listeners"))
        rows: list[list[Cell]] = [
            [
                wording.about(each.criterion, wording.label(pair.a)),
                wording.label(pair.b),
                Estimate(pair.difference, own.ci95),
                PValue(own.p),
                *([pair.overlap.clips, pair.overlap.evaluators] if pair.overlap else []),
            ]
            for each in self.standings
            for pair in each.comparisons
            if (own := pair.these_listeners)
        ]
        title = wording(phrase("Differences for these listeners and recordings"))
        note = f"{self._intervals(wording)} {wording(NO_GENERAL_CLAIM)}"
        return [Table("study-these-listeners", title, header, rows, note)] if rows else []

    def _all_cautions(self, wording: Wording) -> Iterator[Message]:
        if self.generated:
            yield Message("These ratings are generated. No person gave them.")
        if self.trusted:
            yield self._without_marked(self.trusted, wording)
        if self.ratings and not self.evaluators:
            yield Message(
                "The ratings do not say who gave them, so nothing can be claimed about other "
                "listeners. Add an evaluator column for that."
            )
        if self.has_shared_recordings:
            yield Message(
                "Recordings found: %(recordings)s, for %(clips)s clips. Clips of one recording "
                "are alike, and the intervals and tests allow for that.",
                recordings=self.recordings,
                clips=self.clips,
            )
        if self.lacks_recordings:
            yield Message("More recordings will help more than more clips.")
        yield from self._cautions(wording)
        if self.lacks_evaluators:
            yield Message(
                "With so few listeners only a large difference can show. More listeners will "
                "help more than more clips."
            )
        if self.missing and self.stopping != "interim":
            planned = self.missing + self.ratings
            yield Message(self._missing_note, missing=self.missing, planned=planned)

    def _without_marked(self, trusted: "Result", wording: Wording) -> Message:
        if not trusted.ratings:
            return Message("Every listener is marked for rushing or for failing checks.")
        is_withdrawn = any(pair.rests_on_marked for pair in self.all_comparisons)
        template = (
            phrase("Listeners marked: %(count)s. Without them the conclusions change. %(verdict)s")
            if is_withdrawn or trusted._conclusions() != self._conclusions()
            else phrase("Listeners marked: %(count)s. Without them the conclusions are the same.")
        )
        count = self.evaluators - trusted.evaluators
        return Message(template, count=count, verdict=trusted.verdict(wording))

    def _claims(self) -> Iterator[tuple[tuple[str, ...], Contrast]]:
        """Yields ((criterion, system ahead, system behind), comparison) for each comparison."""
        for each in self.standings:
            for pair in each.comparisons:
                yield (each.criterion, *pair.ahead_and_behind), pair

    def _conclusions(self) -> set[tuple[object, ...]]:
        """The differences that are shown, in general or only for these listeners."""
        return {
            (*claim, bool(pair.significant))
            for claim, pair in self._claims()
            if pair.significant or (pair.these_listeners and pair.these_listeners.p < SIGNIFICANCE)
        }

    def _intervals(self, wording: Wording) -> str:
        if self.stopping == "fixed":
            return wording(phrase("With 95% intervals."))
        return wording(phrase("With 95% intervals, widened to allow for the stopping rule."))

    def _summary(self) -> list[str]:
        return [self.verdict(), *self.explanation(), *self.cautions()]

    def __repr__(self) -> str:
        return "\n\n".join([*self._summary(), *map(as_markdown, self.tables()[:1])])

    def _repr_html_(self) -> str:
        lead = [f"<p>{escape(line)}</p>" for line in self._summary()]
        tables = [as_html(table) for table in self.tables() + self.metric_tables()]
        details = "".join(map(as_html, self.details()))
        return "".join([*lead, *tables, f"<details><summary>Details</summary>{details}</details>"])


def _figures_in(part: Any) -> Iterator[Figures]:
    """Every `Figures` in a part of a result, at any depth."""
    if isinstance(part, Figures):
        yield part
    elif is_dataclass(part):
        yield from _figures_in(vars(part))
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _figures_in(each)


def _z(p: float | None) -> float:
    return 0.0 if p is None else abs(NormalDist().inv_cdf(max(p / 2, 1e-300)))


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
