"""The result of a Pairs study."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from earmark.messages import Message, phrase
from earmark.statistics.results.base import Result, TableCells
from earmark.statistics.results.contrasts import Contrast, Standings
from earmark.statistics.results.figures import (
    ENGLISH,
    Figures,
    Interval,
    Wording,
    estimate,
    optional,
)
from earmark.statistics.significance import SIGNIFICANCE
from earmark.tables import Cell, Estimate, PValue, Share, Table

SETTLED_P = 0.01
SETTLED_WEIGHT = 0.1  # Not zero, so that a pair that looked settled by chance is corrected.

SENTENCES = (
    phrase("Listeners clearly preferred %(a)s to %(b)s (%(votes)s, %(p)s)."),
    phrase("This study cannot tell %(a)s from %(b)s (%(votes)s, %(p)s)."),
    phrase("The difference between %(a)s and %(b)s (%(votes)s) cannot be tested. %(reason)s"),
)
RANKS_HIGHER = phrase(
    "Listeners ranked %(a)s clearly higher than %(b)s overall (%(p)s), though the pair's own votes "
    "do not show it (%(votes)s)."
)


@dataclass(kw_only=True)
class Strength(Figures):
    system: str
    strength: float  # In log odds.
    ci95: Interval
    votes: int
    win_rate: float | None  # Against all others.
    never_beats: list[str]  # It lost every vote to these, so its distance from them is a bound.


@dataclass(kw_only=True)
class VoteContrast(Contrast):
    """The test is of the difference in strength. The other fields count the pair's own votes."""

    votes: int = 0
    equal: int = 0
    win_rate: float | None = None
    win_rate_ci95: Interval = None


@dataclass(kw_only=True)
class Effect(Figures):
    """How often a caption with some property beats one that is otherwise equal."""

    win_rate: float | None = None
    ci95: Interval = None
    p_clustered: float | None = None

    @property
    def is_clear(self) -> bool:
        return self.p_clustered is not None and self.p_clustered < SIGNIFICANCE


@dataclass(kw_only=True)
class Ranking(Standings):
    criterion = ""

    ranking: list[Strength] = field(default_factory=list)
    comparisons: list[VoteContrast] = field(default_factory=list)
    side_adjusted: bool = False  # Whether the model has a term for being shown first.

    @property
    def order(self) -> list[str]:
        return [each.system for each in self.ranking]

    def draw_weights(self, pairs: Iterable[tuple[str, str]]) -> list[float]:
        """Each pair's relative chance of getting the next sheet: less if its order is settled."""
        settled = {
            frozenset([pair.a, pair.b])
            for pair in self.comparisons
            if pair.p_clustered_uncorrected is not None and pair.p_clustered_uncorrected < SETTLED_P
        }
        return [SETTLED_WEIGHT if frozenset(pair) in settled else 1.0 for pair in pairs]

    def describe(self, pair: VoteContrast, wording: Wording) -> str:
        if pair.win_rate is None:
            votes = wording(phrase("no direct votes"))
        else:
            votes = wording(phrase("a win rate of %(share)s"), share=Share(pair.win_rate))
        names = {"a": wording.name(pair.a), "b": wording.name(pair.b)}
        templates = SENTENCES if self._own_votes_agree(pair) else (RANKS_HIGHER, *SENTENCES[1:])
        return pair.sentence(wording, templates, votes=votes, **names)

    def clear_lead(self, pairs: Sequence[VoteContrast]) -> str:
        if all(map(self._own_votes_agree, pairs)):
            return phrase("listeners clearly preferred %(a)s to %(b)s")
        return phrase("listeners ranked %(a)s clearly higher than %(b)s overall")

    def lead(self, difference: float, interval: Sequence[float], wording: Wording) -> str:
        # The logistic function, in a form that cannot overflow.
        share, low, high = (Share((1 + math.tanh(x / 2)) / 2) for x in (difference, *interval))
        template = phrase("an estimated win rate of %(share)s, 95%% interval %(low)s to %(high)s")
        return wording(template, share=share, low=low, high=high)

    def _own_votes_agree(self, pair: VoteContrast) -> bool:
        """Whether the pair's own votes favour a: beyond chance, if the test draws on others too."""
        if len(self.comparisons) == 1:
            return (pair.win_rate or 0) > 0.5
        return pair.win_rate_ci95 is not None and pair.win_rate_ci95[0] > 0.5


