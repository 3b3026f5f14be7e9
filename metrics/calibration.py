"""Whether a probability means what it says: among the rows given 0.8, does the thing happen in 80%?"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metrics.probability import why_not_probabilities
from metrics.undefined import Undefined

BINS = 10


def even_edges(bins: int = BINS) -> np.ndarray:
    return np.arange(bins + 1) / bins


def quantile_edges(scores: np.ndarray, weights: np.ndarray | None = None, bins: int = BINS) -> np.ndarray:
    """Edges of bins that hold about as much each. Tied scores stay together, so there may be fewer."""
    order = np.argsort(scores)
    reached = np.arange(1, len(scores) + 1) if weights is None else np.cumsum(weights[order])
    tops = scores[order[np.searchsorted(reached, even_edges(bins)[1:] * reached[-1] * (1 - 1e-12))]]
    return np.concatenate([[0], np.unique(tops)])


def bin_of(scores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A bin includes its upper edge, as in scikit-learn, and the first includes 0 as well."""
    return np.searchsorted(edges[1:-1], scores)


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
        if weights is not None and not weights.all():
            kept = np.flatnonzero(weights)
            truth, scores, weights = truth[kept], scores[kept], weights[kept]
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
