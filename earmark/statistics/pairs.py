"""The analysis of a Pairs study: a ranking, win rates, and the effects of side and length.

In a Bradley–Terry model, a system with strength s beats one with t at odds e^(s−t).
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import choix
import numpy as np
import regex
from scipy import optimize, sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc, expit, logit

from earmark.files.rating_records import Stage, Vote
from earmark.messages import phrase
from earmark.statistics.clustered import (
    ClusteredEstimate,
    Columns,
    EquationTerms,
    Fit,
    LogEstimate,
    count_answers,
    fit_means,
    numbered,
    recording_column,
)
from earmark.statistics.comparing import check_size, correct, tested
from earmark.statistics.results.figures import UndefinedError, null_if_undefined
from earmark.statistics.results.pairs import Effect, PairsResult, Ranking, Strength, VoteContrast
from earmark.statistics.significance import LEVELS, SIGNIFICANCE, Spread
from earmark.text.tokens import UNSPACED_SCRIPTS

# A normal prior with a standard deviation of 5. It keeps a model with covariates finite where one
# of them explains every vote, and is too weak to matter elsewhere.
RIDGE = 1 / 5**2

Convert = Callable[[ClusteredEstimate], ClusteredEstimate]

OUTCOMES = {"a": 1.0, "equal": 0.5, "b": 0.0}

# In a script without spaces, each character counts as a word.
_WORD = regex.compile(rf"[\p{{Han}}{UNSPACED_SCRIPTS}]|[^\s\p{{Han}}{UNSPACED_SCRIPTS}]*\w")


@dataclass(frozen=True, slots=True)
class VoteColumns:
    """Votes as one array per field. `a` and `b` are positions in `systems`."""

    systems: list[str]
    clip: np.ndarray
    evaluator: np.ndarray
    a: np.ndarray
    b: np.ndarray
    outcome: np.ndarray  # 1 if a won, 0 if b won, 0.5 if they were equal.
    recording: np.ndarray


class BradleyTerry:
    """The models of one set of votes.

    Systems that have beaten each other, directly or through others, form a group. Between groups
    every vote goes one way, and the maximum-likelihood distance is infinite. There, each clip
    counts as one vote and each side gets half a vote more. Distances within a group stay exact.
    """

    def __init__(self, votes: VoteColumns) -> None:
        self.votes, count = votes, len(votes.systems)
        self.wins = np.zeros((count, count))  # Of the row's system over the column's.
        np.add.at(self.wins, (votes.a, votes.b), votes.outcome)
        np.add.at(self.wins, (votes.b, votes.a), 1 - votes.outcome)
        np.fill_diagonal(self.wins, 0)
        beats = sparse.csr_array(self.wins)
        self.group = connected_components(beats, connection="strong")[1]
        # Systems with different numbers here are not linked by any chain of votes.
        self.component = connected_components(beats, directed=False)[1]
        self._design = _differences(votes.a, votes.b, count)
        self._one_way = self.group[votes.a] != self.group[votes.b]
        self._outcome, self._weight = self._smoothed()

    def fit(self) -> Fit:
        """The systems' strengths. Only their differences mean anything."""
        strengths = np.zeros(len(self.group))
        for group in np.flatnonzero(np.bincount(self.group) > 1):
            own = self.group == group
            strengths[own] = choix.ilsr_pairwise_dense(self.wins[own][:, own], max_iter=10_000)
        if (rows := self._one_way).any():
            a, b = self.votes.a[rows], self.votes.b[rows]
            groups = _differences(self.group[a], self.group[b], self.group.max() + 1)
            known = strengths[a] - strengths[b]
            shifts = _regress(groups, self._outcome[rows], self._weight[rows], 1e-6, known)
            strengths += shifts[self.group]
        return self._with_errors(self._design, strengths, ridge=0)

    def fit_with(self, covariates: np.ndarray) -> Fit:
        """The strengths, followed by a coefficient for each column of `covariates`."""
        design = sparse.hstack([self._design, sparse.csr_array(covariates)], format="csr")
        values = _regress(design, self._outcome, self._weight, RIDGE)
        return self._with_errors(design, values, RIDGE)

    def can_separate(self, covariate: np.ndarray) -> bool:
        """Whether the covariate varies in a way that the choice of systems does not explain."""
        return bool(covariate @ covariate - self._explained(covariate) > 1e-3)

    @property
    def sides_vary(self) -> bool:
        """Whether any two systems were shown in both orders."""
        shown = np.zeros_like(self.wins, dtype=bool)
        shown[self.votes.a, self.votes.b] = True
        return bool(np.triu(shown & shown.T, 1).any())

    @property
    def needs_side(self) -> bool:
        """Whether sides vary, but a system was first more often than a coin would put it there.

        Only then does a habit of choosing one side favour a system, and can be told from it.
        """
        # With sides at random, this is a chi-squared statistic.
        imbalance = self._explained(np.ones(len(self.votes.a)))
        freedom = len(self.component) - len(set(self.component))
        return self.sides_vary and bool(chdtrc(freedom, imbalance) < SIGNIFICANCE)

    def baseline(self, system: int) -> np.ndarray:
        """Weights that average the systems whose mean strength is called zero.

        They are the largest group that the system is linked to, so that a system which never wins
        moves no other system's strength.
        """
        linked = self.component == self.component[system]
        sizes = np.bincount(self.group, linked)
        largest = linked & (sizes[self.group] == sizes.max())
        return largest / largest.sum()

    def _explained(self, covariate: np.ndarray) -> float:
        """The part of the covariate's sum of squares that the choice of systems explains."""
        overlap = self._design.T @ covariate
        return float(overlap @ np.linalg.pinv((self._design.T @ self._design).toarray()) @ overlap)

    def _smoothed(self) -> tuple[np.ndarray, np.ndarray]:
        """Each vote's outcome and weight, which differ from the plain ones between groups."""
        votes, rows = self.votes, self._one_way
        outcome, weight = votes.outcome.copy(), np.ones(len(rows))
        groups = np.sort([self.group[votes.a[rows]], self.group[votes.b[rows]]], axis=0)
        pair = groups[0] * len(self.group) + groups[1]
        key = pair * (votes.clip.max() + 1) + votes.clip[rows]
        _, clip, repeats = np.unique(key, return_inverse=True, return_counts=True)
        weight[rows] = 1 / repeats[clip]
        clips = np.bincount(pair, weight[rows])[pair]
        outcome[rows] = (outcome[rows] * clips + 0.5) / (clips + 1)
        return outcome, weight

    def _with_errors(self, design: sparse.csr_array, values: np.ndarray, ridge: float) -> Fit:
        expected = expit(design @ values)
        information = _information(design, self._weight * expected * (1 - expected), ridge)
        bread = np.linalg.pinv(information, rcond=1e-12, hermitian=True)
        entries, residual = design.tocoo(), self._weight * (self._outcome - expected)
        votes, rows = self.votes, entries.row
        clusters = votes.clip[rows], votes.recording[rows], votes.evaluator[rows]
        terms = EquationTerms(entries.col, *clusters, entries.data * residual[rows])
        # Unanimous votes leave no residuals, so the variance is at least that of independent votes.
        return Fit(values, terms, bread, floor=bread * np.mean(votes.outcome != 0.5))


