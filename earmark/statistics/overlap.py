"""Compares two systems within clips and within evaluators, where they share enough of them.

The difference is that of a regression with a fixed effect for each clip and each evaluator. It is
computed as a difference of weighted means, so that it is tested like any other.
"""

from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from earmark.statistics.clustered import NEGLIGIBLE_WEIGHT
from earmark.statistics.ratings import Columns
from earmark.statistics.results.base import Overlap

# So many shared ones are enough, as are most of one system's. With fewer, a comparison within them
# would throw away nearly all ratings.
ENOUGH = {"evaluator": 5, "clip": 10}


def overlap_of(a: Columns, b: Columns) -> tuple[Overlap, list[np.ndarray] | None]:
    """What the systems share, and each one's weights; None where plain means are the estimate."""
    shared, usable = {}, {}
    for name, enough in ENOUGH.items():
        of_a, of_b = np.unique(getattr(a, name)), np.unique(getattr(b, name))
        shared[name] = len(np.intersect1d(of_a, of_b, assume_unique=True))
        if shared[name] >= enough or 2 * shared[name] > min(len(of_a), len(of_b)):
            usable[name] = np.r_[getattr(a, name), getattr(b, name)]
    overlap = Overlap(clips=shared["clip"], evaluators=shared["evaluator"])
    is_a = np.repeat([1.0, 0.0], [len(a.score), len(b.score)])
    centred = is_a - is_a.mean()
    for names in [*combinations(usable, 2), *combinations(usable, 1)]:
        weights = _unexplained(centred, [usable[name] for name in names])
        if not weights.any():  # Clip and evaluator together give the system away.
            continue
        overlap.within = sorted(names)
        if np.allclose(weights, centred):
            break
        own = [weights[: len(a.score)], -weights[len(a.score) :]]
        overlap.means = [float(w @ x.score / w.sum()) for w, x in zip(own, (a, b), strict=True)]
        return overlap, own
    return overlap, None


def _unexplained(values: np.ndarray, factors: list[np.ndarray]) -> np.ndarray:
    """The residuals of `values` after fitting an effect for each level of each factor."""
    if all(abs(np.bincount(levels, values)).max() < NEGLIGIBLE_WEIGHT for levels in factors):
        return values
    rows = np.arange(len(values))
    # Columns of unit length make the solver converge in a few steps.
    design = sparse.hstack(
        [sparse.csr_array((np.bincount(each)[each] ** -0.5, (rows, each))) for each in factors]
    )
    residuals = values - design @ lsqr(design, values, atol=1e-12, btol=1e-12)[0]
    return np.where(abs(residuals) < NEGLIGIBLE_WEIGHT, 0, residuals)
