"""Each row reduced to a few numbers, so that any slice or resample is scored by adding up."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from metrics.text.inputs import checked_weight
from metrics.undefined import Undefined, ratio

NO_ROWS = "no row has any weight"


@dataclass(frozen=True, eq=False, kw_only=True)
class TextSummary:
    """Named columns with a value for each row. Unless a kind says otherwise, a score is a column's mean."""

    columns: Mapping[str, np.ndarray]
    settings: str
    weight: np.ndarray | None = None
    why_missing: str = "a text has no score"
    """The reason that a score is undefined, where a row holds NaN."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, rows: ArrayLike) -> Self:
        """Some of the rows, given as positions (which may repeat) or as a mask."""
        chosen = np.asarray(rows) if np.size(rows) else np.zeros(0, dtype=int)
        columns = {name: column[chosen] for name, column in self.columns.items()}
        return replace(self, columns=columns, weight=None if self.weight is None else self.weight[chosen])

    def weighted(self, sample_weight: ArrayLike | None) -> Self:
        """The same rows under other weights. A weight of 2 counts a row twice."""
        if sample_weight is None:
            return replace(self, weight=None)
        return replace(self, weight=checked_weight(sample_weight, len(self), "sample_weight"))

    @property
    def total_weight(self) -> float:
        return float(len(self) if self.weight is None else self.weight.sum())

    def total(self, name: str) -> np.ndarray:
        """A column's weighted sum over the rows."""
        if name not in self._totals:
            self._totals[name] = self._total(self.columns[name])
        return self._totals[name]

    @cached_property
    def _totals(self) -> dict[str, np.ndarray]:
        return {}

    def _total(self, column: np.ndarray) -> np.ndarray:
        if self.weight is None:
            return column.sum(axis=0)
        with np.errstate(invalid="ignore"):
            total = self.weight @ column
        # A row without weight must not pass on its NaN or infinity.
        return total if np.isfinite(total).all() else self.weight[self.weight > 0] @ column[self.weight > 0]

    def score(self, key: str) -> float:
        """The corpus score of the metric with this catalogue key."""
        mean = ratio(float(self.total(key)), self.total_weight, if_empty=NO_ROWS)
        return Undefined(self.why_missing) if self.total_weight and math.isnan(mean) else mean

    def by_row(self, key: str) -> np.ndarray:
        """Each row's own score, NaN where it has none."""
        return self.columns[key]

    def signature(self, key: str) -> str:
        """The settings behind a score. Two scores can be compared only where these agree."""
        return f"{key}|{self.settings}"


def count_of_references(references: list[list[str]]) -> str:
    """How a signature states the references that a row has."""
    counts = set(map(len, references))
    return f"nrefs:{counts.pop() if len(counts) == 1 else 'var'}"


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, and 0 where there is no whole: a text with nothing to match earns nothing."""
    return np.divide(part, whole, out=np.zeros(np.broadcast(part, whole).shape), where=whole != 0)


def harmonic_mean(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return share(2 * precision * recall, precision + recall)
