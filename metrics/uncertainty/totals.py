"""How far a total cost could be from that of as many new rows, at many thresholds at once."""

import numpy as np

from metrics.uncertainty.distributions import t_critical
from metrics.uncertainty.interval import Z
from metrics.uncertainty.methods import Sampling
from metrics.uncertainty.tally import unit_freedom


def total_margins(
    flagged: np.ndarray, passed: np.ndarray, scores: np.ndarray, thresholds: np.ndarray, sampling: Sampling
) -> np.ndarray:
    """Half the width of the 95% interval at each of `thresholds`, which go from high to low.

    `flagged` and `passed` are what each row costs either way.
    """
    steps = np.searchsorted(-thresholds, -scores)
    count = sampling.counts(len(scores))
    if sampling.weight is not None:
        flagged, passed = flagged * sampling.weight, passed * sampling.weight

    def running(start: float | np.ndarray, changes: np.ndarray, at: np.ndarray = steps) -> np.ndarray:
        return start + np.bincount(at, changes, len(thresholds) + 1).cumsum()[:-1]

    changes = count * (flagged - passed)
    mean = running(count @ passed, changes) / count.sum()
    spread = running(count @ passed**2, count * (flagged**2 - passed**2)) - count.sum() * mean**2
    margin = Z * np.sqrt(np.maximum(spread, 0))
    if sampling.unit is None:
        return margin
    order = np.lexsort((steps, sampling.unit))
    _, firsts, unit = np.unique(sampling.unit[order], return_index=True, return_inverse=True)
    starts, sizes = (np.bincount(unit, each[order]) for each in (count * passed, count))
    changes, reached = changes[order], changes[order].cumsum()
    after = starts[unit] + reached - (reached - changes)[firsts][unit]
    squares = running(starts @ starts, after**2 - (after - changes) ** 2, steps[order])
    by_size = running(starts @ sizes, changes * sizes[unit], steps[order])
    freedom = unit_freedom(sizes.sum() ** 2 / (sizes @ sizes))
    spread = (squares - 2 * mean * by_size + mean**2 * (sizes @ sizes)) * (1 + 1 / freedom)
    return np.maximum(margin, t_critical(freedom) * np.sqrt(np.maximum(spread, 0)))
