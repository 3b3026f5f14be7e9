"""The binary confusion matrix, and the metrics computed from it."""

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
SINGLE_CLASS = "all true and predicted labels are the same class"


@dataclass(frozen=True, slots=True)
class Counts:
    """The cells of a binary confusion matrix, as Python numbers: integers unless the rows are weighted."""

    tp: float
    fp: float
    fn: float
    tn: float

    @classmethod
    def of(cls, truth: np.ndarray, flagged: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Count from boolean arrays of true and predicted labels."""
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
        """Return the counts with the other class as the positive class."""
        return type(self)(self.tn, self.fn, self.fp, self.tp)


def accuracy(counts: Counts) -> float:
    """Return the fraction of rows that are classified correctly."""
    return ratio(counts.tp + counts.tn, counts.total, if_empty=NO_ROWS)


def majority_accuracy(counts: Counts) -> float:
    """Return the accuracy of always predicting the majority class."""
    return ratio(max(counts.positives, counts.negatives), counts.total, if_empty=NO_ROWS)


def balanced_accuracy(counts: Counts) -> float:
    """Return the mean recall of the classes that appear in the true labels."""
    if counts.positives and counts.negatives:
        return (recall(counts) + specificity(counts)) / 2
    return accuracy(counts)


def prevalence(counts: Counts) -> float:
    """Return the fraction of rows that are positive."""
    return ratio(counts.positives, counts.total, if_empty=NO_ROWS)


def flag_rate(counts: Counts) -> float:
    """Return the fraction of rows that are flagged (predicted positive)."""
    return ratio(counts.flagged, counts.total, if_empty=NO_ROWS)


def precision(counts: Counts) -> float:
    """Return the fraction of flagged rows that are positive."""
    return ratio(counts.tp, counts.flagged, if_empty=NONE_FLAGGED)


def recall(counts: Counts) -> float:
    """Compute the fraction of positives that are flagged.

    Parameters
    ----------
    counts : Counts
        A binary confusion matrix.

    Returns
    -------
    float
        The recall. It is undefined if there are no positives.

    Examples
    --------
    >>> from metrics.counts import Counts, recall
    >>> recall(Counts(tp=3, fp=2, fn=1, tn=4))
    0.75
    """
    return ratio(counts.tp, counts.positives, if_empty=NO_POSITIVES)


def specificity(counts: Counts) -> float:
    """Return the fraction of negatives that are not flagged."""
    return ratio(counts.tn, counts.negatives, if_empty=NO_NEGATIVES)


def fpr(counts: Counts) -> float:
    """Return the false positive rate: the fraction of negatives that are flagged."""
    return ratio(counts.fp, counts.negatives, if_empty=NO_NEGATIVES)


def fnr(counts: Counts) -> float:
    """Return the false negative rate: the fraction of positives that are not flagged."""
    return ratio(counts.fn, counts.positives, if_empty=NO_POSITIVES)


def npv(counts: Counts) -> float:
    """Return the negative predictive value: the fraction of unflagged rows that are negative."""
    return ratio(counts.tn, counts.tn + counts.fn, if_empty=ALL_FLAGGED)


def f1(counts: Counts) -> float:
    """Return the harmonic mean of precision and recall."""
    return ratio(2 * counts.tp, counts.positives + counts.flagged, if_empty=NONE_POSITIVE_OR_FLAGGED)


def fbeta(counts: Counts, beta: float) -> float:
    """Return the F-beta score, which weights recall `beta` times as much as precision."""
    if beta == 0:
        return precision(counts)
    if beta == math.inf:
        return recall(counts)
    denominator = beta**2 * counts.positives + counts.flagged
    return ratio(beta**2 * counts.tp + counts.tp, denominator, if_empty=NONE_POSITIVE_OR_FLAGGED)


def jaccard(counts: Counts) -> float:
    """Return the intersection over union of the positive rows and the flagged rows."""
    return ratio(counts.tp, counts.positives + counts.fp, if_empty=NONE_POSITIVE_OR_FLAGGED)


def drop_zero_weights(
    truth: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Remove the rows with zero weight, without copying if there are none."""
    nonzero = slice(None) if weights.all() else np.flatnonzero(weights)
    return truth[nonzero], scores[nonzero], weights[nonzero]


def missing_class_reason(positives: float, negatives: float) -> str | None:
    """Return the reason that a metric that needs both classes is undefined, or None if both are present."""
    if not positives:
        return NO_POSITIVES
    return None if negatives else NO_NEGATIVES


def youden(counts: Counts) -> float:
    """Return Youden's J: recall minus the false positive rate."""
    if reason := missing_class_reason(counts.positives, counts.negatives):
        return Undefined(reason)
    return recall(counts) - fpr(counts)


def lr_positive(counts: Counts) -> float:
    """Return the positive likelihood ratio: recall divided by the false positive rate."""
    if reason := missing_class_reason(counts.positives, counts.negatives):
        return Undefined(reason)
    return ratio(recall(counts), fpr(counts), if_empty="there are no false positives")


def lr_negative(counts: Counts) -> float:
    """Return the negative likelihood ratio: the false negative rate divided by specificity."""
    if reason := missing_class_reason(counts.positives, counts.negatives):
        return Undefined(reason)
    return ratio(fnr(counts), specificity(counts), if_empty="there are no true negatives")


def net_benefit(counts: Counts, threshold: float) -> float:
    """Return true positives minus false positives per row, weighting the latter by the threshold's odds."""
    if threshold >= 1:
        return Undefined("the odds are infinite at a threshold of 1")
    return ratio(counts.tp - counts.fp * threshold / (1 - threshold), counts.total, if_empty=NO_ROWS)


def mcc(counts: Counts) -> float:
    """Return the Matthews correlation coefficient."""
    margins = (
        (counts.positives, NO_POSITIVES),
        (counts.negatives, NO_NEGATIVES),
        (counts.flagged, NONE_FLAGGED),
        (counts.tn + counts.fn, ALL_FLAGGED),
    )
    for size, reason in margins:
        if not size:
            return Undefined(reason)
    # The usual formula, written as products of rates so that it cannot overflow or leave [-1, 1].
    agreement = precision(counts) * recall(counts) * specificity(counts) * npv(counts)
    opposite = fpr(counts) * fnr(counts) * (counts.fp / counts.flagged) * (counts.fn / margins[3][0])
    return math.sqrt(agreement) - math.sqrt(opposite)


def kappa(counts: Counts) -> float:
    """Return Cohen's kappa: accuracy adjusted for chance agreement."""
    chance_errors = counts.flagged * counts.negatives + counts.positives * (counts.fn + counts.tn)
    gain = 2 * (counts.tp * counts.tn - counts.fp * counts.fn)
    return ratio(gain, chance_errors, if_empty=SINGLE_CLASS)


def _over_both_classes(metric: Callable[[Counts], float], counts: Counts, *, weighted: bool) -> float:
    """Average a metric over the classes that are present. An undefined value counts as 0."""
    numerator = denominator = 0.0
    for class_counts in (counts, counts.swapped()):
        if class_counts.positives or class_counts.flagged:
            value, weight = metric(class_counts), class_counts.positives if weighted else 1
            numerator += 0 if math.isnan(value) else weight * value
            denominator += weight
    return ratio(numerator, denominator, if_empty=NO_ROWS)


# catalogue/averages.py looks up these six functions by name.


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
