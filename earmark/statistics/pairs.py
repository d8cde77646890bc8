"""The analysis of a Pairs study: a ranking, win rates, and the effects of side and length."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import regex
from scipy.special import expit, logit

from earmark.files.rating_records import Stage, Vote
from earmark.messages import phrase
from earmark.statistics.bradley_terry import BradleyTerry, VoteColumns
from earmark.statistics.clustered import (
    ClusteredEstimate,
    Columns,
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
from earmark.statistics.significance import LEVELS, Spread
from earmark.text.tokens import UNSPACED_SCRIPTS

Convert = Callable[[ClusteredEstimate], ClusteredEstimate]  # Chooses how an interval is made.

OUTCOMES = {"a": 1.0, "equal": 0.5, "b": 0.0}

# In a script without spaces, each character counts as a word.
_WORD = regex.compile(rf"[\p{{Han}}{UNSPACED_SCRIPTS}]|[^\s\p{{Han}}{UNSPACED_SCRIPTS}]*\w")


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
