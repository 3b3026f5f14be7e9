"""Whether a probability means what it says: among the rows given 0.8, does the thing happen in 80%?"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metrics.counts import weighing_something
from metrics.probability import why_not_probabilities
from metrics.undefined import Undefined

BINS = 10
_ROWS_A_BIN = 30
_WIDEST = 0.2


def even_edges(bins: int = BINS) -> np.ndarray:
    return np.arange(bins + 1) / bins


def quantile_edges(scores: np.ndarray, weights: np.ndarray | None = None, bins: int = BINS) -> np.ndarray:
    """Edges of bins that hold about as much each. Tied scores stay together, so there may be fewer."""
    shares = even_edges(bins)[1:] * (1 - 1e-12)
    if weights is None:
        tops = np.sort(scores)[(shares * len(scores)).astype(np.intp)]
    else:
        reached = np.cumsum(weights[order := np.argsort(scores)])
        tops = scores[order[np.searchsorted(reached, shares * reached[-1])]]
    return np.concatenate([[0], np.unique(tops)])


def fitting_edges(scores: np.ndarray, count: np.ndarray | None = None) -> np.ndarray:
    """Tenths of the rows, or fewer bins for few rows. A wide bin is split where each part has enough.

    With rare positives, the top tenth can reach from 0.02 to 1, and hold all that a threshold is set among.
    """
    rows = len(scores) if count is None else count.sum()
    edges = quantile_edges(scores, count, int(np.clip(rows // _ROWS_A_BIN, 2, BINS)))
    for cut in even_edges()[1:-1]:
        after = int(np.searchsorted(edges, cut))
        if after < len(edges) and edges[after] - edges[after - 1] > _WIDEST:
            low = -1 if after == 1 else edges[after - 1]
            sides = ((low < scores) & (scores <= cut), (cut < scores) & (scores <= edges[after]))
            if min(side.sum() if count is None else count @ side for side in sides) >= _ROWS_A_BIN:
                edges = np.insert(edges, after, cut)
    # A score that leaves no doubt is a claim of its own kind.
    for sure, edge in ((0, 0.0), (1, np.nextafter(1, 0))):
        if _ROWS_A_BIN <= np.sum((scores == sure) * (1 if count is None else count)) < rows:
            edges = np.concatenate([[0], np.union1d(edges[1:], [edge])])
    return edges


def bin_of(scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A bin includes its upper edge, as in scikit-learn, and the first includes 0 as well."""
    if len(edges) > 32:
        return np.searchsorted(edges[1:-1], scores)
    # With a few edges, comparing is several times faster than searching.
    bins = np.zeros(np.shape(scores), dtype=np.uint8)
    for edge in edges[1:-1]:
        bins += scores > edge
    return bins.astype(np.intp)


def top_choice(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each row's top class is the true one, and its score. Classes that tie share the credit."""
    confidence = scores.max(axis=1)
    tied = np.count_nonzero(scores == confidence[:, None], axis=1)
    return (scores[np.arange(len(truth)), truth] == confidence) / tied, confidence


@dataclass(frozen=True, eq=False)
class Calibration:
    """For each bin of scores: what its rows weigh, what their scores add up to, and what happened."""

    edges: np.ndarray
    mass: np.ndarray
    expected: np.ndarray
    observed: np.ndarray
    obstacle: str | None = None
    """Why the scores are not probabilities. The bins are then empty."""

    @classmethod
    def of(
        cls,
        truth: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray | None = None,
        edges: np.ndarray | None = None,
    ) -> Self:
        """From outcomes and their probabilities, or from class codes and a column for each class.

        With a column for each class, it is the calibration of the top choice.
        """
        edges, scores = even_edges() if edges is None else edges, np.asarray(scores, dtype=np.float64)
        if weights is not None:
            truth, scores, weights = weighing_something(truth, scores, weights)
        size = len(edges) - 1
        if obstacle := why_not_probabilities(scores):
            return cls(edges, np.zeros(size), np.zeros(size), np.zeros(size), obstacle)
        if scores.ndim == 2:
            truth, scores = top_choice(truth, scores)
        bins = bin_of(scores, edges)
        expected, observed = (
            np.bincount(bins, values if weights is None else values * weights, size)
            for values in (scores, truth)
        )
        return cls(edges, np.bincount(bins, weights, size), expected, observed)


def expected_calibration_error(calibration: Calibration) -> float:
    """Mean gap between a bin's mean score and its share of positives, each bin counting by its rows."""
    if calibration.obstacle:
        return Undefined(calibration.obstacle)
    return min(float(np.abs(calibration.observed - calibration.expected).sum() / calibration.mass.sum()), 1.0)
