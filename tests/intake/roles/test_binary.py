"""Reading a binary task: the positive class, the scores and the predicted labels."""

import numpy as np
import pytest

from dashboard.errors import InputError
from dashboard.intake.roles.binary_scores import invert_scores
from tests.intake.synthetic import (
    codes,
    confidence,
    finding_texts,
    from_text,
    loaded,
    named_labels,
    p,
    p2,
    q,
    y,
    y_pred,
    y_pred2,
)

SCORES = [0.9, 0.2, 0.4]


@pytest.mark.parametrize(
    ("truth", "score", "classes"),
    [
        ([1, 1, 0], "score", ("0", "1")),
        (["Yes", "Yes", "No"], "score", ("No", "Yes")),
        (["是", "是", "否"], "score", ("否", "是")),
        (["Y", "Y", "N"], "score", ("N", "Y")),
        (["F", "F", "M"], "score", ("F", "M")),
        ([1, 1, -1], "score", ("-1", "1")),
        (["defect", "defect", "no"], "score", ("no", "defect")),
        (["stay", "stay", "leave"], "score", ("stay", "leave")),
        (["stay", "stay", "leave"], "p_stay", ("leave", "stay")),
        ([1, 0, 0], "prob_0", ("1", "0")),
        (["FALSE"] * 3, "score", ("FALSE", "TRUE")),
        ([1] * 3, "score", ("0", "1")),
        (["cat"] * 3, "score", ("not cat", "cat")),
    ],
)
def test_positive_class_comes_from_the_header_then_convention_then_frequency(truth, score, classes):
    predictions = loaded({"actual": truth, score: SCORES})
    assert (predictions.classes, predictions.roles.positive) == (classes, classes[1])
    assert predictions.truth.tolist() == [str(label) == classes[1] for label in truth]
    assert predictions.models[0].scores.tolist() == SCORES


def test_minority_class_is_found_using_the_count_column():
    columns = {"actual": ["a", "a", "b"], "score": SCORES, "n": [1, 1, 50]}
    assert (loaded(columns).roles.positive, loaded(columns, count="n").roles.positive) == ("b", "a")


def test_single_class_file_loads_with_a_warning_and_either_positive_class():
    columns = {"label": ["cat"] * 3, "p_cat": SCORES, "p_dog": [0.1, 0.8, 0.6]}
    predictions = loaded(columns, positive="dog")
    assert (predictions.classes, predictions.models[0].scores.tolist()) == (("cat", "dog"), [0.1, 0.8, 0.6])
    assert "one-class" in codes(predictions)


@pytest.mark.parametrize(
    ("columns", "expected", "is_reported"),
    [
        ({"score": p}, p, False),
        ({"p0": q, "p1": p}, q, False),
        ({"prob_1": p}, q, True),
        ({"prediction_label": y_pred, "prediction_score": confidence}, q, True),
    ],
)
def test_changing_the_positive_class_inverts_only_scores_whose_class_is_known(columns, expected, is_reported):
    predictions = loaded({"y": y, **columns}, positive="0")
    np.testing.assert_array_equal(predictions.truth, y == 0)
    np.testing.assert_array_equal(predictions.models[0].scores, expected)
    assert bool({"inverted-scores", "confidence-scores"} & set(codes(predictions))) == is_reported


def test_confidence_is_converted_at_any_threshold_and_as_a_percentage():
    flagged = (p >= 0.3).astype(int)
    low = loaded({"y": y, "prediction_label": flagged, "prediction_score": np.where(flagged, p, q)})
    percent = loaded({"y": y, "pred": y_pred, "confidence": (100 * confidence).round(2)})
    np.testing.assert_array_equal(low.models[0].scores, p)
    np.testing.assert_array_equal(percent.models[0].scores, (100 * p).round(2))


def test_high_probabilities_with_a_high_threshold_are_not_a_confidence():
    high = 0.5 + p / 2
    np.testing.assert_array_equal(loaded({"y": y, "pred": y_pred, "prob": high}).models[0].scores, high)


