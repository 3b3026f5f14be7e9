"""Both libraries give the same result for the same call, except for the differences listed at the end."""

import inspect
import math
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import metrics
from tests.metrics.problems import KINDS, problem

pytestmark = pytest.mark.filterwarnings("ignore")  # `call_ours` still turns our own warnings into errors.

RATES = ("precision_score", "recall_score", "f1_score", "jaccard_score")
ANY_INPUT = ("accuracy_score", "zero_one_loss", "hamming_loss", "multilabel_confusion_matrix")
SINGLE_LABEL_ONLY = ("balanced_accuracy_score", "matthews_corrcoef", "cohen_kappa_score", "confusion_matrix")
LABEL_TYPES = {
    "integers": np.array([0, 1, 2, 3, 4, 5]),
    "signs": np.array([-1, 1, 7, 300, -90, 10**12]),
    "floats": np.array([0.0, 1.0, 9.0, 4.0, 3.0, 20.0]),
    "strings": np.array(["no", "yes", "NA", "猫", "", "01"]),
}


def call_ours(name, *args, **keywords):
    with warnings.catch_warnings(action="error"):
        return getattr(metrics, name)(*args, **keywords)


def assert_matches_sklearn(name, *args, **keywords):
    results = call_ours(name, *args, **keywords), getattr(sk, name)(*args, **keywords)
    for actual, expected in zip(*(r if isinstance(r, tuple) else (r,) for r in results), strict=True):
        if expected is None:
            assert actual is None
        else:
            assert np.shape(actual) == np.shape(expected), (name, keywords)
            np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12, err_msg=f"{name} {keywords}")


def kinds_and_label_types(test):
    """Cover every kind of data and every type of label, without running all of their combinations."""
    label_types = ["integers", "strings", "signs", "strings", "floats", "integers"]
    return pytest.mark.parametrize(("kind", "label_type"), list(zip(KINDS, label_types, strict=True)))(test)


@kinds_and_label_types
def test_binary_predictions(kind, label_type):
    rows, names = problem("binary", kind), LABEL_TYPES[label_type]
    arrays, weights = (names[rows.truth * 1], names[rows.predicted * 1]), {"sample_weight": rows.weights}
    for name in ANY_INPUT + SINGLE_LABEL_ONLY:
        assert_matches_sklearn(name, *arrays, **weights)
    for positive in names[:2].tolist():
        for name in RATES:
            assert_matches_sklearn(name, *arrays, pos_label=positive, **weights)
    for beta in (0, 0.5, 2, math.inf):
        assert_matches_sklearn("fbeta_score", *arrays, beta=beta, pos_label=names[1], **weights)

    (specificity, fpr), (fnr, _) = sk.confusion_matrix(*arrays, normalize="true", **weights)
    npv = sk.precision_score(*arrays, pos_label=names[0], **weights)
    extra_rates = (
        "specificity_score",
        "false_positive_rate",
        "false_negative_rate",
        "negative_predictive_value",
    )
    actual = [call_ours(name, *arrays, pos_label=names[1], **weights) for name in extra_rates]
    assert actual == pytest.approx([specificity, fpr, fnr, npv])


@kinds_and_label_types
def test_binary_scores(kind, label_type):
    rows, names = problem("binary", kind), LABEL_TYPES[label_type]
    truth, weights = names[rows.truth * 1], {"sample_weight": rows.weights}
    for max_fpr in (None, 0.13, 1):
        assert_matches_sklearn("roc_auc_score", truth, rows.scores, max_fpr=max_fpr, **weights)
    gini = 2 * sk.roc_auc_score(truth, rows.scores, **weights) - 1
    assert metrics.gini_score(truth, rows.scores, **weights) == pytest.approx(gini)
    for positive in names[:2].tolist():
        assert_matches_sklearn(
            "average_precision_score", truth, rows.scores - 0.5, pos_label=positive, **weights
        )
        assert_matches_sklearn(
            "brier_score_loss", truth, rows.scores.astype(float), pos_label=positive, **weights
        )
        for name in ("roc_curve", "precision_recall_curve"):
            for drop in (False, True):
                assert_matches_sklearn(
                    name, truth, rows.scores, pos_label=positive, drop_intermediate=drop, **weights
                )
    scores = rows.scores.astype(float)
    for table in (scores, np.column_stack([1 - scores, scores])):
        assert_matches_sklearn("log_loss", truth, table, **weights)
        assert_matches_sklearn("log_loss", truth, table, normalize=False, **weights)
        assert_matches_sklearn(
            "brier_score_loss", truth, table, pos_label=names[1].item(), scale_by_half=False, **weights
        )


