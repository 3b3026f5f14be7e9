"""Metrics for rows that each have a set of labels. Averages over the labels are in `class_counts`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from metrics.class_counts import ClassCounts, Rate, mean, per_class
from metrics.contingency import tally
from metrics.counts import NO_ROWS
from metrics.undefined import ratio


@dataclass(frozen=True, eq=False)
class LabelSets:
    """The decisions counted both ways: down each label, and along each row."""

    class_counts: ClassCounts
    row_counts: ClassCounts
    """Each distinct set of counts that a row has over its labels."""
    row_weights: np.ndarray
    """How many rows have those counts."""

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From two boolean tables with a column for each label."""
        labels = truth.shape[1]
        sums = [np.einsum("ij->i", table, dtype=np.int64) for table in (truth & predicted, predicted, truth)]
        shape = [int(counts.max(initial=0)) + 1 for counts in sums]
        keys = (sums[0] * shape[1] + sums[1]) * shape[2] + sums[2]
        found, row_weights = tally(keys, shape[0] * shape[1] * shape[2], weights)
        rows = rows_behind(found, shape, labels)
        return cls(ClassCounts.of(truth, predicted, weights), rows, row_weights)


def rows_behind(keys: np.ndarray, shape: Sequence[int], labels: int) -> ClassCounts:
    """The counts of rows whose hits, given labels and true labels are the three digits of `keys`."""
    tp, flagged, true = np.unravel_index(keys, shape)
    return ClassCounts(tp, flagged - tp, true - tp, labels - flagged - true + tp)


def subset_accuracy(sets: LabelSets) -> float:
    """Share of the rows whose labels are all right."""
    return mean(sets.row_counts.fp + sets.row_counts.fn == 0, sets.row_weights, if_empty=NO_ROWS)


def hamming_loss(sets: LabelSets) -> float:
    """Share of all label decisions that are wrong."""
    pooled = sets.class_counts.pooled()
    return ratio(pooled.fp + pooled.fn, pooled.total, if_empty=NO_ROWS)


def per_sample(sets: LabelSets, rate: Rate) -> float:
    """The mean of each row's rate. An undefined one is 0, but 1 where no label is true or predicted."""
    values = per_class(sets.row_counts, rate, 0)
    values[~sets.row_counts.present & (rate.terms(sets.row_counts)[1] == 0)] = 1
    return mean(values, sets.row_weights, if_empty=NO_ROWS)
