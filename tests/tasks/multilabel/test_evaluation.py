from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from dashboard.settings import Settings
from dashboard.tasks.multilabel.evaluation import details, predictions_at, shared_threshold, thresholds_of
from dashboard.tasks.registry import evaluate
from metrics.catalogue import CATALOGUE
from metrics.label_sweep import sweep
from metrics.multilabel import LabelSets
from tests.task_files import FRESH, note_codes, notes, scored_labels

NAMES = ["art", "law", "sea"]
WEIGHTS = np.random.default_rng(1).random(200)


def expected_scores(truth, flagged, weights=None):
    weighting = {"sample_weight": weights}
    return {
        "accuracy": sk.accuracy_score(truth, flagged, **weighting),
        "hamming_loss": sk.hamming_loss(truth, flagged, **weighting),
        "f1_samples": sk.f1_score(truth, flagged, average="samples", zero_division=1, **weighting),
        "f1_macro": sk.f1_score(truth, flagged, average="macro", zero_division=0, **weighting),
        "jaccard_micro": sk.jaccard_score(truth, flagged, average="micro", **weighting),
    }


def predicted_labels(predictions, settings):
    evaluation = evaluate(predictions, settings)
    return predictions_at(evaluation, thresholds_of(evaluation))


@pytest.mark.parametrize("confidence", [None, 0.95])
def test_an_fpr_rule_gives_each_label_its_highest_recall_within_the_limit(confidence):
    predictions = scored_labels(600, NAMES)
    flagged = predicted_labels(predictions, Settings(threshold="fpr:10%", confidence=confidence))
    for truth, scores, flags in zip(
        predictions.truth.T, predictions.models[0].scores.T, flagged.T, strict=True
    ):
        negatives = np.sort(scores[~truth])[::-1]
        allowed = int(stats.binom.ppf(0.05, len(negatives), 0.1)) - 1 if confidence else len(negatives) // 10
        assert flags[~truth].sum() <= allowed
        assert flags[truth].sum() == (scores[truth] > negatives[allowed]).sum()


@pytest.mark.parametrize("extra_columns", [{}, {"weight": WEIGHTS}], ids=["plain", "weighted"])
def test_a_labels_own_threshold_wins_over_the_shared_one(extra_columns):
    predictions = scored_labels(200, NAMES, **extra_columns)
    model = predictions.models[0]
    settings = Settings(threshold=0.4).with_threshold(model.name, "law", 0.7)
    flagged = model.scores >= [0.4, 0.7, 0.4]
    expected = expected_scores(predictions.truth, flagged, extra_columns.get("weight"))
    assert np.array_equal(predicted_labels(predictions, settings), flagged)
    evaluation = evaluate(predictions, settings)
    assert evaluation.values(expected) == pytest.approx(expected)
    json_fields = details(evaluation)
    assert (json_fields["threshold"], json_fields["labels"]["law"]["threshold"]) == (None, 0.7)


def test_a_rule_is_applied_to_each_label():
    predictions = scored_labels(200, NAMES)
    model = predictions.models[0]
    at_bep, at_best = (predicted_labels(predictions, Settings(threshold=rule)) for rule in ("bep", "f1"))
    assert at_bep.sum(axis=0).tolist() == predictions.truth.sum(axis=0).tolist()
    for truth, scores, flagged in zip(predictions.truth.T, model.scores.T, at_best.T, strict=True):
        best = max(
            2 * np.sum(truth & (scores >= threshold)) / (truth.sum() + np.sum(scores >= threshold))
            for threshold in scores
        )
        assert sk.f1_score(truth, flagged) == pytest.approx(best)


def test_a_label_for_which_the_rule_is_undefined_keeps_the_default_threshold():
    predictions = scored_labels(200, NAMES)
    predictions = replace(predictions, truth=predictions.truth & [True, False, True])
    settings = Settings(threshold="f1")
    assert thresholds_of(evaluate(predictions, settings))[1] == 0.5
    assert "No threshold satisfies the rule 'f1' exactly for 'law'" in notes(predictions, settings)


def test_the_files_labels_are_kept_until_a_threshold_is_set():
    predictions = scored_labels(200, NAMES, cuts=[0.3, 0.5, 0.7])
    model = predictions.models[0]
    one_set = FRESH.with_threshold(model.name, "sea", 0.1)
    for settings, cuts in (
        (FRESH, [0.3, 0.5, 0.7]),
        (one_set, [0.3, 0.5, 0.1]),
        (Settings(threshold=0.6), 0.6),
    ):
        assert np.array_equal(predicted_labels(predictions, settings), model.scores >= cuts)
    assert "labels-fit-no-threshold" in note_codes(predictions)


def test_a_threshold_that_reproduces_the_files_labels_is_found():
    predictions = scored_labels(200, NAMES, cuts=[0.3] * 3)
    assert shared_threshold(evaluate(predictions, FRESH)) == 0.3
    assert "match a threshold of 0.3" in notes(predictions)


@pytest.mark.parametrize("overrides", [{}, {1: 0.35}])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_the_sweep_agrees_with_scikit_learn_at_every_threshold(overrides, weights):
    predictions = scored_labels(200, NAMES)
    truth, scores = predictions.truth, predictions.models[0].scores.round(1)
    scores[0] = [np.inf, -np.inf, 0.5]
    thresholds = [0.0, 0.2, 0.25, 0.5, 0.9, 2.0]
    for threshold, sets in zip(thresholds, sweep(truth, scores, weights, thresholds, overrides), strict=True):
        expected = expected_scores(truth, scores >= [overrides.get(i, threshold) for i in range(3)], weights)
        assert {key: CATALOGUE[key].reads[LabelSets](sets) for key in expected} == pytest.approx(expected)


def test_a_limit_that_cannot_be_guaranteed_for_a_label_is_a_warning():
    predictions, settings = scored_labels(200, NAMES), Settings(threshold="fpr:0.0001", confidence=0.95)
    assert "no-safe-threshold" in note_codes(predictions, settings)
    assert "no-safe-threshold" not in note_codes(predictions, replace(settings, threshold="fpr:0.5"))
