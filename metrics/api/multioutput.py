"""Validation of regression input, and averaging of a metric over several outputs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.inputs import as_numbers, as_weights, check_option, check_same_shape
from metrics.regression import Errors
from metrics.undefined import Undefined, replace_undefined


def _output_weights(multioutput: Any, outputs: list[Errors]) -> np.ndarray:
    if isinstance(multioutput, str | None):
        check_option(multioutput, ("uniform_average", "raw_values", "variance_weighted", None), "multioutput")
        if multioutput == "variance_weighted":
            stds = np.array([errors.truth_std for errors in outputs])
            if stds.any():
                return np.square(stds / stds.max())
        return np.ones(len(outputs))
    weights = as_numbers(multioutput, "multioutput")
    if len(weights) != len(outputs) or weights.min() < 0 or not weights.any():
        raise ValueError(
            f"multioutput needs a non-negative weight for each of the {len(outputs)} outputs, not all 0."
        )
    return weights


def score_outputs(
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
