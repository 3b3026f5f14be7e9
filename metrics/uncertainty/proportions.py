"""Intervals and tests for proportions: Wilson's interval for one model, and McNemar's test for two."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from metrics.uncertainty.distributions import (
    interpolated_t_critical,
    sign_test_p_value,
    t_critical,
    t_p_value,
)
from metrics.uncertainty.interval import ALPHA, Difference, Interval, Z
from metrics.uncertainty.tally import MIN_EFFECTIVE_UNITS, ONE_UNIT, Tally, cluster_df


def wilson(part: float, whole: float) -> Interval:
    """Compute the 95% Wilson score interval for a proportion.

    Parameters
    ----------
    part : float
        The number of successes.
    whole : float
        The number of trials.

    Returns
    -------
    Interval
        The bounds `low` and `high`. With no trials, the interval is falsy and has a `reason`.

    Examples
    --------
    >>> from metrics.uncertainty import wilson
    >>> interval = wilson(8, 10)
    >>> round(interval.low, 2), round(interval.high, 2)
    (0.49, 0.94)
    """
    if not 0 <= part <= whole < math.inf:
        raise ValueError(f"Invalid proportion: {part} out of {whole}. part must be between 0 and whole.")
    if not whole:
        return Interval.undefined("its denominator is 0")
    low, high = wilson_bounds(part / whole, whole)
    return Interval(float(low), float(high), "Wilson")


@dataclass(frozen=True)
class ProportionSums:
    """The sums needed for the confidence interval of a proportion. The fields can be arrays."""

    successes: Any
    failures: Any
    """The total weights of the successes and of the failures."""
    by_row: Any
    """The sums of squared weights of the successes and of the failures."""
    by_unit: Any = None
    """For clustered data, the sums over units of successes², successes × failures, and failures²."""

    @classmethod
    def of(cls, tally: Tally, is_success: np.ndarray, trials: np.ndarray) -> Self:
        masks = (trials & is_success, trials & ~is_success)
        successes, failures, *by_row = (
            float(weights[mask].sum()) for weights in (tally.total_weight, tally.squares) for mask in masks
        )
        if tally.unit is None:
            return cls(successes, failures, by_row)
        a, b = map(tally.by_unit, masks)
        return cls(successes, failures, by_row, (a @ a, a @ b, b @ b))

    def at(self, index: Any) -> Self:
        """Select one proportion from arrays of sums."""
        by_row, by_unit = (
            group and tuple(sums[index] for sums in group) for group in (self.by_row, self.by_unit)
        )
        return type(self)(self.successes[index], self.failures[index], by_row, by_unit)

    @cached_property
    def share(self) -> Any:
        return _divide(self.successes, self.successes + self.failures)

    @cached_property
    def units(self) -> Any:
        """The effective number of independent units."""
        if self.by_unit is None:
            return math.inf
        return _divide((self.successes + self.failures) ** 2, sum(self.by_unit) + self.by_unit[1])

    @cached_property
    def rows(self) -> Any:
        """The effective sample size, or NaN if there are too few independent units.

        It is the smaller of Kish's effective size and the size implied by the observed variance. For
        clustered data, it is reduced further by Korn and Graubard's degrees-of-freedom adjustment.
        """
        p, q, product = self.share, 1 - self.share, self.successes * self.failures
        kish = _divide((self.successes + self.failures) ** 2, sum(self.by_row))
        rows = np.fmin(kish, _divide(product, self.by_row[0] * q**2 + self.by_row[1] * p**2))
        if self.by_unit is None:
            return rows
        variance = self.by_unit[0] * q**2 - 2 * self.by_unit[1] * p * q + self.by_unit[2] * p**2
        # If all outcomes are the same, assume that rows within a unit are perfectly correlated.
        clustered_rows = np.where(
            product > 0, _divide(product, np.maximum(variance, 0)) * (1 - 1 / self.units), self.units
        )
        adjusted = np.fmin(rows, clustered_rows) * (Z / interpolated_t_critical(cluster_df(self.units))) ** 2
        return np.where(self.units > MIN_EFFECTIVE_UNITS, adjusted, np.nan)

    @property
    def bounds(self) -> tuple[Any, Any]:
        return wilson_bounds(self.share, self.rows)

    @property
    def interval(self) -> Interval:
        """The confidence interval of a single proportion."""
        if not self.successes + self.failures:
            return wilson(0, 0)
        if math.isnan(self.rows):
            return Interval.undefined(ONE_UNIT)
        low, high = map(float, self.bounds)
        return Interval(low, high, "Wilson (clustered)" if self.by_unit else "Wilson (effective sample size)")


def _divide(numerator: Any, denominator: Any) -> Any:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def wilson_bounds(share: Any, rows: Any, critical: float = Z) -> tuple[Any, Any]:
    """Return the bounds of Wilson's interval, for scalars or arrays."""
    shrinkage = critical**2 / rows

    def lower(p: Any) -> Any:
        # This form of the root has no subtraction, so a proportion of 0 gives exactly 0.
        return p**2 / (p + shrinkage / 2 + np.sqrt(shrinkage * p * (1 - p) + shrinkage**2 / 4))

    return lower(share), 1 - lower(1 - share)


