import numpy as np
import pytest

from metrics.cost_matrix import CostMatrix, cost_curve, flag_none_cost, total_cost
from metrics.counts import Counts
from metrics.ranking import Ranking

PRICES = CostMatrix(fp=2, fn=50, tp=-10, tn=0.5)


def test_the_total_adds_costs_and_subtracts_gains():
    assert total_cost(Counts(tp=3, fp=4, fn=1, tn=10), PRICES) == -30 + 8 + 50 + 5


def test_the_cost_curve_matches_summing_each_rows_cost():
    rng = np.random.default_rng(1)
    truth, scores, weights = rng.random(60) < 0.3, rng.integers(0, 12, 60) / 10, rng.random(60)
    ranking = Ranking.of(truth, scores, weights)

    def summed_cost(flagged):
        return weights @ np.where(truth, np.where(flagged, -10, 50), np.where(flagged, 2, 0.5))

    assert cost_curve(ranking, PRICES) == pytest.approx(
        [summed_cost(scores >= threshold) for threshold in ranking.thresholds]
    )
    assert flag_none_cost(ranking, PRICES) == pytest.approx(summed_cost(False))
    assert cost_curve(ranking, PRICES)[-1] == pytest.approx(summed_cost(True))
