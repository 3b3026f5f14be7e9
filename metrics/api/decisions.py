"""Metrics that summarise predicted classes or predicted label sets."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metrics import multiclass, multilabel
from metrics.api.inputs import (
    as_array,
    as_weights,
    check_option,
    check_same_length,
    check_same_shape,
    total_weight,
)
from metrics.api.labels import as_indicators, check_labels, encode_classes, format_labels, sorted_labels
from metrics.api.ordinal import declared_order
from metrics.class_counts import ClassCounts
from metrics.contingency import Contingency
from metrics.counts import ONE_TRUE_CLASS, SINGLE_CLASS
from metrics.multilabel import LabelSets
from metrics.undefined import Undefined, ratio, replace_undefined


def class_table(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None, first: Sequence[Any] = ()
) -> tuple[list[Any], Contingency]:
    """Return the classes and their contingency table: those in `first`, and then the rest in sorted order."""
    truth, predicted = encode_classes(y_true, "y_true"), encode_classes(y_pred, "y_pred")
    check_same_length(truth.codes, predicted.codes, "y_true", "y_pred")
    seen = sorted_labels(truth.classes + predicted.classes, "y_true and y_pred")
    sorted_labels([*seen[:1], *first], "the data and `labels`")
    classes = list(dict.fromkeys([*first, *seen]))
    size, weights = len(classes), as_weights(sample_weight, truth.codes)
    return classes, Contingency.of(truth.codes_in(classes), predicted.codes_in(classes), size, size, weights)


def indicator_matrices(
    truth: np.ndarray, predicted: np.ndarray, labels: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Return two boolean indicator matrices, restricted to the column indices in `labels`."""
    check_same_shape(truth, predicted, "y_true", "y_pred")
    truth, predicted = as_indicators(truth, "y_true"), as_indicators(predicted, "y_pred")
    if labels is None:
        return truth, predicted
    columns = check_labels(labels)
    if not all(type(column) is int and 0 <= column < truth.shape[1] for column in columns):
        raise ValueError(
            f"labels must be column indices from 0 to {truth.shape[1] - 1}, not {format_labels(columns)}."
        )
    return truth[:, columns], predicted[:, columns]


class Summary(NamedTuple):
    table: Contingency | LabelSets
    """A contingency table for single-label input, or label sets for multilabel input."""
    classes: list[Any]
    """The classes in `labels`, or all classes. For multilabel input, these are column indices."""
    counts: ClassCounts
    """The one-vs-rest counts of each of `classes`."""


def summarise(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None, labels: Any = None
) -> Summary:
    """Validate and count single-label or multilabel predictions."""
    truth, predicted = as_array(y_true, "y_true", table=True), as_array(y_pred, "y_pred", table=True)
    chosen = [] if labels is None else check_labels(labels)
    if max(truth.ndim, predicted.ndim) == 2:
        sets = LabelSets.of(*indicator_matrices(truth, predicted, labels), as_weights(sample_weight, truth))
        return Summary(sets, chosen or list(range(truth.shape[1])), sets.class_counts)
    classes, table = class_table(truth, predicted, sample_weight, chosen)
    return Summary(table, chosen or classes, table.class_counts.take(np.arange(len(chosen or classes))))


def _matrix(y_true: ArrayLike, y_pred: ArrayLike, labels: Any, sample_weight: ArrayLike | None) -> np.ndarray:
    chosen = [] if labels is None else check_labels(labels)
    classes, table = class_table(y_true, y_pred, sample_weight, chosen)
    size = len(chosen or classes)
    if not table.class_counts.present[:size].any():
        raise ValueError(
            f"None of the labels appears in the data. The classes are {format_labels(classes[size:])}."
        )
    inside = (table.rows < size) & (table.columns < size)
    return Contingency(table.rows[inside], table.columns[inside], table.cells[inside], (size, size)).dense()


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: str | None = None,
) -> np.ndarray:
    """True classes down and predicted ones across. Normalised, an empty row or column stays 0."""
    axes = {"true": 1, "pred": 0, "all": None}
    check_option(normalize, (*axes, None), "normalize")
    matrix = _matrix(y_true, y_pred, labels, sample_weight)
    if normalize is None:
        return matrix
    sums = matrix.sum(axis=axes[normalize], keepdims=True)
    return np.divide(matrix, sums, out=np.zeros(matrix.shape), where=sums > 0)


