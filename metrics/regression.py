"""Regression metrics."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Self, TypeVar

import numpy as np

from metrics.counts import NO_ROWS
from metrics.ranking import RELATIVE_TOLERANCE
from metrics.tolerance import Tolerance
from metrics.undefined import Undefined, ratio

T = TypeVar("T")
CONSTANT_TRUTH = "the true values are constant"


@dataclass(frozen=True, eq=False)
class Errors:
    """True and predicted values, without the rows that have zero weight."""

    truth: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray | None
    rows: np.ndarray
    """Each row's index in the original arrays."""
    memo: dict[Callable[..., Any], Any] | None = None
    """A cache shared by resamples of the same rows, in which weights may be zero. See `cached`."""

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Build the summary from finite values."""
        truth, predicted = np.asarray(truth, dtype=np.float64), np.asarray(predicted, dtype=np.float64)
        errors = cls(truth, predicted, weights, np.arange(len(truth)))
        return errors if weights is None or weights.all() else errors.where(weights > 0)

    def cached(self, compute: Callable[["Errors"], T]) -> T:
        """Compute a weight-independent result, such as a sort order, once for all resamples."""
        if self.memo is None:
            return compute(self)
        if compute not in self.memo:
            self.memo[compute] = compute(self)
        return self.memo[compute]

    @cached_property
    def residuals(self) -> np.ndarray:
        """Prediction minus true value, which is positive where the model overpredicts."""
        return self.cached(_residuals)

    @cached_property
    def total(self) -> float:
        return float(len(self.truth) if self.weights is None else self.weights.sum())

    @cached_property
    def _max_weight_index(self) -> int:
        return 0 if self.weights is None else int(self.weights.argmax())

    @cached_property
    def truth_std(self) -> float:
        """The standard deviation of the true values."""
        return self.root_mean_square(self.centred(self.truth))

    def where(self, mask: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[mask]
        return type(self)(self.truth[mask], self.predicted[mask], weights, self.rows[mask])

    def baseline(self) -> Self:
        """Return the errors of always predicting the mean of the true values."""
        predicted = np.full_like(self.truth, self.mean(self.truth) if len(self.truth) else 0)
        return type(self)(self.truth, predicted, self.weights, self.rows)

    def mean(self, values: np.ndarray, factor: np.ndarray | None = None) -> float:
        """Return the weighted mean of `values`, or of `values * factor`."""
        if self.weights is None:
            return float(np.mean(values if factor is None else values * factor))
        factors = (values, self.weights) if factor is None else (values, factor, self.weights)
        return float(np.einsum(",".join("i" * len(factors)) + "->", *factors)) / self.total

    def root_mean_square(self, values: np.ndarray) -> float:
        """Return the weighted root mean square, rescaling to avoid overflow and underflow."""
        with np.errstate(all="ignore"):
            if 1e-200 < (square := self.mean(values, values)) < 1e200:
                return math.sqrt(square)
        scaled = np.ldexp(values, -(exponent := math.frexp(np.abs(values).max())[1]))
        return math.ldexp(math.sqrt(self.mean(scaled, scaled)), exponent)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Subtract the mean. Subtracting one of the values first preserves precision for large offsets."""
        shifted = values - values[self._max_weight_index]
        shifted -= self.mean(shifted)
        return shifted


def _residuals(errors: Errors) -> np.ndarray:
    return errors.predicted - errors.truth


def _absolute_errors(errors: Errors) -> np.ndarray:
    return np.abs(errors.residuals)


def _sorted_absolute_errors(errors: Errors) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(absolute := _absolute_errors(errors))
    return order, absolute[order]


def _metric(formula: Callable[[Errors], float]) -> Callable[[Errors], float]:
    """Make a metric undefined for empty input, and let it overflow to infinity without a warning."""

    @wraps(formula)
    def guarded(errors: Errors) -> float:
        if not errors.total:
            return Undefined(NO_ROWS)
        with np.errstate(over="ignore"):
            value = formula(errors)
        if isinstance(value, Undefined) and errors.memo is not None and errors.weights is not None:
            # The rows that make it undefined may have zero weight in this resample.
            return guarded(errors.where(errors.weights > 0))
        return value

    return guarded


@_metric
def mse(errors: Errors) -> float:
    return errors.mean(errors.residuals, errors.residuals)


@_metric
def rmse(errors: Errors) -> float:
    return errors.root_mean_square(errors.residuals)


@_metric
def mae(errors: Errors) -> float:
    return errors.mean(errors.cached(_absolute_errors))


@_metric
def bias(errors: Errors) -> float:
    """Return the mean of prediction minus true value."""
    return errors.mean(errors.residuals)


@_metric
def max_error(errors: Errors) -> float:
    return float(_absolute_errors(errors).max(where=errors.weights is None or errors.weights > 0, initial=0))