def analyse_pairs(votes: Sequence[Vote], stopping: Stage = "fixed") -> PairsResult:
    result = PairsResult(**count_answers(votes), stopping=stopping)
    given = [vote for vote in votes if vote.choice is not None]
    if all(vote.system_a == vote.system_b for vote in given):
        return result
    model = BradleyTerry(_columns(given, recording_column(given, votes)))
    result.sides_vary = model.sides_vary
    result.overall = rank(model, stopping)
    add_win_rates(result.overall, model.votes, stopping)
    length = length_terms(
        *(_lengths([getattr(vote, side) for vote in given]) for side in ("caption_a", "caption_b"))
    )
    result.side, result.length = _side_and_length(model, length[:, 0], stopping)
    if length.any():
        result.length_adjusted = rank(model, stopping, length)
    return result


def rank(model: BradleyTerry, stopping: Stage, covariates: np.ndarray | None = None) -> Ranking:
    """The systems from the best down, and a test of each pair. `covariates` are held at zero."""
    if needs_side := model.needs_side:
        side = np.ones((len(model.votes.a), 1))
        covariates = side if covariates is None else np.hstack([covariates, side])
    fit = model.fit() if covariates is None else model.fit_with(covariates)
    names = model.votes.systems
    # Where a covariate can hardly be told from the system, the wider, plain interval is safe.
    as_odds: Convert = LogEstimate.of if covariates is None else lambda estimate: estimate
    strengths = [_strength(model, fit, system, stopping, as_odds) for system in range(len(names))]
    order = sorted(range(len(names)), key=lambda i: (-round(strengths[i].strength, 9), names[i]))

    def difference(a: int, b: int, fit: Fit) -> ClusteredEstimate:
        if model.component[a] != model.component[b]:
            raise UndefinedError(phrase("No chain of votes links these systems."))
        return as_odds(_with_planner_spread(fit.difference(a, b), len(names)))

    comparisons = [
        VoteContrast(
            a=names[a],
            b=names[b],
            difference=strengths[a].strength - strengths[b].strength,
            **tested(partial(difference, a, b), fit, stopping, math.comb(len(names), 2)),
        )
        for a, b in combinations(order, 2)
    ]
    correct(comparisons, stopping)
    ranking = [strengths[system] for system in order]
    return Ranking(ranking=ranking, comparisons=comparisons, side_adjusted=needs_side)


