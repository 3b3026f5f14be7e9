"""Regression metrics, for one output or several."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from metrics import regression
from metrics.api.inputs import as_numbers, as_weights, check_option, check_same_shape
from metrics.regression import Errors
from metrics.undefined import Undefined, replace_undefined


def _output_weights(multioutput: Any, outputs: list[Errors]) -> np.ndarray:
    if isinstance(multioutput, str | None):
        check_option(multioutput, ("uniform_average", "raw_values", "variance_weighted", None), "multioutput")
        if multioutput == "variance_weighted":
            stds = np.array([errors.spread for errors in outputs])
            if stds.any():
                return np.square(stds / stds.max())
        return np.ones(len(outputs))
    weights = as_numbers(multioutput, "multioutput")
    if len(weights) != len(outputs) or weights.min() < 0 or not weights.any():
        raise ValueError(
            f"multioutput needs a non-negative weight for each of the {len(outputs)} outputs, not all 0."
        )
    return weights


def _score(
    metric: Callable[[Errors], float],
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike | None,
    multioutput: ArrayLike | None,
    replace_undefined_by: float,
) -> Any:
    truth, predicted = as_numbers(y_true, "y_true", table=True), as_numbers(y_pred, "y_pred", table=True)
    check_same_shape(truth, predicted, "y_true", "y_pred")
    weights = as_weights(sample_weight, truth)
    columns = zip(np.atleast_2d(truth.T), np.atleast_2d(predicted.T), strict=True)
    outputs = [Errors.of(true, prediction, weights) for true, prediction in columns]
    output_weights, values = _output_weights(multioutput, outputs), [metric(errors) for errors in outputs]
    if isinstance(multioutput, str) and multioutput == "raw_values":
        return replace_undefined(np.array(values), replace_undefined_by)
    counted = [value for value, weight in zip(values, output_weights, strict=True) if weight]
    undefined = [value for value in counted if isinstance(value, Undefined)]
    mean = (
        undefined[0] if undefined else float(np.average(counted, weights=output_weights[output_weights > 0]))
    )
    return replace_undefined(mean, replace_undefined_by)


class ErrorFunction(Protocol):
    """The signature of a regression metric, declared so that type checkers see its keywords."""

    def __call__(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sample_weight: ArrayLike | None = ...,
        multioutput: ArrayLike | None = ...,
        replace_undefined_by: float = ...,
    ) -> Any: ...


def _public(name: str, metric: Callable[[Errors], float], summary: str) -> ErrorFunction:
    """The function for a metric that has no keyword of its own."""

    def score(
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        multioutput: ArrayLike | None = "uniform_average",
        replace_undefined_by: float = math.nan,
    ) -> Any:
        return _score(metric, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)

    score.__name__ = score.__qualname__ = name
    score.__doc__ = summary
    return score


mean_squared_error = _public("mean_squared_error", regression.mse, "Mean of the squared errors.")
root_mean_squared_error = _public(
    "root_mean_squared_error", regression.rmse, "Root of the mean squared error."
)
mean_squared_log_error = _public("mean_squared_log_error", regression.msle, "MSE of ln(1 + value).")
root_mean_squared_log_error = _public(
    "root_mean_squared_log_error", regression.rmsle, "RMSE of ln(1 + value)."
)
mean_absolute_error = _public("mean_absolute_error", regression.mae, "Mean size of the errors.")
median_absolute_error = _public(
    "median_absolute_error", regression.median_absolute_error, "Median size of the errors."
)
mean_absolute_percentage_error = _public(
    "mean_absolute_percentage_error", regression.mape, "Mean of |error| / |truth|, as a fraction."
)
weighted_absolute_percentage_error = _public(
    "weighted_absolute_percentage_error", regression.wape, "Σ |error| / Σ |truth|, as a fraction."
)
max_error = _public("max_error", regression.max_error, "Size of the largest error.")
mean_error = _public("mean_error", regression.bias, "Bias: the mean of prediction minus truth.")
pearson_corrcoef = _public("pearson_corrcoef", regression.pearson, "Linear correlation.")
spearman_corrcoef = _public("spearman_corrcoef", regression.spearman, "Rank correlation; ties share a rank.")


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
    """1 - MSE / variance of the truth, with no lower bound. `force_finite` gives a constant truth 1 or 0."""
    metric = partial(_finite, centred=False) if force_finite else regression.r2
    return _score(metric, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)


def explained_variance_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: ArrayLike | None = "uniform_average",
    force_finite: bool = False,
    replace_undefined_by: float = math.nan,
) -> Any:
    """R² once the bias is taken out. `force_finite` gives a constant truth 1 or 0."""
    metric = partial(_finite, centred=True) if force_finite else regression.explained_variance
    return _score(metric, y_true, y_pred, sample_weight, multioutput, replace_undefined_by)
