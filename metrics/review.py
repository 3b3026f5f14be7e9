"""A review band: the rows from `review_from` up to the threshold go to a reviewer, who is taken to be right.

An edge is a position here: how many of the ranking's distinct scores lie at or above it.
"""

import math
from collections.abc import Sequence

import numpy as np

from metrics.costs import Ledger
from metrics.ranking import ROUNDING, Ranking
from metrics.rules import above_every_score, first_best


def _reached(ranking: Ranking) -> np.ndarray:
    return np.append(0, ranking.flagged)


def _position(ranking: Ranking, edge: float) -> int:
    return int(np.count_nonzero(ranking.thresholds >= edge))


def _edge(ranking: Ranking, position: int) -> float:
    return float(ranking.thresholds[position - 1]) if position else above_every_score(ranking)


def _furthest(reached: np.ndarray, start: np.ndarray | float, capacity: float) -> np.ndarray:
    return np.asarray(np.searchsorted(reached, (start + capacity) * (1 + ROUNDING), "right") - 1)


def _first_least(costs: np.ndarray, among: Sequence[np.ndarray] = ()) -> int:
    """The first position of the least cost, where the rounding in `among` does not break a tie."""
    return first_best(-costs, max(float(np.abs(each).max()) for each in among or [costs]))


def edge_for_capacity(ranking: Ranking, threshold: float, capacity: float) -> float:
    """The lower edge of the widest band that holds at most `capacity` rows. A tie is never split."""
    reached, upper = _reached(ranking), _position(ranking, threshold)
    lower = int(_furthest(reached, reached[upper], capacity))
    return _edge(ranking, lower) if lower > upper else threshold


def cheapest_band(
    ledger: Ledger, review: float, capacity: float = math.inf, review_from: float | None = None
) -> tuple[float, float]:
    """Of all pairs, the lower edge and the threshold that cost least. `review_from` fixes the first."""
    ranking = ledger.rows
    (caught, alarms), reached = ledger.added_costs(), _reached(ranking)
    upper, lower = alarms - review * reached, caught + review * reached
    if review_from is not None:
        best = _first_least(upper[: _position(ranking, review_from) + 1])
        return review_from, max(_edge(ranking, best), review_from)
    ends = _furthest(reached, reached, capacity)
    least = _least_up_to(lower, ends) if math.isfinite(capacity) else np.minimum.accumulate(lower[::-1])[::-1]
    best = _first_least(upper + least, (upper, lower))
    width = _first_least(lower[best : ends[best] + 1], (upper, lower))
    return _edge(ranking, best + width), _edge(ranking, best)


def _least_up_to(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each position, the least value from there to its end, as that of two spans that overlap."""
    sizes, least, spans, size = ends - np.arange(len(values)) + 1, values.copy(), values, 1
    while 2 * size <= sizes.max():
        spans, size = np.minimum(spans[:-size], spans[size:]), 2 * size
        at = np.flatnonzero((sizes >= size) & (sizes < 2 * size))
        least[at] = np.minimum(spans[at], spans[ends[at] - size + 1])
    return least
