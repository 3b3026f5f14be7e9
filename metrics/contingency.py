"""A sparse contingency table of true and predicted labels, for both classification and clustering."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from metrics.class_counts import ClassCounts
from metrics.ranking import RELATIVE_TOLERANCE


@dataclass(frozen=True, eq=False)
class Contingency:
    """The non-zero cells: `cells[i]` rows have true label `rows[i]` and predicted label `columns[i]`."""

    rows: np.ndarray
    columns: np.ndarray
    cells: np.ndarray
    """The counts, which are integers unless the rows are weighted."""
    shape: tuple[int, int]
    names: tuple[str, ...] = ()
    """The names of the true classes, for display."""
    no_answer: int | None = None
    """See `ClassCounts.no_answer`."""

    @classmethod
    def of(
        cls,
        truth: np.ndarray,
        predicted: np.ndarray,
        n_true: int,
        n_pred: int,
        weights: np.ndarray | None = None,
        names: Sequence[str] = (),
        no_answer: int | None = None,
    ) -> Self:
        """Build the table from integer codes in `range(n_true)` and `range(n_pred)`."""
        keys = np.multiply(truth, n_pred, dtype=np.int64)
        keys += predicted
        distinct, cells = count_keys(keys, n_true * n_pred, weights)
        rows, columns = np.divmod(distinct, max(n_pred, 1))
        return cls(rows, columns, cells, (n_true, n_pred), tuple(names), no_answer)

    @cached_property
    def total(self) -> float:
        return self.cells.sum().item()

    @cached_property
    def true_sizes(self) -> np.ndarray:
        return self._sums(self.rows, self.cells, self.shape[0])

    @cached_property
    def predicted_sizes(self) -> np.ndarray:
        return self._sums(self.columns, self.cells, self.shape[1])

    @cached_property
    def class_counts(self) -> ClassCounts:
        """The one-vs-rest counts, assuming that true and predicted labels use the same codes."""
        correct, size = self.cells * (self.rows == self.columns), max(self.shape)
        incorrect = self.cells - correct
        tp = self._sums(self.rows, correct, size)
        fp, fn = self._sums(self.columns, incorrect, size), self._sums(self.rows, incorrect, size)
        tn = self.total - tp - fp - fn
        tn[tn < min(RELATIVE_TOLERANCE * self.total, 0.5)] = 0  # Sums of weights do not cancel exactly.
        return ClassCounts(tp, fp, fn, tn, self.no_answer)

    def dense(self) -> np.ndarray:
        """Return the dense table, with true labels as rows and predictions as columns."""
        table = np.zeros(self.shape, dtype=self.cells.dtype)
        table[self.rows, self.columns] = self.cells
        return table

    @staticmethod
    def _sums(groups: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
        return np.bincount(groups, cells, minlength=size).astype(cells.dtype, copy=False)


def count_keys(keys: np.ndarray, size: int, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct keys from `range(size)` that have non-zero weight, and their weights."""
    if size <= 2 * len(keys) + 1024:
        sums = np.bincount(keys, weights)
        distinct = np.flatnonzero(sums)
        return distinct, sums[distinct]
    if weights is None:
        return np.unique(keys, return_counts=True)
    distinct, inverse = np.unique(keys, return_inverse=True)
    sums = np.bincount(inverse, weights)
    return distinct[sums > 0], sums[sums > 0]
