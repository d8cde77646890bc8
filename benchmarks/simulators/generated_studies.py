"""Runs generated studies of each kind sheet by sheet, with stopping and adaptive pairs.

They use the analyses' own functions, on arrays instead of records, which is several times faster.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Protocol

import choix
import numpy as np
from scipy.special import expit

from benchmarks.simulators.scale_studies import Design, Effects, draw_sheets, rate_sheets
from earmark.files.rating_records import Stage
from earmark.statistics import pairs
from earmark.statistics.bradley_terry import BradleyTerry, VoteColumns
from earmark.statistics.clustered import Columns
from earmark.statistics.comparing import correct
from earmark.statistics.errors import count_errors
from earmark.statistics.results.base import Result
from earmark.statistics.results.errors import ERRORS, ErrorsResult
from earmark.statistics.results.figures import Interval
from earmark.statistics.results.pairs import PairsResult
from earmark.statistics.results.scale import ScaleResult
from earmark.statistics.scale import score_criterion
from earmark.statistics.significance import looks

Analyser = Callable[[int, Stage], Any]  # The result after so many sheets. Counts must rise.
Check = tuple[str, Interval, float]  # What is estimated, its interval and its true value.

SCORE_EFFECTS = Effects()
COUNT_EFFECTS = Effects(taste=0.15, noise=0)

_COUNTS: dict[str, Any] = dict.fromkeys(["clips", "evaluators", "ratings", "missing"], 0)


class Population(Protocol):
    """Systems, clips and evaluators with known effects."""

    def start(self, design: Design, random: np.random.Generator) -> Analyser: ...

    def checks(self, result: Any) -> Iterator[Check]: ...


@dataclass(frozen=True)
class Outcome:
    """Rates over many generated studies."""

    false_difference: float  # The share of studies in which equal systems were found to differ.
    decided: float
    coverage: dict[str, float]  # By what is estimated. A missing interval is a miss.
    median_sheets: float  # As shares of the planned sheets.
    mean_sheets: float


def run_studies(
    population: Population, design: Design, studies: int, stopping: bool = False, seed: int = 0
) -> Outcome:
    random, planned = np.random.default_rng(seed), design.clips * design.evaluators_per_clip
    wrong, decided, used = [], [], []
    covered: dict[str, list[bool]] = {}
    for _ in range(studies):
        result, sheets = _run(population.start(design, random), planned, stopping)
        checks = list(population.checks(result))
        differences = [truth for name, _, truth in checks if name == "differences"]
        tests = [pair.significant for each in result.standings for pair in each.comparisons]
        wrong.append(any(p and not truth for p, truth in zip(tests, differences, strict=True)))
        decided.append(result.is_decided)
        used.append(sheets / planned)
        for name, ends, truth in checks:
            covered.setdefault(name, []).append(ends is not None and ends[0] <= truth <= ends[1])
    return Outcome(
        false_difference=float(np.mean(wrong)),
        decided=float(np.mean(decided)),
        coverage={name: float(np.mean(hits)) for name, hits in covered.items()},
        median_sheets=float(np.median(used)),
        mean_sheets=float(np.mean(used)),
    )


def _run(analyse: Analyser, planned: int, stopping: bool) -> tuple[Result, int]:
    for sheets in looks(planned) if stopping else []:
        if (result := analyse(sheets, "interim")).is_decided:
            return result, sheets
    return analyse(planned, "final" if stopping else "fixed"), planned


def _sheets_in_order(design: Design, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """As a study assigns them: every clip gets its first evaluator before any gets its second."""
    clip, evaluator = (each.reshape(design.clips, -1).T for each in draw_sheets(design, random))
    return clip.ravel(), evaluator.ravel()


def _rows(columns: Columns, rows: np.ndarray | slice) -> Columns:
    return Columns(
        columns.clip[rows],
        columns.item[rows],
        columns.evaluator[rows],
        columns.score[rows],
        columns.recording[rows],
    )


@dataclass(frozen=True)
class ScalePopulation:
    """Scores from 1 to 4, as in `benchmarks.simulators.scale_studies`. Criteria are independent."""

    qualities: Mapping[str, float]
    effects: Effects = SCORE_EFFECTS
    criteria: int = 1

    def start(self, design: Design, random: np.random.Generator) -> Analyser:
        clip, evaluator = _sheets_in_order(design, random)
        turn = np.zeros((design.clips, design.evaluators), dtype=int)
        turn[clip, evaluator] = np.arange(len(clip))
        ratings = [
            rate_sheets(clip, evaluator, design, self.effects, self.qualities, random)
            for _ in range(self.criteria)
        ]

        def analyse(sheets: int, stage: Stage) -> ScaleResult:
            criteria = [
                score_criterion(
                    {name: _rows(c, turn[c.clip, c.evaluator] < sheets) for name, c in own.items()},
                    range(1, 5),
                    stage,
                )
                for own in ratings
            ]
            correct([pair for each in criteria for pair in each.comparisons], stage)
            return ScaleResult(**_COUNTS, stopping=stage, criteria=criteria)

        return analyse

    def checks(self, result: ScaleResult) -> Iterator[Check]:
        truth = {name: self.effects.true_mean(value) for name, value in self.qualities.items()}
        for each in result.criteria:
            yield from (("means", s.ci95, truth[name]) for name, s in each.systems.items())
            yield from (("differences", p.ci95, truth[p.a] - truth[p.b]) for p in each.comparisons)


@dataclass(frozen=True)
class ErrorsPopulation:
    """Poisson counts with normal effects on their logarithm. Captions have 5 to 15 words."""

    rates: Mapping[str, float]  # Of each kind of error, per caption.
    effects: Effects = COUNT_EFFECTS

    def start(self, design: Design, random: np.random.Generator) -> Analyser:
        clip, evaluator = _sheets_in_order(design, random)
        words = {name: random.integers(5, 16, design.clips)[clip] for name in self.rates}
        counts = {error: self._counts(clip, evaluator, words, random) for error in ERRORS}

        def analyse(sheets: int, stage: Stage) -> ErrorsResult:
            lengths = {name: own[:sheets] for name, own in words.items()}
            criteria = [
                count_errors(
                    error,
                    {name: _rows(c, slice(sheets)) for name, c in own.items()},
                    lengths,
                    stage,
                )
                for error, own in counts.items()
            ]
            correct([pair for each in criteria for pair in each.comparisons], stage)
            return ErrorsResult(**_COUNTS, stopping=stage, criteria=criteria)

        return analyse

    def checks(self, result: ErrorsResult) -> Iterator[Check]:
        truth = self.rates
        for each in result.criteria:
            for name, system in each.systems.items():
                yield "per caption", system.per_caption_ci95, truth[name]
                yield "per 100 words", system.per_100_words_ci95, 10 * truth[name]
            yield from (("differences", p.ci95, truth[p.a] - truth[p.b]) for p in each.comparisons)

    def _counts(
        self,
        clip: np.ndarray,
        evaluator: np.ndarray,
        words: Mapping[str, np.ndarray],
        random: np.random.Generator,
    ) -> dict[str, Columns]:
        def effect(deviation: float, groups: np.ndarray) -> np.ndarray:
            """Factors with a mean of 1."""
            return random.lognormal(-(deviation**2) / 2, deviation, groups.max() + 1)[groups]

        shared = effect(self.effects.clip, clip) * effect(self.effects.evaluator, evaluator)
        counts = {}
        for name, rate in self.rates.items():
            own = effect(self.effects.caption, clip) * effect(self.effects.taste, evaluator)
            found = random.poisson(rate * words[name] / 10 * shared * own)
            counts[name] = Columns(clip, clip, evaluator, found.astype(float), clip)
        return counts


@dataclass(frozen=True)
class PairsPopulation:
    """A vote follows the difference between two captions' latent values, plus logistic noise."""

    qualities: Mapping[str, float]
    caption: float = 1.0  # Standard deviations, in log odds.
    taste: float = 0.2
    side: float = 0.2  # Of an evaluator's liking for the first caption; also its mean.
    tie: float = 0.4  # A smaller difference is voted equal.
    adaptive: bool = False
    mean_words: Sequence[float] = ()  # Of each system, if length matters.
    # The log odds that the first caption gains, from both captions' words.
    length_effect: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    hold_length: bool = False  # Whether the ranking at equal length is the one judged.

    def start(self, design: Design, random: np.random.Generator) -> Analyser:
        clip, evaluator = _sheets_in_order(design, random)
        names, planned = list(self.qualities), len(clip)
        vote, words = self._voter(design.clips, design.evaluators, random)
        candidates = np.array(list(combinations(range(len(names)), 2)))
        shown, outcome = np.zeros((planned, 2), dtype=int), np.zeros(planned)
        weights, done = np.ones(len(candidates)), 0

        def votes() -> VoteColumns:
            a, b = shown[:done].T
            clips = clip[:done]
            return VoteColumns(names, clips, evaluator[:done], a, b, outcome[:done], clips)

        def analyse(sheets: int, stage: Stage) -> PairsResult:
            nonlocal weights, done
            due = [look for look in looks(planned) if done < look < sheets and self.adaptive]
            for end in [*due, sheets]:
                new, done = slice(done, end), end
                chosen = random.choice(candidates, end - new.start, p=weights / weights.sum())
                shown[new] = random.permuted(chosen, axis=1)
                outcome[new] = vote(clip[new], evaluator[new], *shown[new].T)
                model = BradleyTerry(votes())
                ranking = pairs.rank(model, stage)
                if self.adaptive:
                    named = [(names[a], names[b]) for a, b in candidates]
                    weights = np.array(ranking.draw_weights(named))
            if self.hold_length:
                lengths = [words[clip[:done], side, None] * [1, 5] for side in shown[:done].T]
                ranking = pairs.rank(model, stage, pairs.length_terms(*lengths))
            result = PairsResult(**_COUNTS, stopping=stage, overall=ranking)
            if stage != "interim" or result.is_decided:
                pairs.add_win_rates(ranking, model.votes, stage)
            return result

        return analyse

    def checks(self, result: PairsResult) -> Iterator[Check]:
        strength, win_rate = self._truth
        yield from (("strengths", each.ci95, strength[each.system]) for each in result.ranking)
        for pair in result.comparisons:
            yield "differences", pair.ci95, strength[pair.a] - strength[pair.b]
            if not self.length_effect:
                yield "win rates", pair.win_rate_ci95, win_rate[pair.a, pair.b]

    @cached_property
    def _truth(self) -> tuple[dict[str, float], dict[tuple[str, str], float]]:
        """The strengths and win rates of a study of all clips and evaluators, length aside."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(40)
        noise = self.side + nodes * math.sqrt(
            2 * self.caption**2 + 2 * self.taste**2 + self.side**2
        )

        def win_rate(lead: float) -> float:
            leads = [lead + sign * noise + tie for sign in (1, -1) for tie in (self.tie, -self.tie)]
            return float(np.average(np.mean(expit(leads), axis=0), weights=weights))

        q = self.qualities
        rates = {(a, b): win_rate(q[a] - q[b]) for a in q for b in q}
        wins = np.array([[rates[a, b] * (a != b) for b in q] for a in q])
        return dict(zip(q, choix.ilsr_pairwise_dense(wins).round(9).tolist(), strict=True)), rates

    def _voter(
        self, clips: int, evaluators: int, random: np.random.Generator
    ) -> tuple[Callable[..., np.ndarray], np.ndarray]:
        """A function that votes on sheets, and the words of each clip's caption by each system."""
        systems = len(self.qualities)
        value = random.normal(list(self.qualities.values()), self.caption, (clips, systems))
        taste = random.normal(0, self.taste, (evaluators, systems))
        side = random.normal(self.side, self.side, evaluators)
        words = 1 + random.poisson(np.subtract(self.mean_words or 10, 1), (clips, systems))

        def vote(clip: np.ndarray, who: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
            lead = value[clip, a] - value[clip, b] + taste[who, a] - taste[who, b] + side[who]
            lead += random.logistic(size=len(clip))
            if self.length_effect:
                lead += self.length_effect(words[clip, a], words[clip, b])
            return np.where(abs(lead) < self.tie, 0.5, lead > 0)

        return vote, words
