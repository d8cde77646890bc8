"""The contrasts between pairs of systems, and the verdict that they give on one criterion."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from earmark.files.rating_records import HUMAN
from earmark.messages import phrase
from earmark.statistics.results.figures import Figures, Interval, Wording, optional, p_text
from earmark.statistics.significance import SIGNIFICANCE, Spread
from earmark.tables import Cell, Estimate, PValue

FEW = 5  # With fewer evaluators or recordings, only a large difference can be shown.
NO_GENERAL_CLAIM = phrase("That is not a claim about others.")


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
    def ahead_and_behind(self) -> tuple[str, str]:
        return (self.a, self.b) if self.difference >= 0 else (self.b, self.a)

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
    comparisons: Sequence[Contrast]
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
    def deciding(self) -> list[Contrast]:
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
            sentences += self._for_these_listeners(pair, wording, scope)
        # A limit that holds for both comparisons is said once, after the second.
        return " ".join(reversed(dict.fromkeys(filter(None, reversed(sentences)))))

    def _for_these_listeners(self, pair: Contrast, wording: Wording, scope: str) -> list[str]:
        """The result for the study's own listeners and its limit, if it adds to the general one."""
        if not (own := pair.these_listeners) or pair.significant or pair.rests_on_marked:
            return []
        if own.p < SIGNIFICANCE:
            template = phrase("For %(scope)s, %(a)s came out ahead of %(b)s (%(lead)s, %(p)s).")
        elif round(pair.degrees_of_freedom or 0) < FEW - 1:
            template = phrase(
                "For %(scope)s, the difference between %(a)s and %(b)s may be chance (%(lead)s, "
                "%(p)s)."
            )
        else:
            return []
        a, b = map(wording.name, pair.ahead_and_behind[:: self.better])
        interval = own.ci95 if pair.difference >= 0 else [-end for end in reversed(own.ci95)]
        lead = self.lead(abs(pair.difference), interval, wording)
        result = wording(template, scope=scope, a=a, b=b, lead=lead, p=p_text(own.p))
        return [result, own.limit(wording)]


class MeanStandings(Standings):
    """Standings by each system's mean: its score, or its errors per caption."""

    sentences: ClassVar[Sequence[str]]  # The templates for `Contrast.sentence`.
    only_system: ClassVar[str]  # The template for a study of one system.

    @property
    @abstractmethod
    def means(self) -> dict[str, tuple[float, Interval, Interval]]:
        """By system: the mean, its general interval, and its interval for these listeners."""

    @property
    def order(self) -> list[str]:
        means = self.means
        return sorted(means, key=lambda name: (name != HUMAN, -self.better * means[name][0], name))

    def describe(self, pair: Contrast, wording: Wording) -> str:
        names = pair.a, pair.b
        means = (pair.overlap and pair.overlap.means) or [self.means[name][0] for name in names]
        step = 1 if self.better * pair.difference >= 0 else -1
        (a, b), (a_mean, b_mean) = map(wording.name, names[::step]), means[::step]
        return pair.sentence(wording, self.sentences, a=a, b=b, a_mean=a_mean, b_mean=b_mean)

    def verdict(self, wording: Wording, scope: str) -> str:
        if self.comparisons:
            return super().verdict(wording, scope)
        ((name, (mean, general, own)),) = self.means.items()
        found = wording(self.only_system, a=wording.name(name), a_mean=mean)
        if general or not own:
            return found
        template = phrase("For %(scope)s, its 95%% interval is %(low).2f to %(high).2f.")
        interval = wording(template, scope=scope, low=own[0], high=own[1])
        return f"{found} {interval} {wording(NO_GENERAL_CLAIM)}"