def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> np.ndarray:
    """[[tn, fp], [fn, tp]] for each class or label, or with `samplewise` for each row."""
    weights = None
    if samplewise:
        truth, predicted = as_array(y_true, "y_true", table=True), as_array(y_pred, "y_pred", table=True)
        if truth.ndim == 1:
            raise ValueError("samplewise requires multilabel input. Pass one 0/1 column per label.")
        truth, predicted = indicator_matrices(truth, predicted, labels)
        counts, weights = ClassCounts.of(truth.T, predicted.T), as_weights(sample_weight, truth)
    else:
        counts = summarise(y_true, y_pred, sample_weight, labels).counts
    matrices = np.column_stack([counts.tn, counts.fp, counts.fn, counts.tp]).reshape(-1, 2, 2)
    return matrices if weights is None else matrices * weights[:, None, None]


def accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """Share, or number, of the rows predicted rightly. A multilabel row needs all its labels right."""
    summary, _, counts = summarise(y_true, y_pred, sample_weight)
    if isinstance(summary, Contingency):
        return multiclass.accuracy(summary) if normalize else float(counts.tp.sum())
    correct = summary.row_counts.fp + summary.row_counts.fn == 0
    return multilabel.subset_accuracy(summary) if normalize else float(summary.row_weights[correct].sum())


def zero_one_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """Share, or number, of the rows predicted wrongly."""
    correct = accuracy_score(y_true, y_pred, normalize=normalize, sample_weight=sample_weight)
    return max((1 if normalize else total_weight(sample_weight, y_true)) - correct, 0.0)


def hamming_loss(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Share of the label decisions that are wrong."""
    summary, _, counts = summarise(y_true, y_pred, sample_weight)
    if isinstance(summary, LabelSets):
        return multilabel.hamming_loss(summary)
    return float(counts.fn.sum() / counts.positives.sum())


def balanced_accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    adjusted: bool = False,
    replace_undefined_by: float = math.nan,
) -> float:
    """Mean recall of the true classes; `adjusted` so that chance is 0."""
    table = class_table(y_true, y_pred, sample_weight)[1]
    score, classes = multiclass.balanced_accuracy(table), int(np.count_nonzero(table.true_sizes))
    if adjusted:
        score = ratio(classes * score - 1, classes - 1, if_empty=ONE_TRUE_CLASS)
    return replace_undefined(score, replace_undefined_by)


def matthews_corrcoef(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Correlation between the true and the predicted class."""
    table = class_table(y_true, y_pred, sample_weight)[1]
    return replace_undefined(multiclass.mcc(table), replace_undefined_by)


def _weighted_kappa(matrix: np.ndarray, power: int) -> float:
    if not matrix.any():
        return Undefined("no row has both of its classes in `labels`")
    ranks = np.arange(len(matrix))
    distance = np.abs(ranks[:, None] - ranks)
    cost = (distance > 0) * distance**power
    expected = matrix.sum(axis=1) @ cost @ matrix.sum(axis=0) / matrix.sum()
    return ratio(expected - np.sum(cost * matrix), expected, if_empty=SINGLE_CLASS)


def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: str | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Agreement above chance. With `weights`, a disagreement costs its distance in the order of classes.

    That order is `labels`, or else the one that ordered categories declare, or else the sorted one.
    """
    powers = {None: 0, "linear": 1, "quadratic": 2}
    check_option(weights, powers, "weights")
    if labels is None and weights is not None:
        labels = declared_order(y1=y1, y2=y2)
    if labels is None and weights is None:
        kappa = multiclass.kappa(class_table(y1, y2, sample_weight)[1])
    else:
        kappa = _weighted_kappa(_matrix(y1, y2, labels, sample_weight).astype(np.float64), powers[weights])
    return replace_undefined(kappa, replace_undefined_by)
