"""How close scores are to what happened, when they are read as probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metrics.counts import NO_ROWS, weighing_something
from metrics.undefined import Undefined

EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Probabilities:
    """The mean of each loss over the rows."""

    log_loss: float
    brier: float
    """With a column for each class, the squared errors are summed over the classes, and reach 2."""

    @classmethod
    def of(cls, truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From booleans and the positive class's scores, or from class codes and a column for each class."""
        scores = np.asarray(scores, dtype=np.float64)
        if weights is not None:
            truth, scores, weights = weighing_something(truth, scores, weights)
        if reason := why_not_probabilities(scores):
            return cls(Undefined(reason), Undefined(reason))
        return cls.of_losses(losses(truth, scores), weights)

    @classmethod
    def of_losses(cls, each: tuple[np.ndarray, np.ndarray], weights: np.ndarray | None) -> Self:
        if weights is not None and not weights.any():
            return cls(Undefined(NO_ROWS), Undefined(NO_ROWS))
        return cls(*(float(np.average(loss, weights=weights)) for loss in each))


def losses(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's log loss and squared error."""
    if scores.ndim == 1:
        squared = np.square(scores - truth)
        given = np.abs(scores - ~truth)
    else:
        given = scores[np.arange(len(truth)), truth]
        squared = np.maximum(np.einsum("ij,ij->i", scores, scores) - given**2, 0) + (1 - given) ** 2
    np.log(np.clip(given, EPSILON, 1 - EPSILON, out=given), out=given)
    return np.negative(given, out=given), squared


def why_not_probabilities(scores: np.ndarray) -> str | None:
    """What stops these scores from being read as probabilities, if anything does."""
    if not len(scores):
        return NO_ROWS
    if scores.min() < 0 or scores.max() > 1:
        return "some scores are outside the range 0 to 1, so they are not probabilities"
    if scores.ndim == 2:
        # Rounding to two decimals moves each class's probability by up to 0.005.
        allowed = min(max(0.005 * scores.shape[1], 0.02), 0.25) + 1e-9
        if np.abs(np.einsum("ij->i", scores) - 1).max() > allowed:
            return "the class scores of some rows do not sum to 1, so they are not probabilities"
    return None


def log_loss(probabilities: Probabilities) -> float:
    """Mean of -ln(the probability given to what happened)."""
    return probabilities.log_loss


def brier(probabilities: Probabilities) -> float:
    """Mean squared gap between the probability and what happened."""
    return probabilities.brier
