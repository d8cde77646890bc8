"""Fits Bradley–Terry models to votes on pairs, with clustered standard errors.

In such a model, a system with strength s beats one with t at odds e^(s−t).
"""

from dataclasses import dataclass

import choix
import numpy as np
from scipy import optimize, sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtrc, expit

from earmark.statistics.clustered import (
    EquationTerms,
    Fit,
)
from earmark.statistics.significance import SIGNIFICANCE

# A normal prior with a standard deviation of 5. It keeps a model with covariates finite where one
# of them explains every vote, and is too weak to matter elsewhere.
RIDGE = 1 / 5**2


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
