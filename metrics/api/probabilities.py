"""Losses and calibration metrics for predicted probabilities."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.inputs import as_array, as_numbers, as_weights, check_option, check_same_shape, total_weight
from metrics.api.labels import (
    as_indicators,
    binary_inputs,
    check_labels,
    column_codes,
    encode,
    encode_classes,
    positive_class,
    sorted_labels,
)
from metrics.calibration import BINS, Calibration, adaptive_edges, top_label, uniform_edges
from metrics.calibration import expected_calibration_error as binned_ece
from metrics.probability import EPSILON, Probabilities, why_not_probabilities
from metrics.recalibration import calibration_fits
from metrics.uncertainty.methods import Sampling
from metrics.uncertainty.miscalibration import calibration_p_value
from metrics.undefined import Undefined, replace_undefined


def _validate(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    sample_weight: Any,
    labels: Any,
    pos_label: Any,
    *,
    order_strings: bool,
    multilabel: bool = False,
    name: str = "y_proba",
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return validated labels, scores and weights. With `multilabel`, the labels can stay a matrix."""
    truth = as_array(y_true, "y_true", table=True)
    scores = as_numbers(y_proba, name, table=True, infinite=True)
    if truth.ndim == 2:
        check_same_shape(truth, scores, "y_true", name)
        table = as_indicators(truth, "y_true")
        one_hot = (table.sum(axis=1) == 1).all()
        if not (one_hot or multilabel):
            raise ValueError(
                "Some rows of y_true do not have exactly one class. Evaluate each label separately."
            )
        return table.argmax(axis=1) if one_hot else table, scores, as_weights(sample_weight, scores)
    if scores.ndim == 2:
        codes = column_codes(truth, y_proba, scores, labels)
        return codes, scores, as_weights(sample_weight, scores)
    encoded = encode_classes(truth, "y_true")
    classes = sorted_labels(
        [*encoded.classes, *([] if labels is None else check_labels(labels))], "y_true and labels"
    )
    positive = positive_class(
        classes, pos_label, default_to_greater=order_strings or not isinstance(classes[0], str)
    )
    return binary_inputs(encoded, positive, scores, sample_weight)


def _losses(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> Probabilities:
    """Compute the losses. For multilabel input, each row's losses are summed over its labels."""
    if truth.ndim == 1:
        return Probabilities.of(truth, scores, weights)
    if reason := why_not_probabilities(scores if weights is None else scores[weights > 0]):
        return Probabilities(Undefined(reason), Undefined(reason))
    scores = np.clip(scores, EPSILON, 1 - EPSILON)
    losses = -np.log(scores) * truth, np.square(scores - truth)
    return Probabilities(*(float(np.average(loss.sum(axis=1), weights=weights)) for loss in losses))


def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    pos_label: Any = None,
    y_pred: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Compute the log loss (cross-entropy): the mean negative log-probability of the true class.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_classes)
        True class labels, or a 0/1 indicator matrix.
    y_proba : array-like of shape (n_samples,) or (n_samples, n_classes), default=None
        Predicted probabilities of the positive class, or of every class.
    normalize : bool, default=True
        If False, return the sum over the samples instead of the mean.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    labels : array-like of shape (n_classes,), default=None
        The class of each score column. By default, a DataFrame's column names if they match the classes, and
        otherwise the sorted classes.
    pos_label : label, default=None
        The positive class for one-dimensional probabilities. By default, the greater label.
    y_pred : array-like, default=None
        scikit-learn's older name for `y_proba`. Pass only one of the two.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        The loss in nats. It is undefined if the scores are not valid probabilities.

    Examples
    --------
    >>> from metrics import log_loss
    >>> round(log_loss([1, 0], [0.8, 0.2]), 3)
    0.223
    """
    probabilities = [values for values in (y_proba, y_pred) if values is not None]
    if len(probabilities) != 1:
        raise ValueError("Pass the probabilities as exactly one of y_proba and y_pred (its older name).")
    rows = _validate(
        y_true, probabilities[0], sample_weight, labels, pos_label, order_strings=True, multilabel=True
    )
    loss = _losses(*rows).log_loss
    if not (normalize or isinstance(loss, Undefined)):
        loss *= total_weight(sample_weight, y_true)
    return replace_undefined(loss, replace_undefined_by)


def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | str = "auto",
    replace_undefined_by: float = math.nan,
) -> float:
    """Compute the Brier score: the mean squared error of the predicted probabilities.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_classes)
        True class labels, or a 0/1 indicator matrix.
    y_proba : array-like of shape (n_samples,) or (n_samples, n_classes)
        Predicted probabilities of the positive class, or of every class.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    pos_label : label, default=None
        The positive class for one-dimensional probabilities. By default, the greater of two numeric labels.
        It is required for string labels.
    labels : array-like of shape (n_classes,), default=None
        The class of each score column. By default, a DataFrame's column names if they match the classes, and
        otherwise the sorted classes.
    scale_by_half : bool or "auto", default="auto"
        Whether to halve the squared error, which is summed over the classes. "auto" halves it only for two
        classes, which gives the usual binary Brier score.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        A loss from 0 to 1 if halved, and otherwise from 0 to 2. It is undefined if the scores are not valid
        probabilities.

    Examples
    --------
    >>> from metrics import brier_score_loss
    >>> brier_score_loss([1, 0], [0.75, 0.25])
    0.0625
    """
    check_option(scale_by_half, ("auto", True, False), "scale_by_half")
    truth, scores, weights = _validate(
        y_true, y_proba, sample_weight, labels, pos_label, order_strings=False, multilabel=True
    )
    loss = _losses(truth, scores, weights).brier
    if not isinstance(loss, Undefined):
        summed, classes = (2 * loss, 2) if scores.ndim == 1 else (loss, scores.shape[1])
        halved = classes == 2 if scale_by_half == "auto" else scale_by_half
        loss = summed / 2 if halved else summed
    return replace_undefined(loss, replace_undefined_by)


def expected_calibration_error(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    n_bins: int = BINS,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    labels: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Compute the expected calibration error (ECE) over equal-width bins.

    The ECE is the weighted mean, over bins, of the absolute difference between the mean probability and the
    fraction of positives. With one column per class, it measures top-label calibration.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_classes)
        True class labels, or a 0/1 indicator matrix.
    y_proba : array-like of shape (n_samples,) or (n_samples, n_classes)
        Predicted probabilities of the positive class, or of every class.
    n_bins : int, default=10
        The number of bins between 0 and 1.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    pos_label : label, default=None
        The positive class for one-dimensional probabilities. By default, the greater of two numeric labels.
        It is required for string labels.
    labels : array-like of shape (n_classes,), default=None
        The class of each score column. By default, a DataFrame's column names if they match the classes, and
        otherwise the sorted classes.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        An error from 0 to 1. It is undefined if the scores are not valid probabilities.

    Examples
    --------
    >>> from metrics import expected_calibration_error
    >>> expected_calibration_error([1, 0, 0, 0], [0.75, 0.75, 0.75, 0.75])
    0.5
    """
    if not isinstance(n_bins, int | np.integer) or n_bins < 1:
        raise ValueError(f"n_bins must be a positive integer, not {n_bins!r}.")
    rows = _validate(y_true, y_proba, sample_weight, labels, pos_label, order_strings=False)
    return replace_undefined(binned_ece(Calibration.of(*rows, uniform_edges(n_bins))), replace_undefined_by)


