"""How many rows have each pair of true and predicted label. It serves classes and clusters alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from metrics.class_counts import ClassCounts
from metrics.ranking import ROUNDING


@dataclass(frozen=True, eq=False)
class Contingency:
    """Only the cells that hold something: `cells[i]` rows are truly `rows[i]` and predicted `columns[i]`."""

    rows: np.ndarray
    columns: np.ndarray
    cells: np.ndarray
    """Integers, unless the rows have weights."""
    shape: tuple[int, int]
    names: tuple[str, ...] = ()
    """The true classes, for whoever shows the table."""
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
        """From integer codes in `range(n_true)` and `range(n_pred)`."""
        keys = np.multiply(truth, n_pred, dtype=np.int64)
        keys += predicted
        found, cells = tally(keys, n_true * n_pred, weights)
        rows, columns = np.divmod(found, max(n_pred, 1))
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
        """Each class against the rest, where both sides use the same codes."""
        right, size = self.cells * (self.rows == self.columns), max(self.shape)
        wrong = self.cells - right
        tp = self._sums(self.rows, right, size)
        fp, fn = self._sums(self.columns, wrong, size), self._sums(self.rows, wrong, size)
        tn = self.total - tp - fp - fn
        tn[tn < min(ROUNDING * self.total, 0.5)] = 0  # Sums of weights do not cancel exactly.
        return ClassCounts(tp, fp, fn, tn, self.no_answer)

    def dense(self) -> np.ndarray:
        """The whole table, with the truth down and the prediction across. Mind its size."""
        table = np.zeros(self.shape, dtype=self.cells.dtype)
        table[self.rows, self.columns] = self.cells
        return table

    @staticmethod
    def _sums(groups: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
        return np.bincount(groups, cells, minlength=size).astype(cells.dtype, copy=False)


def tally(keys: np.ndarray, size: int, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys from `range(size)` that carry some weight, in order, and how much each carries."""
    if size <= 2 * len(keys) + 1024:
        sums = np.bincount(keys, weights)
        found = np.flatnonzero(sums)
        return found, sums[found]
    if weights is None:
        return np.unique(keys, return_counts=True)
    found, places = np.unique(keys, return_inverse=True)
    sums = np.bincount(places, weights)
    return found[sums > 0], sums[sums > 0]
