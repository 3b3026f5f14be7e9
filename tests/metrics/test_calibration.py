import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

import metrics
from metrics.calibration import (
    Calibration,
    adaptive_edges,
    expected_calibration_error,
    quantile_edges,
    uniform_edges,
)
from metrics.uncertainty.methods import Sampling
from metrics.uncertainty.reliability import reliability
from metrics.undefined import reason_of
from tests.shared import shared


def calibrated_sample(rows, seed=0):
    random = np.random.default_rng(seed)
    scores = random.beta(1, 2, rows)
    return random.random(rows) < scores, scores


def ece(*arguments):
    return expected_calibration_error(Calibration.of(*map(np.array, arguments)))


def test_the_points_are_those_of_scikit_learn():
    truth, scores = calibrated_sample(1000)
    for strategy, edges in (("uniform", uniform_edges()), ("quantile", quantile_edges(scores))):
        frequencies, means = calibration_curve(truth, scores, n_bins=10, strategy=strategy)
        bins = reliability(truth, scores, edges).bins
        assert [point.share for point in bins] == pytest.approx(frequencies)
        assert [point.score for point in bins] == pytest.approx(means)


def test_scores_of_exactly_0_and_1_fall_in_the_end_bins():
    truth, scores = np.array([0, 1, 1, 1, 0], bool), np.array([0, 0, 1, 1, 1.0])
    bins = reliability(truth, scores, uniform_edges()).bins
    assert [(point.low, point.high, point.rows) for point in bins] == [(0, 0.1, 2), (0.9, 1, 3)]
    assert ece(truth, scores) == pytest.approx(2 / 5 * 1 / 2 + 3 / 5 * 1 / 3)


def test_multiclass_ece_uses_the_probability_of_the_top_class():
    scores = [[0.75, 0.2, 0.05], [0.1, 0.75, 0.15], [0.45, 0.45, 0.1]]
    assert ece([0, 2, 1], scores) == pytest.approx(2 / 3 * 0.25 + 1 / 3 * 0.05)


def test_the_public_function_takes_labels_weights_and_a_number_of_bins():
    truth, scores = ["spam", "ham", "spam"], [0.9, 0.6, 0.3]
    keywords = {"pos_label": "spam", "sample_weight": [1, 1, 2]}
    assert metrics.expected_calibration_error(truth, scores, **keywords) == pytest.approx(2.1 / 4)
    assert metrics.expected_calibration_error(truth, scores, n_bins=2, **keywords) == pytest.approx(1.9 / 4)
    with pytest.raises(ValueError, match="n_bins must be a positive integer, not 0"):
        metrics.expected_calibration_error(truth, scores, n_bins=0, **keywords)


def test_scores_that_are_not_probabilities_have_no_ece():
    assert "outside the range 0 to 1" in reason_of(ece([True, False], [1.5, 0.2]))


def test_a_bin_has_wilsons_interval_and_uses_counts_but_not_the_scale_of_weights():
    truth, scores, amounts = np.array([True, False]), np.array([0.31, 0.35]), np.array([12.0, 28])
    (counted,) = reliability(truth, scores, uniform_edges(), Sampling(count=amounts)).bins
    (weighted,) = reliability(truth, scores, uniform_edges(), Sampling(weight=amounts)).bins
    assert (counted.interval.low, counted.interval.high) == pytest.approx(
        binomtest(12, 40).proportion_ci(method="wilson")
    )
    assert (counted.rows, weighted.rows, weighted.share) == (40, 2, pytest.approx(0.3))
    assert weighted.interval.high - weighted.interval.low > 0.7


def test_tied_scores_stay_in_one_quantile_bin():
    scores = np.repeat([0, 0.5, 1.0], [70, 20, 10])
    bins = reliability(scores > 0, scores, quantile_edges(scores)).bins
    assert [(point.score, point.rows) for point in bins] == [(0, 70), (0.5, 20), (1, 10)]


def test_calibrated_scores_rarely_exceed_the_null_ece_and_inflated_ones_do():
    def rejections(power):
        problems = (
            (truth, scores**power) for truth, scores in (calibrated_sample(400, seed) for seed in range(100))
        )
        return sum(
            ece(truth, scores) > reliability(truth, scores, uniform_edges()).null_ece
            for truth, scores in problems
        )

    assert 1 <= rejections(1) <= 10
    assert rejections(0.6) >= 95


