import numpy as np
import pytest
from sklearn import metrics as sk

from metrics import ranking as areas
from metrics.grouped import error_bounds, is_exact_at, with_upper_bounds
from metrics.ranking import Ranking
from tests.metrics.references import equal_error_rate


def grouped(truth, scores):
    lower, upper = np.floor(scores), np.ceil(scores)
    return with_upper_bounds(Ranking.of(truth, lower), lower, upper)


def test_the_auc_error_bound_is_half_the_pairs_that_share_a_group():
    # Of the four pairs, one shares the group from 1 to 2.
    ranking = grouped(np.array([True, True, False, False]), np.array([3.0, 1.5, 1.2, 0.0]))
    assert error_bounds(ranking)["roc_auc"] == 1 / 8
    assert [is_exact_at(ranking, threshold) for threshold in (0.5, 1, 1.3, 2, 2.5, 9)] == [
        True,
        True,
        False,
        True,
        True,
        True,
    ]


@pytest.mark.parametrize("seed", range(60))
def test_no_order_within_the_groups_exceeds_the_error_bounds(seed):
    random = np.random.default_rng(seed)
    truth = np.append(random.random(25) < 0.4, [True, False])
    scores = random.integers(0, 4, 27) + random.choice([0, 0.25, 0.5], 27)
    scores += (scores % 1 > 0) * truth * random.choice([-0.2, 0, 0.4])
    ranking, exact = grouped(truth, scores), Ranking.of(truth, scores)
    errors = {
        "roc_auc": areas.roc_auc(ranking) - sk.roc_auc_score(truth, scores),
        "average_precision": areas.average_precision(ranking) - sk.average_precision_score(truth, scores),
        "partial_auc": areas.partial_auc(ranking) - sk.roc_auc_score(truth, scores, max_fpr=0.1),
        "eer": areas.equal_error_rate(ranking) - equal_error_rate(truth, scores),
        "pr_auc": areas.pr_auc(ranking) - areas.pr_auc(exact),
        "bep": areas.break_even(ranking).value - areas.break_even(exact).value,
    }
    assert [key for key in errors if abs(errors[key]) > error_bounds(ranking)[key] + 1e-12] == []
