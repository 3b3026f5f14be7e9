"""Metrics that summarise predicted classes or predicted label sets."""

import math

import numpy as np
from numpy.typing import ArrayLike

from metrics import multiclass, multilabel
from metrics.api.counting import class_table, dense_confusion_matrix, indicator_matrices, summarise
from metrics.api.inputs import as_array, as_weights, check_option, total_weight
from metrics.api.ordinal import declared_order
from metrics.class_counts import ClassCounts
from metrics.contingency import Contingency
from metrics.counts import ONE_TRUE_CLASS, SINGLE_CLASS
from metrics.multilabel import LabelSets
from metrics.undefined import Undefined, ratio, replace_undefined


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: str | None = None,
) -> np.ndarray:
    """Count the samples in each combination of true and predicted class.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True class labels.
    y_pred : array-like of shape (n_samples,)
        Predicted class labels.
    labels : array-like of shape (n_classes,), default=None
        The classes to include, in order. By default, all classes in sorted order.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    normalize : {"true", "pred", "all"}, default=None
        Divide by the row totals, the column totals or the grand total. An empty row or column stays 0.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        The counts, with true classes as rows and predicted classes as columns.

    Examples
    --------
    >>> from metrics import confusion_matrix
    >>> confusion_matrix(["ham", "ham", "ham", "spam"], ["ham", "ham", "spam", "spam"])
    array([[2, 1],
           [0, 1]])
    """
    axes = {"true": 1, "pred": 0, "all": None}
    check_option(normalize, (*axes, None), "normalize")
    matrix = dense_confusion_matrix(y_true, y_pred, labels, sample_weight)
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
    """Compute a one-vs-rest confusion matrix for each class or label.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    labels : array-like, default=None
        The classes to include, in order, or column indices for multilabel data. By default, all.
    samplewise : bool, default=False
        Whether to compute one matrix per sample instead. This requires multilabel data.

    Returns
    -------
    ndarray of shape (n_outputs, 2, 2)
        One matrix `[[tn, fp], [fn, tp]]` per class, label or sample.

    Examples
    --------
    >>> from metrics import multilabel_confusion_matrix
    >>> multilabel_confusion_matrix([[1, 0], [1, 1], [0, 1]], [[1, 0], [0, 1], [0, 1]]).tolist()
    [[[1, 0], [1, 1]], [[1, 0], [0, 2]]]
    """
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
    """Compute the fraction of samples that are classified correctly.

    For multilabel data this is subset accuracy: all of a sample's labels must be correct.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    normalize : bool, default=True
        If False, return the (weighted) number of samples instead of the fraction.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.

    Returns
    -------
    float
        The fraction, or number, of correct samples.

    Examples
    --------
    >>> from metrics import accuracy_score
    >>> accuracy_score(["ham", "ham", "ham", "spam"], ["ham", "ham", "spam", "spam"])
    0.75
    """
    summary, _, counts = summarise(y_true, y_pred, sample_weight)
    if isinstance(summary, Contingency):
        return multiclass.accuracy(summary) if normalize else float(counts.tp.sum())
    correct = summary.row_counts.fp + summary.row_counts.fn == 0
    return multilabel.subset_accuracy(summary) if normalize else float(summary.row_weights[correct].sum())


def zero_one_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """Compute the fraction of samples that are misclassified.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    normalize : bool, default=True
        If False, return the (weighted) number of samples instead of the fraction.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.

    Returns
    -------
    float
        The fraction, or number, of samples with at least one incorrect label.

    Examples
    --------
    >>> from metrics import zero_one_loss
    >>> zero_one_loss(["ham", "ham", "ham", "spam"], ["ham", "ham", "spam", "spam"])
    0.25
    """
    correct = accuracy_score(y_true, y_pred, normalize=normalize, sample_weight=sample_weight)
    return max((1 if normalize else total_weight(sample_weight, y_true)) - correct, 0.0)


def hamming_loss(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Compute the fraction of individual labels that are predicted incorrectly.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.

    Returns
    -------
    float
        A loss from 0 to 1.

    Examples
    --------
    >>> from metrics import hamming_loss
    >>> hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.25
    """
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
    """Compute the mean recall of the classes that appear in `y_true`.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True class labels.
    y_pred : array-like of shape (n_samples,)
        Predicted class labels.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    adjusted : bool, default=False
        Whether to rescale the score so that random guessing scores 0.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        A score of at most 1. The adjusted score is undefined if `y_true` has only one class.

    Examples
    --------
    >>> from metrics import balanced_accuracy_score
    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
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
    """Compute the Matthews correlation coefficient (MCC) between the true and predicted classes.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        True class labels.
    y_pred : array-like of shape (n_samples,)
        Predicted class labels.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        A correlation from -1 to 1. It is undefined if `y_true` or `y_pred` has only one class.

    Examples
    --------
    >>> from metrics import matthews_corrcoef
    >>> round(matthews_corrcoef([1, 1, 0, 0], [1, 0, 0, 0]), 3)
    0.577
    >>> matthews_corrcoef([1, 1, 0, 0], [0, 0, 0, 0])
    Undefined('the predictions contain only one class')
    """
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
    """Compute Cohen's kappa: the agreement between two labellings, adjusted for chance.

    Parameters
    ----------
    y1 : array-like of shape (n_samples,)
        The first labelling, such as the true classes.
    y2 : array-like of shape (n_samples,)
        The second labelling, such as the predicted classes.
    labels : array-like of shape (n_classes,), default=None
        The classes to include, in order. By default, weighted kappa uses the order of an ordered categorical
        input, and otherwise the sorted order.
    weights : {"linear", "quadratic"}, default=None
        Penalise each disagreement by the distance between its classes, or by the squared distance.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        A score from -1 to 1. It is undefined if all labels are the same class.

    Examples
    --------
    >>> from metrics import cohen_kappa_score
    >>> cohen_kappa_score([1, 1, 0, 0], [1, 0, 0, 0])
    0.5
    """
    powers = {None: 0, "linear": 1, "quadratic": 2}
    check_option(weights, powers, "weights")
    if labels is None and weights is not None:
        labels = declared_order(y1=y1, y2=y2)
    if labels is None and weights is None:
        kappa = multiclass.kappa(class_table(y1, y2, sample_weight)[1])
    else:
        kappa = _weighted_kappa(
            dense_confusion_matrix(y1, y2, labels, sample_weight).astype(np.float64), powers[weights]
        )
    return replace_undefined(kappa, replace_undefined_by)
