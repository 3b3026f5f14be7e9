from dataclasses import replace

import numpy as np
from sklearn import metrics as reference

from dashboard.evaluation.comparisons import PRIMARY_METRIC, compare_models
from dashboard.evaluation.scoreboard import Scoreboard, comparison_verdict, other_metrics_summary
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from tests.rivals import from_arrays, rivals
from tests.task_files import sample

DEFAULTS = Settings()


def board(predictions, settings=DEFAULTS):
    return Scoreboard.of(evaluate(predictions, settings))


def headline_of(scoreboard):
    return comparison_verdict(scoreboard).headline


def test_the_verdict_names_the_better_model_with_both_values():
    predictions = rivals(skills=(1, 2))
    a, b = (reference.roc_auc_score(predictions.truth, model.scores) for model in predictions.models)
    result = comparison_verdict(board(predictions))
    assert result.headline == "b is significantly better than a on ROC AUC."
    assert result.numbers.startswith(f"b {b:.3f} vs. a {a:.3f}, a difference of {b - a:+.3f} (95% CI ")
    assert result.lay_summary.startswith(
        f"b is better than a on the main measure. b scores {b:.3f} and a scores {a:.3f}"
    )


def test_the_verdict_says_which_models_are_significantly_worse():
    result = comparison_verdict(board(sample("churn")))
    assert result.headline == "No significant difference in ROC AUC between logistic and boosting."
    assert result.numbers.endswith("logistic is significantly better than naive_bayes.")
    assert "Holm, 3 pairs" in result.details


def test_the_verdict_follows_the_chosen_metric():
    assert headline_of(board(sample("churn"), DEFAULTS.set(PRIMARY_METRIC, "recall"))).startswith(
        "naive_bayes is significantly better than"
    )


def test_a_model_ties_with_its_copy():
    truth, scores = np.arange(100) % 3 == 0, np.linspace(0, 1, 100)
    assert headline_of(board(from_arrays("binary", truth, a=scores, b=scores))).startswith(
        "a and b have the same ROC AUC"
    )


def test_labels_against_scores_are_compared_on_a_metric_that_both_have():
    predictions = rivals()
    scored, labelled = predictions.models
    mixed = replace(
        predictions, models=(scored, replace(labelled, scores=None, predicted=labelled.scores >= 0.5))
    )
    assert headline_of(board(mixed)).startswith("a is significantly better than b on F1")
    assert compare_models(evaluate(mixed, DEFAULTS), ["roc_auc"]) == []


def test_the_summary_names_metrics_that_go_the_other_way():
    settings = Settings(metrics=("accuracy", "balanced_accuracy"))
    assert (
        other_metrics_summary(board(sample("digits"), settings))
        == "However, bayes is significantly better than logistic on Balanced accuracy."
    )


def verdict_from_counts(both, only_a, only_b, neither):
    """Return the verdict for two models, given how many rows both, one or neither predicts correctly."""
    truth, a, b = np.ones(4, bool), np.array([1, 1, 0, 0], bool), np.array([1, 0, 1, 0], bool)
    rows = from_arrays("binary", truth, a=a * 1.0, b=b * 1.0)
    rows = replace(rows, count=np.array([both, only_a, only_b, neither], float))
    return comparison_verdict(board(rows, Settings(metrics=("accuracy",))))


def test_the_outcome_depends_on_the_tolerance_as_well_as_on_significance():
    large, trivial = (
        verdict_from_counts(700, 100, 20, 180),
        verdict_from_counts(700_000, 11_000, 10_000, 279_000),
    )
    assert (large.outcome, trivial.outcome) == ("fault", "no fault that matters")
    assert "a 0.800 vs. b 0.720, a difference of +0.080" in large.numbers
    assert "but they are practically equivalent" in trivial.headline
    assert "a difference of +0.001" in trivial.numbers
    assert "The tolerance is 0.01:" in trivial.details


def test_models_are_practically_equivalent_only_with_enough_rows():
    few, many = verdict_from_counts(70, 6, 5, 19), verdict_from_counts(70_000, 5_010, 5_000, 19_990)
    assert (few.outcome, many.outcome) == ("too few to tell", "no fault that matters")
    assert "No significant difference" in few.headline
    assert "With only 100 rows, a difference of over" in few.numbers
    assert "practically equivalent on Accuracy (within ±0.01)" in many.headline
