"""Precision, recall, F-scores and the Jaccard index: for the positive class, per class, or averaged."""

import math
from collections.abc import Collection
from typing import Any

from numpy.typing import ArrayLike

from metrics import class_counts
from metrics.api.averaging import compute_rates
from metrics.class_counts import Rate


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute precision, TP / (TP + FP): the fraction of predicted positives that are correct.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    labels : array-like, default=None
        The classes to include, in order, or column indices for multilabel data. By default, all.
    pos_label : label, default=1
        The positive class. It is used only if `average="binary"`.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default="binary"
        Score the positive class only ("binary"), pool the counts of all classes ("micro"), average over
        classes equally ("macro") or by support ("weighted"), or average over multilabel samples ("samples").
        None returns one value per class.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    zero_division : {"warn", 0, 1, nan}, default="warn"
        The value of a rate whose denominator is 0. With "warn", the rate is undefined, but counts as 0 within
        an average over classes. No warning is issued.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        The precision. It is undefined if there are no predicted positives.

    Examples
    --------
    >>> from metrics import precision_score
    >>> precision_score([1, 1, 1, 1, 0], [1, 0, 0, 0, 1])
    0.5
    >>> precision_score([1, 0], [0, 0])
    Undefined('no row is flagged')
    """
    rates = [class_counts.PRECISION]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute recall, TP / (TP + FN): the fraction of actual positives that are found.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    labels : array-like, default=None
        The classes to include, in order, or column indices for multilabel data. By default, all.
    pos_label : label, default=1
        The positive class. It is used only if `average="binary"`.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default="binary"
        Score the positive class only ("binary"), pool the counts of all classes ("micro"), average over
        classes equally ("macro") or by support ("weighted"), or average over multilabel samples ("samples").
        None returns one value per class.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    zero_division : {"warn", 0, 1, nan}, default="warn"
        The value of a rate whose denominator is 0. With "warn", the rate is undefined, but counts as 0 within
        an average over classes. No warning is issued.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        The recall, also called sensitivity. It is undefined if there are no actual positives.

    Examples
    --------
    >>> from metrics import recall_score
    >>> recall_score([1, 1, 1, 1, 0], [1, 0, 0, 0, 1])
    0.25
    >>> recall_score(["a", "a", "b", "c"], ["a", "b", "b", "a"], average=None).tolist()
    [0.5, 1.0, 0.0]
    """
    rates = [class_counts.RECALL]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the F1 score: the harmonic mean of precision and recall.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    labels : array-like, default=None
        The classes to include, in order, or column indices for multilabel data. By default, all.
    pos_label : label, default=1
        The positive class. It is used only if `average="binary"`.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default="binary"
        Score the positive class only ("binary"), pool the counts of all classes ("micro"), average over
        classes equally ("macro") or by support ("weighted"), or average over multilabel samples ("samples").
        None returns one value per class.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    zero_division : {"warn", 0, 1, nan}, default="warn"
        The value of a rate whose denominator is 0. With "warn", the rate is undefined, but counts as 0 within
        an average over classes. No warning is issued.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        The F1 score. It is undefined if there are no actual and no predicted positives.

    Examples
    --------
    >>> from metrics import f1_score
    >>> round(f1_score([1, 1, 1, 1, 0], [1, 0, 0, 0, 1]), 3)
    0.333
    """
    rates = [class_counts.F1]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]


def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the Jaccard index, TP / (TP + FP + FN), also called intersection over union.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    labels : array-like, default=None
        The classes to include, in order, or column indices for multilabel data. By default, all.
    pos_label : label, default=1
        The positive class. It is used only if `average="binary"`.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default="binary"
        Score the positive class only ("binary"), pool the counts of all classes ("micro"), average over
        classes equally ("macro") or by support ("weighted"), or average over multilabel samples ("samples").
        None returns one value per class.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    zero_division : {"warn", 0, 1, nan}, default="warn"
        The value of a rate whose denominator is 0. With "warn", the rate is undefined, but counts as 0 within
        an average over classes. No warning is issued.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        The Jaccard index. It is undefined if there are no actual and no predicted positives.

    Examples
    --------
    >>> from metrics import jaccard_score
    >>> jaccard_score([1, 1, 1, 1, 0], [1, 0, 0, 0, 1])
    0.2
    """
    rates = [class_counts.JACCARD]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]


def _fbeta(beta: float) -> Rate:
    if not beta >= 0:
        raise ValueError(f"beta must be non-negative, not {beta!r}. Values above 1 favour recall.")
    return class_counts.fbeta(beta)


def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the F-beta score: a weighted harmonic mean of precision and recall.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    beta : float
        The weight of recall relative to precision. 0 gives precision, and infinity gives recall.
    labels : array-like, default=None
        The classes to include, in order, or column indices for multilabel data. By default, all.
    pos_label : label, default=1
        The positive class. It is used only if `average="binary"`.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default="binary"
        Score the positive class only ("binary"), pool the counts of all classes ("micro"), average over
        classes equally ("macro") or by support ("weighted"), or average over multilabel samples ("samples").
        None returns one value per class.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    zero_division : {"warn", 0, 1, nan}, default="warn"
        The value of a rate whose denominator is 0. With "warn", the rate is undefined, but counts as 0 within
        an average over classes. No warning is issued.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_classes,)
        The F-beta score. It is undefined if there are no actual and no predicted positives.

    Examples
    --------
    >>> from metrics import fbeta_score
    >>> round(fbeta_score([1, 1, 1, 1, 0], [1, 0, 0, 0, 1], beta=2), 3)
    0.278
    """
    rates = [_fbeta(beta)]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]


def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
    replace_undefined_by: float = math.nan,
) -> tuple[Any, ...]:
    """Compute precision, recall, the F-beta score and support together.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_labels)
        True class labels, or a 0/1 indicator matrix for multilabel data.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_labels)
        Predicted labels, in the same format as `y_true`.
    beta : float, default=1.0
        The weight of recall relative to precision. 0 gives precision, and infinity gives recall.
    labels : array-like, default=None
        The classes to include, in order, or column indices for multilabel data. By default, all.
    pos_label : label, default=1
        The positive class. It is used only if `average="binary"`.
    average : {"binary", "micro", "macro", "weighted", "samples"} or None, default=None
        Score the positive class only ("binary"), pool the counts of all classes ("micro"), average over
        classes equally ("macro") or by support ("weighted"), or average over multilabel samples ("samples").
        None returns one value per class.
    warn_for : collection of str, default=("precision", "recall", "f-score")
        Accepted for compatibility with scikit-learn. It has no effect.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    zero_division : {"warn", 0, 1, nan}, default="warn"
        The value of a rate whose denominator is 0. With "warn", the rate is undefined, but counts as 0 within
        an average over classes. No warning is issued.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    precision, recall, fscore : float or ndarray of shape (n_classes,)
        One value per class, or the average.
    support : ndarray of shape (n_classes,) or None
        The number of true samples of each class, or None if the scores are averaged.

    Examples
    --------
    >>> from metrics import precision_recall_fscore_support
    >>> precision, recall, _, support = precision_recall_fscore_support([0, 0, 1, 1], [0, 0, 0, 1])
    >>> precision.round(2).tolist(), recall.tolist(), support.tolist()
    ([0.67, 1.0], [1.0, 0.5], [2, 2])
    """
    rates = (class_counts.PRECISION, class_counts.RECALL, _fbeta(beta))
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )
