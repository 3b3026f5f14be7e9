"""One-vs-rest confusion counts for many classes, and averages of rates over the classes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from metrics import counts as binary
from metrics.counts import Counts
from metrics.undefined import Undefined, ratio


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """One-vs-rest confusion counts for each class. Indexing returns one class's `Counts`."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray
    no_answer: int | None = None
    """The index of the predicted class that represents a missing prediction. Averages exclude it."""

    @classmethod
    def of(cls, truth: np.ndarray, flagged: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Count from two boolean indicator matrices with one column per class."""
        hits = truth & flagged
        cells = (hits, flagged ^ hits, truth ^ hits, ~(truth | flagged))
        if weights is None:
            return cls(*(np.einsum("ij->j", cell, dtype=np.int64) for cell in cells))
        return cls(*(np.einsum("i,ij->j", weights, cell, dtype=np.float64) for cell in cells))

    def __len__(self) -> int:
        return len(self.tp)

    def __getitem__(self, index: int) -> Counts:
        return Counts(*(cell[index].item() for cell in (self.tp, self.fp, self.fn, self.tn)))

    def take(self, classes: np.ndarray) -> Self:
        return type(self)(self.tp[classes], self.fp[classes], self.fn[classes], self.tn[classes])

    @property
    def positives(self) -> np.ndarray:
        """The support of each class."""
        return self.tp + self.fn

    @property
    def flagged(self) -> np.ndarray:
        return self.tp + self.fp

    @property
    def present(self) -> np.ndarray:
        """A mask of the classes that appear in the true or predicted labels."""
        return self.tp + self.fp + self.fn > 0

    @property
    def averaged(self) -> np.ndarray:
        """A mask of the classes that a macro average includes."""
        return (
            self.present
            if self.no_answer is None
            else self.present & (np.arange(len(self)) != self.no_answer)
        )

    def pooled(self) -> Counts:
        return Counts(*(cell.sum().item() for cell in (self.tp, self.fp, self.fn, self.tn)))


class Rate(NamedTuple):
    """A metric that is a ratio of counts. `terms` returns its numerator and denominator."""

    terms: Callable[[ClassCounts], tuple[np.ndarray, np.ndarray]]
    if_empty: str


PRECISION = Rate(lambda c: (c.tp, c.flagged), binary.NONE_FLAGGED)
RECALL = Rate(lambda c: (c.tp, c.positives), binary.NO_POSITIVES)
JACCARD = Rate(lambda c: (c.tp, c.positives + c.fp), binary.NONE_POSITIVE_OR_FLAGGED)
SPECIFICITY = Rate(lambda c: (c.tn, c.tn + c.fp), binary.NO_NEGATIVES)
FPR = Rate(lambda c: (c.fp, c.tn + c.fp), binary.NO_NEGATIVES)
FNR = Rate(lambda c: (c.fn, c.positives), binary.NO_POSITIVES)
NPV = Rate(lambda c: (c.tn, c.tn + c.fn), binary.ALL_FLAGGED)


def fbeta(beta: float) -> Rate:
    """Return the F-beta rate, which weights recall `beta` times as much as precision."""
    if beta in (0, math.inf):
        return RECALL if beta else PRECISION
    return Rate(
        lambda c: (beta**2 * c.tp + c.tp, beta**2 * c.positives + c.flagged), binary.NONE_POSITIVE_OR_FLAGGED
    )


F1 = fbeta(1)


def per_class(counts: ClassCounts, rate: Rate, undefined: float = math.nan) -> np.ndarray:
    """Return the rate of each class, with `undefined` where its denominator is 0."""
    numerator, denominator = rate.terms(counts)
    return np.divide(
        numerator, denominator, out=np.full(len(counts), float(undefined)), where=denominator > 0
    )


def mean(values: np.ndarray, weights: np.ndarray | None, *, if_empty: str) -> float:
    """Return the weighted mean of the values, ignoring NaN."""
    defined = ~np.isnan(values)
    weights = defined if weights is None else weights * defined
    if not weights.any():
        return Undefined(if_empty)
    return float(np.sum(np.where(defined, values, 0) * weights) / np.sum(weights, dtype=np.float64))


def macro(counts: ClassCounts, rate: Rate) -> float:
    """Return the unweighted mean over the classes that are present. An undefined rate counts as 0."""
    return mean(per_class(counts, rate, 0), counts.averaged, if_empty=binary.NONE_POSITIVE_OR_FLAGGED)


def weighted(counts: ClassCounts, rate: Rate) -> float:
    """Return the mean over the classes, weighted by support. An undefined rate counts as 0."""
    return mean(per_class(counts, rate, 0), counts.positives, if_empty=binary.NO_POSITIVES)


def micro(counts: ClassCounts, rate: Rate) -> float:
    """Return the rate computed from counts summed over the classes."""
    numerator, denominator = rate.terms(counts)
    return ratio(numerator.sum(), denominator.sum(), if_empty=rate.if_empty)