@kinds_and_label_types
def test_multiclass_predictions(kind, label_type):
    rows, names = problem("multiclass", kind), LABEL_TYPES[label_type]
    arrays, weights = (names[rows.truth], names[rows.predicted]), {"sample_weight": rows.weights}
    for name in ANY_INPUT + SINGLE_LABEL_ONLY:
        assert_matches_sklearn(name, *arrays, **weights)
    assert_matches_sklearn("balanced_accuracy_score", *arrays, adjusted=True, **weights)
    assert_matches_sklearn("accuracy_score", *arrays, normalize=False, **weights)
    assert_matches_sklearn("zero_one_loss", *arrays, normalize=False, **weights)
    for labels in (None, [*names[[4, 0, 2]].tolist(), "absent" if label_type == "strings" else 77]):
        assert_matches_sklearn("multilabel_confusion_matrix", *arrays, labels=labels, **weights)
        for normalize in ("true", "pred", "all"):
            assert_matches_sklearn("confusion_matrix", *arrays, labels=labels, normalize=normalize, **weights)
        for cost in (None, "linear", "quadratic"):
            assert_matches_sklearn("cohen_kappa_score", *arrays, labels=labels, weights=cost, **weights)
        for average in ("micro", "macro", "weighted"):
            assert_matches_sklearn(
                "precision_recall_fscore_support", *arrays, labels=labels, average=average, **weights
            )
        assert_matches_sklearn(
            "precision_recall_fscore_support", *arrays, beta=2, labels=labels, zero_division=1, **weights
        )


@pytest.mark.parametrize("kind", ["plain", "weights", "counts", "rare"])
def test_multiclass_scores(kind):
    rows = problem("multiclass", kind)
    arrays, weights = (
        (np.sort(LABEL_TYPES["strings"])[rows.truth], rows.scores),
        {"sample_weight": rows.weights},
    )
    for average in ("macro", "weighted", "micro", None):
        assert_matches_sklearn("roc_auc_score", *arrays, multi_class="ovr", average=average, **weights)
        assert_matches_sklearn("average_precision_score", *arrays, average=average, **weights)
    for average in ("macro", "weighted"):
        assert_matches_sklearn("roc_auc_score", *arrays, multi_class="ovo", average=average)
    for k in (1, 3):
        assert_matches_sklearn("top_k_accuracy_score", *arrays, k=k, normalize=k == 1, **weights)
    for name in ("log_loss", "brier_score_loss"):
        assert_matches_sklearn(name, *arrays, **weights)
        assert_matches_sklearn(name, np.eye(6)[rows.truth], rows.scores, **weights)


@pytest.mark.parametrize("kind", ["ties", "weights"])
def test_multilabel(kind):
    rows = problem("multilabel", kind, rows=40)
    rows = rows.take(rows.truth.any(axis=1) & ~rows.truth.all(axis=1))
    arrays, weights = (rows.truth * 1, rows.predicted), {"sample_weight": rows.weights}
    for name in ANY_INPUT:
        assert_matches_sklearn(name, *arrays, **weights)
    assert_matches_sklearn("accuracy_score", *arrays, normalize=False, **weights)
    assert_matches_sklearn("multilabel_confusion_matrix", *arrays, samplewise=True, labels=[4, 1], **weights)
    for average in ("micro", "macro", "weighted", "samples", None):
        assert_matches_sklearn("precision_recall_fscore_support", *arrays, average=average, **weights)
        assert_matches_sklearn(
            "jaccard_score", *arrays, average=average, labels=[3, 0], zero_division=0, **weights
        )
        assert_matches_sklearn("roc_auc_score", rows.truth, rows.scores, average=average, **weights)
        assert_matches_sklearn("average_precision_score", rows.truth, rows.scores, average=average, **weights)


