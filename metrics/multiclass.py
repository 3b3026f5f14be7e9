"""Metrics of a multiclass confusion matrix. Averages of per-class rates are in `class_counts`."""

import math

import numpy as np

from metrics import class_counts
from metrics.contingency import Contingency
from metrics.counts import NO_ROWS, ONE_TRUE_CLASS, SINGLE_CLASS
from metrics.undefined import Undefined, ratio


def accuracy(table: Contingency) -> float:
    """Return the fraction of rows that are classified correctly."""
    correct, incorrect = table.class_counts.tp.sum(), table.class_counts.fn.sum()
    return ratio(correct, correct + incorrect, if_empty=NO_ROWS)


def majority_accuracy(table: Contingency) -> float:
    """Return the accuracy of always predicting the majority class."""
    return ratio(table.true_sizes.max(initial=0), table.true_sizes.sum(), if_empty=NO_ROWS)


def balanced_accuracy(table: Contingency) -> float:
    """Return the mean recall of the classes that appear in the true labels."""
    recalls = class_counts.per_class(table.class_counts, class_counts.RECALL)
    return class_counts.mean(recalls, None, if_empty=NO_ROWS)


def _chance_disagreement(first: np.ndarray, second: np.ndarray) -> float:
    """Return the probability that independent draws from two class distributions differ."""
    return float(np.sum(first / first.sum() * ((second.sum() - second) / second.sum())))


def _disagreement(table: Contingency) -> float:
    return float(table.class_counts.fn.sum() / table.total)


def mcc(table: Contingency) -> float:
    """Return Gorodkin's multiclass generalisation of the Matthews correlation coefficient."""
    true, predicted = table.class_counts.positives, table.class_counts.flagged
    if np.count_nonzero(true) < 2:
        return Undefined(ONE_TRUE_CLASS)
    if np.count_nonzero(predicted) < 2:
        return Undefined("the predictions contain only one class")
    scale = math.sqrt(_chance_disagreement(true, true) * _chance_disagreement(predicted, predicted))
    return min(max((_chance_disagreement(true, predicted) - _disagreement(table)) / scale, -1.0), 1.0)


def kappa(table: Contingency) -> float:
    """Return Cohen's kappa: accuracy adjusted for chance agreement."""
    counts = table.class_counts
    if np.count_nonzero(counts.present) < 2:
        return Undefined(SINGLE_CLASS)
    return max(1 - _disagreement(table) / _chance_disagreement(counts.positives, counts.flagged), -1.0)
