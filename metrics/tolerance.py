"""The share of predictions that lie within a tolerance of the truth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from metrics.counts import NO_ROWS
from metrics.ranking import ROUNDING, Ranking
from metrics.undefined import Undefined, ratio


@dataclass(frozen=True, eq=False)
class Tolerance:
    """`within[i]` rows miss by `gaps[i]` or less."""

    gaps: np.ndarray
    """Smallest first."""
    within: np.ndarray

    @classmethod
    def of(
        cls,
        truth: np.ndarray,
        predicted: np.ndarray,
        weights: np.ndarray | None = None,
        *,
        relative: bool = False,
    ) -> Self:
        """A relative miss is a share of |truth|, so any miss of a true zero is infinite."""
        with np.errstate(divide="ignore", over="ignore"):
            gaps = np.abs(np.subtract(predicted, truth, dtype=np.float64))
            if relative:
                np.divide(gaps, np.abs(truth), out=gaps, where=gaps > 0)
        ranking = Ranking.of(np.ones(len(gaps), dtype=bool), -gaps, weights)
        return cls(np.abs(ranking.thresholds), ranking.tp)

    @property
    def total(self) -> float:
        return self.rows_within(np.inf)

    def rows_within(self, tolerance: float) -> float:
        """How many rows miss by `tolerance` or less."""
        reached = np.searchsorted(self.gaps, tolerance, side="right")
        return self.within[reached - 1].item() if reached else 0

    def share_within(self, tolerance: float) -> float:
        return ratio(self.rows_within(tolerance), self.total, if_empty=NO_ROWS)

    def needed_for(self, share: float) -> float:
        """The smallest tolerance that holds at least this share of the rows."""
        if not self.total:
            return Undefined(NO_ROWS)
        return float(self.gaps[np.searchsorted(self.within, min(share, 1) * self.total * (1 - ROUNDING))])
