from dataclasses import replace

import numpy as np
from sklearn import metrics as reference

from dashboard.evaluation.comparisons import comparisons
from dashboard.evaluation.scoreboard import JUDGE_BY, Scoreboard, second_opinion, verdict
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from tests.rivals import from_arrays, rivals
from tests.task_files import sample

USUAL = Settings()


def board(predictions, settings=USUAL):
    return Scoreboard.of(evaluate(predictions, settings))


def said_of(scoreboard):
    return verdict(scoreboard).headline


def test_the_verdict_names_the_better_model_with_both_values():
    predictions = rivals(skills=(1, 2))
    a, b = (reference.roc_auc_score(predictions.truth, model.scores) for model in predictions.models)
    assert (
        said_of(board(predictions))
        == f"b is better than a on ROC AUC by {b - a:.3f}: {b:.3f} against {a:.3f}."
    )


def test_the_verdict_says_which_are_too_close_and_which_are_beaten():
    said = said_of(board(sample("churn")))
    assert said.startswith("logistic and boosting are too close to call on ROC AUC")
    assert said.endswith("logistic is better than naive_bayes.")


def test_the_verdict_follows_the_chosen_metric():
    assert said_of(board(sample("churn"), USUAL.set(JUDGE_BY, "recall"))).startswith(
        "naive_bayes is better than"
    )


def test_a_model_against_its_copy_is_level():
    truth, scores = np.arange(100) % 3 == 0, np.linspace(0, 1, 100)
    assert said_of(board(from_arrays("binary", truth, a=scores, b=scores))).startswith(
        "a and b are level on ROC AUC"
    )


def test_labels_against_scores_are_judged_on_what_both_have():
    predictions = rivals()
    scored, labelled = predictions.models
    mixed = replace(
        predictions, models=(scored, replace(labelled, scores=None, predicted=labelled.scores >= 0.5))
    )
    assert said_of(board(mixed)).startswith("a is better than b on F1")
    assert comparisons(evaluate(mixed, USUAL), ["roc_auc"]) == []


def test_the_second_opinion_names_metrics_that_go_the_other_way():
    settings = Settings(metrics=("accuracy", "balanced_accuracy"))
    assert (
        second_opinion(board(sample("digits"), settings)) == "But bayes beats logistic on Balanced accuracy."
    )


def counted(both, only_a, only_b, neither):
    """Two models' labels, as how many rows each gets right."""
    truth, a, b = np.ones(4, bool), np.array([1, 1, 0, 0], bool), np.array([1, 0, 1, 0], bool)
    rows = from_arrays("binary", truth, a=a * 1.0, b=b * 1.0)
    rows = replace(rows, count=np.array([both, only_a, only_b, neither], float))
    return verdict(board(rows, Settings(metrics=("accuracy",))))


def test_a_gap_is_judged_by_its_size_as_well_as_by_chance():
    large, trivial = counted(700, 100, 20, 180), counted(700_000, 11_000, 10_000, 279_000)
    assert (large.outcome, trivial.outcome) == ("fault", "no fault that matters")
    assert "better than b on Accuracy by 0.080: 0.800 against 0.720" in large.headline
    assert "by 0.001, which is too little to matter" in trivial.headline
    assert "The smallest gap that matters is 0.01" in trivial.numbers


def test_models_are_called_alike_only_where_the_rows_can_show_it():
    few, many = counted(70, 6, 5, 19), counted(70_000, 5_010, 5_000, 19_990)
    assert (few.outcome, many.outcome) == ("too few to tell", "no fault that matters")
    assert "too close to call" in few.headline
    assert "too few rows" in few.numbers
    assert "differ by no gap that matters" in many.headline