@dataclass(kw_only=True, repr=False)
class PairsResult(Result):
    kind = "pairs"
    _missing_note = phrase("%(missing)s of the %(planned)s planned votes are missing.")

    overall: Ranking = field(default_factory=Ranking)
    length_adjusted: Ranking | None = None  # None if the captions' lengths never differ.
    side: Effect = field(default_factory=Effect)  # Of being shown first.
    length: Effect = field(default_factory=Effect)  # Of having more words.
    sides_vary: bool = True  # Whether any two systems were shown in both orders.

    @property
    def standings(self) -> list[Ranking]:
        return [self.overall]

    @property
    def ranking(self) -> list[Strength]:
        return self.overall.ranking

    @property
    def comparisons(self) -> list[VoteContrast]:
        return self.overall.comparisons

    def _limits(self, wording: Wording) -> list[str]:
        template = phrase(
            "the systems never changed sides, so a preference cannot be told from a habit of "
            "choosing one side"
        )
        return [] if self.sides_vary else [wording(template)]

    def tables(self, wording: Wording = ENGLISH) -> list[Table]:
        if not self.ranking:
            return []
        return [self._strengths(wording), self._win_rates(wording), self._effects(wording)]

    def details(self, wording: Wording = ENGLISH) -> list[Table]:
        return self._equal_length_tables(wording) + self._these_listeners_tables(wording)

    def _equal_length_tables(self, wording: Wording) -> list[Table]:
        if not self.length_adjusted:
            return []
        pairs = self.length_adjusted.comparisons
        header = wording.all(phrase("System"), phrase("Against"))
        header += wording.all(phrase("Difference in strength"), phrase("p, clustered"))
        rows = [pair.cells(wording) for pair in pairs]
        title = wording(phrase("Differences at equal length"))
        note = wording.note(self._intervals(wording), pairs, "p_clustered")
        return [Table("study-comparisons-equal-length", title, header, rows, note)]

    def _strengths(self, wording: Wording) -> Table:
        adjusted = {
            each.system: Estimate(each.strength, each.ci95)
            for each in (self.length_adjusted or Ranking()).ranking
        }
        header = wording.all(phrase("System"), phrase("Strength"), phrase("At equal length"))
        header += wording.all(phrase("Win rate"), phrase("Votes"))
        rows: list[list[Cell]] = [
            [
                wording.label(each.system),
                Estimate(each.strength, each.ci95),
                adjusted.get(each.system),
                optional(Share, each.win_rate),
                each.votes,
            ]
            for each in self.ranking
        ]
        note = phrase(
            "Bradley–Terry strengths: a lead of 1 means winning about three votes in four. A vote "
            "for equal counts as half a win."
        )
        note = wording.note(f"{wording(note)} {self._intervals(wording)}", self.ranking, "ci95")
        return Table("study-ranking", wording(phrase("Ranking")), header, rows, note)

    def _win_rates(self, wording: Wording) -> Table:
        header = wording.all(phrase("System"), phrase("Against"), phrase("Difference in strength"))
        header += wording.all(phrase("p, clustered"), phrase("Win rate"))
        header += wording.all(phrase("Votes"), phrase("Equal"))
        rows: list[list[Cell]] = [
            [
                *pair.cells(wording),
                estimate(pair.win_rate, pair.win_rate_ci95),
                *(pair.votes, pair.equal),
            ]
            for pair in self.comparisons
        ]
        note = phrase(
            "The test is of the difference in strength, which draws on all votes, and is corrected "
            "for the number of pairs. Clear differences are bold."
        )
        note = wording.note(wording(note), self.comparisons, "p_clustered", "win_rate_ci95")
        title = wording(phrase("Differences between systems"))
        return Table("study-comparisons", title, header, rows, note)

    def _effects(self, wording: Wording) -> Table:
        effects = {phrase("Shown first"): self.side, phrase("Longer"): self.length}
        header = wording.all(phrase("Caption"), phrase("Win rate"), phrase("p, clustered"))
        rows = [
            [wording(label), estimate(s.win_rate, s.ci95), optional(PValue, s.p_clustered)]
            for label, s in effects.items()
        ]
        note = wording(phrase("Between otherwise equal captions. 0.5 is no effect."))
        note = wording.note(note, effects.values(), "ci95")
        return Table(
            "study-side-and-length", wording(phrase("Side and length")), header, rows, note
        )

    def _metric_cells(self, metrics: Mapping[str, Any], wording: Wording) -> TableCells:
        header = wording.all(phrase("Metric"), phrase("Pairs of captions"), phrase("Accuracy"))
        found = {label: SimpleNamespace(**each) for label, each in metrics.items()}
        rows = [[label, m.count, estimate(m.accuracy, m.ci95)] for label, m in found.items()]
        note = phrase(
            "How often each metric prefers the caption that most listeners prefer. Guessing gives "
            "0.5."
        )
        return header, rows, wording.note(wording(note), found.values(), "ci95")

    def _claims(self) -> Iterator[tuple[tuple[str, ...], Contrast]]:
        yield from super()._claims()
        for pair in (self.length_adjusted or Ranking()).comparisons:
            yield ("at equal length", *pair.ahead_and_behind), pair

    @property
    def _has_intervals(self) -> bool:
        return any(each.ci95 for each in self.ranking)

    def _method(self) -> Iterator[Message]:
        if self.ranking:
            yield Message(
                "Systems were ranked by a Bradley–Terry model, with a vote for equal as half a win."
            )
        if self.overall.side_adjusted:
            yield Message("As the sides were uneven, it had a term for being shown first.")
        if self.length_adjusted:
            yield Message("A second model had the captions' lengths as covariates.")

    def _cautions(self, wording: Wording) -> Iterator[Message]:
        if self.overall.side_adjusted:
            yield Message(
                "Some systems were shown first more often than others. Strengths and tests allow "
                "for that; win rates are plain counts."
            )
        for each in self.ranking:
            if each.never_beats:
                template = phrase(
                    "No vote favoured %(system)s against %(others)s, so the true gap may be far "
                    "larger. Half a vote was added to each side to keep it finite."
                )
                others = ", ".join(map(wording.name, each.never_beats))
                yield Message(template, system=wording.name(each.system), others=others)
        if any(pair.win_rate is None and pair.p_clustered is None for pair in self.comparisons):
            yield Message("Some systems are linked by too few votes, or none, to be compared.")
        for effect, template in (
            (self.side, phrase("Side sways the votes: the first caption wins %(share)s.")),
            (self.length, phrase("Length sways the votes: the longer caption wins %(share)s.")),
        ):
            if effect.is_clear:
                yield Message(template, share=optional(Share, effect.win_rate))
        if lost := self._lost_at_equal_length():
            template = phrase("With length held equal, the lead of %(a)s over %(b)s is not clear.")
            yield Message(template, a=wording.name(lost[0].a), b=wording.name(lost[0].b))

    def _lost_at_equal_length(self) -> list[Contrast]:
        """The verdict's clear differences that length may explain."""
        if not self.length_adjusted:
            return []
        kept = {(pair.a, pair.b) for pair in self.length_adjusted.comparisons if pair.significant}
        return [p for p in self.overall.deciding if p.significant and (p.a, p.b) not in kept]

    @staticmethod
    def _flatten(data: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in data.items() if key != "overall"} | data["overall"]

    @staticmethod
    def _nest(data: dict[str, Any]) -> dict[str, Any]:
        return data | {"overall": data}
