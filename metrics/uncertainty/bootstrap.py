"""A seeded bootstrap: metrics of resampled rows, and the intervals and paired tests that they give.

An interval is built on the resamples' root mean square distance from the estimate, not on their percentiles.
That distance includes a metric's bias, which for NMI can exceed its spread. With Student's t it is also valid
for a few dozen resamples (Lam's "cheap bootstrap"), which is what makes a million rows quick.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from metrics.uncertainty.distributions import t_critical, t_p_value
from metrics.uncertainty.interval import Difference, Interval, Z
from metrics.uncertainty.shares import wilson_ends
from metrics.uncertainty.tally import Tally

Progress = Callable[[float], object]
"""Is told the share of the work that is done."""

OFTEN_UNDEFINED = "it is undefined in too many resamples"
NO_SPREAD = "every resample gives the same value"


class Caution(NamedTuple):
    """What is known about a metric beyond its resamples."""

    rows: float = math.inf
    """How many rows its spread really rests on. Few give Student's t a longer reach."""
    unseen: float = 0.0
    """The spread that could come from outcomes too rare to be among the rows."""
    flattered: float = 0.0
    """Where chance alone raises it: by up to so many times the bias that resamples show."""


_NO_CAUTION = Caution()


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
        raise ValueError("The bootstrap needs at least one row and at least one resample.")
    # Once glibc has seen so large a block freed, it stops returning each resample's arrays to the system,
    # whose page faults otherwise take most of the time.
    np.empty(2**21)
    draws = []
    for mass in tally.resamples(resamples, seed):
        draws.append(statistic(mass))
        if progress:
            progress(len(draws) / resamples)
    return np.array(draws, dtype=np.float64)


def bootstrap_interval(
    estimate: float,
    draws: np.ndarray,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    caution: Caution = _NO_CAUTION,
) -> Interval:
    """The interval of a metric that lies within `bounds`, from its value in each resample."""
    errors = _errors(estimate, draws)
    if isinstance(errors, str):
        return Interval.absent(errors)
    floor, ceiling = bounds
    estimate = min(max(estimate, floor), ceiling)
    critical = t_critical(min(len(errors), caution.rows - 1))
    spread = math.hypot(_root_mean_square(errors), caution.unseen)
    if math.isfinite(ceiling - floor):
        low, high = _as_a_share(estimate, spread, critical, floor, ceiling)
    elif math.isfinite(ceiling):
        below, above = _as_a_loss(ceiling - estimate, critical * spread, -_skew_correction(errors))
        low, high = ceiling - above, ceiling - below
    elif math.isfinite(floor):
        low, high = (
            floor + end for end in _as_a_loss(estimate - floor, critical * spread, _skew_correction(errors))
        )
    else:
        lean = _skew_correction(errors)
        low, high = estimate - critical * spread + min(lean, 0), estimate + critical * spread + max(lean, 0)
    if caution.flattered:
        low = min(low, estimate - caution.flattered * float(errors.mean()) - critical * float(errors.std()))
    return Interval(max(low, floor), min(high, ceiling), "Bootstrap")


def paired_bootstrap(
    difference: float, draws: np.ndarray, widest: float = math.inf, caution: Caution = _NO_CAUTION
) -> Difference:
    """Test a difference, given the same difference in each resample. None can be larger than `widest`."""
    errors = _errors(difference, draws)
    if isinstance(errors, str):
        if errors == NO_SPREAD and difference == 0:
            return Difference(difference, Interval.absent("the two models tie in every resample"), 1.0)
        return Difference.untested(difference, errors)
    freedom = min(len(errors), caution.rows - 1)
    spread = math.hypot(_root_mean_square(errors), caution.unseen)
    reach = t_critical(freedom) * spread
    low, high = max(difference - reach, -widest), min(difference + reach, widest)
    return Difference(
        difference, Interval(low, high, "Paired bootstrap"), t_p_value(difference / spread, freedom)
    )


def _as_a_share(
    estimate: float, spread: float, critical: float, floor: float, ceiling: float
) -> tuple[float, float]:
    """Wilson's interval for a share of so many rows that it has this spread. It leans off the bounds."""
    width = ceiling - floor
    share = (estimate - floor) / width
    if share in (0, 1):
        return estimate - critical * spread, estimate + critical * spread
    # A single miss among n rows has a spread of 1/n, so no spread stands for fewer rows than that.
    rows = max(share * (1 - share) * (width / spread) ** 2, width / spread)
    low, high = wilson_ends(share, rows, critical)
    return floor + width * float(low), floor + width * float(high)


def _as_a_loss(loss: float, reach: float, lean: float) -> tuple[float, float]:
    """A loss varies by factors, so its ends are set on a log scale, or further out if its tail asks."""
    if not loss:
        return 0.0, reach
    factor = math.exp(min(reach / loss, 5))
    return loss / factor, max(loss * factor, loss + reach + lean)


def _errors(estimate: float, draws: np.ndarray) -> np.ndarray | str:
    """How far each resample is from the estimate, or why that says nothing."""
    if not math.isfinite(estimate):
        return "the value is not a finite number"
    errors = draws[np.isfinite(draws)] - estimate
    if len(errors) < 0.9 * len(draws):
        return OFTEN_UNDEFINED
    return errors if np.abs(errors).max() > 1e-12 * abs(estimate) else NO_SPREAD


def _root_mean_square(errors: np.ndarray) -> float:
    largest = float(np.abs(errors).max())
    return largest * math.sqrt(np.mean((errors / largest) ** 2))


def _skew_correction(errors: np.ndarray) -> float:
    """How much further the truth may lie towards the long tail (Hall's correction for a skewed mean)."""
    centred = errors - errors.mean()
    if not centred.any():
        return 0.0
    deviation = _root_mean_square(centred)
    return float(np.mean((centred / deviation) ** 3)) * (2 * Z**2 + 1) / 6 * deviation
