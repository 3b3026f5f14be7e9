"""Metrics of a confusion matrix as a whole. Averages over its classes are in `class_counts`."""

import math

import numpy as np

from metrics import class_counts
from metrics.contingency import Contingency
from metrics.counts import NO_ROWS, ONE_CLASS_THROUGHOUT, ONE_TRUE_CLASS
from metrics.undefined import Undefined, ratio


def accuracy(table: Contingency) -> float:
    """Share of the rows whose class is predicted rightly."""
    right, wrong = table.class_counts.tp.sum(), table.class_counts.fn.sum()
    return ratio(right, right + wrong, if_empty=NO_ROWS)


def majority_accuracy(table: Contingency) -> float:
    """The accuracy of always guessing the largest class."""
    return ratio(table.true_sizes.max(initial=0), table.true_sizes.sum(), if_empty=NO_ROWS)


def balanced_accuracy(table: Contingency) -> float:
    """Mean recall of the classes that are true in some row."""
    recalls = class_counts.per_class(table.class_counts, class_counts.RECALL)
    return class_counts.mean(recalls, None, if_empty=NO_ROWS)


def _chance_disagreement(first: np.ndarray, second: np.ndarray) -> float:
    """How often two independent draws differ, given each one's class sizes."""
    return float(np.sum(first / first.sum() * ((second.sum() - second) / second.sum())))


def _disagreement(table: Contingency) -> float:
    return float(table.class_counts.fn.sum() / table.total)


def mcc(table: Contingency) -> float:
    """Correlation between the true and the predicted class, in Gorodkin's form for many classes."""
    true, predicted = table.class_counts.positives, table.class_counts.flagged
    if np.count_nonzero(true) < 2:
        return Undefined(ONE_TRUE_CLASS)
    if np.count_nonzero(predicted) < 2:
        return Undefined("the predictions contain only one class")
    spread = math.sqrt(_chance_disagreement(true, true) * _chance_disagreement(predicted, predicted))
    return min(max((_chance_disagreement(true, predicted) - _disagreement(table)) / spread, -1.0), 1.0)


def kappa(table: Contingency) -> float:
    """Accuracy above chance, as a share of the most that is possible."""
    counts = table.class_counts
    if np.count_nonzero(counts.present) < 2:
        return Undefined(ONE_CLASS_THROUGHOUT)
    return max(1 - _disagreement(table) / _chance_disagreement(counts.positives, counts.flagged), -1.0)
