"""Significance levels, the stopping rule, Holm's correction and t intervals.

Pages use this module, so importing it loads neither SciPy nor statsmodels.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earmark.files.rating_records import Stage
from earmark.tables import Estimate

SIGNIFICANCE = 0.05

# The Haybittle–Peto stopping rule has a look after each tenth of a study. Its levels add up to
# 0.05, so the error rate holds however the looks are correlated, which is not known in advance.
LEVELS: dict[Stage, float] = {"fixed": SIGNIFICANCE, "interim": 0.001, "final": 0.041}
PARTS = 10
FEWEST_SHEETS = 30  # With fewer, the t distribution is too rough a guide so far into its tails.


def looks(planned_sheets: int) -> list[int]:
    """The numbers of submitted sheets at which the rule may stop a study."""
    counts = (math.ceil(planned_sheets * part / PARTS) for part in range(1, PARTS))
    return [count for count in counts if count >= FEWEST_SHEETS]


def holm(p: ArrayLike) -> NDArray[np.float64]:
    """The p-values of a family of tests, corrected by Holm's method."""
    p = np.asarray(p, float)
    if len(p) < 2:  # Nothing to correct, and statsmodels collects all garbage at every call.
        return p
    from statsmodels.stats.multitest import multipletests  # Never in the web process.

    return multipletests(p, method="holm")[1]


def jackknife(totals: np.ndarray, statistic: Callable[[np.ndarray], float]) -> Estimate:
    """`statistic` of the sum of the rows of `totals`, with a delete-a-group jackknife interval.

    Each of the two or more rows is an independent group, and all are of about one size. There is no
    interval if leaving out a group never changes the statistic.
    """
    whole, groups = totals.sum(axis=0), len(totals)
    value = float(statistic(whole))
    error = float(np.sqrt((groups - 1) * np.var([statistic(whole - group) for group in totals])))
    margin = critical_t(SIGNIFICANCE, groups - 1) * error
    return Estimate(value, [value - margin, value + margin] if error > 1e-12 else None)


@cache
def critical_t(level: float, degrees_of_freedom: int) -> float:
    """The two-sided critical value of Student's t, by bisection."""
    low, high = 1.0, 1e6
    while high / low > 1 + 1e-6:
        middle = math.sqrt(low * high)
        too_low = t_tails(middle, degrees_of_freedom) > level
        low, high = (middle, high) if too_low else (low, middle)
    return high


def t_tails(critical: float, degrees_of_freedom: float, shift: float = 0.0) -> float:
    """P(|T| > critical) for a noncentral t, by integrating over the estimated standard error."""
    width = degrees_of_freedom**-0.5
    log_error = np.linspace(-20 * width, 5 * width, 300)
    error = np.exp(log_error)
    weights = np.exp(degrees_of_freedom * (log_error - (error**2 - 1) / 2))
    tails = [
        (math.erfc((bound - shift) / math.sqrt(2)) + math.erfc((bound + shift) / math.sqrt(2))) / 2
        for bound in (critical * error).tolist()
    ]
    return float(np.average(tails, weights=weights))
