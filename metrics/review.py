"""Review bands: rows from `review_from` up to the threshold go to a reviewer, who is assumed to be correct.

In this module, the position of a threshold is the number of distinct scores at or above it.
"""

import math
from collections.abc import Sequence

import numpy as np

from metrics.costs import CostCurve
from metrics.counts import Counts
from metrics.ranking import RELATIVE_TOLERANCE, Ranking
from metrics.rules import above_every_score, first_argmax


def _cumulative_flagged(ranking: Ranking) -> np.ndarray:
    return np.append(0, ranking.flagged)


def _position(ranking: Ranking, edge: float) -> int:
    return int(np.count_nonzero(ranking.thresholds >= edge))


def _threshold_at(ranking: Ranking, position: int) -> float:
    return float(ranking.thresholds[position - 1]) if position else above_every_score(ranking)


def _last_within_capacity(flagged: np.ndarray, start: np.ndarray | float, capacity: float) -> np.ndarray:
    return np.asarray(np.searchsorted(flagged, (start + capacity) * (1 + RELATIVE_TOLERANCE), "right") - 1)


def _first_argmin(costs: np.ndarray, components: Sequence[np.ndarray] = ()) -> int:
    """Return the first position of the lowest cost, ignoring rounding error on the scale of `components`."""
    return first_argmax(-costs, max(float(np.abs(component).max()) for component in components or [costs]))


def counts_after_review(ranking: Ranking, review_from: float, threshold: float) -> Counts:
    """Return the confusion counts if every row in the band is resolved correctly."""
    lower, upper = ranking.counts_at(min(review_from, threshold)), ranking.counts_at(threshold)
    return Counts(tp=lower.tp, fp=upper.fp, fn=lower.fn, tn=upper.tn)


def edge_for_size(ranking: Ranking, threshold: float, rows: float) -> float:
    """Return the lower edge of a band of up to `rows` rows, or more if it would otherwise be empty."""
    below = min(_position(ranking, threshold) + 1, len(ranking.thresholds))
    return min(edge_for_capacity(ranking, threshold, rows), _threshold_at(ranking, below))


def edge_for_capacity(ranking: Ranking, threshold: float, capacity: float) -> float:
    """Return the lower edge of the widest band with at most `capacity` rows. Ties are never split."""
    flagged, upper = _cumulative_flagged(ranking), _position(ranking, threshold)
    lower = int(_last_within_capacity(flagged, flagged[upper], capacity))
    return _threshold_at(ranking, lower) if lower > upper else threshold


def cheapest_band(
    ledger: CostCurve, review: float, capacity: float = math.inf, review_from: float | None = None
) -> tuple[float, float]:
    """Return the lower edge and threshold with the lowest total cost. `review_from` fixes the lower edge."""
    ranking = ledger.ranking
    (positive_costs, negative_costs), flagged = ledger.added_costs(), _cumulative_flagged(ranking)
    upper, lower = negative_costs - review * flagged, positive_costs + review * flagged
    if review_from is not None:
        best = _first_argmin(upper[: _position(ranking, review_from) + 1])
        return review_from, max(_threshold_at(ranking, best), review_from)
    ends = _last_within_capacity(flagged, flagged, capacity)
    minima = (
        _range_minima(lower, ends) if math.isfinite(capacity) else np.minimum.accumulate(lower[::-1])[::-1]
    )
    best = _first_argmin(upper + minima, (upper, lower))
    width = _first_argmin(lower[best : ends[best] + 1], (upper, lower))
    return _threshold_at(ranking, best + width), _threshold_at(ranking, best)


def _range_minima(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return the minimum of `values[i : ends[i] + 1]` for every i, using a sparse table."""
    sizes, minima, spans, size = ends - np.arange(len(values)) + 1, values.copy(), values, 1
    while 2 * size <= sizes.max():
        spans, size = np.minimum(spans[:-size], spans[size:]), 2 * size
        ready = np.flatnonzero((sizes >= size) & (sizes < 2 * size))
        minima[ready] = np.minimum(spans[ready], spans[ends[ready] - size + 1])
    return minima
