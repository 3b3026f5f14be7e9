import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.settings import Settings
from dashboard.tasks.common import classes
from dashboard.tasks.multiclass.abstention import abstention_panel
from dashboard.tasks.multiclass.error_analysis import confusions
from dashboard.tasks.multiclass.evaluation import details, predicted_codes
from dashboard.tasks.registry import evaluate
from metrics.contingency import Contingency
from tests.task_files import FRESH, loaded, note_codes, notes, pair, sample, scored_classes

WEIGHTS = np.random.default_rng(1).random(300)


def macro_micro_explanation(table):
    cells = [
        (true, predicted_label)
        for true, row in zip("abc", table, strict=True)
        for predicted_label in np.repeat([*"abc"], row)
    ]
    evaluation = evaluate(pair("multiclass", *map(list, zip(*cells, strict=True))), FRESH)
    return classes.macro_micro_explanation(evaluation, evaluation.summary(Contingency).class_counts)


@pytest.mark.parametrize("extra_columns", [{}, {"weight": WEIGHTS}], ids=["plain", "weighted"])
def test_metrics_and_each_class_agree_with_scikit_learn(extra_columns):
    predictions = scored_classes(300, ["ash", "elm", "oak", "yew"], **extra_columns)
    model, truth, weighting = (
        predictions.models[0],
        predictions.truth,
        {"sample_weight": extra_columns.get("weight")},
    )
    predicted_label = model.scores.argmax(axis=1)
    expected = {
        "f1_macro": sk.f1_score(truth, predicted_label, average="macro", **weighting),
        "mcc": sk.matthews_corrcoef(truth, predicted_label, **weighting),
        "log_loss": sk.log_loss(truth, model.scores, **weighting),
        "roc_auc_macro": sk.roc_auc_score(truth, model.scores, multi_class="ovr", **weighting),
        "top_2_accuracy": sk.top_k_accuracy_score(truth, model.scores, k=2, **weighting),
    }
    evaluation = evaluate(predictions, FRESH)
    assert evaluation.values(expected) == pytest.approx(expected)
    oak = details(evaluation)["classes"]["oak"]
    rates = [column[2] for column in sk.precision_recall_fscore_support(truth, predicted_label, **weighting)]
    assert [oak[key] for key in ("precision", "recall", "f1", "support")] == pytest.approx(rates)
    assert oak["average_precision"] == pytest.approx(
        sk.average_precision_score(truth == 2, model.scores[:, 2], **weighting)
    )


def test_the_files_labels_win_over_its_scores_and_over_any_threshold():
    scores = {"proba_a": [0.6, 0.2, 0.1], "proba_b": [0.3, 0.5, 0.2], "proba_c": [0.1, 0.3, 0.7]}
    predictions = loaded("multiclass", {"y_true": [*"abc"], "y_pred": [*"acc"], **scores})
    settings = Settings(threshold=0.9)
    assert predicted_codes(evaluate(predictions, settings)).tolist() == [0, 2, 2]
    assert "In 1 row, the predicted label is not the highest-scoring class" in notes(predictions)
    assert "threshold-unused" in note_codes(predictions, settings)


def test_a_tie_for_the_top_score_is_pointed_out():
    scores = {"proba_a": [0.4, 0.2, 0.1], "proba_b": [0.4, 0.5, 0.2], "proba_c": [0.2, 0.3, 0.7]}
    assert "tie for the highest score in 1 row" in notes(loaded("multiclass", {"y_true": [*"abc"], **scores}))


def test_classes_that_an_average_counts_as_zero_are_named():
    text = notes(pair("multiclass", ["ash", "elm", "oak", "ash"], ["ash", "elm", "yew", "ash"]))
    assert "Recall is undefined for 'yew' (predicted, but not in the ground truth)" in text
    assert "Precision is undefined for 'oak' (never predicted)" in text


def test_a_rare_class_explains_a_low_macro_average():
    text = macro_micro_explanation([[100, 0, 0], [0, 100, 0], [4, 0, 1]])
    assert text.startswith("Macro F1 (0.771) is below micro F1 (0.980)")
    assert text.endswith("rare classes score lower: “c” (F1 0.333, 5 rows).")


def test_common_classes_explain_a_low_micro_average():
    text = macro_micro_explanation([[50, 50, 0], [50, 50, 0], [0, 0, 5]])
    assert text.startswith("Micro F1 (0.512) is below macro F1 (0.667)")
    assert text.endswith("common classes score lower: “a” (F1 0.500, 100 rows) and “b” (F1 0.500, 100 rows).")


def test_no_class_is_named_when_the_averages_agree():
    assert "is close to" in macro_micro_explanation([[9, 1, 0], [0, 9, 1], [1, 0, 9]])


def test_confusions_are_the_largest_off_diagonal_cells():
    predictions = sample("digits")
    model = predictions.models[0]
    table = sk.confusion_matrix(predictions.truth, model.scores.argmax(axis=1))
    np.fill_diagonal(table, 0)
    largest = confusions(evaluate(predictions, FRESH).summary(Contingency), 5)
    assert [size for *_, size in largest] == sorted(table.ravel())[::-1][:5]
    assert all(table[true, predicted] == size for true, predicted, size in largest)


def test_abstention_starts_at_90_percent_coverage():
    predictions = scored_classes(300, [*"abcd"])
    threshold = abstention_panel(evaluate(predictions, FRESH)).value
    assert np.sum(predictions.models[0].scores.max(axis=1) >= threshold) == 270
