"""Corrections for multiple comparisons."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def holm(p: ArrayLike) -> NDArray[np.float64]:
    """The p-values of a family of tests, corrected by Holm's method."""
    p = np.asarray(p, float)
    if len(p) < 2:  # Nothing to correct, and statsmodels collects all garbage at every call.
        return p
    from statsmodels.stats.multitest import multipletests  # Never in the web process.

    return multipletests(p, method="holm")[1]