def proportion_ratio_interval(
    numerator: float, numerator_interval: Interval, denominator: float, denominator_interval: Interval
) -> Interval:
    """Return the interval of a ratio of independent proportions from their intervals (Newcombe's MOVER-R)."""

    def lower(p: float, low: float, q: float, high: float) -> float:
        term = low * (2 * p - low)
        return term and term / (p * q + math.sqrt((p * q) ** 2 - term * high * (2 * q - high)))

    low, inverse = (
        lower(numerator, numerator_interval.low, denominator, denominator_interval.high),
        lower(denominator, denominator_interval.low, numerator, numerator_interval.high),
    )
    return Interval(low, 1 / inverse, "MOVER (from Wilson intervals)")


def mcnemar(only_a: float, only_b: float, rows: float) -> Difference:
    """Run McNemar's exact test, given how many of the `rows` only model a, or only model b, gets right.

    The interval is Bonett and Price's, extended to include 0 if the exact test is not significant.
    """
    if not (only_a >= 0 and only_b >= 0 and only_a + only_b <= rows):
        raise ValueError(
            f"Invalid counts {only_a} and {only_b}. They must be non-negative and sum to at most {rows}."
        )
    if not rows:
        return Difference.untested(math.nan, "its denominator is 0")
    p = sign_test_p_value(only_a, only_b)
    a, b = (only_a + 1) / (rows + 2), (only_b + 1) / (rows + 2)
    margin = Z * math.sqrt((a + b - (a - b) ** 2) / (rows + 2))
    low, high = max(a - b - margin, -1.0), min(a - b + margin, 1.0)
    if p >= ALPHA:
        low, high = min(low, 0.0), max(high, 0.0)
    return Difference((only_a - only_b) / rows, Interval(low, high, "McNemar"), p)


def clustered_mcnemar(tally: Tally, a: np.ndarray, b: np.ndarray, trials: np.ndarray) -> Difference:
    """Run McNemar's test on two models' successes, widened by the cluster-robust variance if needed."""
    unclustered = mcnemar(
        *(float(tally.count[mask].sum()) for mask in (trials & a & ~b, trials & b & ~a, trials))
    )
    if tally.unit is None or not unclustered.interval:
        return unclustered
    if (units := tally.effective_units(trials)) <= MIN_EFFECTIVE_UNITS:
        return Difference.untested(unclustered.value, ONE_UNIT)
    influence = (
        tally.by_unit(trials * (a.astype(np.float64) - b - unclustered.value)) / tally.count[trials].sum()
    )
    if not (std_error := math.sqrt(influence @ influence * units / (units - 1))):
        return unclustered
    margin = t_critical(df := cluster_df(units)) * std_error
    low, high = (
        min(unclustered.interval.low, unclustered.value - margin),
        max(unclustered.interval.high, unclustered.value + margin),
    )
    interval = Interval(max(low, -1.0), min(high, 1.0), "McNemar (clustered)")
    return Difference(
        unclustered.value, interval, max(unclustered.p, t_p_value(unclustered.value / std_error, df))
    )
