"""A test of calibration that combines a slope-and-intercept test with a binned test.

Both are score tests. If the probabilities are calibrated, each residual (label minus score) has mean 0 and a
known variance, and so does any weighted sum of residuals.
"""

import numpy as np

from metrics.calibration import bin_indices
from metrics.recalibration import logits
from metrics.uncertainty.distributions import binomial_p_value, chi_square_p_value, hotelling_p_value
from metrics.uncertainty.methods import Sampling

_MIN_BIN_VARIANCE = 5
"""Bins are merged until the expected count of the rarer outcome in each is about this large."""
_MIN_UNITS_PER_BIN = 8
_ROUNDING_ERROR = 0.005
_MAX_LOGIT = 12
"""Logits are clipped to this, so that a few extreme scores cannot dominate the slope test."""


def calibration_p_value(
    outcomes: np.ndarray, scores: np.ndarray, edges: np.ndarray, sampling: Sampling
) -> float:
    """Return the Šidák-corrected p-value of both tests. For clustered data, use the more conservative p."""
    count = sampling.counts(len(scores))
    residuals, variances = count * (outcomes - scores), count * scores * (1 - scores)
    if (weight := sampling.weight) is not None:
        weight = weight / weight.max()
        weight = weight * (count @ weight) / (count @ weight**2)
        residuals, variances = residuals * weight, variances * weight**2
    if not variances.any():
        return float(not residuals.any())
    unit = None if sampling.unit is None else np.unique(sampling.unit, return_inverse=True)[1]
    min_p = min(
        _slope_and_intercept_p(scores, residuals, variances, unit),
        _binned_p(bin_indices(scores, edges), residuals, variances, unit),
    )
    return min(min_p * (2 - min_p), _extreme_scores_p(outcomes, scores, count, unit))


def _extreme_scores_p(
    outcomes: np.ndarray, scores: np.ndarray, count: np.ndarray, unit: np.ndarray | None
) -> float:
    """Test whether scores of exactly 0 or 1 are wrong more often than rounding would explain."""
    extreme = (scores == 0) | (scores == 1)
    wrong = extreme & (np.abs(outcomes - scores) == 1)
    errors = count[wrong].sum() if unit is None else len(np.unique(unit[wrong]))
    return binomial_p_value(errors, count[extreme].sum(), _ROUNDING_ERROR)


def _slope_and_intercept_p(
    scores: np.ndarray, residuals: np.ndarray, variances: np.ndarray, unit: np.ndarray | None
) -> float:
    """Test whether the intercept is 0 and the slope is 1, excluding scores of exactly 0 or 1."""
    inside = variances > 0
    x = logits(np.where(inside, scores, 0.5)).clip(-_MAX_LOGIT, _MAX_LOGIT)
    x = (x - np.average(x, weights=variances)) * inside
    # Centring makes the two sums uncorrelated.
    terms = [(inside, variances.sum())]
    if np.ptp(x[inside]) > 1e-9:
        terms.append((x, variances @ x**2))
    p = chi_square_p_value(sum((residuals @ term) ** 2 / variance for term, variance in terms), len(terms))
    if unit is None:
        return p
    return max(p, _clustered_p(np.array([np.bincount(unit, residuals * term) for term, _ in terms])))


def _binned_p(
    bins: np.ndarray, residuals: np.ndarray, variances: np.ndarray, unit: np.ndarray | None
) -> float:
    min_variance = _MIN_BIN_VARIANCE
    if unit is not None:
        min_variance = max(min_variance, variances.sum() * _MIN_UNITS_PER_BIN / (unit.max() + 1))
    pools = _pool_bins(np.bincount(bins, variances), min_variance)[bins]
    sums, pool_variances = np.bincount(pools, residuals), np.bincount(pools, variances)
    p = chi_square_p_value(float(np.sum(sums**2 / pool_variances)), len(sums))
    if unit is None:
        return p
    size = unit.max() + 1
    return max(
        p, _clustered_p(np.bincount(pools * size + unit, residuals, len(sums) * size).reshape(-1, size))
    )


def _pool_bins(variances: np.ndarray, min_variance: float) -> np.ndarray:
    """Return each bin's pool. Leftover bins at the top join the last complete pool."""
    pools, completed, accumulated = [], 0, 0.0
    for variance in variances:
        pools.append(completed)
        completed, accumulated = (
            (completed + 1, 0.0)
            if accumulated + variance >= min_variance
            else (completed, accumulated + variance)
        )
    return np.minimum(pools, max(completed - 1, 0))


def _clustered_p(sums: np.ndarray) -> float:
    """Return a cluster-robust p-value. `sums` has one row per tested term and one column per unit."""
    total, squares = sums.sum(axis=1), sums @ sums.T
    statistic = float(total @ np.linalg.pinv(squares) @ total)
    return hotelling_p_value(statistic, max(int(np.linalg.matrix_rank(squares)), 1), sums.shape[1])
