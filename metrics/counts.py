"""The four counts of a yes-or-no decision, and every metric that they settle."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from metrics.undefined import Undefined, ratio

ONE_TRUE_CLASS = "the true labels contain only one class"
NO_ROWS = "there are no rows"
NO_POSITIVES = "there are no positive rows"
NO_NEGATIVES = "there are no negative rows"
NONE_FLAGGED = "no row is flagged"
ALL_FLAGGED = "every row is flagged"
NONE_POSITIVE_OR_FLAGGED = "no row is positive or flagged"
ONE_CLASS_THROUGHOUT = "all true and predicted labels are the same class"


@dataclass(frozen=True, slots=True)
class Counts:
    """Plain Python numbers: whole ones, unless the rows have weights."""

    tp: float
    fp: float
    fn: float
    tn: float

    @classmethod
    def of(cls, truth: np.ndarray, flagged: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From two boolean arrays."""
        if weights is not None:
            tn, fp, fn, tp = np.bincount(truth * np.uint8(2) + flagged, weights, minlength=4).tolist()
            return cls(tp, fp, fn, tn)
        tp, positives, flags = (int(np.count_nonzero(rows)) for rows in (truth & flagged, truth, flagged))
        return cls(tp, flags - tp, positives - tp, len(truth) - positives - flags + tp)

    @property
    def total(self) -> float:
        return self.positives + self.negatives

    @property
    def positives(self) -> float:
        return self.tp + self.fn

    @property
    def negatives(self) -> float:
        return self.fp + self.tn

    @property
    def flagged(self) -> float:
        return self.tp + self.fp

    def swapped(self) -> Self:
        """The same decisions with the other class as the positive one."""
        return type(self)(self.tn, self.fn, self.fp, self.tp)


def accuracy(counts: Counts) -> float:
    """Share of the rows that are decided rightly."""
    return ratio(counts.tp + counts.tn, counts.total, if_empty=NO_ROWS)


def majority_accuracy(counts: Counts) -> float:
    """The accuracy of always guessing the larger class."""
    return ratio(max(counts.positives, counts.negatives), counts.total, if_empty=NO_ROWS)


def balanced_accuracy(counts: Counts) -> float:
    """Mean recall of the classes that are true in some row."""
    if counts.positives and counts.negatives:
        return (recall(counts) + specificity(counts)) / 2
    return accuracy(counts)


def prevalence(counts: Counts) -> float:
    """Share of the rows that are truly positive."""
    return ratio(counts.positives, counts.total, if_empty=NO_ROWS)


def flag_rate(counts: Counts) -> float:
    """Share of the rows that are flagged."""
    return ratio(counts.flagged, counts.total, if_empty=NO_ROWS)


def precision(counts: Counts) -> float:
    """Share of the flagged rows that are truly positive."""
    return ratio(counts.tp, counts.flagged, if_empty=NONE_FLAGGED)


def recall(counts: Counts) -> float:
    """Share of the positive rows that are flagged."""
    return ratio(counts.tp, counts.positives, if_empty=NO_POSITIVES)


def specificity(counts: Counts) -> float:
    """Share of the negative rows that are left alone."""
    return ratio(counts.tn, counts.negatives, if_empty=NO_NEGATIVES)


def fpr(counts: Counts) -> float:
    """Share of the negative rows that are flagged."""
    return ratio(counts.fp, counts.negatives, if_empty=NO_NEGATIVES)


def fnr(counts: Counts) -> float:
    """Share of the positive rows that are missed."""
    return ratio(counts.fn, counts.positives, if_empty=NO_POSITIVES)


def npv(counts: Counts) -> float:
    """Share of the unflagged rows that are truly negative."""
    return ratio(counts.tn, counts.tn + counts.fn, if_empty=ALL_FLAGGED)


def f1(counts: Counts) -> float:
    """Harmonic mean of precision and recall."""
    return ratio(2 * counts.tp, counts.positives + counts.flagged, if_empty=NONE_POSITIVE_OR_FLAGGED)


def fbeta(counts: Counts, beta: float) -> float:
    """Like F1, where recall matters `beta` times as much as precision."""
    if beta == 0:
        return precision(counts)
    if beta == math.inf:
        return recall(counts)
    whole = beta**2 * counts.positives + counts.flagged
    return ratio(beta**2 * counts.tp + counts.tp, whole, if_empty=NONE_POSITIVE_OR_FLAGGED)


