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


def test_the_verdict_names_the_better_model_with_both_values():
    predictions = rivals(skills=(1, 2))
    a, b = (reference.roc_auc_score(predictions.truth, model.scores) for model in predictions.models)
    assert verdict(board(predictions)) == f"b is better than a on ROC AUC: {b:.3f} against {a:.3f}."


def test_the_verdict_says_which_are_too_close_and_which_are_beaten():
    said = verdict(board(sample("churn")))
    assert said.startswith("logistic and boosting are too close to call on ROC AUC")
    assert said.endswith("logistic is better than naive_bayes.")


def test_the_verdict_follows_the_chosen_metric():
    assert verdict(board(sample("churn"), USUAL.set(JUDGE_BY, "recall"))).startswith(
        "naive_bayes is better than"
    )


def test_a_model_against_its_copy_is_level():
    truth, scores = np.arange(100) % 3 == 0, np.linspace(0, 1, 100)
    assert verdict(board(from_arrays("binary", truth, a=scores, b=scores))).startswith(
        "a and b are level on ROC AUC"
    )


def test_labels_against_scores_are_judged_on_what_both_have():
    predictions = rivals()
    scored, labelled = predictions.models
    mixed = replace(
        predictions, models=(scored, replace(labelled, scores=None, predicted=labelled.scores >= 0.5))
    )
    assert verdict(board(mixed)).startswith("a is better than b on F1")
    assert comparisons(evaluate(mixed, USUAL), ["roc_auc"]) == []


def test_the_second_opinion_names_metrics_that_go_the_other_way():
    settings = Settings(metrics=("accuracy", "balanced_accuracy"))
    assert (
        second_opinion(board(sample("digits"), settings)) == "But bayes beats logistic on Balanced accuracy."
    )
