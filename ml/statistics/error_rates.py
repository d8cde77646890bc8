"""How often the tests and intervals are wrong, counted over generated studies."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ml.statistics.analysis import compare_all
from ml.statistics.clustered import clustered_mean
from ml.statistics.planner import SIGNIFICANCE
from ml.statistics.simulation import Design, Effects, simulate


@dataclass(frozen=True, slots=True)
class Rates:
    found_by_t_test: float  # The share of studies in which any pair of systems was found to differ.
    found_by_headline: float
    means_covered: float
    differences_covered: float


def measure(
    design: Design, effects: Effects, qualities: Mapping[str, float], studies: int, seed: int = 0
) -> Rates:
    random = np.random.default_rng(seed)
    truth = {system: effects.true_mean(quality) for system, quality in qualities.items()}
    t_test, headline, means, differences = [], [], [], []
    for _ in range(studies):
        ratings = simulate(design, effects, qualities, random)
        pairs = compare_all(ratings)
        t_test.append(any(pair["p_t_test"] < SIGNIFICANCE for pair in pairs))
        headline.append(any(pair["significant"] for pair in pairs))
        for system, own in ratings.items():
            means.append(_covers(clustered_mean(own).ci95, truth[system]))
        for pair in pairs:
            differences.append(_covers(pair["ci95"], truth[pair["a"]] - truth[pair["b"]]))
    return Rates(*(float(np.mean(found)) for found in (t_test, headline, means, differences)))


def _covers(interval: list[float], truth: float) -> bool:
    return interval[0] <= truth <= interval[1]
