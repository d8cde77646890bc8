"""Chooses which two systems a sheet compares, so that votes go where the order is unsettled."""

from collections.abc import Sequence
from random import Random

from earmark.statistics.results.pairs import PairsResult, Ranking

SETTLED_P = 0.01
SETTLED_WEIGHT = 0.1  # Not zero, so that a pair that looked settled by chance is corrected.


def choose_pair(
    candidates: Sequence[tuple[str, str]], last: PairsResult | None, random: Random
) -> tuple[str, str]:
    """One of the candidates, at random. `last` is the study's latest analysis, if it has one."""
    weights = pair_weights(candidates, last.overall if last else None)
    return random.choices(candidates, weights)[0]


def changes_draws(ranking: Ranking) -> bool:
    """Whether, by this ranking, some pairs are drawn less often than others."""
    pairs = [(pair.a, pair.b) for pair in ranking.comparisons]
    return len(set(pair_weights(pairs, ranking))) > 1


def pair_weights(candidates: Sequence[tuple[str, str]], ranking: Ranking | None) -> list[float]:
    """Each candidate's relative chance of being chosen."""
    settled = {
        frozenset([pair.a, pair.b])
        for pair in (ranking.comparisons if ranking else [])
        if pair.p_clustered_uncorrected is not None and pair.p_clustered_uncorrected < SETTLED_P
    }
    return [SETTLED_WEIGHT if frozenset(pair) in settled else 1.0 for pair in candidates]
