"""How far predicted numbers lie from the true ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Self, TypeVar

import numpy as np

from metrics.counts import NO_ROWS
from metrics.ranking import ROUNDING
from metrics.tolerance import Tolerance
from metrics.undefined import Undefined, ratio

T = TypeVar("T")
CONSTANT_TRUTH = "the true values are constant"


@dataclass(frozen=True, eq=False)
class Errors:
    """The rows that weigh something."""

    truth: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray | None
    rows: np.ndarray
    """Where each stood in the arrays that were given."""
    memo: dict[Callable[..., Any], Any] | None = None
    """Shared by resamples of the same rows, some of which then weigh nothing. See `unweighted`."""

    @classmethod
    def of(cls, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From finite numbers."""
        truth, predicted = np.asarray(truth, dtype=np.float64), np.asarray(predicted, dtype=np.float64)
        errors = cls(truth, predicted, weights, np.arange(len(truth)))
        return errors if weights is None or weights.all() else errors.where(weights > 0)

    def cached(self, work: Callable[["Errors"], T]) -> T:
        """Something that no weight changes, such as a sort, so that resamples need not repeat it."""
        if self.memo is None:
            return work(self)
        if work not in self.memo:
            self.memo[work] = work(self)
        return self.memo[work]

    @cached_property
    def residuals(self) -> np.ndarray:
        """Prediction minus truth: above zero where the model overshoots."""
        return self.cached(_residuals)

    @cached_property
    def total(self) -> float:
        return float(len(self.truth) if self.weights is None else self.weights.sum())

    @cached_property
    def _heaviest(self) -> int:
        return 0 if self.weights is None else int(self.weights.argmax())

    @cached_property
    def spread(self) -> float:
        """The truth's standard deviation."""
        return self.root_mean_square(self.centred(self.truth))

    def where(self, kept: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[kept]
        return type(self)(self.truth[kept], self.predicted[kept], weights, self.rows[kept])

    def baseline(self) -> Self:
        """The errors of always predicting the mean of the truth."""
        guess = np.full_like(self.truth, self.mean(self.truth) if len(self.truth) else 0)
        return type(self)(self.truth, guess, self.weights, self.rows)

    def mean(self, values: np.ndarray, times: np.ndarray | None = None) -> float:
        """With `times`, of the two arrays' product."""
        if self.weights is None:
            return float(np.mean(values if times is None else values * times))
        factors = (values, self.weights) if times is None else (values, times, self.weights)
        return float(np.einsum(",".join("i" * len(factors)) + "->", *factors)) / self.total

    def root_mean_square(self, values: np.ndarray) -> float:
        """Where the squares would overflow or vanish, the values are scaled first, by a power of two."""
        with np.errstate(all="ignore"):
            if 1e-200 < (square := self.mean(values, values)) < 1e200:
                return math.sqrt(square)
        scaled = np.ldexp(values, -(exponent := math.frexp(np.abs(values).max())[1]))
        return math.ldexp(math.sqrt(self.mean(scaled, scaled)), exponent)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Less their mean. Taking one value off first keeps the digits that differ, even near 1e9."""
        shifted = values - values[self._heaviest]
        shifted -= self.mean(shifted)
        return shifted


def _residuals(errors: Errors) -> np.ndarray:
    return errors.predicted - errors.truth


def _misses(errors: Errors) -> np.ndarray:
    return np.abs(errors.residuals)


def _sorted_misses(errors: Errors) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(misses := _misses(errors))
    return order, misses[order]


def _metric(formula: Callable[[Errors], float]) -> Callable[[Errors], float]:
    """Undefined without rows; and a result too large for a float is infinite, without a warning."""

    @wraps(formula)
    def guarded(errors: Errors) -> float:
        if not errors.total:
            return Undefined(NO_ROWS)
        with np.errstate(over="ignore"):
            value = formula(errors)
        if isinstance(value, Undefined) and errors.memo is not None and errors.weights is not None:
            # The rows at fault may be among those that weigh nothing.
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
    return errors.mean(errors.cached(_misses))


@_metric
def bias(errors: Errors) -> float:
    """Mean of prediction minus truth."""
    return errors.mean(errors.residuals)


@_metric
def max_error(errors: Errors) -> float:
    return float(_misses(errors).max(where=errors.weights is None or errors.weights > 0, initial=0))


@_metric
def median_absolute_error(errors: Errors) -> float:
    """Where the rows split exactly in half, the midpoint of the two errors beside the split."""
    if errors.weights is None:
        return float(np.median(np.abs(errors.residuals)))
    order, gaps = errors.cached(_sorted_misses)
    misses = Tolerance(gaps, np.cumsum(errors.weights[order]))
    return (misses.needed_for(0.5) + misses.needed_for(0.5 + 2 * ROUNDING)) / 2


@_metric
def wape(errors: Errors) -> float:
    """Total absolute error over total absolute truth."""
    return ratio(mae(errors), errors.mean(np.abs(errors.truth)), if_empty="every true value is 0")


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def rows_without_mape(errors: Errors) -> np.ndarray:
    """Positions of the rows that make MAPE undefined: their truth is 0."""
    return errors.rows[errors.truth == 0]


@_metric
def mape(errors: Errors) -> float:
    """Mean of |error| / |truth|, as a fraction."""
    if count := len(errors.cached(rows_without_mape)):
        return Undefined(f"the true value is 0 in {_rows(count)}")
    return errors.mean(errors.cached(_relative_misses))


def _relative_misses(errors: Errors) -> np.ndarray:
    return np.abs(errors.residuals / errors.truth)


def mape_of_the_rest(errors: Errors) -> float:
    """MAPE over the rows that have one."""
    return mape(errors.where(errors.truth != 0))


def _has_logs(errors: Errors) -> np.ndarray:
    return (errors.truth > -1) & (errors.predicted > -1)


def rows_without_rmsle(errors: Errors) -> np.ndarray:
    """Positions of the rows that make RMSLE undefined: their truth or prediction is -1 or less."""
    return errors.rows[~_has_logs(errors)]


@_metric
def msle(errors: Errors) -> float:
    """Mean square of ln(1 + prediction) - ln(1 + truth)."""
    if count := len(errors.cached(rows_without_rmsle)):
        sides = {"true value": errors.truth, "prediction": errors.predicted}
        culprit = " or the ".join(name for name, values in sides.items() if values.min() <= -1)
        return Undefined(f"the {culprit} is -1 or less in {_rows(count)}")
    return errors.mean(errors.cached(_squared_log_errors))


def _squared_log_errors(errors: Errors) -> np.ndarray:
    return np.square(np.log1p(errors.predicted) - np.log1p(errors.truth))


def rmsle(errors: Errors) -> float:
    squared = msle(errors)
    return squared if isinstance(squared, Undefined) else math.sqrt(squared)


def rmsle_of_the_rest(errors: Errors) -> float:
    """RMSLE over the rows that have one."""
    return rmsle(errors.where(_has_logs(errors)))


def _explained(errors: Errors, residuals: np.ndarray) -> float:
    if not errors.spread:
        return Undefined(CONSTANT_TRUTH)
    left = errors.root_mean_square(residuals) / errors.spread
    return 1 - left * left


@_metric
def r2(errors: Errors) -> float:
    """1 minus the squared error as a share of that of predicting the mean."""
    return _explained(errors, errors.residuals)


@_metric
def explained_variance(errors: Errors) -> float:
    """R² once the bias is taken out."""
    return _explained(errors, errors.centred(errors.residuals))


def _correlation(errors: Errors, truth: np.ndarray, predicted: np.ndarray) -> float:
    standard = []
    for values, if_constant in ((truth, CONSTANT_TRUTH), (predicted, "the predictions are constant")):
        deviations = errors.centred(values)
        if not (spread := errors.root_mean_square(deviations)):
            return Undefined(if_constant)
        standard.append(np.divide(deviations, spread, out=deviations))
    return min(max(errors.mean(*standard), -1.0), 1.0)


@_metric
def pearson(errors: Errors) -> float:
    return _correlation(errors, errors.truth, errors.predicted)


def _ranks(errors: Errors) -> list[np.ndarray]:
    """For the truth and for the predictions, each row's place among the distinct values."""
    return [np.unique(values, return_inverse=True)[1] for values in (errors.truth, errors.predicted)]


def _midranks(places: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The weight below each value, plus half of the weight that ties with it."""
    sizes = np.bincount(places, weights)
    return (np.cumsum(sizes) - sizes / 2)[places]


@_metric
def spearman(errors: Errors) -> float:
    """Pearson's correlation of the ranks."""
    return _correlation(errors, *(_midranks(each, errors.weights) for each in errors.cached(_ranks)))
