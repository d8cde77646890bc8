"""What the results of all kinds of study share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, is_dataclass, replace
from functools import cache
from html import escape
from statistics import NormalDist, fmean
from typing import Any, ClassVar, Self

from pydantic import TypeAdapter

from earmark.files.rating_records import HUMAN, Kind
from earmark.messages import phrase
from earmark.statistics.planner import Spread
from earmark.statistics.results.metrics import metric_tables
from earmark.statistics.results.wording import ENGLISH, Interval, Wording, optional, p_text
from earmark.statistics.stopping import LEVELS, SIGNIFICANCE, Stage
from earmark.tables import Cell, Estimate, PValue, Table, as_html, as_markdown

FEW = 5  # With fewer evaluators or recordings, only a large difference can be shown.
NO_GENERAL_CLAIM = phrase("That is not a claim about others.")


@dataclass(kw_only=True)
class Figures:
    undefined: dict[str, Any] = field(default_factory=dict)  # Why a field is None, by its name.


@dataclass(kw_only=True)
class Overlap:
    """The clips and evaluators that two systems share."""

    clips: int
    evaluators: int
    within: list[str] = field(default_factory=list)  # `clip`, `evaluator`: what is held equal.
    means: list[float] | None = None  # Of a and b with those held equal, if not the plain means.

    def sentence(self, wording: Wording) -> str:
        """What the difference rests on. Empty if the systems were rated alike."""
        if len(self.within) == 2 and not self.means:
            return ""
        template = {
            ("clip", "evaluator"): phrase(
                "The two were rated unevenly, so these means are estimated within the clips and "
                "the evaluators that they share (clips: %(clips)s, evaluators: %(evaluators)s)."
            ),
            ("clip",): phrase(
                "The two are compared within the clips that they share (%(clips)s). They share too "
                "few evaluators (%(evaluators)s) to rule out that one had more lenient ones."
            ),
            ("evaluator",): phrase(
                "The two are compared within the evaluators that they share (%(evaluators)s). They "
                "share too few clips (%(clips)s) to rule out that one had easier ones."
            ),
            (): phrase(
                "The two share too few clips (%(clips)s) and evaluators (%(evaluators)s) to rule "
                "out that one had easier clips or more lenient evaluators."
            ),
        }[tuple(self.within)]
        return wording(template, clips=self.clips, evaluators=self.evaluators)


@dataclass(kw_only=True)
class TheseListeners:
    """The test of a difference for the study's own evaluators and recordings, and no others."""

    ci95: list[float]
    p: float = 1.0  # Corrected like `p_clustered`.
    p_uncorrected: float
    # What a general claim would take if they answered alike. None if that is out of reach.
    more_evaluators: int | None = None
    more_recordings: int | None = None

    def limit(self, wording: Wording) -> str:
        """That this is no general claim, and what one would take."""
        more = {
            phrase("more evaluators: about %(count)s"): self.more_evaluators,
            phrase("more recordings: about %(count)s"): self.more_recordings,
        }
        needs = [wording(template, count=count) for template, count in more.items() if count]
        if not needs or self.p >= SIGNIFICANCE:
            return wording(NO_GENERAL_CLAIM)
        template = phrase(
            "That is not a claim about others, which would take a larger study with similar "
            "answers (%(needs)s)."
        )
        return wording(template, needs="; ".join(needs))