def test_two_logits_are_scored_by_their_difference():
    predictions = loaded({"label": [0, 1, 1], "logit_0": [2.0, 1.5, -1.0], "logit_1": [3.0, 2.75, -0.5]})
    assert predictions.models[0].scores.tolist() == [1.0, 1.25, 0.5]


def test_score_is_inverted_if_its_labels_show_it_is_for_the_negative_class():
    predictions = loaded(
        {"actual": named_labels(y, "a", "b"), "pred": named_labels(y_pred, "a", "b"), "score": q}
    )
    np.testing.assert_array_equal(predictions.models[0].scores, p)
    assert predictions.roles.positive == "b"
    assert "'score' is the score for 'a', so it was inverted" in finding_texts(predictions)


def test_labels_that_only_anticorrelate_with_the_score_give_a_warning():
    predictions = loaded(
        {"actual": named_labels(y, "a", "b"), "pred": named_labels(y_pred2, "a", "b"), "score": q}
    )
    np.testing.assert_array_equal(predictions.models[0].scores, q)
    assert predictions.roles.positive == "b" and "a high score from 'score' means 'a'" in finding_texts(
        predictions
    )


def test_flip_inverts_only_the_named_models():
    columns = {"y": [1, 0, 1], "a_score": [0.9, 0.7, 0.1], "b_score": [3, -2, 0.5], "c_score": SCORES}
    models = loaded(columns, flipped=("a_score", "b_score")).models
    assert [model.scores.tolist() for model in models] == [[0.1, 0.3, 0.9], [-3, 2, -0.5], SCORES]


def test_inverting_probabilities_preserves_ties_and_creates_none():
    rng = np.random.default_rng(0)
    scores = np.concatenate([[0, 0, 1, 0.1, np.nextafter(0.1, 1), 1e-20, 1e-20], rng.random(500) ** 40])
    result = invert_scores(scores)
    np.testing.assert_array_equal(np.sign(result[:, None] - result), -np.sign(scores[:, None] - scores))
    np.testing.assert_allclose(result, 1 - scores, atol=1e-12)
    assert (result.min(), result.max()) == (0, 1)


def test_choosing_one_column_of_a_model_selects_only_its_partner():
    columns = {"y": y, "rf_pred": y_pred, "rf_proba": p, "svm_pred": y_pred2, "svm_proba": p2}
    assert loaded(columns, scores=("svm_proba",)).roles.predicted == ("svm_pred",)
    assert loaded(columns, predicted=("rf_pred",)).roles.scores == ("rf_proba",)
    assert loaded(columns, predicted=()).roles.scores == ("rf_proba", "svm_proba")
    assert (
        loaded({"y": y, "pred": y_pred, "a_prob": p, "b_prob": p2}, scores=("b_prob",)).roles.predicted == ()
    )


def test_labels_of_one_model_are_not_paired_with_scores_of_another():
    assert [model.name for model in loaded({"y": y, "rf_proba": p, "svm_pred": y_pred2}).models] == [
        "rf_proba",
        "svm_pred",
    ]


def test_error_for_text_in_a_score_names_the_column_row_and_cell():
    with pytest.raises(InputError, match=r"'score' has text in row 3 \('pending'\)"):
        from_text("label,score\n1,0.9\n0,pending\n0,0.2\n1,0.7\n")


def test_score_column_of_text_is_reported():
    with pytest.raises(InputError, match=r"'score' has text in row 2 \('high'\)"):
        from_text("label,score\n1,high\n0,low\n0,low\n1,medium\n")


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"positive": "c"}, "no class 'c'.*'a' and 'b'"),
        ({"task": "binary", "truth": ("kind",)}, "there are 3"),
    ],
)
def test_option_that_conflicts_with_the_classes_is_explained(roles, message):
    with pytest.raises(InputError, match=message):
        loaded({"actual": ["a", "b", "a"], "kind": ["x", "y", "z"], "score": SCORES}, **roles)