@pytest.mark.parametrize("zero_division", [0, 1, np.nan])
def test_zero_division_matches_scikit_learn(zero_division):
    tables = [[1, 0, 0], [0, 0, 0], [1, 0, 0]], [[0, 1, 0], [0, 0, 0], [0, 0, 0]]
    for arrays, averages in [
        (([0, 0], [0, 0]), ["binary"]),
        (([0, 1], [0, 0]), ["binary"]),
        (([0, 1, 2, 2], [0, 0, 3, 0]), ["macro", "weighted", None]),
        (tables, ["macro", "weighted", "micro", "samples", None]),
        ((np.zeros((3, 3)), tables[1]), ["macro", "weighted", "micro"]),
    ]:
        for average in averages:
            assert_matches_sklearn(
                "precision_recall_fscore_support", *arrays, average=average, zero_division=zero_division
            )


@pytest.mark.parametrize("kind", ["ties", "weights"])
def test_regression(kind):
    rows = problem("regression", kind)
    truth, predicted = rows.truth.reshape(-1, 3), rows.predicted.reshape(-1, 3)
    weights = {"sample_weight": None if rows.weights is None else rows.weights[:50]}
    for name in (
        *(
            "mean_squared_error",
            "root_mean_squared_error",
            "mean_squared_log_error",
            "root_mean_squared_log_error",
        ),
        *("mean_absolute_error", "median_absolute_error", "mean_absolute_percentage_error"),
        *("r2_score", "explained_variance_score"),
    ):
        assert_matches_sklearn(name, truth[:, 0], predicted[:, :1], **weights)
        for multioutput in ("uniform_average", "raw_values", [1, 0, 3]):
            assert_matches_sklearn(name, truth, predicted, multioutput=multioutput, **weights)
    assert_matches_sklearn("r2_score", truth, predicted, multioutput="variance_weighted", **weights)
    assert_matches_sklearn("max_error", rows.truth, rows.predicted)


@pytest.mark.parametrize("label_type", LABEL_TYPES)
def test_clustering(label_type):
    rows = problem("clustering", "rare")
    arrays = LABEL_TYPES[label_type][rows.truth], rows.predicted % 4 - 1
    for name in (
        *("mutual_info_score", "rand_score", "adjusted_rand_score", "fowlkes_mallows_score"),
        *(
            "homogeneity_score",
            "completeness_score",
            "homogeneity_completeness_v_measure",
            "pair_confusion_matrix",
        ),
    ):
        assert_matches_sklearn(name, *arrays)
    assert_matches_sklearn("v_measure_score", *arrays, beta=2)
    for method in ("arithmetic", "geometric", "min", "max"):
        assert_matches_sklearn("normalized_mutual_info_score", *arrays, average_method=method)
        assert_matches_sklearn("adjusted_mutual_info_score", *arrays, average_method=method)
    table = sk.cluster.contingency_matrix(*arrays)
    assert metrics.contingency_matrix(*arrays).tolist() == table.tolist()
    assert_matches_sklearn("mutual_info_score", None, None, contingency=table)


def test_every_keyword_of_scikit_learn_is_in_the_signature():
    for name in set(metrics.__all__) & {*sk.__all__, *sk.cluster.__all__} - {"entropy"}:
        reference = inspect.signature(getattr(sk, name, None) or getattr(sk.cluster, name)).parameters
        assert set(reference) <= set(inspect.signature(getattr(metrics, name)).parameters), name


def assert_same_report(*arrays, **keywords):
    assert call_ours("classification_report", *arrays, **keywords) == sk.classification_report(
        *arrays, **keywords
    )
    actual = call_ours("classification_report", *arrays, output_dict=True, **keywords)
    expected = sk.classification_report(*arrays, output_dict=True, **keywords)
    assert list(actual) == list(expected)
    for heading, line in expected.items():
        assert actual[heading] == pytest.approx(line)


@pytest.mark.parametrize("label_type", LABEL_TYPES)
def test_report_of_classes(label_type):
    rows, names = problem("multiclass", "plain"), LABEL_TYPES[label_type]
    arrays = names[rows.truth], names[rows.predicted]
    assert_same_report(*arrays)
    assert_same_report(*arrays, sample_weight=np.arange(len(rows.truth)) % 4 / 2, digits=14, zero_division=0)
    assert_same_report(*arrays, labels=names[[4, 0]], target_names=["a name longer than any heading", "b"])
    assert_same_report(
        *arrays, labels=[*names[::-1], "absent" if label_type == "strings" else 77], zero_division=1
    )


def test_report_of_booleans_and_of_label_sets():
    assert_same_report([True, False, True], [1, 0, 0])
    rows = problem("multilabel", "ties", rows=40)
    for labels in (None, [3, 0]):
        assert_same_report(rows.truth * 1, rows.predicted * 1, labels=labels, digits=5, zero_division=0)