def add_win_rates(ranking: Ranking, votes: VoteColumns, stopping: Stage) -> None:
    """Gives each comparison the share of its own votes that a won. Equal counts as half."""
    rows: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, (a, b) in enumerate(zip(votes.a.tolist(), votes.b.tolist(), strict=True)):
        rows[votes.systems[a], votes.systems[b]].append(row)
    for pair in ranking.comparisons:
        first, second = rows[pair.a, pair.b], rows[pair.b, pair.a]
        outcome = np.r_[votes.outcome[first], 1 - votes.outcome[second]]
        pair.votes, pair.equal = len(outcome), int(np.sum(outcome == 0.5))
        if not pair.votes:
            reason = phrase("These two systems were never on one sheet.")
            pair.undefined |= dict.fromkeys(["win_rate", "win_rate_ci95"], reason)
            continue
        pair.win_rate, own = float(outcome.mean()), first + second
        clip = np.unique(votes.clip[own], return_inverse=True)[1]
        try:
            fit = fit_means(
                [Columns(clip, clip, votes.evaluator[own], outcome, votes.recording[own])]
            )
            pair.win_rate_ci95 = _share_interval(fit, LEVELS[stopping])
        except UndefinedError as reason:
            pair.undefined["win_rate_ci95"] = str(reason)