def test_the_slope_and_intercept_are_those_that_calibration_curves_publishes():
    rows = pd.read_csv(shared("reference/calibration.csv"))
    result = metrics.calibration_test(rows.truth, rows.p)
    assert (result.slope, result.intercept) == pytest.approx((0.82278297, 0.22404680), abs=1e-8)


def test_a_weighted_slope_is_that_of_an_unpenalised_logistic_regression():
    (truth, scores), weights = calibrated_sample(500), np.arange(500) % 7
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(logit(scores)[:, None], truth, sample_weight=weights)
    assert metrics.calibration_test(truth, scores, sample_weight=weights).slope == pytest.approx(
        fit.coef_.item()
    )


@pytest.mark.parametrize("rate", [0.3, 0.01])
def test_calibrated_probabilities_are_rejected_about_one_time_in_twenty(rate):
    random = np.random.default_rng(1)
    problems = (random.beta(2, 2 / rate - 2, 2000) for _ in range(400))
    assert 8 <= sum(metrics.calibration_test(random.random(2000) < p, p).p < 0.05 for p in problems) <= 30


def test_nonlinear_miscalibration_is_detected_when_slope_and_intercept_are_ideal():
    random = np.random.default_rng(0)
    scores = random.uniform(0.2, 0.8, 5000)
    truth = random.random(5000) < scores + 0.12 * np.cos(20 * np.pi * (scores - 0.5) / 2)
    result = metrics.calibration_test(truth, scores)
    assert (result.slope, result.intercept) == pytest.approx((1, 0), abs=0.12)
    assert result.p < 1e-6


def test_scores_of_exactly_0_and_1_do_not_affect_the_slope_but_count_if_often_wrong():
    truth, scores = calibrated_sample(1000)
    baseline = metrics.calibration_test(truth, scores)
    with_extremes = np.append(scores, [0, 1] * 100)
    once, often = (
        metrics.calibration_test(np.append(truth, [1, 1] * wrong + [0, 1] * (100 - wrong)), with_extremes)
        for wrong in (1, 40)
    )
    assert once[1:] == often[1:] == pytest.approx(baseline[1:])
    assert often.p < 1e-6 < 0.05 < once.p


@pytest.mark.parametrize(
    ("truth", "scores", "reason"),
    [
        ([0, 1, 1, 0], [0, 1, 1, 1], "both classes need rows"),
        ([0, 0, 1, 1], [0.1, 0.2, 0.8, 0.9], "separate the classes perfectly"),
        ([0, 0, 1, 1], [0.3] * 4, "the same score"),
        ([0, 1], [-1, 2], "outside the range 0 to 1"),
    ],
)
def test_an_undefined_slope_has_a_reason(truth, scores, reason):
    assert reason in reason_of(metrics.calibration_test(truth, scores).slope)


def test_copies_of_a_row_add_no_evidence_when_clustered():
    truth, scores = (np.repeat(column, 30) for column in calibrated_sample(300))
    unit = np.repeat([f"p{n}" for n in range(300)], 30)
    assert metrics.calibration_test(truth, scores).p < 1e-6
    assert metrics.calibration_test(truth, scores, unit=unit).p > 0.05


def test_adaptive_bins_split_the_top_decile_of_a_rare_outcome():
    scores = np.append(np.linspace(0.001, 0.02, 9500), np.linspace(0.02, 1, 500))
    assert np.diff(adaptive_edges(scores)).max() < 0.21 < 0.9 < np.diff(quantile_edges(scores)).max()


def test_repeated_positives_with_a_score_of_0_are_significant():
    assert metrics.calibration_test([1] * 4 + [0, 1] * 100, [0] * 4 + [0.5] * 200).p < 1e-6


def test_rows_with_zero_weight_do_not_affect_the_calibration_test():
    rng = np.random.default_rng(0)
    scores = rng.random(400)
    truth = rng.random(400) < scores
    padded = np.append(truth, [0] * 6), np.append(scores, [1] * 5 + [5])
    result = metrics.calibration_test(*padded, sample_weight=[1] * 400 + [0] * 6)
    assert result == pytest.approx(metrics.calibration_test(truth, scores))
