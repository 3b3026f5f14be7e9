import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve

import metrics
from metrics.calibration import Calibration, even_edges, expected_calibration_error, quantile_edges
from metrics.uncertainty.reliability import reliability
from metrics.undefined import reason_of


def honest(rows, seed=0):
    random = np.random.default_rng(seed)
    scores = random.beta(1, 2, rows)
    return random.random(rows) < scores, scores


def ece(*arguments):
    return expected_calibration_error(Calibration.of(*map(np.array, arguments)))


def test_the_points_are_those_of_scikit_learn():
    truth, scores = honest(1000)
    for strategy, edges in (("uniform", even_edges()), ("quantile", quantile_edges(scores))):
        shares, means = calibration_curve(truth, scores, n_bins=10, strategy=strategy)
        bins = reliability(truth, scores, edges).bins
        assert [each.share for each in bins] == pytest.approx(shares)
        assert [each.score for each in bins] == pytest.approx(means)


def test_scores_of_exactly_0_and_1_fall_in_the_end_bins():
    truth, scores = np.array([0, 1, 1, 1, 0], bool), np.array([0, 0, 1, 1, 1.0])
    bins = reliability(truth, scores, even_edges()).bins
    assert [(each.low, each.high, each.rows) for each in bins] == [(0, 0.1, 2), (0.9, 1, 3)]
    assert ece(truth, scores) == pytest.approx(2 / 5 * 1 / 2 + 3 / 5 * 1 / 3)


def test_with_many_classes_it_judges_the_confidence_in_the_top_one():
    scores = [[0.75, 0.2, 0.05], [0.1, 0.75, 0.15], [0.45, 0.45, 0.1]]
    assert ece([0, 2, 1], scores) == pytest.approx(2 / 3 * 0.25 + 1 / 3 * 0.05)


def test_the_public_function_takes_labels_weights_and_a_number_of_bins():
    truth, scores = ["spam", "ham", "spam"], [0.9, 0.6, 0.3]
    keywords = {"pos_label": "spam", "sample_weight": [1, 1, 2]}
    assert metrics.expected_calibration_error(truth, scores, **keywords) == pytest.approx(2.1 / 4)
    assert metrics.expected_calibration_error(truth, scores, n_bins=2, **keywords) == pytest.approx(1.9 / 4)
    with pytest.raises(ValueError, match="n_bins is 0"):
        metrics.expected_calibration_error(truth, scores, n_bins=0, **keywords)


def test_scores_that_are_not_probabilities_have_no_ece():
    assert "outside 0 to 1" in reason_of(ece([True, False], [1.5, 0.2]))


def test_a_bin_has_wilsons_interval_and_honours_counts_but_not_the_scale_of_weights():
    truth, scores, amounts = np.array([True, False]), np.array([0.31, 0.35]), np.array([12.0, 28])
    (counted,) = reliability(truth, scores, even_edges(), count=amounts).bins
    (weighted,) = reliability(truth, scores, even_edges(), weight=amounts).bins
    assert (counted.interval.low, counted.interval.high) == pytest.approx(
        binomtest(12, 40).proportion_ci(method="wilson")
    )
    assert (counted.rows, weighted.rows, weighted.share) == (40, 2, pytest.approx(0.3))
    assert weighted.interval.high - weighted.interval.low > 0.7


def test_tied_scores_stay_in_one_bin_of_equal_rows():
    scores = np.repeat([0, 0.5, 1.0], [70, 20, 10])
    bins = reliability(scores > 0, scores, quantile_edges(scores)).bins
    assert [(each.score, each.rows) for each in bins] == [(0, 70), (0.5, 20), (1, 10)]


def test_honest_scores_seldom_pass_the_chance_level_and_inflated_ones_do():
    def alarms(power):
        problems = ((truth, scores**power) for truth, scores in (honest(400, seed) for seed in range(100)))
        return sum(
            ece(truth, scores) > reliability(truth, scores, even_edges()).chance for truth, scores in problems
        )

    assert 1 <= alarms(1) <= 10
    assert alarms(0.6) >= 95
