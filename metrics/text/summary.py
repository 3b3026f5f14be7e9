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

NO_ROWS = "every row has zero weight"


@dataclass(frozen=True, eq=False, kw_only=True)
class TextSummary:
    """Named columns with a value for each row. Unless a kind says otherwise, a score is a column's mean."""

    columns: Mapping[str, np.ndarray]
    settings: str
    weight: np.ndarray | None = None
    """What each row adds up to: its sample weight times its count."""
    sample_weight: np.ndarray | None = None
    """The part of `weight` that does not stand for repeated rows."""
    why_missing: str = "a text has no score"
    """The reason that a score is undefined, where a row holds NaN."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, rows: ArrayLike) -> Self:
        """Some of the rows, given as positions (which may repeat) or as a mask."""
        chosen = np.asarray(rows) if np.size(rows) else np.zeros(0, dtype=int)
        columns = {name: column[chosen] for name, column in self.columns.items()}
        weight, sample_weight = (
            None if values is None else values[chosen] for values in (self.weight, self.sample_weight)
        )
        return replace(self, columns=columns, weight=weight, sample_weight=sample_weight)

    def weighted(self, sample_weight: ArrayLike | None, sample_count: ArrayLike | None = None) -> Self:
        """The same rows under other weights, whose scale changes no score. A count of 2 is two rows."""
        weight, count = (
            None if values is None else checked_weight(values, len(self), name)
            for name, values in (("sample_weight", sample_weight), ("sample_count", sample_count))
        )
        combined = count if weight is None else weight if count is None else weight * count
        return replace(self, weight=combined, sample_weight=weight)

    def resampled(self, weight: np.ndarray) -> Self:
        """The same rows with other counts. `weight` is each new count times the row's sample weight."""
        return replace(self, weight=weight)

    @cached_property
    def mean_sample_weight(self) -> float:
        """The mean over the rows that have any weight, each as often as its count."""
        if self.weight is None or self.sample_weight is None:
            return 1.0
        rows = float(share(self.weight, self.sample_weight).sum())
        return self.total_weight / rows if rows else 1.0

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
