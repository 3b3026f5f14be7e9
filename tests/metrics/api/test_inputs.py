import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import metrics

pytestmark = pytest.mark.filterwarnings("error")

TRUTH, PREDICTED, SCORES = [0, 1, 1, 0, 1], [0, 1, 0, 1, 1], [1, 4, 2, 3, 5]
TABLE = [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1]]


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        tuple,
        lambda values: [[value] for value in values],
        lambda values: pd.Series(values, index=[9, 3, 5, 1, 0]),
        lambda values: pd.DataFrame({"only": values}),
        *(
            lambda values, t=t: pd.Series(values, dtype=t)
            for t in ("Int64", "category", object, "float32", "uint8")
        ),
    ],
)
def test_any_container_gives_the_same_answer(wrap):
    assert metrics.f1_score(wrap(TRUTH), wrap(PREDICTED), sample_weight=wrap([1] * 5)) == pytest.approx(2 / 3)
    assert metrics.roc_auc_score(wrap(TRUTH), wrap(SCORES)) == pytest.approx(5 / 6)
    assert metrics.mean_error(wrap(SCORES), wrap(TRUTH)) == pytest.approx(-2.4)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-128, 127], dtype=np.int8),
        np.array([2**63 + 1, 2**63 + 2], dtype=np.uint64),
        np.array([b"a", b"b"]),
        pd.array(["no", "yes"], dtype="string"),
        pd.array([False, True], dtype="boolean"),
        pd.Categorical(["no", "yes"], categories=["yes", "unused", "no"]),
    ],
)
def test_any_type_of_label_gives_the_same_answer(labels):
    truth, predicted = labels[np.array(TRUTH)], labels[np.array(PREDICTED)]
    assert metrics.confusion_matrix(truth, predicted).tolist() == [[1, 1], [1, 2]]
    assert metrics.break_even_point(truth, SCORES, pos_label=labels[1]) == (2 / 3, 3, True)


def test_booleans_integers_and_whole_floats_are_the_same_labels():
    assert (
        metrics.accuracy_score([True, False], [1.0, 0.0]) == metrics.recall_score([True, False], [1, 0]) == 1
    )


def test_a_sparse_table_of_labels_is_read():
    assert metrics.hamming_loss(sparse.csr_array([[1, 0], [0, 1]]), [[1, 1], [0, 1]]) == 0.25


def test_a_single_class_gives_a_value_where_possible_and_a_reason_otherwise():
    assert metrics.specificity_score(["ham"] * 2, ["ham"] * 2, pos_label="spam") == 1
    assert metrics.log_loss([1, 1], [0.5, 0.5]) == pytest.approx(np.log(2))
    assert metrics.roc_auc_score([0, 0], [1, 2]).reason == "there are no positive rows"
    assert metrics.gini_score(["a", "a"], [1, 2]).reason == "there are no negative rows"


def test_fbeta_rejects_an_unknown_keyword():
    with pytest.raises(TypeError, match="'weights'"):
        metrics.fbeta_score(TRUTH, PREDICTED, beta=2, weights=SCORES)


def test_functions_and_reasons_can_be_sent_to_another_process():
    value = pickle.loads(pickle.dumps(metrics.precision_score))([1, 0], [0, 0])
    assert pickle.loads(pickle.dumps(value)).reason == "no row is flagged"


