"""Intervals and tests for a share of rows: Wilson for one model, McNemar for two."""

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
from metrics.uncertainty.tally import FEWEST_UNITS, ONE_UNIT, Tally, unit_freedom


def wilson(part: float, whole: float) -> Interval:
    """Wilson's score interval for `part` rows out of `whole`."""
    if not 0 <= part <= whole < math.inf:
        raise ValueError(f"Invalid proportion: {part} out of {whole}. part must be between 0 and whole.")
    if not whole:
        return Interval.absent("its denominator is 0")
    low, high = wilson_ends(part / whole, whole)
    return Interval(float(low), float(high), "Wilson")


@dataclass(frozen=True)
class ShareSums:
    """All that the interval of `hits / (hits + misses)` needs. For many shares, it holds arrays."""

    hits: Any
    misses: Any
    """Each is a sum of weights."""
    by_row: Any
    """The same pair of sums, of squared weights."""
    by_unit: Any = None
    """If there are units, three sums over them: hits squared, hits times misses, and misses squared."""

    @classmethod
    def of(cls, tally: Tally, hits: np.ndarray, among: np.ndarray) -> Self:
        sides = (among & hits, among & ~hits)
        part, rest, *by_row = (
            float(each[side].sum()) for each in (tally.mass, tally.squares) for side in sides
        )
        if tally.unit is None:
            return cls(part, rest, by_row)
        a, b = map(tally.by_unit, sides)
        return cls(part, rest, by_row, (a @ a, a @ b, b @ b))

    def at(self, place: Any) -> Self:
        """One of many."""
        by_row, by_unit = (
            each and tuple(sums[place] for sums in each) for each in (self.by_row, self.by_unit)
        )
        return type(self)(self.hits[place], self.misses[place], by_row, by_unit)

    @cached_property
    def share(self) -> Any:
        return _over(self.hits, self.hits + self.misses)

    @cached_property
    def units(self) -> Any:
        """Their effective number."""
        if self.by_unit is None:
            return math.inf
        return _over((self.hits + self.misses) ** 2, sum(self.by_unit) + self.by_unit[1])

    @cached_property
    def rows(self) -> Any:
        """How many independent rows of equal weight would say as much. NaN where too few units say nothing.

        It is the smaller of Kish's effective size and the size that gives the share its observed variance.
        With units, Student's t for their number shrinks it further (Korn and Graubard).
        """
        p, q, product = self.share, 1 - self.share, self.hits * self.misses
        kish = _over((self.hits + self.misses) ** 2, sum(self.by_row))
        rows = np.fmin(kish, _over(product, self.by_row[0] * q**2 + self.by_row[1] * p**2))
        if self.by_unit is None:
            return rows
        spread = self.by_unit[0] * q**2 - 2 * self.by_unit[1] * p * q + self.by_unit[2] * p**2
        # With no hit or no miss, nothing shows that a unit's rows are not all alike.
        worth = np.where(
            product > 0, _over(product, np.maximum(spread, 0)) * (1 - 1 / self.units), self.units
        )
        shrunk = np.fmin(rows, worth) * (Z / interpolated_t_critical(unit_freedom(self.units))) ** 2
        return np.where(self.units > FEWEST_UNITS, shrunk, np.nan)

    @property
    def ends(self) -> tuple[Any, Any]:
        return wilson_ends(self.share, self.rows)

    @property
    def interval(self) -> Interval:
        """For one share."""
        if not self.hits + self.misses:
            return wilson(0, 0)
        if math.isnan(self.rows):
            return Interval.absent(ONE_UNIT)
        low, high = map(float, self.ends)
        return Interval(low, high, "Wilson (clustered)" if self.by_unit else "Wilson (effective sample size)")


def _over(top: Any, bottom: Any) -> Any:
    return top / np.where(bottom > 0, bottom, np.nan)


def weighted_wilson(part: float, rest: float, part_squares: float, rest_squares: float) -> Interval:
    """Wilson's interval for `part / (part + rest)`, from two sums of weights and of their squares."""
    return ShareSums(part, rest, (part_squares, rest_squares)).interval


def wilson_ends(share: Any, rows: Any, critical: float = Z) -> tuple[Any, Any]:
    """Both ends of Wilson's interval, for numbers or for arrays."""
    pull = critical**2 / rows

    def lower(p: Any) -> Any:
        # The root in this form has no subtraction, so a share of 0 gets exactly 0.
        return p**2 / (p + pull / 2 + np.sqrt(pull * p * (1 - p) + pull**2 / 4))

    return lower(share), 1 - lower(1 - share)


def ratio_of_shares(top: float, top_ends: Interval, bottom: float, bottom_ends: Interval) -> Interval:
    """The interval of the ratio of two independent shares, from their own intervals (Newcombe's MOVER-R)."""

    def lower(p: float, low: float, q: float, high: float) -> float:
        reach = low * (2 * p - low)
        return reach and reach / (p * q + math.sqrt((p * q) ** 2 - reach * high * (2 * q - high)))

    low, inverse = (
        lower(top, top_ends.low, bottom, bottom_ends.high),
        lower(bottom, bottom_ends.low, top, top_ends.high),
    )
    return Interval(low, 1 / inverse, "MOVER (from Wilson intervals)")


def mcnemar(only_a: float, only_b: float, rows: float) -> Difference:
    """The exact test of two models' shares, from how many of `rows` only one of them gets right.

    The interval is Bonett and Price's, stretched to zero where the exact test cannot rule zero out.
    """
    if not (only_a >= 0 and only_b >= 0 and only_a + only_b <= rows):
        raise ValueError(
            f"Invalid counts {only_a} and {only_b}. They must be non-negative and sum to at most {rows}."
        )
    if not rows:
        return Difference.untested(math.nan, "its denominator is 0")
    p = sign_test_p_value(only_a, only_b)
    a, b = (only_a + 1) / (rows + 2), (only_b + 1) / (rows + 2)
    reach = Z * math.sqrt((a + b - (a - b) ** 2) / (rows + 2))
    low, high = max(a - b - reach, -1.0), min(a - b + reach, 1.0)
    if p >= ALPHA:
        low, high = min(low, 0.0), max(high, 0.0)
    return Difference((only_a - only_b) / rows, Interval(low, high, "McNemar"), p)


def mcnemar_by_unit(tally: Tally, a: np.ndarray, b: np.ndarray, among: np.ndarray) -> Difference:
    """`mcnemar` for two models' hits, made as much less sure as the spread of the gap between units asks."""
    plain = mcnemar(*(float(tally.count[each].sum()) for each in (among & a & ~b, among & b & ~a, among)))
    if tally.unit is None or not plain.interval:
        return plain
    if (units := tally.effective_units(among)) <= FEWEST_UNITS:
        return Difference.untested(plain.value, ONE_UNIT)
    pulls = tally.by_unit(among * (a.astype(np.float64) - b - plain.value)) / tally.count[among].sum()
    if not (spread := math.sqrt(pulls @ pulls * units / (units - 1))):
        return plain
    reach = t_critical(freedom := unit_freedom(units)) * spread
    low, high = min(plain.interval.low, plain.value - reach), max(plain.interval.high, plain.value + reach)
    interval = Interval(max(low, -1.0), min(high, 1.0), "McNemar (clustered)")
    return Difference(plain.value, interval, max(plain.p, t_p_value(plain.value / spread, freedom)))
