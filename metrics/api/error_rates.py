"""Specificity, negative predictive value, and the false positive and false negative rates."""

import math
from typing import Any

from numpy.typing import ArrayLike

from metrics import class_counts
from metrics.api.averaging import compute_rates


def specificity_score(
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
    """Compute specificity, TN / (TN + FP): the fraction of actual negatives predicted negative.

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
        The specificity. It is undefined if there are no actual negatives.

    Examples
    --------
    >>> from metrics import specificity_score
    >>> specificity_score([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.75
    """
    rates = [class_counts.SPECIFICITY]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]


def false_positive_rate(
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
    """Compute FP / (FP + TN): the fraction of actual negatives predicted positive.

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
        The false positive rate. It is undefined if there are no actual negatives.

    Examples
    --------
    >>> from metrics import false_positive_rate
    >>> false_positive_rate([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])
    0.25
    """
    rates = [class_counts.FPR]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]


def false_negative_rate(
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
    """Compute FN / (TP + FN): the fraction of actual positives predicted negative.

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
        The false negative rate. It is undefined if there are no actual positives.

    Examples
    --------
    >>> from metrics import false_negative_rate
    >>> false_negative_rate([1, 1, 1, 1, 0], [1, 0, 0, 0, 1])
    0.75
    """
    rates = [class_counts.FNR]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]


def negative_predictive_value(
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
    """Compute TN / (TN + FN): the fraction of predicted negatives that are correct.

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
        The negative predictive value. It is undefined if there are no predicted negatives.

    Examples
    --------
    >>> from metrics import negative_predictive_value
    >>> negative_predictive_value([0, 0, 0, 1, 1], [0, 0, 0, 0, 1])
    0.75
    """
    rates = [class_counts.NPV]
    return compute_rates(
        rates, y_true, y_pred, labels, pos_label, average, sample_weight, zero_division, replace_undefined_by
    )[0]
