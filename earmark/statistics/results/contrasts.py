"""The contrasts between pairs of systems, and the verdict that they give."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any, ClassVar

from earmark.files.rating_records import is_references
from earmark.messages import phrase
from earmark.statistics.results.figures import Figures, Interval, Wording, optional, p_text
from earmark.statistics.significance import SIGNIFICANCE, Spread
from earmark.tables import Cell, Estimate, PValue

FEW = 5  # With fewer evaluators or recordings, only a large difference can be shown.
MAX_CLAUSES = 3  # In a verdict.
NO_GENERAL_CLAIM = phrase("That is not a claim about others.")


class ContrastOutcome(IntEnum):
    """What a comparison shows, from the least to the most."""

    UNTESTED = auto()
    UNCLEAR_FOR_THESE_LISTENERS = auto()
    UNCLEAR = auto()
    RESTS_ON_MARKED = auto()
    CLEAR_FOR_THESE_LISTENERS = auto()
    CLEAR = auto()


# No clause starts with a name, since the verdict's first letter becomes a capital.
CLAUSES = {
    ContrastOutcome.UNTESTED: phrase("the difference between %(a)s and %(b)s cannot be tested"),
    ContrastOutcome.UNCLEAR_FOR_THESE_LISTENERS: phrase(
        "for %(scope)s, the difference between %(a)s and %(b)s may be chance"
    ),
    ContrastOutcome.UNCLEAR: phrase("this study cannot tell %(a)s from %(b)s"),
    ContrastOutcome.RESTS_ON_MARKED: phrase(
        "the lead of %(a)s over %(b)s does not hold without the marked listeners"
    ),
    ContrastOutcome.CLEAR_FOR_THESE_LISTENERS: phrase(
        "for %(scope)s, %(a)s came out ahead of %(b)s"
    ),
}
# By what the two systems do not share enough of.
UNEVEN = {
    ("clip",): phrase("%(claim)s, though it may have had easier clips"),
    ("evaluator",): phrase("%(claim)s, though it may have had more lenient listeners"),
    ("clip", "evaluator"): phrase(
        "%(claim)s, though it may have had easier clips or more lenient listeners"
    ),
}
WITH_FIGURES = phrase("%(claim)s (%(figures)s)")
NOT_ABOUT_OTHERS = phrase("%(claim)s, but that is not a claim about others")
MORE = (
    (phrase("about one more listener"), phrase("about %(count)s more listeners")),
    (phrase("about one more recording"), phrase("about %(count)s more recordings")),
)
PLAIN_MEANS = phrase(
    "The systems were rated unevenly, so compare them by their differences, not by these means."
)
ESTIMATED_DIFFERENCES = phrase(
    "Where two systems were rated unevenly, their difference is estimated within the clips or "
    "listeners that they share, and is not that of their plain means."
)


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
                "the listeners that they share (clips: %(clips)s, listeners: %(evaluators)s)."
            ),
            ("clip",): phrase(
                "The two are compared within the clips that they share (%(clips)s). They share too "
                "few listeners (%(evaluators)s) to rule out that one had more lenient ones."
            ),
            ("evaluator",): phrase(
                "The two are compared within the listeners that they share (%(evaluators)s). They "
                "share too few clips (%(clips)s) to rule out that one had easier ones."
            ),
            (): phrase(
                "The two share too few clips (%(clips)s) and listeners (%(evaluators)s) to rule "
                "out that one had easier clips or more lenient listeners."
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

    def limited(self, claim: str, wording: Wording) -> str:
        """`claim`, then that it is no general one, and what one would take."""
        more = zip((self.more_evaluators, self.more_recordings), MORE, strict=True)
        needs = [
            wording(one) if count == 1 else wording(several, count=count)
            for count, (one, several) in more
            if count
        ]
        claim = wording(NOT_ABOUT_OTHERS, claim=claim)
        if not needs or self.p >= SIGNIFICANCE:
            return claim
        template = phrase("%(claim)s, which would take %(needs)s")
        return wording(template, claim=claim, needs=wording.listed(needs))


@dataclass(kw_only=True)
class Contrast(Figures):
    """The difference between two systems, and its tests."""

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
    def has_references(self) -> bool:
        return is_references(self.a) or is_references(self.b)

    @property
    def is_adjusted(self) -> bool:
        """Whether the difference allows for uneven ratings, so is not that of the plain means."""
        return bool(self.overlap and self.overlap.means)

    @property
    def ahead_and_behind(self) -> tuple[str, str]:
        return (self.a, self.b) if self.difference >= 0 else (self.b, self.a)

    @property
    def outcome(self) -> ContrastOutcome:
        own = self.these_listeners
        if self.significant:
            return ContrastOutcome.CLEAR
        if self.rests_on_marked:
            return ContrastOutcome.RESTS_ON_MARKED
        if own and own.p < SIGNIFICANCE:
            return ContrastOutcome.CLEAR_FOR_THESE_LISTENERS
        if self.p_clustered is not None:
            return ContrastOutcome.UNCLEAR
        return ContrastOutcome.UNCLEAR_FOR_THESE_LISTENERS if own else ContrastOutcome.UNTESTED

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
                "With all listeners, %(a)s came out ahead of %(b)s (%(p)s), but that does not "
                "hold without the marked ones."
            )
        return wording(template, p=p_text(self.p_clustered), **details)


class Standings(ABC):
    """The order of the systems on one criterion, and the test of each pair."""

    criterion: str
    comparisons: Sequence[Contrast]
    better: ClassVar[int] = 1  # The sign of a difference in favour of a.

    @property
    @abstractmethod
    def order(self) -> list[str]:
        """The systems' names. Apart from the references, the best comes first."""

    @abstractmethod
    def describe(self, pair: Any, wording: Wording) -> str:
        """One comparison as a sentence."""

    @abstractmethod
    def clear_lead(self, pairs: Sequence[Any]) -> str:
        """The template of the clause that says that a is clearly ahead in all of `pairs`."""

    def lead(self, difference: float, interval: Sequence[float], wording: Wording) -> str:
        """A difference in favour of the system that is ahead, with its interval."""
        template = phrase("a lead of %(lead).2f, 95%% interval %(low).2f to %(high).2f")
        return wording(template, lead=difference, low=interval[0], high=interval[1])

    @property
    def deciding(self) -> list[Contrast]:
        """The comparisons of the best system: with the references first, then with its rivals."""
        # By the differences, which unlike the plain means allow for who rated what.
        leads = {name: 0.0 for name in self.order if not is_references(name)}
        for pair in self.comparisons:
            if not pair.has_references:
                leads[pair.a] += self.better * pair.difference
                leads[pair.b] -= self.better * pair.difference
        best = max(leads, key=lambda name: round(leads[name], 9), default=None)
        own = [pair for pair in self.comparisons if best in (pair.a, pair.b)]
        return sorted(own, key=lambda pair: not pair.has_references)

    @property
    def by_result(self) -> list[list[Contrast]]:
        """The best system's comparisons, grouped by outcome and leader. The least clear are first.

        They are those with its rivals or, if it has none, with the references.
        """
        pairs = [pair for pair in self.deciding if not pair.has_references] or self.deciding
        groups = defaultdict(list)
        for pair in pairs:
            groups[pair.outcome, self._names(pair)[0]].append(pair)
        # Of equal outcomes, a lone one is a rival that is ahead of the best system.
        return sorted(groups.values(), key=lambda own: (own[0].outcome, len(own)))

    def clause(self, wording: Wording, scope: str, with_figures: bool) -> str:
        """The verdict on this criterion. `scope` names the study's own listeners and recordings."""
        closest, *others = self.by_result
        groups = [closest, *(self._with_shared_leads(pairs, closest) for pairs in others)]
        limited = [pairs for pairs in groups if self._own_test(pairs)]
        claims = []
        for pairs in groups:
            claim = self._claim(pairs, wording, scope, with_figures)
            if (own := self._own_test(pairs)) and pairs is limited[-1]:  # Once is enough.
                brief = wording(NOT_ABOUT_OTHERS, claim=claim)
                claim = own.limited(claim, wording) if with_figures else brief
            claims.append(claim)
        return wording(phrase("; ")).join(claims)

    def _claim(
        self, pairs: Sequence[Contrast], wording: Wording, scope: str, with_figures: bool
    ) -> str:
        """What comparisons with the same outcome show."""
        outcome = pairs[0].outcome
        sides = [[*dict.fromkeys(side)] for side in zip(*map(self._names, pairs), strict=True)]
        if outcome <= ContrastOutcome.UNCLEAR and len(pairs) == 1 and not with_figures:
            sides.sort()  # No one is ahead, so criteria can share the clause.
        a, b = (wording.listed([*map(wording.name, side)]) for side in sides)
        claim = wording(CLAUSES.get(outcome) or self.clear_lead(pairs), scope=scope, a=a, b=b)
        if self._own_test(pairs) and with_figures and len(self.by_result) == len(pairs) == 1:
            claim = wording(WITH_FIGURES, claim=claim, figures=self._own_lead(pairs[0], wording))
        if (uneven := _uneven(pairs)) and outcome >= ContrastOutcome.CLEAR_FOR_THESE_LISTENERS:
            claim = wording(UNEVEN[uneven], claim=claim)
        return claim

    def _with_shared_leads(
        self, pairs: list[Contrast], closest: Sequence[Contrast]
    ) -> list[Contrast]:
        """Adds the comparisons of each closest rival that has the same lead over those systems."""
        outcome, behind = pairs[0].outcome, {self._names(pair)[1] for pair in pairs}
        shared = [*pairs]
        for rival in dict.fromkeys(name for pair in closest for name in self._names(pair)):
            leads = [
                pair
                for pair in self.comparisons
                if pair.outcome == outcome >= ContrastOutcome.CLEAR_FOR_THESE_LISTENERS
                and self._names(pair)[0] == rival != self._names(pairs[0])[0]
                and self._names(pair)[1] in behind
            ]
            if len(leads) == len(behind) and not _uneven([*pairs, *leads]):
                shared += leads
        return shared

    @staticmethod
    def _own_test(pairs: Sequence[Contrast]) -> TheseListeners | None:
        """The weakest test of the pairs, if their outcome is only about the study's listeners."""
        is_limited = "%(scope)s" in CLAUSES.get(pairs[0].outcome, "")
        tests = (pair.these_listeners for pair in pairs if is_limited and pair.these_listeners)
        return max(tests, key=lambda test: test.p, default=None)

    def explanation(self, wording: Wording, scope: str) -> Iterator[str]:
        """The best system's figures and tests: against its closest rival, then the references."""
        closest = self.by_result[0][0]
        with_references = (pair for pair in self.deciding if pair.has_references)
        for pair in [closest, *(pair for pair in with_references if pair is not closest)]:
            sentences = (
                self.describe(pair, wording),
                pair.overlap.sentence(wording) if pair.overlap else "",
                self._for_these_listeners(pair, wording, scope),
            )
            yield " ".join(filter(None, sentences))

    def _for_these_listeners(self, pair: Contrast, wording: Wording, scope: str) -> str:
        """The result for the study's own listeners and its limit, if it adds to the general one."""
        if not (own := pair.these_listeners) or pair.significant or pair.rests_on_marked:
            return ""
        if own.p < SIGNIFICANCE:
            outcome = ContrastOutcome.CLEAR_FOR_THESE_LISTENERS
        elif round(pair.degrees_of_freedom or 0) < FEW - 1:
            outcome = ContrastOutcome.UNCLEAR_FOR_THESE_LISTENERS
        else:
            return ""
        a, b = map(wording.name, self._names(pair))
        claim = wording(CLAUSES[outcome], scope=scope, a=a, b=b)
        figures = wording(phrase("; ")).join([self._own_lead(pair, wording), p_text(own.p)])
        claim = wording(WITH_FIGURES, claim=claim, figures=figures)
        return wording.sentence(own.limited(claim, wording))

    def _own_lead(self, pair: Contrast, wording: Wording) -> str:
        assert pair.these_listeners
        ends = pair.these_listeners.ci95
        interval = ends if pair.difference >= 0 else [-end for end in reversed(ends)]
        return self.lead(abs(pair.difference), interval, wording)

    def _names(self, pair: Contrast) -> Sequence[str]:
        """The better system of the pair, then the other."""
        return pair.ahead_and_behind[:: self.better]


