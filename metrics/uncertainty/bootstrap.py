"""Seeded bootstrap confidence intervals and paired tests.

An interval is based on the root mean square deviation of the resamples from the estimate, not on their
percentiles. That deviation includes the metric's bias, which for NMI can exceed its standard error. With
Student's t it is also valid for a few dozen resamples (Lam's "cheap bootstrap"), so large datasets stay fast.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from metrics.uncertainty.distributions import t_critical, t_p_value
from metrics.uncertainty.interval import Difference, Interval, Z
from metrics.uncertainty.proportions import wilson_bounds
from metrics.uncertainty.tally import Tally

Progress = Callable[[float], object]
"""A callback that receives the fraction of the work completed."""

TOO_OFTEN_UNDEFINED = "it is undefined in too many resamples"
CONSTANT_RESAMPLES = "every resample gives the same value"


class Correction(NamedTuple):
    """Adjustments for uncertainty that the resamples do not show."""

    rows: float = math.inf
    """The effective sample size, which limits the degrees of freedom."""
    extra_std: float = 0.0
    """An additional standard error for outcomes that are too rare to appear in the data."""
    bias_factor: float = 0.0
    """For a metric that is biased upwards, its maximum bias as a multiple of the bootstrap bias."""


_NO_CORRECTION = Correction()


def resample(
    tally: Tally,
    statistic: Callable[[np.ndarray], Sequence[float] | np.ndarray | float],
    resamples: int = 1000,
    *,
    seed: int = 0,
    progress: Progress | None = None,
) -> np.ndarray:
    """Return `statistic` of each resample's weights. For paired resamples, put both models in one tally."""
    if resamples < 1 or not len(tally):
        raise ValueError("The bootstrap needs at least one row and at least one resample.")
    # After freeing a block this large, glibc stops returning each resample's arrays to the operating system.
    # The resulting page faults would otherwise take most of the time.
    np.empty(2**21)
    draws = []
    for weights in tally.resamples(resamples, seed):
        draws.append(statistic(weights))
        if progress:
            progress(len(draws) / resamples)
    return np.array(draws, dtype=np.float64)


def bootstrap_interval(
    estimate: float,
    draws: np.ndarray,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    correction: Correction = _NO_CORRECTION,
) -> Interval:
    """Return the confidence interval of a metric with the given `bounds`, from its bootstrap values."""
    deviations = _deviations(estimate, draws)
    if isinstance(deviations, str):
        return Interval.undefined(deviations)
    lower_bound, upper_bound = bounds
    estimate = min(max(estimate, lower_bound), upper_bound)
    critical = t_critical(min(len(deviations), correction.rows - 1))
    std_error = math.hypot(_root_mean_square(deviations), correction.extra_std)
    margin = critical * std_error
    if math.isfinite(upper_bound - lower_bound):
        low, high = _bounded_interval(estimate, std_error, critical, lower_bound, upper_bound)
    elif math.isfinite(upper_bound):
        below, above = _log_scale_interval(upper_bound - estimate, margin, -_skew_correction(deviations))
        low, high = upper_bound - above, upper_bound - below
    elif math.isfinite(lower_bound):
        below, above = _log_scale_interval(estimate - lower_bound, margin, _skew_correction(deviations))
        low, high = lower_bound + below, lower_bound + above
    else:
        skew = _skew_correction(deviations)
        low, high = estimate - margin + min(skew, 0), estimate + margin + max(skew, 0)
    if correction.bias_factor:
        bias = correction.bias_factor * float(deviations.mean())
        low = min(low, estimate - bias - critical * float(deviations.std()))
    return Interval(max(low, lower_bound), min(high, upper_bound), "Bootstrap")


def paired_bootstrap(
    difference: float,
    draws: np.ndarray,
    max_difference: float = math.inf,
    correction: Correction = _NO_CORRECTION,
) -> Difference:
    """Test a difference from its bootstrap values. The interval is clipped to ±`max_difference`."""
    deviations = _deviations(difference, draws)
    if isinstance(deviations, str):
        if deviations == CONSTANT_RESAMPLES and difference == 0:
            return Difference(difference, Interval.undefined("the two models tie in every resample"), 1.0)
        return Difference.untested(difference, deviations)
    df = min(len(deviations), correction.rows - 1)
    std_error = math.hypot(_root_mean_square(deviations), correction.extra_std)
    margin = t_critical(df) * std_error
    low, high = max(difference - margin, -max_difference), min(difference + margin, max_difference)
    return Difference(
        difference, Interval(low, high, "Paired bootstrap"), t_p_value(difference / std_error, df)
    )


def _bounded_interval(
    estimate: float, std_error: float, critical: float, lower_bound: float, upper_bound: float
) -> tuple[float, float]:
    """Return the Wilson interval for the sample size at which a proportion has this standard error."""
    width = upper_bound - lower_bound
    proportion = (estimate - lower_bound) / width
    if proportion in (0, 1):
        return estimate - critical * std_error, estimate + critical * std_error
    # One error in n rows gives a standard error of 1/n, which is a lower bound on the sample size.
    rows = max(proportion * (1 - proportion) * (width / std_error) ** 2, width / std_error)
    low, high = wilson_bounds(proportion, rows, critical)
    return lower_bound + width * float(low), lower_bound + width * float(high)


def _log_scale_interval(loss: float, margin: float, skew: float) -> tuple[float, float]:
    """Return a log-scale interval for a non-negative loss, extending the upper end for skewness."""
    if not loss:
        return 0.0, margin
    factor = math.exp(min(margin / loss, 5))
    return loss / factor, max(loss * factor, loss + margin + skew)


def _deviations(estimate: float, draws: np.ndarray) -> np.ndarray | str:
    """Return each resample's deviation from the estimate, or the reason that they give no interval."""
    if not math.isfinite(estimate):
        return "the value is not a finite number"
    deviations = draws[np.isfinite(draws)] - estimate
    if len(deviations) < 0.9 * len(draws):
        return TOO_OFTEN_UNDEFINED
    return deviations if np.abs(deviations).max() > 1e-12 * abs(estimate) else CONSTANT_RESAMPLES


def _root_mean_square(deviations: np.ndarray) -> float:
    largest = float(np.abs(deviations).max())
    return largest * math.sqrt(np.mean((deviations / largest) ** 2))


def _skew_correction(deviations: np.ndarray) -> float:
    """Return Hall's correction for a skewed mean: how far to extend the interval towards the long tail."""
    centred = deviations - deviations.mean()
    if not centred.any():
        return 0.0
    std = _root_mean_square(centred)
    return float(np.mean((centred / std) ** 3)) * (2 * Z**2 + 1) / 6 * std
