"""Corrections for multiple comparisons."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def holm(p: ArrayLike) -> NDArray[np.float64]:
    """Holm's correction along the first axis. statsmodels' spends a second collecting garbage."""
    p = np.asarray(p, float)
    order = p.argsort(axis=0)
    scaled = (np.take_along_axis(p, order, axis=0).T * np.arange(len(p), 0, -1)).T
    corrected = np.maximum.accumulate(scaled, axis=0).clip(max=1)
    return np.take_along_axis(corrected, order.argsort(axis=0), axis=0)
