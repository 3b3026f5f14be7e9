"""Unit-free regression scores: R², explained variance and correlations."""

import math
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from metrics import regression
from metrics.api.multioutput import score_outputs
from metrics.regression import Errors
from metrics.undefined import Undefined


def _finite(errors: Errors, *, centred: bool) -> float:
    """Return R² or explained variance. For constant true values, return 1 for a perfect fit and else 0."""
    value = regression.explained_variance(errors) if centred else regression.r2(errors)
    if not isinstance(value, Undefined) or len(errors.truth) < 2:
        return value
    return float(not (errors.centred(errors.residuals) if centred else errors.residuals).any())


def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    force_finite: bool = False,
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the coefficient of determination, R² = 1 - MSE / variance of the true values.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
        True values.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Predicted values.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    multioutput : str or array-like of shape (n_outputs,), default="uniform_average"
        How to combine several outputs: "uniform_average", "variance_weighted", or one weight per output.
        "raw_values" returns one value per output.
    force_finite : bool, default=False
        If True, constant true values score 1 for a perfect fit and 0 otherwise, as in scikit-learn.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_outputs,)
        A score of at most 1, with no lower bound. Predicting the mean scores 0. By default it is undefined if
        the true values are constant.

    Examples
    --------
    >>> from metrics import r2_score
    >>> r2_score([0, 4], [1, 5])
    0.75
    """
    metric = partial(_finite, centred=False) if force_finite else regression.r2
    return score_outputs(metric, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def explained_variance_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    force_finite: bool = False,
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the explained variance: R² after removing the mean error from the predictions.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
        True values.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Predicted values.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    multioutput : str or array-like of shape (n_outputs,), default="uniform_average"
        How to combine several outputs: "uniform_average", "variance_weighted", or one weight per output.
        "raw_values" returns one value per output.
    force_finite : bool, default=False
        If True, constant true values score 1 for a perfect fit and 0 otherwise, as in scikit-learn.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_outputs,)
        A score of at most 1, with no lower bound. By default it is undefined if the true values are constant.

    Examples
    --------
    >>> from metrics import explained_variance_score
    >>> explained_variance_score([0, 4], [1, 5])  # A constant offset is not penalised.
    1.0
    """
    metric = partial(_finite, centred=True) if force_finite else regression.explained_variance
    return score_outputs(metric, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def pearson_corrcoef(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the Pearson (linear) correlation between the true and predicted values.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
        True values.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Predicted values.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    multioutput : str or array-like of shape (n_outputs,), default="uniform_average"
        How to combine several outputs: "uniform_average", "variance_weighted", or one weight per output.
        "raw_values" returns one value per output.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_outputs,)
        A correlation from -1 to 1. It is undefined if either input is constant.

    Examples
    --------
    >>> from metrics import pearson_corrcoef
    >>> round(pearson_corrcoef([1, 2, 3], [10, 30, 20]), 3)
    0.5
    """
    return score_outputs(regression.pearson, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def spearman_corrcoef(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the Spearman rank correlation, giving tied values their average rank.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
        True values.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Predicted values.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    multioutput : str or array-like of shape (n_outputs,), default="uniform_average"
        How to combine several outputs: "uniform_average", "variance_weighted", or one weight per output.
        "raw_values" returns one value per output.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_outputs,)
        A correlation from -1 to 1. It is undefined if either input is constant.

    Examples
    --------
    >>> from metrics import spearman_corrcoef
    >>> round(spearman_corrcoef([1, 2, 3], [1, 10, 1000]), 3)
    1.0
    """
    return score_outputs(
        regression.spearman, y_true, y_pred, sample_weight, multioutput, replace_undefined_by
    )