def jaccard(counts: Counts) -> float:
    """Rows that are positive and flagged, over rows that are either."""
    return ratio(counts.tp, counts.positives + counts.fp, if_empty=NONE_POSITIVE_OR_FLAGGED)


def weighing_something(
    truth: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row that weighs nothing is not there."""
    kept = slice(None) if weights.all() else np.flatnonzero(weights)
    return truth[kept], scores[kept], weights[kept]


def missing_class(positives: float, negatives: float) -> str | None:
    """Why a metric that needs both classes has no value, if it has none."""
    return NO_POSITIVES if not positives else None if negatives else NO_NEGATIVES


def youden(counts: Counts) -> float:
    """Recall minus the false positive rate."""
    if reason := missing_class(counts.positives, counts.negatives):
        return Undefined(reason)
    return recall(counts) - fpr(counts)


def lr_positive(counts: Counts) -> float:
    """How many times likelier a flag is for a positive row than for a negative one."""
    if reason := missing_class(counts.positives, counts.negatives):
        return Undefined(reason)
    return ratio(recall(counts), fpr(counts), if_empty="there are no false positives")


def lr_negative(counts: Counts) -> float:
    """How many times likelier it is for a positive row than for a negative one to go unflagged."""
    if reason := missing_class(counts.positives, counts.negatives):
        return Undefined(reason)
    return ratio(fnr(counts), specificity(counts), if_empty="there are no true negatives")


def net_benefit(counts: Counts, threshold: float) -> float:
    """Catches per row, less false alarms at the odds that a threshold on a probability gives them."""
    if threshold >= 1:
        return Undefined("the odds are infinite at a threshold of 1")
    return ratio(counts.tp - counts.fp * threshold / (1 - threshold), counts.total, if_empty=NO_ROWS)


def mcc(counts: Counts) -> float:
    """Correlation between the truth and the decision."""
    margins = (
        (counts.positives, NO_POSITIVES),
        (counts.negatives, NO_NEGATIVES),
        (counts.flagged, NONE_FLAGGED),
        (counts.tn + counts.fn, ALL_FLAGGED),
    )
    for size, reason in margins:
        if not size:
            return Undefined(reason)
    # The usual formula, as a product of shares: it cannot overflow or leave -1..1.
    agreement = precision(counts) * recall(counts) * specificity(counts) * npv(counts)
    opposite = fpr(counts) * fnr(counts) * (counts.fp / counts.flagged) * (counts.fn / margins[3][0])
    return math.sqrt(agreement) - math.sqrt(opposite)


def kappa(counts: Counts) -> float:
    """Accuracy above chance, as a share of the most that is possible."""
    chance_errors = counts.flagged * counts.negatives + counts.positives * (counts.fn + counts.tn)
    gain = 2 * (counts.tp * counts.tn - counts.fp * counts.fn)
    return ratio(gain, chance_errors, if_empty=ONE_CLASS_THROUGHOUT)


def _over_both_classes(metric: Callable[[Counts], float], counts: Counts, *, weighted: bool) -> float:
    """The mean over the classes that are true or predicted somewhere; an undefined value counts as 0."""
    part = whole = 0.0
    for side in (counts, counts.swapped()):
        if side.positives or side.flagged:
            value, weight = metric(side), side.positives if weighted else 1
            part += 0 if math.isnan(value) else weight * value
            whole += weight
    return ratio(part, whole, if_empty=NO_ROWS)


# catalogue/averages.py finds these six by name.


def precision_macro(counts: Counts) -> float:
    return _over_both_classes(precision, counts, weighted=False)


def precision_weighted(counts: Counts) -> float:
    return _over_both_classes(precision, counts, weighted=True)


def recall_macro(counts: Counts) -> float:
    return _over_both_classes(recall, counts, weighted=False)


def recall_weighted(counts: Counts) -> float:
    return _over_both_classes(recall, counts, weighted=True)


def f1_macro(counts: Counts) -> float:
    return _over_both_classes(f1, counts, weighted=False)


def f1_weighted(counts: Counts) -> float:
    return _over_both_classes(f1, counts, weighted=True)
