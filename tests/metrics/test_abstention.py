import numpy as np
import pytest

from metrics.abstention import Abstention
from tests.metrics.problems import KINDS, problem


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_coverage_and_accuracy_equal_a_direct_count_at_every_confidence(kind):
    rows = problem("multiclass", kind, rows=40)
    correct, confidence = rows.predicted == rows.truth, rows.scores.max(axis=1)
    weights = np.ones(40) if rows.weights is None else rows.weights
    summary = Abstention.of(correct, confidence, rows.weights)
    for threshold, *on_curve in zip(summary.ranking.thresholds, *summary.curve(), strict=True):
        answered = confidence >= threshold
        expected = [
            np.average(answered, weights=weights),
            np.average(correct[answered], weights=weights[answered]),
        ]
        assert on_curve == pytest.approx(expected)
        assert list(summary.at(threshold)[:2]) == pytest.approx(expected)


def test_accuracy_is_undefined_if_the_model_always_abstains():
    answered = Abstention.of(np.array([True, False]), np.array([0.6, 0.7])).at(0.8)
    assert (answered.coverage, answered.abstained, answered.accuracy.reason) == (
        0,
        2,
        "the model abstains on every row",
    )
