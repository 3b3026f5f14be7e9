"""Whether a group of rows does worse than a group of its size that is picked at random."""

import math
from collections.abc import Callable

import numpy as np

from metrics.uncertainty.distributions import t_p_value
from metrics.uncertainty.interval import ALPHA

_LARGEST_DRAW = 10_000
_FEWEST_DRAWS, _MOST_DRAWS = 100, 2000
_ENOUGH_AS_LOW = 30
"""So many draws as low as the group fix the chance well enough to stop."""
_LOWEST = 10
_BUDGET = 2_000_000
"""How many rows all the draws may hold."""


def shortfall_p(
    merit: Callable[[np.ndarray], float],
    observed: float,
    overall: float,
    size: int,
    count: np.ndarray,
    searched: int = 1,
) -> float:
    """The chance that one of `searched` random groups has a merit as low as `observed` (Bonferroni).

    `merit` scores the rows at some positions, higher is better, and all of them score `overall`. The row at
    position i stands for `count[i]` rows, and the group for `size`. Drawing groups of the same size allows
    for whatever a small sample does to the metric.
    """
    reached = np.cumsum(count.astype(np.int64))
    total, repeats = int(reached[-1]), bool((count != 1).any())
    if size >= total:
        return 1.0
    drawn = min(size, _LARGEST_DRAW)
    wanted = int(max(min(_ENOUGH_AS_LOW * searched / ALPHA, _MOST_DRAWS, _BUDGET / drawn), _FEWEST_DRAWS))
    generator, draws, as_low = np.random.default_rng(0), [], 0
    for _ in range(wanted):
        rows = np.sort(generator.choice(total, drawn, replace=False, shuffle=False))
        if not math.isnan(value := merit(np.searchsorted(reached, rows, "right") if repeats else rows)):
            draws.append(value)
            as_low += drawn == size and value <= observed + 1e-12 * abs(observed)
        if as_low >= _ENOUGH_AS_LOW:
            return min(searched * as_low / len(draws), 1.0)
    values = np.array(draws)
    if len(values) < _FEWEST_DRAWS / 2 or not np.isfinite(values).all():
        return 1.0
    if drawn < size:
        # A larger group strays less: its bias and its variance both shrink by this much.
        shrink = (1 / size - 1 / total) / (1 / drawn - 1 / total)
        values = overall + (values.mean() - overall) * shrink + (values - values.mean()) * math.sqrt(shrink)
        as_low = int(np.count_nonzero(values <= observed))
    return min(searched * max(as_low / len(values), _tail(np.sort(values), observed)), 1.0)


def _tail(ordered: np.ndarray, observed: float) -> float:
    """The chance of a draw this low, by the more cautious of two curves.

    One is Student's t, fitted to all the draws. The other carries on the decay of the lowest few, which
    matters where a few rows can dominate the metric.
    """
    gap, spread = float(ordered.mean() - observed), float(ordered.std(ddof=1))
    if gap <= 0:
        return 1.0
    if ordered[0] == ordered[-1]:
        return 1 / len(ordered)
    student, start = t_p_value(gap / spread, len(ordered) - 1) / 2, float(ordered[_LOWEST])
    excess = float(np.sum(start - ordered[:_LOWEST]))
    if observed >= start or not excess:
        return student
    return max(student, _LOWEST / len(ordered) * (1 + (start - observed) / excess) ** -_LOWEST)
