"""Choosing the numbers that an exported rule compares with, so that rounding cannot change a decision.

Throughout, a row is selected if its value is at least the cutoff.
"""

import math
from collections.abc import Callable
from decimal import Decimal

import numpy as np

from dashboard.intake.parsing import widen_float32
from dashboard.views.decide.rule_code.parts import INFINITY

_MAX_FLOAT32 = float(np.finfo(np.float32).max)


def inverse(function: Callable[[np.ndarray], np.ndarray], threshold: float) -> float:
    """Return the lowest value at which a non-decreasing function reaches the threshold, by bisection."""

    def value_at(rank: int) -> float:
        # Non-negative floats sort in the same order as their bit patterns.
        return math.copysign(np.int64(abs(rank)).view(np.float64), rank)

    high = int(np.float64(2 * INFINITY).view(np.int64))
    low = -high
    while high - low > 1:
        middle = (low + high) // 2
        if function(np.array([value_at(middle)]))[0] >= threshold:
            high = middle
        else:
            low = middle
    return value_at(high)


def separating(estimate: float, values: np.ndarray, is_selected: np.ndarray) -> float:
    """Correct an estimated cutoff for rounding, so that it selects exactly these rows."""
    lowest = float(values.min(where=is_selected, initial=math.inf))
    highest_other = float(values.max(where=~is_selected, initial=-math.inf))
    if lowest <= estimate or math.isclose(lowest, estimate, rel_tol=1e-14):
        return lowest
    return max(estimate, math.nextafter(highest_other, math.inf))


def for_float32(cutoff: float) -> float:
    """Return the nearest cutoff that treats every float32 alike, whether widened or as a short decimal."""
    if not abs(cutoff) < _MAX_FLOAT32 / 2:
        return cutoff
    nearest = np.float32(cutoff)
    grid = np.array(
        [np.nextafter(nearest, np.float32(-np.inf)), nearest, np.nextafter(nearest, np.float32(np.inf))]
    )
    forms = np.array([widen_float32(grid), grid.astype(float)])
    first = int(np.argmax(forms[0] >= cutoff))
    highest = float(forms[:, first].min())
    return min(cutoff, highest) if cutoff > forms[:, first - 1].max() else highest


def lowered(cutoff: float, values: np.ndarray, error: float) -> float:
    """Allow for an error in the values just above the cutoff, going at most halfway to the next lower one."""
    below = float(values.max(where=values < cutoff, initial=-math.inf))
    lower = max(cutoff - error, cutoff / 2 + below / 2)
    return lower if lower > below else cutoff


def for_sql(cutoff: float, values: np.ndarray) -> float:
    """Allow for a parser that is off by a unit in the last place, as SQLite's can be on some numbers."""
    written = Decimal(repr(cutoff))
    is_short = len(written.normalize().as_tuple().digits) <= 15 and 1e-7 < abs(cutoff) < 1e15
    is_between_floats = abs(written - Decimal(cutoff)) > Decimal(0.499 * math.ulp(cutoff))
    if not cutoff or (is_short and not is_between_floats):
        return cutoff
    return lowered(cutoff, values, 4 * math.ulp(cutoff))