@pytest.mark.parametrize(
    ("name", "args", "keywords", "cause"),
    [
        ("accuracy_score", ([], []), {}, "y_true is empty"),
        ("accuracy_score", ("abc", "abc"), {}, "y_true is a str"),
        ("accuracy_score", ([0, 1], [0]), {}, "y_true has 2 rows and y_pred has 1"),
        ("accuracy_score", ([0, 1], ["0", "1"]), {}, "mixed types"),
        ("accuracy_score", ([0, "1"], ["0", "1"]), {}, "mixed types"),
        ("accuracy_score", (["a", None], ["a", "b"]), {}, "y_true has a missing value .* position 1"),
        ("accuracy_score", ([np.nan, "a"], ["a", "b"]), {}, "missing value .* position 0"),
        ("accuracy_score", ([0, 1], pd.array([True, None])), {}, "y_pred has a missing value"),
        ("accuracy_score", ([0, 1], np.ma.array([0, 1], mask=[0, 1])), {}, "masked"),
        ("accuracy_score", ([0, 1], [0.2, 0.9]), {}, "y_pred has continuous values"),
        ("accuracy_score", ([[0, 1], [1]], [0, 1]), {}, "different lengths"),
        ("accuracy_score", ([{"a"}, {"b"}], [0, 1]), {}, "contains lists or sets"),
        ("accuracy_score", ([[0, 2], [1, 0]], [[0, 1], [1, 0]]), {}, "only 0 and 1"),
        ("accuracy_score", ([[0, 1], [1, 0]], [0, 1]), {}, "Inconsistent shapes"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [1, -1]}, "negative at position 1"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [0, 0]}, "Every sample_weight is 0"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [1]}, "sample_weight has 1"),
        ("f1_score", ([0, 1, 2], [0, 1, 2]), {}, "3 classes, but average is 'binary'"),
        ("f1_score", (["a", "b"], ["a", "b"]), {}, "pos_label is 1, but the classes are 'a', 'b'"),
        ("f1_score", (["a", "a"], ["a", "a"]), {}, "pos_label is 1"),
        ("f1_score", ([0, 1], [0, 1]), {"average": "mean"}, "Invalid average 'mean'"),
        ("f1_score", ([0, 1], [0, 1]), {"average": "samples"}, "needs multilabel"),
        ("f1_score", ([0, 1], [0, 1]), {"zero_division": 2}, "zero_division must be .* not 2"),
        ("f1_score", (np.eye(2), np.eye(2)), {"average": None, "labels": [2]}, "indices from 0 to 1"),
        ("fbeta_score", ([0, 1], [0, 1]), {"beta": -1}, "beta must be .* not -1"),
        ("confusion_matrix", ([0, 1], [0, 1]), {"labels": [0, 0]}, "duplicates"),
        ("confusion_matrix", ([0, 1], [0, 1]), {"labels": ["0", "1"]}, "mixed types"),
        ("confusion_matrix", ([0, 1], [0, 1]), {"labels": [7, 8]}, "None of the labels"),
        ("roc_auc_score", ([0, 1], [0.1, np.nan]), {}, "y_score has a missing value"),
        ("roc_auc_score", ([0, 1], [0.1, "pending"]), {}, "'pending' at position 1"),
        ("roc_auc_score", ([0, 1, 2], [1, 2, 3]), {}, "Expected two classes"),
        ("roc_auc_score", ([0, 1], TABLE), {}, "multi_class='ovr' or 'ovo'"),
        ("roc_auc_score", ([0, 1], [0, 1]), {"max_fpr": 0}, "max_fpr must be .* not 0"),
        ("break_even_point", ([1, 2], [0.1, 0.2]), {}, "Set pos_label"),
        ("roc_curve", ([0, 1], TABLE), {}, "a 1D array"),
        ("log_loss", ([0, 1], TABLE), {}, "3 score columns for 2 classes"),
        ("log_loss", ([0, 5], TABLE), {"labels": [0, 1, 2]}, "missing from labels: 5"),
        ("top_k_accuracy_score", ([0, 1], TABLE), {"k": 0}, "k must be .* not 0"),
        ("auc", ([0, 2, 1], [0, 1, 1]), {}, "Sort the points"),
        ("r2_score", ([1, 2], [1, np.inf]), {}, "y_pred is infinite at position 1"),
        ("r2_score", (TABLE, TABLE), {"multioutput": [1, 1]}, "each of the 3 outputs"),
        ("adjusted_rand_score", ([], [0]), {}, "labels_true is empty"),
        ("contingency_matrix", ([0], [0]), {"sparse": True}, "not supported"),
        ("log_loss", ([0, 1],), {}, "exactly one of y_proba and y_pred"),
        ("log_loss", ([0, 1], [0, 1]), {"y_pred": [0, 1]}, "exactly one of y_proba and y_pred"),
        ("expected_calibration_error", (np.ones((2, 3)), TABLE), {}, "exactly one class"),
        ("matthews_corrcoef", ([0, 1], [0, 1]), {"replace_undefined_by": "0"}, "a number, not '0'"),
        (
            "class_likelihood_ratios",
            ([0, 1], [0, 1]),
            {"replace_undefined_by": 0},
            "Invalid replace_undefined_by 0",
        ),
        ("class_likelihood_ratios", ([0, 1], [0, 1]), {"replace_undefined_by": {"LR+": 2}}, "a dict with"),
        ("classification_report", ([0, 1], [0, 1]), {"target_names": ["a"]}, "1 target_names for 2"),
        ("classification_report", ([0, 1], [0, 1]), {"digits": -1}, "digits must be .* not -1"),
        ("adjusted_mutual_info_score", ([0], [0]), {"average_method": "mean"}, "Invalid average_method"),
    ],
)
def test_invalid_input_raises_an_error_that_names_the_cause(name, args, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(metrics, name)(*args, **keywords)
