"""What a threshold costs, given a price for each of the four outcomes."""

from typing import NamedTuple

import numpy as np

from metrics.counts import Counts
from metrics.ranking import Ranking


class Prices(NamedTuple):
    """What one row of each outcome costs. A gain is a negative cost."""

    fp: float
    fn: float
    tp: float = 0.0
    tn: float = 0.0

    @property
    def matter(self) -> bool:
        """Whether flagging a row can change what it costs."""
        return self.fp != self.tn or self.fn != self.tp


def total_cost(counts: Counts, prices: Prices) -> float:
    """Each outcome's count times its price."""
    return prices.tp * counts.tp + prices.fp * counts.fp + prices.fn * counts.fn + prices.tn * counts.tn


def cost_of_flagging_nobody(ranking: Ranking, prices: Prices) -> float:
    return total_cost(Counts(0, 0, ranking.positives, ranking.negatives), prices)


def cost_of_flagging_everybody(ranking: Ranking, prices: Prices) -> float:
    return total_cost(Counts(ranking.positives, ranking.negatives, 0, 0), prices)


def cost_curve(ranking: Ranking, prices: Prices) -> np.ndarray:
    """The total cost at each of the ranking's thresholds."""
    costs = ranking.tp * float(prices.tp - prices.fn)
    costs += ranking.fp * float(prices.fp - prices.tn)
    costs += cost_of_flagging_nobody(ranking, prices)
    return costs
