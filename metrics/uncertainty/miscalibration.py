"""Whether probabilities stray from what happened by more than chance: along a line, or in any bend.

Both checks are score tests. If the probabilities are right, each row's outcome minus its score has a mean
of 0 and a known variance, and so has any weighted sum of those.
"""

import numpy as np

from metrics.calibration import bin_of
from metrics.recalibration import logits
from metrics.uncertainty.distributions import binomial_p_value, chi_square_p_value, hotelling_p_value
from metrics.uncertainty.methods import Sampling

_LEAST_VARIANCE = 5
"""Bins are pooled until each expects about so many of its rarer outcome."""
_UNITS_A_BIN = 8
_ROUNDED = 0.005
_FURTHEST = 12
"""No logit counts for more, so that a few extreme scores cannot decide the line alone."""


def miscalibration_p(
    outcomes: np.ndarray, scores: np.ndarray, edges: np.ndarray, sampling: Sampling
) -> float:
    """One p for both checks (Šidák). With units, it is the larger of that for rows and that for units."""
    count = sampling.counts(len(scores))
    misses, variances = count * (outcomes - scores), count * scores * (1 - scores)
    if (weight := sampling.weight) is not None:
        weight = weight / weight.max()
        weight = weight * (count @ weight) / (count @ weight**2)
        misses, variances = misses * weight, variances * weight**2
    if not variances.any():
        return float(not misses.any())
    unit = None if sampling.unit is None else np.unique(sampling.unit, return_inverse=True)[1]
    least = min(
        _slope_and_intercept_p(scores, misses, variances, unit),
        _binned_p(bin_of(scores, edges), misses, variances, unit),
    )
    return min(least * (2 - least), _impossible(outcomes, scores, count, unit))


def _impossible(
    outcomes: np.ndarray, scores: np.ndarray, count: np.ndarray, unit: np.ndarray | None
) -> float:
    """That a score of exactly 0 or 1 is wrong no more often than a rounded one would be."""
    sure = (scores == 0) | (scores == 1)
    wrong = sure & (np.abs(outcomes - scores) == 1)
    times = count[wrong].sum() if unit is None else len(np.unique(unit[wrong]))
    return binomial_p_value(times, count[sure].sum(), _ROUNDED)


def _slope_and_intercept_p(
    scores: np.ndarray, misses: np.ndarray, variances: np.ndarray, unit: np.ndarray | None
) -> float:
    """That the intercept is 0 and the slope 1. A score of exactly 0 or 1 is left to the bins."""
    inside = variances > 0
    x = logits(np.where(inside, scores, 0.5)).clip(-_FURTHEST, _FURTHEST)
    x = (x - np.average(x, weights=variances)) * inside
    # Centred so, the two sums are uncorrelated.
    terms = [(inside, variances.sum()), (x, variances @ x**2)][: 1 + (np.ptp(x[inside]) > 1e-9)]
    p = chi_square_p_value(sum((misses @ term) ** 2 / spread for term, spread in terms), len(terms))
    if unit is None:
        return p
    return max(p, _between_units(np.array([np.bincount(unit, misses * term) for term, _ in terms])))


def _binned_p(bins: np.ndarray, misses: np.ndarray, variances: np.ndarray, unit: np.ndarray | None) -> float:
    least = _LEAST_VARIANCE
    if unit is not None:
        least = max(least, variances.sum() * _UNITS_A_BIN / (unit.max() + 1))
    pools = _pooled(np.bincount(bins, variances), least)[bins]
    sums, spreads = np.bincount(pools, misses), np.bincount(pools, variances)
    p = chi_square_p_value(float(np.sum(sums**2 / spreads)), len(sums))
    if unit is None:
        return p
    size = unit.max() + 1
    return max(
        p, _between_units(np.bincount(pools * size + unit, misses, len(sums) * size).reshape(-1, size))
    )


def _pooled(variances: np.ndarray, least: float) -> np.ndarray:
    """Each bin's pool. What is left over at the top joins the last full one."""
    pools, full, held = [], 0, 0.0
    for variance in variances:
        pools.append(full)
        full, held = (full + 1, 0.0) if held + variance >= least else (full, held + variance)
    return np.minimum(pools, max(full - 1, 0))


def _between_units(sums: np.ndarray) -> float:
    """`sums` has a line for each thing that is tested, and a column for each unit."""
    total, squares = sums.sum(axis=1), sums @ sums.T
    statistic = float(total @ np.linalg.pinv(squares) @ total)
    return hotelling_p_value(statistic, max(int(np.linalg.matrix_rank(squares)), 1), sums.shape[1])
