"""A seeded bootstrap: metrics of resampled rows, and the intervals and paired tests that they give.

An interval is built on the resamples' root mean square distance from the estimate, not on their percentiles.
That distance includes a metric's bias, which for NMI can exceed its spread. With Student's t it is also valid
for a few dozen resamples (Lam's "cheap bootstrap"), which is what makes a million rows quick.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from metrics.uncertainty.interval import Difference, Interval, Z
from metrics.uncertainty.shares import wilson_ends
from metrics.uncertainty.tails import t_critical, t_tails
from metrics.uncertainty.tally import Tally

Progress = Callable[[float], object]
"""Is told the share of the work that is done."""

_OFTEN_UNDEFINED = "it is undefined in too many resamples"
_NO_SPREAD = "every resample gives the same value"


def resample(
    tally: Tally,
    statistic: Callable[[np.ndarray], Sequence[float] | np.ndarray | float],
    resamples: int = 1000,
    *,
    seed: int = 0,
    progress: Progress | None = None,
) -> np.ndarray:
    """`statistic` of each resample's weights, one row a resample. To pair two models, tally them together."""
    if resamples < 1 or not len(tally):
        raise ValueError(
            "There is nothing to resample. Give at least one row and ask for one resample or more."
        )
    draws = []
    for mass in tally.resamples(resamples, seed):
        draws.append(statistic(mass))
        if progress and len(draws) % max(resamples // 20, 1) == 0:
            progress(len(draws) / resamples)
    return np.array(draws, dtype=np.float64)


def bootstrap_interval(
    estimate: float,
    draws: np.ndarray,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    rows: float = math.inf,
) -> Interval:
    """For a metric that lies within `bounds`. `rows` is the size of the smallest group that it rests on."""
    errors = _errors(estimate, draws)
    if isinstance(errors, str):
        return Interval.absent(errors)
    critical, spread = t_critical(min(len(errors), rows - 1)), _root_mean_square(errors)
    floor, ceiling = bounds
    estimate = min(max(estimate, floor), ceiling)
    low, high = estimate - critical * spread, estimate + critical * spread
    if math.isfinite(ceiling - floor):
        width = ceiling - floor
        share = (estimate - floor) / width
        if 0 < share < 1:
            # Treated as a share of so many rows that it has this spread, it leans away from the bounds.
            ends = wilson_ends(share, share * (1 - share) * (width / spread) ** 2, critical)
            low, high = (floor + width * float(end) for end in ends)
    else:
        lean = _lean(errors)
        low, high = low + min(lean, 0), high + max(lean, 0)
        # A loss varies by factors, so the far end is at least as far as it would be on a log scale.
        if math.isfinite(floor) and estimate > floor:
            factor = math.exp(min(critical * spread / (estimate - floor), 5))
            low, high = floor + (estimate - floor) / factor, max(high, floor + (estimate - floor) * factor)
        elif math.isfinite(ceiling) and estimate < ceiling:
            factor = math.exp(min(critical * spread / (ceiling - estimate), 5))
            low, high = (
                min(low, ceiling - (ceiling - estimate) * factor),
                ceiling - (ceiling - estimate) / factor,
            )
    return Interval(max(low, floor), min(high, ceiling), "Bootstrap")


def paired_bootstrap(difference: float, draws: np.ndarray, rows: float = math.inf) -> Difference:
    """Test a difference, given the same difference in each resample."""
    errors = _errors(difference, draws)
    if isinstance(errors, str):
        if errors == _NO_SPREAD and abs(difference) < 1e-12:
            return Difference(difference, Interval.absent("the two are level in every resample"), 1.0)
        return Difference.untested(difference, errors)
    freedom, spread = min(len(errors), rows - 1), _root_mean_square(errors)
    reach = t_critical(freedom) * spread
    interval = Interval(difference - reach, difference + reach, "Paired bootstrap")
    return Difference(difference, interval, t_tails(difference / spread, freedom))


def _errors(estimate: float, draws: np.ndarray) -> np.ndarray | str:
    """How far each resample is from the estimate, or why that says nothing."""
    if not math.isfinite(estimate):
        return "the value is not a finite number"
    errors = draws[np.isfinite(draws)] - estimate
    if len(errors) < 0.9 * len(draws):
        return _OFTEN_UNDEFINED
    return errors if np.abs(errors).max() > 1e-12 * abs(estimate) else _NO_SPREAD


def _root_mean_square(errors: np.ndarray) -> float:
    largest = float(np.abs(errors).max())
    return largest * math.sqrt(np.mean((errors / largest) ** 2))


def _lean(errors: np.ndarray) -> float:
    """How much further the truth may lie towards the long tail (Hall's correction for a skewed mean)."""
    centred = errors - errors.mean()
    if not centred.any():
        return 0.0
    deviation = _root_mean_square(centred)
    return float(np.mean((centred / deviation) ** 3)) * (2 * Z**2 + 1) / 6 * deviation