@_metric
def median_absolute_error(errors: Errors) -> float:
    """Return the weighted median absolute error, averaging the middle two if the rows split evenly."""
    if errors.weights is None:
        return float(np.median(np.abs(errors.residuals)))
    order, ordered = errors.cached(_sorted_absolute_errors)
    distribution = Tolerance(ordered, np.cumsum(errors.weights[order]))
    return (distribution.quantile(0.5) + distribution.quantile(0.5 + 2 * RELATIVE_TOLERANCE)) / 2


@_metric
def wape(errors: Errors) -> float:
    """Return the sum of absolute errors divided by the sum of absolute true values."""
    return ratio(mae(errors), errors.mean(np.abs(errors.truth)), if_empty="every true value is 0")


def _row_count(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def rows_without_mape(errors: Errors) -> np.ndarray:
    """Return the indices of the rows whose true value is 0, which make MAPE undefined."""
    return errors.rows[errors.truth == 0]


@_metric
def mape(errors: Errors) -> float:
    """Return the mean of |error| / |true value|, as a fraction."""
    if count := len(errors.cached(rows_without_mape)):
        return Undefined(f"the true value is 0 in {_row_count(count)}")
    return errors.mean(errors.cached(_relative_errors))


def _relative_errors(errors: Errors) -> np.ndarray:
    return np.abs(errors.residuals / errors.truth)


def mape_where_defined(errors: Errors) -> float:
    """Return MAPE over the rows whose true value is not 0."""
    return mape(errors.where(errors.truth != 0))


def _in_log_domain(errors: Errors) -> np.ndarray:
    return (errors.truth > -1) & (errors.predicted > -1)


def rows_without_rmsle(errors: Errors) -> np.ndarray:
    """Return the indices of the rows with a value of -1 or less, which make RMSLE undefined."""
    return errors.rows[~_in_log_domain(errors)]


@_metric
def msle(errors: Errors) -> float:
    """Return the mean square of ln(1 + prediction) - ln(1 + true value)."""
    if count := len(errors.cached(rows_without_rmsle)):
        sides = {"true value": errors.truth, "prediction": errors.predicted}
        source = " or the ".join(name for name, values in sides.items() if values.min() <= -1)
        return Undefined(f"the {source} is -1 or less in {_row_count(count)}")
    return errors.mean(errors.cached(_squared_log_errors))


def _squared_log_errors(errors: Errors) -> np.ndarray:
    return np.square(np.log1p(errors.predicted) - np.log1p(errors.truth))


def rmsle(errors: Errors) -> float:
    squared = msle(errors)
    return squared if isinstance(squared, Undefined) else math.sqrt(squared)


def rmsle_where_defined(errors: Errors) -> float:
    """Return RMSLE over the rows whose values are greater than -1."""
    return rmsle(errors.where(_in_log_domain(errors)))


def _explained(errors: Errors, residuals: np.ndarray) -> float:
    if not errors.truth_std:
        return Undefined(CONSTANT_TRUTH)
    relative_error = errors.root_mean_square(residuals) / errors.truth_std
    return 1 - relative_error * relative_error


@_metric
def r2(errors: Errors) -> float:
    """Return 1 minus the ratio of the MSE to the variance of the true values."""
    return _explained(errors, errors.residuals)


@_metric
def explained_variance(errors: Errors) -> float:
    """Return R² after removing the mean error."""
    return _explained(errors, errors.centred(errors.residuals))


def _correlation(errors: Errors, truth: np.ndarray, predicted: np.ndarray) -> float:
    standardised = []
    for values, if_constant in ((truth, CONSTANT_TRUTH), (predicted, "the predictions are constant")):
        deviations = errors.centred(values)
        if not (std := errors.root_mean_square(deviations)):
            return Undefined(if_constant)
        standardised.append(np.divide(deviations, std, out=deviations))
    return min(max(errors.mean(*standardised), -1.0), 1.0)


@_metric
def pearson(errors: Errors) -> float:
    return _correlation(errors, errors.truth, errors.predicted)


def _dense_ranks(errors: Errors) -> list[np.ndarray]:
    """Return the dense ranks of the true values and of the predictions."""
    return [np.unique(values, return_inverse=True)[1] for values in (errors.truth, errors.predicted)]


def _midranks(ranks: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return the total weight below each value plus half of the weight tied with it."""
    sizes = np.bincount(ranks, weights)
    return (np.cumsum(sizes) - sizes / 2)[ranks]


@_metric
def spearman(errors: Errors) -> float:
    """Return the Pearson correlation of the ranks."""
    return _correlation(errors, *(_midranks(ranks, errors.weights) for ranks in errors.cached(_dense_ranks)))
