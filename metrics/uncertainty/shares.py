"""Intervals and tests for a share of rows: Wilson for one model, McNemar for two."""

import math
from typing import Any

import numpy as np

from metrics.uncertainty.interval import ALPHA, Difference, Interval, Z
from metrics.uncertainty.tails import coin_tails


def wilson(part: float, whole: float) -> Interval:
    """Wilson's score interval for `part` rows out of `whole`."""
    if not 0 <= part <= whole < math.inf:
        raise ValueError(f"{part} out of {whole} is not a share. Give a part between 0 and the whole.")
    if not whole:
        return Interval.absent("there is no row to count")
    low, high = wilson_ends(part / whole, whole)
    return Interval(float(low), float(high), "Wilson")


def weighted_wilson(part: float, rest: float, part_squares: float, rest_squares: float) -> Interval:
    """Wilson's interval for `part / (part + rest)`, where both are sums of weights.

    The other two arguments are the same sums of squared weights. Uneven weights make the rows worth fewer:
    this takes the smaller of Kish's effective size and the size that gives the share its observed variance.
    """
    whole = part + rest
    if not whole:
        return wilson(0, 0)
    share = part / whole
    rows = whole**2 / (part_squares + rest_squares)
    if part and rest:
        rows = min(rows, part * rest / (part_squares * (1 - share) ** 2 + rest_squares * share**2))
    low, high = wilson_ends(share, rows)
    return Interval(float(low), float(high), "Wilson, on the effective number of rows")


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
    return Interval(low, 1 / inverse, "MOVER, from Wilson's")


def mcnemar(only_a: float, only_b: float, rows: float) -> Difference:
    """The exact test of two models' shares, from how many of `rows` only one of them gets right.

    The interval is Bonett and Price's, stretched to zero where the exact test cannot rule zero out.
    """
    if not (only_a >= 0 and only_b >= 0 and only_a + only_b <= rows):
        raise ValueError(f"{only_a} and {only_b} rows cannot both be among {rows}. Check the counts.")
    if not rows:
        return Difference.untested(math.nan, "there is no row to count")
    p = coin_tails(only_a, only_b)
    a, b = (only_a + 1) / (rows + 2), (only_b + 1) / (rows + 2)
    reach = Z * math.sqrt((a + b - (a - b) ** 2) / (rows + 2))
    low, high = max(a - b - reach, -1.0), min(a - b + reach, 1.0)
    if p >= ALPHA:
        low, high = min(low, 0.0), max(high, 0.0)
    return Difference((only_a - only_b) / rows, Interval(low, high, "McNemar"), p)
