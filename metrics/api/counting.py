"""Validation and counting of predicted classes or label sets, shared by the classification metrics."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.inputs import as_array, as_weights, check_same_length, check_same_shape
from metrics.api.labels import as_indicators, check_labels, encode_classes, format_labels, sorted_labels
from metrics.class_counts import ClassCounts
from metrics.contingency import Contingency
from metrics.multilabel import LabelSets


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


def dense_confusion_matrix(
    y_true: ArrayLike, y_pred: ArrayLike, labels: Any, sample_weight: ArrayLike | None
) -> np.ndarray:
    chosen = [] if labels is None else check_labels(labels)
    classes, table = class_table(y_true, y_pred, sample_weight, chosen)
    size = len(chosen or classes)
    if not table.class_counts.present[:size].any():
        raise ValueError(
            f"None of the labels appears in the data. The classes are {format_labels(classes[size:])}."
        )
    inside = (table.rows < size) & (table.columns < size)
    return Contingency(table.rows[inside], table.columns[inside], table.cells[inside], (size, size)).dense()
