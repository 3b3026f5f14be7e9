"""The total cost of a threshold under a cost matrix."""

from dataclasses import dataclass

import numpy as np

from metrics.counts import Counts
from metrics.ranking import Ranking


@dataclass(frozen=True)
class CostMatrix:
    """The cost per row of each outcome. A gain is a negative cost."""

    fp: float = 0.0
    fn: float = 0.0
    tp: float = 0.0
    tn: float = 0.0

    @property
    def depends_on_threshold(self) -> bool:
        """Whether flagging a row can change what it costs."""
        return self.fp != self.tn or self.fn != self.tp


def total_cost(counts: Counts, prices: CostMatrix) -> float:
    """Return the sum, over the four outcomes, of count times cost."""
    return prices.tp * counts.tp + prices.fp * counts.fp + prices.fn * counts.fn + prices.tn * counts.tn


def flag_none_cost(rows: Counts | Ranking, prices: CostMatrix) -> float:
    return total_cost(Counts(0, 0, rows.positives, rows.negatives), prices)


def cost_curve(ranking: Ranking, prices: CostMatrix) -> np.ndarray:
    """Return the total cost at each threshold of the ranking."""
    costs = ranking.tp * float(prices.tp - prices.fn)
    costs += ranking.fp * float(prices.fp - prices.tn)
    costs += flag_none_cost(ranking, prices)
    return costs
