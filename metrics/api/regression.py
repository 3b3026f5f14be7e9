"""Errors of predicted numbers, with one output or several."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics import regression
from metrics.api.inputs import as_numbers, as_weights, one_of, same_shape
from metrics.regression import Errors
from metrics.undefined import Undefined


def _output_weights(multioutput: Any, outputs: list[Errors]) -> np.ndarray:
    if isinstance(multioutput, str):
        one_of(multioutput, ("uniform_average", "raw_values", "variance_weighted"), "multioutput")
        if multioutput == "variance_weighted":
            spreads = np.array([each.root_mean_square(each.centred(each.truth)) for each in outputs])
            if spreads.any():
                return np.square(spreads / spreads.max())
        return np.ones(len(outputs))
    weights = as_numbers(multioutput, "multioutput")
    if len(weights) != len(outputs) or weights.min() < 0 or not weights.any():
        raise ValueError(
            f"multioutput needs a weight of 0 or more for each of {len(outputs)} outputs, not all 0."
        )
    return weights


def _public(name: str, metric: Callable[[Errors], float], summary: str) -> Callable[..., Any]:
    """The function for one metric. They all take the same keywords."""

    def score(
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        multioutput: str | ArrayLike = "uniform_average",
    ) -> Any:
        truth, predicted = as_numbers(y_true, "y_true", table=True), as_numbers(y_pred, "y_pred", table=True)
        same_shape(truth, predicted, "y_true", "y_pred")
        weights = as_weights(sample_weight, truth)
        columns = zip(np.atleast_2d(truth.T), np.atleast_2d(predicted.T), strict=True)
        outputs = [Errors.of(true, guessed, weights) for true, guessed in columns]
        shares, values = _output_weights(multioutput, outputs), [metric(errors) for errors in outputs]
        if isinstance(multioutput, str) and multioutput == "raw_values":
            return np.array(values)
        counted = [value for value, share in zip(values, shares, strict=True) if share]
        undefined = [value for value in counted if isinstance(value, Undefined)]
        return undefined[0] if undefined else float(np.average(counted, weights=shares[shares > 0]))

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
r2_score = _public("r2_score", regression.r2, "1 - MSE / variance of the truth. It has no lower bound.")
explained_variance_score = _public(
    "explained_variance_score", regression.explained_variance, "R² once the bias is taken out."
)
pearson_corrcoef = _public("pearson_corrcoef", regression.pearson, "Linear correlation.")
spearman_corrcoef = _public("spearman_corrcoef", regression.spearman, "Rank correlation; ties share a rank.")
