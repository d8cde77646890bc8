"""Means and differences, with standard errors clustered by clip and by evaluator."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from statsmodels.regression.linear_model import OLS, RegressionResults
from statsmodels.stats.sandwich_covariance import cov_cluster

from ml.phrases import phrase
from ml.statistics.planner import Spread
from ml.statistics.ratings import Columns
from ml.statistics.undefined import UndefinedError

ROUNDING_ERROR = 1e-10


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    standard_error: float
    degrees_of_freedom: float
    spread: Spread | None

    @property
    def ci95(self) -> list[float]:
        margin = float(stats.t.ppf(0.975, self.degrees_of_freedom)) * self.standard_error
        return [self.value - margin, self.value + margin]

    @property
    def p(self) -> float:
        """Two-tailed, against a true value of zero."""
        return float(2 * stats.t.sf(abs(self.value) / self.standard_error, self.degrees_of_freedom))


@dataclass(frozen=True, slots=True)
class _Clustering:
    variance: float
    count: float  # The effective number of clusters, 1 / Σ share².


def clustered_mean(ratings: Columns) -> Estimate:
    return _last_coefficient(np.ones((len(ratings.score), 1)), [ratings])


def clustered_difference(a: Columns, b: Columns) -> Estimate:
    """The mean of `a` minus the mean of `b`."""
    is_a = np.repeat([1.0, 0.0], [len(a.score), len(b.score)])
    return _last_coefficient(np.column_stack([np.ones_like(is_a), is_a]), [a, b])


def _last_coefficient(design: np.ndarray, systems: list[Columns]) -> Estimate:
    """The last OLS coefficient, with its two-way cluster-robust standard error."""
    evaluators = [system.evaluator for system in systems]
    clips = [system.clip for system in systems]
    if not all(map(np.ptp, evaluators)):
        raise UndefinedError(phrase("It needs ratings from at least two evaluators."))
    if not all(map(np.ptp, clips)):
        raise UndefinedError(phrase("It needs ratings of at least two clips."))
    stride = max(map(np.max, evaluators)) + 1
    sheets = [system.clip * stride + system.evaluator for system in systems]

    fit = OLS(np.concatenate([system.score for system in systems]), design).fit()
    clip, evaluator, sheet = (_cluster(fit, groups) for groups in (clips, evaluators, sheets))
    two_way = clip.variance + evaluator.variance - sheet.variance
    # The two-way variance is a difference, which chance can make tiny or negative in a small
    # study. Allowing for a second source of error must never make a result look more certain.
    variance = max(two_way, clip.variance, evaluator.variance, sheet.variance)
    if variance < ROUNDING_ERROR**2:
        raise UndefinedError(phrase("The scores do not vary, so their error cannot be estimated."))
    return Estimate(
        value=float(fit.params[-1]),
        standard_error=variance**0.5,
        degrees_of_freedom=max(1.0, min(clip.count, evaluator.count) - 1),
        spread=_spread(clip, evaluator, sheet),
    )


def _cluster(fit: RegressionResults, groups_by_system: list[np.ndarray]) -> _Clustering:
    labels = np.unique(np.concatenate(groups_by_system), return_inverse=True)[1]
    variance = cov_cluster(fit, labels, use_correction=False)[-1, -1]
    shares = [np.unique(groups, return_counts=True)[1] / len(groups) for groups in groups_by_system]
    # The residuals of large clusters understate the error. With G equal clusters, this
    # correction is the usual (G - 1) / G.
    bias = min(1 - 2 * (s**3).sum() / (s**2).sum() + (s**2).sum() for s in shares)
    return _Clustering(float(variance / bias), float(min(1 / (s**2).sum() for s in shares)))


def _spread(clip: _Clustering, evaluator: _Clustering, sheet: _Clustering) -> Spread | None:
    """Standard deviations by source, or None with too few sheets per clip or evaluator."""
    if sheet.count < 1.5 * max(clip.count, evaluator.count):
        return None
    of_clip, of_evaluator = (
        max(0.0, source.variance - sheet.variance) / (1 / source.count - 1 / sheet.count)
        for source in (clip, evaluator)
    )
    of_sheet = max(0.0, sheet.variance * sheet.count - of_clip - of_evaluator)
    return Spread(clip=of_clip**0.5, evaluator=of_evaluator**0.5, sheet=of_sheet**0.5)
