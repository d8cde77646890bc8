"""Which rows are tested against which."""

from itertools import combinations

import numpy as np

from ml.metrics.names import Protocol
from ml.metrics.resampling import Resampling
from ml.metrics.results import DEAF, HUMAN, Gap, shuffled_key, system_key
from ml.statistics.corrections import holm


def paired_tests(
    resampling: Resampling, names: list[str], has_deaf: bool, protocol: Protocol, columns: list[str]
) -> list[Gap]:
    # Under `coco` people have one reference fewer than systems, so a test would be unfair.
    baselines = [DEAF] * has_deaf + [HUMAN] * (protocol == "paper")
    pairs = list(combinations(baselines, 2))
    for name in names:
        pairs += [(system_key(name), other) for other in [shuffled_key(name), *baselines]]
    p_values = {pair: resampling.p_values(*pair) for pair in pairs}

    if system_pairs := list(combinations(map(system_key, names), 2)):
        raw = np.array([resampling.p_values(*pair) for pair in system_pairs])
        p_values.update(zip(system_pairs, holm(raw), strict=True))
    return [
        Gap(first, second, *figures)
        for (first, second), p in p_values.items()
        for figures in zip(
            columns,
            (resampling.score(first) - resampling.score(second)).tolist(),
            resampling.difference_interval(first, second).tolist(),
            p.tolist(),
            strict=True,
        )
    ]