class MeanStandings(Standings):
    """Standings by each system's mean: its score, or its errors per caption."""

    sentences: ClassVar[Sequence[str]]  # The templates for `Contrast.sentence`.
    ahead: ClassVar[str]  # The template for `clear_lead`.
    only_system: ClassVar[str]  # That of the clause for a study of one system.

    @property
    @abstractmethod
    def means(self) -> dict[str, tuple[float, Interval, Interval]]:
        """By system: the mean, its general interval, and its interval for these listeners."""

    @property
    def order(self) -> list[str]:
        means = self.means
        return sorted(
            means, key=lambda name: (not is_references(name), -self.better * means[name][0], name)
        )

    def describe(self, pair: Contrast, wording: Wording) -> str:
        names = pair.a, pair.b
        means = (pair.overlap and pair.overlap.means) or [self.means[name][0] for name in names]
        step = 1 if self.better * pair.difference >= 0 else -1
        (a, b), (a_mean, b_mean) = map(wording.name, names[::step]), means[::step]
        return pair.sentence(wording, self.sentences, a=a, b=b, a_mean=a_mean, b_mean=b_mean)

    def clear_lead(self, pairs: Sequence[Contrast]) -> str:
        return self.ahead

    def clause(self, wording: Wording, scope: str, with_figures: bool) -> str:
        if self.comparisons:
            return super().clause(wording, scope, with_figures)
        ((name, (mean, general, own)),) = self.means.items()
        claim = wording(self.only_system, a=wording.name(name), a_mean=mean)
        if general or not own:
            return claim
        template = phrase("for %(scope)s, its 95%% interval is %(low).2f to %(high).2f")
        interval = wording(template, scope=scope, low=own[0], high=own[1])
        claim = wording(WITH_FIGURES, claim=claim, figures=interval)
        return wording(NOT_ABOUT_OTHERS, claim=claim)


