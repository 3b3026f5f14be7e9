"""The claims of the calibration lesson's last step, against scikit-learn."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from dashboard.lessons.kit.recalibration import EXAMPLE, RECALIBRATION, SPLITS, random_split
from dashboard.tasks.registry import evaluate
from tests.lessons.scenes import experiment
from tests.task_files import FRESH, loaded


@pytest.fixture(scope="module")
def slider():
    return experiment("calibration", 3)


def read(truth, scores, **more):
    predictions = loaded("binary", {"y_true": truth.astype(int), "score": scores, **more})
    return RECALIBRATION.requirement.read(evaluate(predictions, FRESH))


def calibrated(rows):
    random = np.random.default_rng(0)
    scores = random.random(rows)
    return random.random(rows) < scores, scores


@pytest.mark.parametrize("size", [200, 2000])
def test_the_brier_scores_are_those_of_scikit_learns_maps_on_rows_that_did_not_fit_them(slider, size):
    results = []
    for seed in range(SPLITS):
        pool, test = random_split(EXAMPLE, seed)
        truth, scores = pool.truth[:size], pool.scores[:size]
        log_odds, test_log_odds = (logit(p.clip(max=1 - 2e-16))[:, None] for p in (scores, test.scores))
        # Platt's smoothed targets are the weights of a positive and a negative copy of each row.
        targets = np.where(truth, (truth.sum() + 1) / (truth.sum() + 2), 1 / ((~truth).sum() + 2))
        platt = LogisticRegression(C=1e9, tol=1e-8).fit(
            np.tile(log_odds, (2, 1)), np.repeat([1, 0], size), np.append(targets, 1 - targets)
        )
        isotonic = IsotonicRegression(out_of_bounds="clip").fit(scores, truth)
        versions = test.scores, platt.predict_proba(test_log_odds)[:, 1], isotonic.predict(test.scores)
        on_test = [brier_score_loss(test.truth, probabilities) for probabilities in versions]
        results.append([*on_test, brier_score_loss(truth, isotonic.predict(scores))])
    *on_test, fitted = np.mean(results, axis=0)
    assert list(slider.scene(size).numbers.values()) == approx(on_test, abs=5e-5)
    assert f"{fitted:.3f} on those rows" in slider.scene(size).sentence
    assert fitted < on_test[2]


def test_isotonic_regression_overfits_a_small_set_and_beats_platt_scaling_on_a_large_one(slider):
    fewest, initial, most = (slider.scene(size) for size in (20, slider.initial, 5000))
    assert fewest.numbers["isotonic"] > max(fewest.numbers["original"], fewest.numbers["sigmoid"])
    assert initial.numbers["sigmoid"] < min(initial.numbers["original"], initial.numbers["isotonic"])
    assert "Platt scaling does best" in initial.sentence
    assert most.numbers["isotonic"] < most.numbers["sigmoid"] < most.numbers["original"]
    assert "isotonic regression does best" in most.sentence
    # The true probabilities are uniform, so the best possible Brier score is 1/6.
    assert most.numbers["isotonic"] == approx(1 / 6, abs=0.003)


def test_a_calibrated_model_of_the_visitors_is_not_said_to_improve():
    slider = RECALIBRATION.build(read(*calibrated(600)))
    assert max(slider.values) == 300
    assert "neither method improves" in slider.scene(50).sentence


def test_no_case_of_the_visitors_is_in_both_sets():
    truth, scores = calibrated(60)
    count = np.arange(60) % 5
    halves = random_split(read(truth, scores, count=count), 0)
    assert sorted(np.concatenate([half.scores for half in halves])) == approx(sorted(scores.repeat(count)))


def test_sample_weights_apply_and_rows_without_weight_do_not_count():
    truth, scores = calibrated(300)
    data = read(truth, scores, weight=np.where(truth, 9.0, 1))
    # Weighting the positives makes the scores far too low, which either map corrects.
    shown = RECALIBRATION.build(data).scene(100).numbers
    assert max(shown["sigmoid"], shown["isotonic"]) < 0.7 * shown["original"]
    assert read(truth, scores, weight=(np.arange(300) < 99) * 1.5) is None