@dataclass(kw_only=True)
class Comparison(Figures):
    a: str
    b: str
    difference: float  # a − b.
    ci95: Interval
    p_clustered: float | None = None  # Corrected for all comparisons, and for the looks.
    p_clustered_uncorrected: float | None
    significant: bool | None = None
    standard_error: float | None
    degrees_of_freedom: float | None
    spread: Spread | None
    overlap: Overlap | None = None  # None for votes, each of which has both systems.
    these_listeners: TheseListeners | None = None
    rests_on_marked: bool = False  # It would be significant, but not without marked evaluators.

    @property
    def ahead_and_behind(self) -> tuple[str, str]:
        return (self.a, self.b) if self.difference >= 0 else (self.b, self.a)

    def means(self, plain: Mapping[str, float]) -> Mapping[str, float]:
        """The two means whose difference this is, by system."""
        if self.overlap and self.overlap.means:
            return dict(zip((self.a, self.b), self.overlap.means, strict=True))
        return plain

    def cells(self, wording: Wording) -> list[Cell]:
        """The two systems, their difference, which is bold if it is clear, and its p-value."""
        difference = Estimate(self.difference, self.ci95, best=bool(self.significant))
        names = wording.label(self.a), wording.label(self.b)
        return [*names, difference, optional(PValue, self.p_clustered)]

    def sentence(self, wording: Wording, templates: Sequence[str], **details: object) -> str:
        """Fills in the template for a clear, an unclear or an untested difference."""
        clear, unclear, untested = templates
        if self.p_clustered is None:
            return wording(untested, reason=wording(self.undefined["p_clustered"]), **details)
        template = clear if self.significant else unclear
        if self.rests_on_marked:
            template = phrase(
                "With all evaluators, %(a)s came out ahead of %(b)s (%(p)s), but that does not "
                "hold without the marked ones."
            )
        return wording(template, p=p_text(self.p_clustered), **details)


class Standings(ABC):
    """The order of the systems on one criterion, and the test of each pair."""

    criterion: str
    comparisons: Sequence[Comparison]
    better: ClassVar[int] = 1  # The sign of a difference in favour of a.

    @property
    @abstractmethod
    def order(self) -> list[str]:
        """The systems' names. Apart from the references, the best comes first."""

    @abstractmethod
    def describe(self, pair: Any, wording: Wording) -> str:
        """One comparison as a sentence."""

    def lead(self, difference: float, interval: Sequence[float], wording: Wording) -> str:
        """A difference in favour of the system that is ahead, with its interval."""
        template = phrase("a lead of %(lead).2f, 95%% interval %(low).2f to %(high).2f")
        return wording(template, lead=difference, low=interval[0], high=interval[1])

    @property
    def deciding(self) -> list[Comparison]:
        """The comparisons of the best system: with the references first, then with its rivals."""
        # By the differences, which unlike the plain means allow for who rated what.
        leads = {name: 0.0 for name in self.order if name != HUMAN}
        for pair in self.comparisons:
            if HUMAN not in (pair.a, pair.b):
                leads[pair.a] += self.better * pair.difference
                leads[pair.b] -= self.better * pair.difference
        best = max(leads, key=lambda name: round(leads[name], 9), default=None)
        own = [pair for pair in self.comparisons if best in (pair.a, pair.b)]
        return sorted(own, key=lambda pair: HUMAN not in (pair.a, pair.b))

    def verdict(self, wording: Wording, scope: str) -> str:
        """`scope` names the study's own listeners and recordings."""
        with_people = [pair for pair in self.deciding if HUMAN in (pair.a, pair.b)]
        with_rivals = self.deciding[len(with_people) :]
        unbeaten = [pair for pair in with_rivals if not pair.significant]
        sentences = []
        for pair in with_people + (unbeaten or with_rivals)[:1]:
            sentences.append(self.describe(pair, wording))
            sentences.append(pair.overlap.sentence(wording) if pair.overlap else "")
            sentences.append(self._for_these_listeners(pair, wording, scope))
        return " ".join(filter(None, sentences))

    def _for_these_listeners(self, pair: Comparison, wording: Wording, scope: str) -> str:
        """The result for the study's own listeners, where it adds to the general one."""
        if not (own := pair.these_listeners) or pair.significant or pair.rests_on_marked:
            return ""
        if own.p < SIGNIFICANCE:
            template = phrase("For %(scope)s, %(a)s came out ahead of %(b)s (%(lead)s, %(p)s).")
        elif round(pair.degrees_of_freedom or 0) < FEW - 1:
            template = phrase(
                "For %(scope)s, the difference between %(a)s and %(b)s may be chance (%(lead)s, "
                "%(p)s)."
            )
        else:
            return ""
        a, b = map(wording.name, pair.ahead_and_behind[:: self.better])
        interval = own.ci95 if pair.difference >= 0 else [-end for end in reversed(own.ci95)]
        lead = self.lead(abs(pair.difference), interval, wording)
        result = wording(template, scope=scope, a=a, b=b, lead=lead, p=p_text(own.p))
        return f"{result} {own.limit(wording)}"

    @staticmethod
    def _own_interval(general: Interval, own: Interval, wording: Wording, scope: str) -> list[str]:
        """For a study of one system, whose figure has no general interval."""
        if general or not own:
            return []
        template = phrase("For %(scope)s, its 95%% interval is %(low).2f to %(high).2f.")
        return [wording(template, scope=scope, low=own[0], high=own[1]), wording(NO_GENERAL_CLAIM)]