def length_terms(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Four measures of how much longer a is, from each caption's words and characters.

    Evaluators may react to being longer at all, to the difference or to the ratio. Whatever part of
    their reaction the model leaves out would be credited to the systems.
    """
    words = a[:, 0] - b[:, 0]
    return np.column_stack([np.sign(words), words / 10, np.log1p(a) - np.log1p(b)])


def _side_and_length(
    model: BradleyTerry, longer: np.ndarray, stopping: Stage
) -> tuple[Effect, Effect]:
    """How often the first caption, and the longer one, wins between otherwise equal captions."""
    covariates = np.column_stack([np.ones_like(longer), longer])
    fit = model.fit_with(covariates)
    reasons = (
        phrase("The systems never changed sides."),
        phrase("Length does not vary apart from the systems, so its effect cannot be measured."),
    )
    found = []
    for column, reason in enumerate(reasons):
        fields: dict[str, Any] = {}
        with null_if_undefined(fields, "win_rate", "ci95", "p_clustered"):
            if not model.can_separate(covariates[:, column]):
                raise UndefinedError(reason)
            index = len(model.votes.systems) + column
            fields["win_rate"] = float(expit(fit.values[index]))
            with null_if_undefined(fields, "ci95", "p_clustered"):
                estimate = fit.coefficient(index)
                fields["ci95"] = expit(estimate.interval(LEVELS[stopping])).tolist()
                fields["p_clustered"] = min(1.0, estimate.p * LEVELS["fixed"] / LEVELS[stopping])
        found.append(Effect(**fields))
    return found[0], found[1]


def _columns(votes: Sequence[Vote], recording: np.ndarray) -> VoteColumns:
    systems = sorted({name for vote in votes for name in (vote.system_a, vote.system_b)})
    check_size(len(systems))
    number = {name: index for index, name in enumerate(systems)}
    return VoteColumns(
        systems,
        clip=numbered([vote.clip for vote in votes]),
        evaluator=numbered([vote.evaluator for vote in votes]),
        a=np.array([number[vote.system_a] for vote in votes]),
        b=np.array([number[vote.system_b] for vote in votes]),
        outcome=np.array([OUTCOMES[vote.choice or ""] for vote in votes]),
        recording=recording,
    )


def _lengths(captions: Sequence[str]) -> np.ndarray:
    """Each caption's words and characters. Spacing and punctuation do not count."""
    sizes = {}
    for caption in set(captions):
        sizes[caption] = len(_WORD.findall(caption)), sum(map(str.isalnum, caption))
    return np.array([sizes[caption] for caption in captions], dtype=float)


def _strength(
    model: BradleyTerry, fit: Fit, system: int, stopping: Stage, as_odds: Convert
) -> Strength:
    names = model.votes.systems
    weights = fit.unit(system)
    weights[: len(names)] -= model.baseline(system)
    wins, losses = model.wins[system], model.wins[:, system]
    votes = round(wins.sum() + losses.sum())
    one_way = (model.group != model.group[system]) & (losses > 0)
    fields: dict[str, Any] = {
        "strength": float(weights @ fit.values),
        "votes": votes,
        "never_beats": [names[other] for other in np.flatnonzero(one_way)],
    }
    with null_if_undefined(fields, "win_rate", "ci95"):
        if not votes:
            raise UndefinedError(phrase("No chain of votes links these systems."))
        fields["win_rate"] = float(wins.sum() / votes)
        with null_if_undefined(fields, "ci95"):
            # Its lead over the others is log odds. Its strength is a share of that lead.
            share = float(weights[system])
            lead = as_odds(fit.combination(weights / share, [system]))
            fields["ci95"] = [share * end for end in lead.interval(LEVELS[stopping])]
    return Strength(system=names[system], **fields)


def _share_interval(fit: Fit, level: float) -> list[float]:
    """Wilson's interval, for as many independent votes as would give the clustered variance."""
    share = float(fit.values[0])
    if share in (0, 1):
        # The exact binomial bound for unanimous votes, with each recording as one vote.
        bound = (level / 2) ** (1 / fit.recordings(0))
        return [bound, 1.0] if share else [0.0, 1 - bound]
    plain = fit.coefficient(0)
    error = plain.standard_error / (share * (1 - share))
    odds = LogEstimate(logit(share), error, plain.degrees_of_freedom, None)
    return expit(odds.interval(level)).tolist()


def _with_planner_spread(estimate: ClusteredEstimate, systems: int) -> ClusteredEstimate:
    """Converts the spread from log odds to the win rate of an even study of two systems."""
    if (spread := estimate.spread) is None:
        return estimate
    unit = 1 / (4 * math.cosh(estimate.value / 2))
    paired = unit * math.sqrt(systems / (2 * (systems - 1)))
    converted = Spread(spread.clip * paired, spread.evaluator * unit, spread.sheet * paired)
    return replace(estimate, spread=converted)


def _differences(a: np.ndarray, b: np.ndarray, count: int) -> sparse.csr_array:
    """A row for each vote, with 1 in column a and −1 in column b; empty where they are the same."""
    rows = np.flatnonzero(a != b)
    places = np.r_[rows, rows], np.r_[a[rows], b[rows]]
    return sparse.csr_array((np.repeat([1.0, -1.0], len(rows)), places), (len(a), count))


def _information(design: sparse.csr_array, variances: np.ndarray, ridge: float) -> np.ndarray:
    return (design.T @ (design * variances[:, None])).toarray() + ridge * np.eye(design.shape[1])


def _regress(
    design: sparse.csr_array,
    outcome: np.ndarray,
    weight: np.ndarray,
    ridge: float,
    offset: np.ndarray | float = 0.0,
) -> np.ndarray:
    """Logistic regression on a sparse design, which choix does not offer."""

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ values + offset
        total = weight @ (np.logaddexp(0, odds) - outcome * odds) + ridge * values @ values / 2
        return total, design.T @ (weight * (expit(odds) - outcome)) + ridge * values

    def hessian(values: np.ndarray) -> np.ndarray:
        expected = expit(design @ values + offset)
        return _information(design, weight * expected * (1 - expected), ridge)

    start = np.zeros(design.shape[1])
    return optimize.minimize(loss, start, jac=True, hess=hessian, method="trust-exact").x
