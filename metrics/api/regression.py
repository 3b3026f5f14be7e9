"""Regression metrics, for one output or several."""

import math
from typing import Any

from numpy.typing import ArrayLike

from metrics import regression
from metrics.api.multioutput import score_outputs


def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the mean squared error (MSE).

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
        The error, in squared units of the target.

    Examples
    --------
    >>> from metrics import mean_squared_error
    >>> mean_squared_error([10, 20], [11, 13])
    25.0
    """
    return score_outputs(regression.mse, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the root mean squared error (RMSE).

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
        The error, in the units of the target.

    Examples
    --------
    >>> from metrics import root_mean_squared_error
    >>> root_mean_squared_error([10, 20], [11, 13])
    5.0
    """
    return score_outputs(regression.rmse, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the mean squared logarithmic error (MSLE): the MSE of ln(1 + value).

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
        The error. It is undefined if any value is -1 or less.

    Examples
    --------
    >>> from metrics import mean_squared_log_error
    >>> round(mean_squared_log_error([9, 99], [19, 199]), 3)
    0.48
    """
    return score_outputs(regression.msle, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def root_mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the root mean squared logarithmic error (RMSLE): the RMSE of ln(1 + value).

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
        The error. It is undefined if any value is -1 or less.

    Examples
    --------
    >>> from metrics import root_mean_squared_log_error
    >>> round(root_mean_squared_log_error([9, 99], [19, 199]), 3)
    0.693
    """
    return score_outputs(regression.rmsle, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the mean absolute error (MAE).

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
        The error, in the units of the target.

    Examples
    --------
    >>> from metrics import mean_absolute_error
    >>> mean_absolute_error([10, 20], [11, 13])
    4.0
    """
    return score_outputs(regression.mae, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def median_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the median absolute error, which is robust to outliers.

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
        The error, in the units of the target.

    Examples
    --------
    >>> from metrics import median_absolute_error
    >>> median_absolute_error([10, 20, 30], [11, 18, 500])
    2.0
    """
    return score_outputs(
        regression.median_absolute_error, y_true, y_pred, sample_weight, multioutput, replace_undefined_by
    )


def mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the mean absolute percentage error (MAPE): the mean of |error| / |true value|.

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
        The error as a fraction, so 0.25 means 25%. It is undefined if any true value is 0.

    Examples
    --------
    >>> from metrics import mean_absolute_percentage_error
    >>> mean_absolute_percentage_error([10, 20], [15, 20])
    0.25
    >>> mean_absolute_percentage_error([0, 20], [5, 20])
    Undefined('the true value is 0 in 1 row')
    """
    return score_outputs(regression.mape, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def weighted_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the weighted absolute percentage error (WAPE): Σ |error| / Σ |true value|.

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
        The error as a fraction. It is undefined only if every true value is 0.

    Examples
    --------
    >>> from metrics import weighted_absolute_percentage_error
    >>> weighted_absolute_percentage_error([0, 20], [5, 20])
    0.25
    """
    return score_outputs(regression.wape, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def max_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the largest absolute error.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,) or (n_samples, n_outputs)
        True values.
    y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        Predicted values.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights. Their only effect is to exclude samples with zero weight.
    multioutput : str or array-like of shape (n_outputs,), default="uniform_average"
        How to combine several outputs: "uniform_average", "variance_weighted", or one weight per output.
        "raw_values" returns one value per output.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float or ndarray of shape (n_outputs,)
        The error, in the units of the target.

    Examples
    --------
    >>> from metrics import max_error
    >>> max_error([10, 20], [11, 13])
    7.0
    """
    return score_outputs(
        regression.max_error, y_true, y_pred, sample_weight, multioutput, replace_undefined_by
    )


def mean_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    replace_undefined_by: float = math.nan,
) -> Any:
    """Compute the bias: the mean of the prediction minus the true value.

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
        The bias, which is positive if the model overpredicts on average.

    Examples
    --------
    >>> from metrics import mean_error
    >>> mean_error([10, 20], [11, 13])
    -3.0
    """
    return score_outputs(regression.bias, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)