@dataclass(kw_only=True, repr=False)
class Result(ABC):
    kind: ClassVar[Kind]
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
    def _method(self, wording: Wording) -> Iterable[str]:
        """Sentences on what was estimated, before those on the tests."""

    @property
    @abstractmethod
    def _has_intervals(self) -> bool:
        """Whether any system's own figure has a general interval."""

    def labelled(self, wording: Wording) -> Wording:
        """`wording`, with labels for the criteria that this kind always has."""
        return wording

    def _cautions(self, wording: Wording) -> Iterable[str]:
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
        """Like `lacks_evaluators`."""
        is_few = self.has_shared_recordings and (self.recordings or 0) < 2 * FEW
        return is_few and self._has_unproven_difference

    @property
    def has_shared_recordings(self) -> bool:
        """Whether some clips were cut from one recording."""
        return self.recordings is not None and self.recordings < self.clips

    @property
    def all_comparisons(self) -> list[Comparison]:
        """Those of every criterion."""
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
        """Leaves only those differences significant that are so without marked evaluators too."""
        upheld = self.trusted._conclusions()
        for each in self.standings:
            for pair in each.comparisons:
                if pair.significant and (each.criterion, *pair.ahead_and_behind) not in upheld:
                    pair.significant, pair.rests_on_marked = False, True

    @property
    def spread(self) -> Spread | None:
        """For the planner: the spread of the differences, pooled over all comparisons."""
        if not (spreads := [astuple(pair.spread) for pair in self.all_comparisons if pair.spread]):
            return None
        return Spread(*(fmean(s**2 for s in own) ** 0.5 for own in zip(*spreads, strict=True)))

    def verdict(self, wording: Wording = ENGLISH) -> str:
        """The conclusion, with a line for each criterion."""
        verdicts = self._verdicts(wording)
        if len(verdicts) > 1:
            return "\n".join(wording.about(*each) for each in verdicts.items())
        return next(iter(verdicts.values()), wording(phrase("There is nothing to compare yet.")))

    def cautions(self, wording: Wording = ENGLISH) -> list[str]:
        """What a reader should know before quoting the verdict."""
        return list(self._all_cautions(wording))

    def methods(self, wording: Wording = ENGLISH) -> str:
        """The statistics and the stopping rule, for the methods section of a paper."""
        return " ".join([*self._method(wording), *self._test_methods(wording)])

    def metric_tables(self, wording: Wording = ENGLISH) -> list[Table]:
        return metric_tables(self, self.metrics, wording) if self.metrics else []

    def as_json(self) -> dict[str, Any]:
        data = {"kind": self.kind, **asdict(replace(self, trusted=None))}
        data["trusted"] = self.trusted and self.trusted.as_json()
        for key in ("generated", "marked_evaluators", "trusted", "metrics"):
            if not data[key]:
                del data[key]
        return self._flatten(data | {"verdict": self.verdict()})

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
        return data

    def _verdicts(self, wording: Wording) -> dict[str, str]:
        """By criterion."""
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
        return {
            each.criterion: each.verdict(wording, scope) for each in self.standings if each.order
        }

    def _test_methods(self, wording: Wording) -> Iterator[str]:
        """Sentences on those intervals and tests that were computed."""
        pairs = self.all_comparisons
        if any(pair.overlap and pair.overlap.means for pair in pairs):
            template = phrase(
                "Where two systems were rated unevenly, their difference was estimated with fixed "
                "effects for the clips or evaluators that they shared."
            )
            yield wording(template)
        tests = sum(pair.p_clustered is not None for pair in pairs)
        own_tests = sum(pair.these_listeners is not None for pair in pairs)
        if tests or self._has_intervals:
            template = phrase(
                "Standard errors are clustered by clip and by evaluator, on a t distribution."
            )
            if self.has_shared_recordings:
                template = phrase(
                    "Standard errors are clustered by recording, of which there were %(count)s, "
                    "and by evaluator, on a t distribution."
                )
            yield wording(template, count=self.recordings)
        if own_tests:
            template = phrase(
                "Results for the study's own listeners are clustered by clip alone, and make no "
                "claim about others."
            )
            yield wording(template)
        if max(tests, own_tests) == 1:
            yield wording(phrase("The p-value is two-tailed."))
        elif tests or own_tests:
            template = phrase(
                "P-values are two-tailed, and corrected over all %(count)s comparisons by Holm's "
                "method; intervals are not corrected."
            )
            yield wording(template, count=tests or own_tests)
        if self.stopping != "fixed":
            template = phrase(
                "A Haybittle–Peto stopping rule was fixed in advance: a look after each tenth of "
                "the planned sheets, from 30 sheets on, at a level of 0.001, and a final analysis "
                "at 0.041. P-values and intervals are adjusted for it."
            )
            yield wording(template)

    def _these_listeners_tables(self, wording: Wording) -> list[Table]:
        """Each difference for the study's own listeners, and what it rests on."""
        wording = self.labelled(wording)
        header = wording.all(phrase("System"), phrase("Against"), phrase("Difference"), phrase("p"))
        if self.kind != "pairs":
            header += wording.all(phrase("Shared clips"), phrase("Shared evaluators"))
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

    def _all_cautions(self, wording: Wording) -> Iterator[str]:
        if self.generated:
            yield wording(phrase("These ratings are generated. No person gave them."))
        if self.trusted:
            yield self._without_marked(self.trusted, wording)
        if self.ratings and not self.evaluators:
            template = phrase(
                "The ratings do not say who gave them, so nothing can be claimed about other "
                "listeners. Add an evaluator column for that."
            )
            yield wording(template)
        if self.has_shared_recordings:
            template = phrase(
                "Recordings found: %(recordings)s, for %(clips)s clips. Clips of one recording "
                "are alike, and the intervals and tests allow for that."
            )
            yield wording(template, recordings=self.recordings, clips=self.clips)
        if self.lacks_recordings:
            yield wording(phrase("More recordings will help more than more clips."))
        yield from self._cautions(wording)
        if self.lacks_evaluators:
            template = phrase(
                "With so few evaluators only a large difference can show. More evaluators will "
                "help more than more clips."
            )
            yield wording(template)
        if self.missing and self.stopping != "interim":
            planned = self.missing + self.ratings
            yield wording(self._missing_note, missing=self.missing, planned=planned)

    def _without_marked(self, trusted: "Result", wording: Wording) -> str:
        if not trusted.ratings:
            return wording(phrase("Every evaluator is marked for rushing or for failing checks."))
        count = self.evaluators - trusted.evaluators
        is_withdrawn = any(pair.rests_on_marked for pair in self.all_comparisons)
        if not is_withdrawn and trusted._conclusions() == self._conclusions():
            same = phrase(
                "Evaluators marked: %(count)s. Without them the conclusions are the same."
            )
            return wording(same, count=count)
        change = phrase("Evaluators marked: %(count)s. Without them the conclusions change.")
        return f"{wording(change, count=count)} {trusted.verdict(wording)}"

    def _conclusions(self) -> set[tuple[str, ...]]:
        return {
            (each.criterion, *pair.ahead_and_behind)
            for each in self.standings
            for pair in each.comparisons
            if pair.significant
        }

    def _intervals(self, wording: Wording) -> str:
        if self.stopping == "fixed":
            return wording(phrase("With 95% intervals."))
        return wording(phrase("With 95% intervals, widened to allow for the stopping rule."))

    def __repr__(self) -> str:
        return "\n\n".join([self.verdict(), *self.cautions(), *map(as_markdown, self.tables()[:1])])

    def _repr_html_(self) -> str:
        lines = [*self.verdict().splitlines(), *self.cautions()]
        lead = [f"<p>{escape(line)}</p>" for line in lines]
        tables = [as_html(table) for table in self.tables() + self.metric_tables()]
        details = "".join(map(as_html, self.details()))
        return "".join([*lead, *tables, f"<details><summary>Details</summary>{details}</details>"])


def _figures_in(part: Any) -> Iterator[Figures]:
    """All that a part of a result holds, at any depth."""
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