def test_a_report_marks_undefined_values():
    assert "1  undefined      0.00" in call_ours("classification_report", [0, 1], [0, 0])
    report = call_ours("classification_report", [0, 1], [0, 0], output_dict=True)
    assert report["1"]["precision"].reason == "no row is flagged"


@pytest.mark.parametrize("fill_value", [np.nan, 1, {"LR+": np.inf, "LR-": 0.5}])
def test_likelihood_ratio_replacements_match_scikit_learn(fill_value):
    for truth in ([0, 0, 1, 1], [0, 0, 0, 0], [1, 1, 1, 1]):
        for predicted in ([0, 1, 1, 1], [0, 0, 0, 1], [0, 0, 0, 0], [1, 1, 1, 1]):
            assert_matches_sklearn(
                "class_likelihood_ratios", truth, predicted, labels=[0, 1], replace_undefined_by=fill_value
            )


@pytest.mark.parametrize("name", ["r2_score", "explained_variance_score"])
def test_force_finite_scores_a_constant_truth(name):
    truth, predicted = [[1, 1, 1, 1], [1, 1, 1, 3]], [[1, 2, 1, 1], [1, 2, 2, 2]]
    for multioutput in ("raw_values", "uniform_average", "variance_weighted", [1, 2, 3, 4]):
        assert_matches_sklearn(name, truth, predicted, multioutput=multioutput, force_finite=True)
    assert_matches_sklearn("r2_score", truth, predicted, multioutput=None, force_finite=True)
    assert math.isnan(call_ours(name, [1], [1], force_finite=True))


