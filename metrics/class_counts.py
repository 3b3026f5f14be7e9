"""The four counts for many classes at once, and the ways to average a rate over them."""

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
    """Each class against the rest. Indexing gives one class's `Counts`."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray
    no_answer: int | None = None
    """The position of a predicted class that stands for a missing answer, and is left out of averages."""

    @classmethod
    def of(cls, truth: np.ndarray, flagged: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From two boolean tables with a column for each class."""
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
        """Each class's support: the rows where it is true."""
        return self.tp + self.fn

    @property
    def flagged(self) -> np.ndarray:
        return self.tp + self.fp

    @property
    def present(self) -> np.ndarray:
        """Which classes are true or predicted in some row."""
        return self.tp + self.fp + self.fn > 0

    @property
    def averaged(self) -> np.ndarray:
        """Which classes count in a macro average."""
        return (
            self.present
            if self.no_answer is None
            else self.present & (np.arange(len(self)) != self.no_answer)
        )

    def pooled(self) -> Counts:
        return Counts(*(cell.sum().item() for cell in (self.tp, self.fp, self.fn, self.tn)))


class Rate(NamedTuple):
    """A metric that is one sum of counts over another."""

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
    """The F-score in which recall matters `beta` times as much as precision."""
    if beta in (0, math.inf):
        return RECALL if beta else PRECISION
    return Rate(
        lambda c: (beta**2 * c.tp + c.tp, beta**2 * c.positives + c.flagged), binary.NONE_POSITIVE_OR_FLAGGED
    )


F1 = fbeta(1)


def per_class(counts: ClassCounts, rate: Rate, undefined: float = math.nan) -> np.ndarray:
    """Each class's rate, with `undefined` where it has none."""
    part, whole = rate.terms(counts)
    return np.divide(part, whole, out=np.full(len(counts), float(undefined)), where=whole > 0)


def mean(values: np.ndarray, weights: np.ndarray | None, *, if_empty: str) -> float:
    """The weighted mean of the values that are not NaN."""
    known = ~np.isnan(values)
    weights = known if weights is None else weights * known
    if not weights.any():
        return Undefined(if_empty)
    return float(np.sum(np.where(known, values, 0) * weights) / np.sum(weights, dtype=np.float64))


def macro(counts: ClassCounts, rate: Rate) -> float:
    """The plain mean over the classes that are present. An undefined rate counts as 0."""
    return mean(per_class(counts, rate, 0), counts.averaged, if_empty=binary.NONE_POSITIVE_OR_FLAGGED)


def weighted(counts: ClassCounts, rate: Rate) -> float:
    """The mean over the classes by their support. An undefined rate counts as 0."""
    return mean(per_class(counts, rate, 0), counts.positives, if_empty=binary.NO_POSITIVES)


def micro(counts: ClassCounts, rate: Rate) -> float:
    """The rate of the counts summed over the classes."""
    part, whole = rate.terms(counts)
    return ratio(part.sum(), whole.sum(), if_empty=rate.if_empty)