def if_adjusted(pairs: Sequence[Contrast], wording: Wording, note: str, *templates: str) -> str:
    """A table's `note`, with these sentences too if the difference of any pair is adjusted."""
    is_adjusted = any(pair.is_adjusted for pair in pairs)
    return " ".join([note, *wording.all(*templates)]) if is_adjusted else note


def _uneven(pairs: Sequence[Contrast]) -> tuple[str, ...]:
    """What the systems of some pair do not share enough of: a key of `UNEVEN`, or empty."""
    return tuple(
        each
        for each in ("clip", "evaluator")
        if any(pair.overlap and each not in pair.overlap.within for pair in pairs)
    )


def one_sentence(
    standings: Sequence[Standings], wording: Wording, scope: str, limits: Sequence[str]
) -> str:
    """The verdict on all criteria. `limits` are clauses that hold for all of them."""
    criteria = defaultdict(list)  # Those with the same result share a clause.
    for each in standings:
        clause = each.clause(wording, scope, with_figures=len(standings) == 1)
        criteria[clause].append(wording.criteria.get(each.criterion, each.criterion))
    clauses = [
        wording(phrase("on %(criteria)s, %(claim)s"), criteria=wording.listed(labels), claim=clause)
        if all(labels)
        else clause
        for clause, labels in criteria.items()
    ]
    if len(clauses) > MAX_CLAUSES:
        clauses[1:] = [wording(phrase("the other criteria have other results"))]
    return wording.sentence(*clauses, *limits)