class CalibrationTest(NamedTuple):
    p: float
    """The p-value for the null hypothesis that the probabilities are calibrated."""
    slope: float
    """The calibration slope. Below 1 the model is overconfident, and above 1 it is underconfident."""
    intercept: float
    """The intercept with the slope fixed at 1. Below 0 the probabilities are too high on average."""


def calibration_test(
    y_true: ArrayLike,
    y_prob: ArrayLike,
    *,
    pos_label: Any = None,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    unit: ArrayLike | None = None,
) -> CalibrationTest:
    """Test whether probabilities are calibrated, and estimate the calibration slope and intercept.

    With one column per class, the test applies to the probability of the top class.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_classes)
        True class labels, or a 0/1 indicator matrix.
    y_prob : array-like of shape (n_samples,) or (n_samples, n_classes)
        Predicted probabilities of the positive class, or of every class.
    pos_label : label, default=None
        The positive class for one-dimensional probabilities. By default, the greater of two numeric labels.
        It is required for string labels.
    labels : array-like of shape (n_classes,), default=None
        The class of each score column. By default, a DataFrame's column names if they match the classes, and
        otherwise the sorted classes.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights. They are not counts: each sample remains one observation.
    unit : array-like of shape (n_samples,), default=None
        Cluster identifiers, such as patient ids, for samples that are not independent.

    Returns
    -------
    CalibrationTest
        A named tuple of `p`, `slope` and `intercept`. Calibrated probabilities have slope 1 and intercept 0.
        A slope below 1 means that the model is overconfident.

    Examples
    --------
    >>> from metrics import calibration_test
    >>> y_true = [1, 0, 0, 0] * 50 + [1, 1, 1, 0] * 50
    >>> result = calibration_test(y_true, [0.1] * 200 + [0.9] * 200)
    >>> result.p < 0.001, round(result.slope, 2)
    (True, 0.5)
    """
    truth, scores, weights = _validate(
        y_true, y_prob, sample_weight, labels, pos_label, order_strings=False, name="y_prob"
    )
    sampling = Sampling(weight=weights, unit=None if unit is None else encode(unit, "unit").codes)
    if sampling.unit is not None:
        check_same_shape(sampling.unit, truth, "unit", "y_true")
    if weights is not None:
        nonzero = np.flatnonzero(weights)
        truth, scores, sampling = truth[nonzero], scores[nonzero], sampling.take(nonzero)
    if reason := why_not_probabilities(scores):
        return CalibrationTest(*[Undefined(reason)] * 3)
    if scores.ndim == 2:
        truth, scores = top_label(truth, scores)
    p = calibration_p_value(truth, scores, adaptive_edges(scores), sampling)
    fits = calibration_fits(truth, scores, sampling.weight)
    return CalibrationTest(p, fits.slope, fits.in_the_large)