def test_losses_of_rows_with_several_true_labels_or_none():
    truth, scores = [[1, 1, 0], [0, 0, 0], [0, 1, 0]], [[0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [1, 0, 0]]
    for weights in (None, [1, 2, 0.5]):
        assert_matches_sklearn("brier_score_loss", truth, scores, sample_weight=weights)
        for normalize in (True, False):
            assert_matches_sklearn(
                "log_loss", truth, y_pred=scores, sample_weight=weights, normalize=normalize
            )


@pytest.mark.parametrize("empty", [[], np.array([]), pd.Series([], dtype=int)])
def test_two_empty_partitions_are_identical(empty):
    for name in ("rand_score", "adjusted_rand_score", "adjusted_mutual_info_score", "pair_confusion_matrix"):
        assert_matches_sklearn(name, empty, empty)
    assert_matches_sklearn("homogeneity_completeness_v_measure", empty, empty)
    assert metrics.contingency_matrix(empty, empty).shape == (0, 0)


@pytest.mark.parametrize("keywords", [{"sparse": False}, {"eps": 0.5}, {"dtype": np.float32}])
def test_keywords_of_the_contingency_matrix(keywords):
    arrays = [0, 0, 1], [5, 6, 6]
    actual, expected = (
        call_ours("contingency_matrix", *arrays, **keywords),
        sk.cluster.contingency_matrix(*arrays, **keywords),
    )
    assert (actual.tolist(), actual.dtype) == (expected.tolist(), expected.dtype)


def test_auc_of_points_in_either_direction():
    assert_matches_sklearn("auc", [0, 0.2, 0.2, 1], [0, 0.5, 0.7, 1])
    assert_matches_sklearn("auc", [1, 0.4, 0], [0.3, 0.5, 1])


@pytest.mark.parametrize("scores", [[0.2, 0.4, 0.7, 0.9], [-2, 0.4, 0.7, -3]])
def test_top_one_of_a_single_column(scores):
    assert_matches_sklearn("top_k_accuracy_score", [0, 1, 1, 1], scores, k=1)


def test_functions_that_scikit_learn_lacks_match_manual_calculations():
    truth, predicted = [1, 2, 4, -3], [2, 1, 8, -3]
    assert metrics.mean_error(truth, predicted) == 1
    assert metrics.weighted_absolute_percentage_error(truth, predicted) == 0.6
    assert metrics.spearman_corrcoef(truth, predicted) == pytest.approx(1 - 6 * 2 / (4 * 15))
    assert metrics.purity_score(list("aabbb"), [0, 0, 0, 1, 1]) == 0.8
    assert metrics.entropy(list("aabc")) == pytest.approx(1.5 * math.log(2))


NAN = math.nan
ONE_EMPTY_ROW = [[1, 1], [0, 0]]
ONE_EMPTY_LABEL = [[1, 0], [1, 0]]
SHUFFLED_COLUMNS = pd.DataFrame({"b": [0.2, 0.8], "a": [0.8, 0.2]})

# docs/metrics.md explains each of these.
INTENDED_DIFFERENCES = [
    # function, arguments, keywords, ours (a reason where it is undefined), scikit-learn's
    ("precision_score", ([0, 1], [0, 0]), {}, "no row is flagged", 0),
    ("recall_score", ([0, 0], [0, 1]), {}, "there are no positive rows", 0),
    ("f1_score", ([0, 0], [0, 0]), {}, "no row is positive or flagged", 0),
    ("precision_score", ([0, 1], [0, 0]), {"average": None}, [0.5, NAN], [0.5, 0]),
    ("matthews_corrcoef", ([0, 1], [1, 1]), {}, "the predictions contain only one class", 0),
    ("average_precision_score", ([0, 0], [0.1, 0.2]), {}, "there are no positive rows", 0),
    ("average_precision_score", (ONE_EMPTY_LABEL, ONE_EMPTY_LABEL), {}, 1, 0.5),
    ("roc_auc_score", ([[1, 0], [0, 0]], [[1, 0], [0, 0]]), {}, 1, NAN),
    ("f1_score", (ONE_EMPTY_ROW, ONE_EMPTY_ROW), {"average": "samples"}, 1, 0.5),
    ("f1_score", (ONE_EMPTY_LABEL, ONE_EMPTY_LABEL), {"average": "macro"}, 1, 0.5),
    ("f1_score", ([0, 1, 2], [0, 1, 2]), {"average": "macro", "sample_weight": [1, 1, 0]}, 1, 2 / 3),
    ("top_k_accuracy_score", ([0], [[0.4, 0.4, 0.2]]), {"k": 1, "labels": [0, 1, 2]}, 0.5, 0),
    ("log_loss", ([0, 1], [-0.5, 2]), {}, "outside the range 0 to 1", ValueError),
    ("brier_score_loss", ([0, 1], [-0.5, 2]), {}, "outside the range 0 to 1", ValueError),
    ("log_loss", ([0, 1], [[0.9, 0.9], [0.9, 0.9]]), {}, "do not sum to 1", -math.log(0.9)),
    ("log_loss", ([0, 1], np.float32([1, 1])), {}, 26 * math.log(2), 11.5 * math.log(2)),
    ("log_loss", (["a", "b"], SHUFFLED_COLUMNS), {}, -math.log(0.8), -math.log(0.2)),
    (
        "log_loss",
        (["a", "b"], [[0.2, 0.8], [0.8, 0.2]]),
        {"labels": ["b", "a"]},
        -math.log(0.8),
        -math.log(0.2),
    ),
    ("roc_auc_score", ([0, 1], [-math.inf, math.inf]), {}, 1, ValueError),
    ("roc_auc_score", ([0, 1, 2], np.eye(3) * 5), {"multi_class": "ovr"}, 1, ValueError),
    ("mean_absolute_percentage_error", ([0, 1], [1, 1]), {}, "the true value is 0 in 1 row", 2.0**51),
    ("root_mean_squared_log_error", ([0, 1], [-1, 1]), {}, "-1 or less in 1 row", ValueError),
    ("r2_score", ([1, 1], [1, 2]), {}, "the true values are constant", 0),
    ("r2_score", ([1, 1], [1, 2]), {"force_finite": False}, "the true values are constant", -math.inf),
    ("fowlkes_mallows_score", ([0, 1, 2], [0, 0, 1]), {}, "in its own class or its own cluster", 0),
]


@pytest.mark.parametrize(("name", "args", "keywords", "expected", "reference"), INTENDED_DIFFERENCES)
def test_intended_difference(name, args, keywords, expected, reference):
    actual = call_ours(name, *args, **keywords)
    if isinstance(expected, str):
        assert math.isnan(actual) and expected in actual.reason
    else:
        np.testing.assert_allclose(actual, expected)
    if reference is ValueError:
        with pytest.raises(ValueError):
            getattr(sk, name)(*args, **keywords)
    else:
        np.testing.assert_allclose(getattr(sk, name)(*args, **keywords), reference, rtol=1e-6)
