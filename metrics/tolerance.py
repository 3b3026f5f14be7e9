"""The fraction of predictions that are within a tolerance of the true value."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metrics.counts import NO_ROWS
from metrics.ranking import RELATIVE_TOLERANCE, Ranking
from metrics.undefined import Undefined, ratio


@dataclass(frozen=True, eq=False)
class Tolerance:
    """The cumulative distribution of the absolute errors."""

    errors: np.ndarray
    """The distinct absolute errors, in ascending order."""
    within: np.ndarray
    """The number of rows whose error is at most each of those values."""

    @classmethod
    def of(
        cls,
        truth: np.ndarray,
        predicted: np.ndarray,
        weights: np.ndarray | None = None,
        *,
        relative: bool = False,
    ) -> Self:
        """Build the distribution. Relative errors are divided by |true value|, and may be infinite."""
        with np.errstate(divide="ignore", over="ignore"):
            errors = np.abs(np.subtract(predicted, truth, dtype=np.float64))
            if relative:
                np.divide(errors, np.abs(truth), out=errors, where=errors > 0)
        ranking = Ranking.of(np.ones(len(errors), dtype=bool), -errors, weights)
        return cls(np.abs(ranking.thresholds), ranking.tp)

    @property
    def total(self) -> float:
        return self.rows_within(np.inf)

    def rows_within(self, tolerance: float) -> float:
        """Return the number of rows whose error is at most `tolerance`."""
        position = np.searchsorted(self.errors, tolerance, side="right")
        return self.within[position - 1].item() if position else 0

    def share_within(self, tolerance: float) -> float:
        return ratio(self.rows_within(tolerance), self.total, if_empty=NO_ROWS)

    def quantile(self, share: float) -> float:
        """Return the smallest tolerance that includes at least this fraction of the rows."""
        if not self.total:
            return Undefined(NO_ROWS)
        return float(
            self.errors[np.searchsorted(self.within, min(share, 1) * self.total * (1 - RELATIVE_TOLERANCE))]
        )
