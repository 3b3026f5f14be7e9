"""Margins of error for the total cost, at many thresholds at once."""

import numpy as np

from metrics.uncertainty.distributions import t_critical
from metrics.uncertainty.interval import Z
from metrics.uncertainty.methods import Sampling
from metrics.uncertainty.tally import cluster_df


def cost_margins_of_error(
    flagged: np.ndarray, passed: np.ndarray, scores: np.ndarray, thresholds: np.ndarray, sampling: Sampling
) -> np.ndarray:
    """Return the half-width of the 95% interval at each threshold. `thresholds` must be descending.

    `flagged` and `passed` are each row's cost if it is flagged and if it is not.
    """
    steps = np.searchsorted(-thresholds, -scores)
    count = sampling.counts(len(scores))
    if sampling.weight is not None:
        flagged, passed = flagged * sampling.weight, passed * sampling.weight

    def cumulative(
        start: float | np.ndarray, changes: np.ndarray, positions: np.ndarray = steps
    ) -> np.ndarray:
        return start + np.bincount(positions, changes, len(thresholds) + 1).cumsum()[:-1]

    changes = count * (flagged - passed)
    mean = cumulative(count @ passed, changes) / count.sum()
    variance = cumulative(count @ passed**2, count * (flagged**2 - passed**2)) - count.sum() * mean**2
    margin = Z * np.sqrt(np.maximum(variance, 0))
    if sampling.unit is None:
        return margin
    order = np.lexsort((steps, sampling.unit))
    _, unit_starts, unit = np.unique(sampling.unit[order], return_index=True, return_inverse=True)
    starts, sizes = (np.bincount(unit, values[order]) for values in (count * passed, count))
    changes, total_change = changes[order], changes[order].cumsum()
    after = starts[unit] + total_change - (total_change - changes)[unit_starts][unit]
    squares = cumulative(starts @ starts, after**2 - (after - changes) ** 2, steps[order])
    by_size = cumulative(starts @ sizes, changes * sizes[unit], steps[order])
    df = cluster_df(sizes.sum() ** 2 / (sizes @ sizes))
    variance = (squares - 2 * mean * by_size + mean**2 * (sizes @ sizes)) * (1 + 1 / df)
    return np.maximum(margin, t_critical(df) * np.sqrt(np.maximum(variance, 0)))
