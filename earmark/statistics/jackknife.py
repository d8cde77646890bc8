"""Confidence intervals by the delete-a-group jackknife, for statistics of additive totals."""

from collections.abc import Callable

import numpy as np

from earmark.tables import Estimate


def jackknife(totals: np.ndarray, statistic: Callable[[np.ndarray], float]) -> Estimate:
    """`statistic` of the sum of `totals`, which has a row for each of two or more groups.

    The groups must be independent, and of about one size. The estimate has no interval if leaving
    out a group never changes it.
    """
    from scipy.special import stdtrit  # Most pages of the web process never need SciPy.

    whole, groups = totals.sum(axis=0), len(totals)
    value = float(statistic(whole))
    error = float(np.sqrt((groups - 1) * np.var([statistic(whole - group) for group in totals])))
    margin = float(stdtrit(groups - 1, 0.975)) * error
    return Estimate(value, [value - margin, value + margin] if error > 1e-12 else None)
