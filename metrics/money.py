"""What a threshold costs, given a price for each of the four outcomes."""

from dataclasses import dataclass

import numpy as np

from metrics.counts import Counts
from metrics.ranking import Ranking


@dataclass(frozen=True)
class Prices:
    """What one row of each outcome costs. A gain is a negative cost."""

    fp: float = 0.0
    fn: float = 0.0
    tp: float = 0.0
    tn: float = 0.0

    @property
    def matter(self) -> bool:
        """Whether flagging a row can change what it costs."""
        return self.fp != self.tn or self.fn != self.tp


def total_cost(counts: Counts, prices: Prices) -> float:
    """Each outcome's count times its price."""
    return prices.tp * counts.tp + prices.fp * counts.fp + prices.fn * counts.fn + prices.tn * counts.tn


def cost_of_flagging_nobody(rows: Counts | Ranking, prices: Prices) -> float:
    return total_cost(Counts(0, 0, rows.positives, rows.negatives), prices)


def cost_of_flagging_everybody(rows: Counts | Ranking, prices: Prices) -> float:
    return total_cost(Counts(rows.positives, rows.negatives, 0, 0), prices)


def cost_curve(ranking: Ranking, prices: Prices) -> np.ndarray:
    """The total cost at each of the ranking's thresholds."""
    costs = ranking.tp * float(prices.tp - prices.fn)
    costs += ranking.fp * float(prices.fp - prices.tn)
    costs += cost_of_flagging_nobody(ranking, prices)
    return costs
