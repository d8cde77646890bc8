"""How far evaluators agree. `counts[i, j]` is how many gave item i the j-th score of the scale."""

from collections.abc import Sequence

import krippendorff
import numpy as np
from statsmodels.stats import inter_rater

from earmark.messages import phrase
from earmark.statistics.ratings import Columns
from earmark.statistics.undefined import UndefinedError


def score_counts(ratings: Columns, scale: Sequence[float]) -> np.ndarray:
    items = np.unique(ratings.item, return_inverse=True)[1]
    counts = np.zeros((items.max() + 1, len(scale)), dtype=np.int64)
    np.add.at(counts, (items, np.searchsorted(scale, ratings.score)), 1)
    return counts


def raw_agreement(counts: np.ndarray) -> float:
    """The chance that two ratings of one item are equal, averaged over items."""
    counts = _rated_twice(counts)
    ratings = counts.sum(axis=1)
    return float(np.mean((counts * (counts - 1)).sum(axis=1) / (ratings * (ratings - 1))))


def fleiss_kappa(counts: np.ndarray) -> float:
    """Fleiss' kappa. Where items have different numbers n of ratings, each has weight n − 1."""
    counts = _require_variation(_rated_twice(counts))
    ratings = counts.sum(axis=1, keepdims=True)
    if not np.ptp(ratings):
        return float(inter_rater.fleiss_kappa(counts))
    within_items = (counts * (ratings - counts) / ratings).sum() / (ratings - 1).sum()
    shares = counts.sum(axis=0) / counts.sum()
    return float(1 - within_items / (shares @ (1 - shares)))


def kappa_of_score(counts: np.ndarray, column: int) -> float:
    """Fleiss' kappa for one category: this score against all the others."""
    counts = _require_variation(_rated_twice(counts))
    own = counts[:, column]
    if not own.any():
        raise UndefinedError(phrase("No caption with two or more ratings got this score."))
    return fleiss_kappa(np.column_stack([own, counts.sum(axis=1) - own]))


def krippendorff_alpha(counts: np.ndarray) -> float:
    """Alpha for ordinal data: a 3 against a 4 is less of a disagreement than a 1 against a 4."""
    counts = _require_variation(_rated_twice(counts))
    return float(krippendorff.alpha(value_counts=counts, level_of_measurement="ordinal"))


def interval_alpha(ratings: Columns) -> float:
    """Krippendorff's alpha for squared differences.

    From sums of squares, since the library's tables grow with the square of the distinct scores.
    """
    return alpha_of_values(ratings.item, ratings.score)


def alpha_of_values(units: np.ndarray, values: np.ndarray) -> float:
    """Interval alpha of values given to numbered units. For 0 and 1 it equals nominal alpha."""
    _, units, sizes = np.unique(units, return_inverse=True, return_counts=True)
    _rated_twice(sizes[:, None])
    means = np.bincount(units, values) / sizes
    paired = sizes[units] >= 2
    values, size = values[paired], sizes[units][paired]
    _require_variation(np.unique(values, return_counts=True)[1][None])
    within = np.mean((values - means[units][paired]) ** 2 * size / (size - 1))
    return float(1 - within / values.var(ddof=1))


def _rated_twice(counts: np.ndarray) -> np.ndarray:
    counts = counts[counts.sum(axis=1) >= 2]
    if not len(counts):
        raise UndefinedError(phrase("No caption has two or more ratings."))
    return counts


def _require_variation(counts: np.ndarray) -> np.ndarray:
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        raise UndefinedError(
            phrase("Every rating is the same, so agreement cannot be told from chance.")
        )
    return counts
