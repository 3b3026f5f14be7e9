"""Recalibration: maps from a model's scores to calibrated probabilities, and how to fit them.

Binary data has one score per row. Multiclass and multilabel data have a column of scores per class, and
multilabel data also has a column of labels per class.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from metrics.probability import EPSILON, Probabilities, why_not_probabilities
from metrics.ranking import Ranking
from metrics.recalibration import WARM_START_ABOVE, WARM_START_STRIDE, logistic_fit, logits, row_blocks

Method = Literal["sigmoid", "isotonic", "temperature"]
MAX_ISOTONIC_MARGIN = 1e-3
"""Isotonic outputs stay 1 / (rows + 2) away from 0 and 1, or this far if that is less."""
_MAX_TEMPERATURE = math.exp(10)
"""As in scikit-learn. The minimum is its inverse."""
SIGNIFICANT_BITS = 40
"""The precision of probabilities that are scaled to sum to 1."""
LARGEST_SCORE = 1e150
"""Scores that are not probabilities are clipped to this magnitude, so their squares stay finite."""
_SORTED_COLUMNS = 3
"""This many columns of scores are nearly always enough to put rows in a unique order."""


def _expit(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -700, 700)))


def _check_maximum(maximum: float | None) -> None:
    if maximum is not None and not maximum > 0:
        raise ValueError("The maximum score of a calibration map must be positive.")


def _log_odds(scores: np.ndarray, maximum: float | None) -> np.ndarray:
    if maximum is None:
        return np.clip(scores, -LARGEST_SCORE, LARGEST_SCORE)
    return logits(np.clip(scores / maximum, EPSILON, 1 - EPSILON))


@dataclass(frozen=True)
class Sigmoid:
    """Platt scaling: 1 / (1 + exp(−(slope × x + intercept))), where x is a raw score or a logit."""

    slope: float
    intercept: float
    maximum: float | None
    """1 for probabilities or 100 for percentages, whose logit is taken. None for raw scores."""

    def __post_init__(self) -> None:
        _check_maximum(self.maximum)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return _expit(self.slope * _log_odds(scores, self.maximum) + self.intercept)


@dataclass(frozen=True)
class Isotonic:
    """A non-decreasing map that is linear between its points, and constant beyond them."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.scores) == len(self.probabilities):
            raise ValueError("An isotonic map needs one probability for each of its scores.")
        if not all(low < high for low, high in pairwise(self.scores)):
            raise ValueError("The scores of an isotonic map must increase.")
        if not all(low <= high for low, high in pairwise((0, *self.probabilities, 1))):
            raise ValueError("The probabilities of an isotonic map must be from 0 to 1, and never decrease.")

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.probabilities)


def _class_logits(scores: np.ndarray, maximum: float | None) -> np.ndarray:
    if maximum is None:
        class_logits = np.clip(scores, -LARGEST_SCORE, LARGEST_SCORE)
    else:
        class_logits = scores / maximum
        np.log(np.maximum(class_logits, EPSILON, out=class_logits), out=class_logits)
    class_logits -= class_logits.max(axis=1, keepdims=True)
    return class_logits


def _normalised(odds: np.ndarray) -> np.ndarray:
    """Scale each row to sum to 1, in place. Rounding keeps ties, whatever the order of the other classes."""
    odds /= odds.sum(axis=1, keepdims=True)
    fractions, exponents = np.frexp(odds, odds, None)
    fractions *= 2.0**SIGNIFICANT_BITS
    exponents -= SIGNIFICANT_BITS
    return np.ldexp(np.rint(fractions, out=fractions), exponents, out=fractions)


@dataclass(frozen=True)
class Temperature:
    """The softmax of the class logits divided by `temperature`. It never changes the top class."""

    temperature: float
    maximum: float | None
    """As in `Sigmoid`. The logits of probabilities are their logarithms."""

    def __post_init__(self) -> None:
        _check_maximum(self.maximum)
        if not self.temperature > 0:
            raise ValueError("The temperature must be positive.")

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        odds = _class_logits(np.asarray(scores, dtype=np.float64), self.maximum)
        np.exp(np.divide(odds, self.temperature, out=odds), out=odds)
        return _normalised(odds)


@dataclass(frozen=True)
class PerClass:
    """One map for each column of scores."""

    maps: tuple[Sigmoid | Isotonic, ...]
    normalised: bool
    """Whether each row is then scaled to sum to 1, as it is for multiclass data."""

    def __post_init__(self) -> None:
        if not self.maps:
            raise ValueError("A calibration map is needed for each class.")

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        columns = np.array([apply(column) for apply, column in zip(self.maps, scores.T, strict=True)]).T
        return _normalised(columns) if self.normalised else columns


FittedMap = Sigmoid | Isotonic | Temperature | PerClass


@dataclass(frozen=True)
class OneClass:
    """One class's probability from a map of every class's score, for one-vs-rest evaluation."""

    all_classes: FittedMap
    position: int

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(self.all_classes(scores)[:, self.position])


Calibrator = FittedMap | OneClass


@dataclass(frozen=True, eq=False)
class CalibrationSet:
    """The labelled rows on which a map is fitted."""

    truth: np.ndarray
    scores: np.ndarray
    maximum: float | None
    """As in `Sigmoid`."""
    weight: np.ndarray | None = None
    count: np.ndarray | None = None
    """The number of cases in each row. Unlike a weight, it changes the sample size."""

    @property
    def sample_weight(self) -> np.ndarray:
        if self.weight is None:
            return np.ones(len(self.truth)) if self.count is None else self.count
        return self.weight if self.count is None else self.weight * self.count

    def size(self, rows: np.ndarray | slice = slice(None)) -> float:
        return len(self.truth[rows]) if self.count is None else float(self.count[rows].sum())

    def take(self, rows: np.ndarray) -> Self:
        """Return the rows at these positions. Each column of scores stays contiguous."""
        weight, count = (None if values is None else values[rows] for values in (self.weight, self.count))
        return type(self)(self.truth[rows], self.scores.T.take(rows, axis=-1).T, self.maximum, weight, count)

    def one_class(self, position: int) -> Self:
        truth = self.truth == position if self.truth.ndim == 1 else self.truth[:, position]
        return type(self)(truth, self.scores[:, position], self.maximum, self.weight, self.count)

    @property
    def is_multiclass(self) -> bool:
        return self.scores.ndim > self.truth.ndim


def probability_maximum(scores: np.ndarray, *, percent: bool) -> float | None:
    """Return 1 if the scores are probabilities, 100 if they are percentages, and otherwise None."""
    maximum = 100.0 if percent else 1.0
    return None if why_not_probabilities(scores.ravel("K") / maximum) else maximum


def _fit_sigmoid(data: CalibrationSet, *, has_intercept: bool = True) -> Sigmoid:
    x, weights = _log_odds(data.scores, data.maximum), data.sample_weight
    # Platt's smoothed targets keep the fit finite when the scores separate the classes.
    positives = data.size(data.truth)
    low, high = 1 / (data.size() - positives + 2), (positives + 1) / (positives + 2)
    targets = low + (high - low) * data.truth
    if not (used := (np.abs(x) < LARGEST_SCORE) & (weights > 0)).any():
        return Sigmoid(1.0, 0.0, data.maximum)
    if not used.all():
        x, targets, weights = x[used], targets[used], weights[used]
    weights = weights / weights.mean()
    centre = float(weights @ x / len(x)) if has_intercept else 0.0
    features = np.ones((1 + has_intercept, len(x)))
    np.subtract(x, centre, out=features[0])
    spread = float(np.abs(features[0]).mean()) if x.min() < x.max() else math.inf
    features[0] /= spread
    slope, *intercept = logistic_fit(features.T, targets, weights, offset=0)
    return Sigmoid(slope / spread, sum(intercept) - slope / spread * centre, data.maximum)


def _fit_isotonic(data: CalibrationSet) -> Isotonic:
    from scipy.optimize import isotonic_regression

    finite = data.scores[np.isfinite(data.scores)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    weights = None if data.weight is None and data.count is None else data.sample_weight
    ranking = Ranking.of(data.truth, np.clip(data.scores, low, high), weights)
    positives, totals = (np.diff(sums, prepend=0)[::-1] for sums in (ranking.tp, ranking.flagged))
    used = totals > 0
    fit = isotonic_regression(positives[used] / totals[used], weights=totals[used])
    ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    margin = min(1 / (data.size() + 2), MAX_ISOTONIC_MARGIN)
    scores, probabilities = ranking.thresholds[::-1][used][ends], np.clip(fit.x[ends], margin, 1 - margin)
    return Isotonic(tuple(scores.tolist()), tuple(probabilities.tolist()))


def _inverse_temperature(class_logits: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """Minimise the log loss, which is convex in 1 / temperature, by Newton's method inside a bracket."""
    low, high, inverse = 1 / _MAX_TEMPERATURE, _MAX_TEMPERATURE, 1.0
    if len(weights) > WARM_START_ABOVE:
        sample = slice(None, None, WARM_START_STRIDE)
        inverse = _inverse_temperature(
            np.asfortranarray(class_logits[sample]), targets[sample], weights[sample]
        )
    for _ in range(100):
        gradient = curvature = 0.0
        for rows in row_blocks(*class_logits.shape):
            block = class_logits[rows]
            odds = np.exp(block * inverse)
            total = odds.sum(axis=1)
            mean = np.multiply(odds, block, out=odds).sum(axis=1) / total
            gradient += float(weights[rows] @ (mean - targets[rows]))
            curvature += float(weights[rows] @ (np.einsum("ij,ij->i", odds, block) / total - mean * mean))
        if gradient == 0:
            break
        low, high = (inverse, high) if gradient < 0 else (low, inverse)
        newton = inverse - gradient / curvature if curvature > 0 else math.nan
        if abs(newton - inverse) < 1e-5 * inverse:
            return newton
        inverse = newton if low < newton < high else math.sqrt(low * high)
    return inverse


def _fit_temperature(data: CalibrationSet) -> Temperature:
    class_logits, weights = _class_logits(data.scores, data.maximum), data.sample_weight
    true_logits = class_logits[np.arange(len(class_logits)), data.truth]
    if not true_logits[weights > 0].any():
        # With no errors the best temperature is 0, so give the runner-up a share, as Platt's targets do.
        runner_up = np.partition(class_logits, -2, axis=1)[:, -2]
        true_logits = np.where(runner_up > -LARGEST_SCORE / 2, runner_up / (data.size() + 2), 0)
    # No temperature changes the loss of a class whose logit is −∞.
    weights = np.where(true_logits > -LARGEST_SCORE / 2, weights / weights.sum(), 0)
    return Temperature(1 / _inverse_temperature(class_logits, true_logits, weights), data.maximum)


def _fit_column(data: CalibrationSet, method: Method) -> Sigmoid | Isotonic:
    """Fit one column of scores. For two classes, temperature scaling is a sigmoid with no intercept."""
    return (
        _fit_isotonic(data) if method == "isotonic" else _fit_sigmoid(data, has_intercept=method == "sigmoid")
    )


def fit_map(data: CalibrationSet, method: Method) -> FittedMap:
    """Fit a map. Sigmoid and isotonic maps of several classes are fitted one-vs-rest."""
    if not data.sample_weight.any():
        raise ValueError("There are too few labelled rows to fit a calibration map on.")
    if data.scores.ndim == 1:
        return _fit_column(data, method)
    if data.is_multiclass and method == "temperature":
        return _fit_temperature(data)
    columns = map(data.one_class, range(data.scores.shape[1]))
    return PerClass(tuple(_fit_column(column, method) for column in columns), data.is_multiclass)


def cross_fit(data: CalibrationSet, method: Method, folds: np.ndarray) -> np.ndarray:
    """Return each row's probability from a map that was fitted on the other folds."""
    probabilities = np.empty_like(data.scores)
    for fold in np.unique(folds):
        fitting, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        probabilities[held_out] = fit_map(data.take(fitting), method)(data.take(held_out).scores)
    return probabilities


def best_method(data: CalibrationSet, cross_fitted: Callable[[Method], np.ndarray]) -> Method:
    """Choose the method with the lowest cross-validated log loss, or temperature for multiclass data."""
    if data.is_multiclass:
        return "temperature"
    weights = np.repeat(data.sample_weight, data.truth.size // len(data.truth))

    def log_loss(method: Method) -> float:
        return Probabilities.of(data.truth.ravel(), cross_fitted(method).ravel(), weights).log_loss

    methods: tuple[Method, ...] = ("sigmoid", "isotonic")
    return min(methods, key=log_loss)


def stratified_folds(
    strata: np.ndarray, groups: np.ndarray | None, n_folds: int, scores: np.ndarray | None = None
) -> np.ndarray:
    """Assign rows to folds at random, the same way each time, balancing strata and keeping groups whole.

    Given the `scores`, the assignment does not depend on the order of the rows.
    """
    if groups is not None:
        codes = np.unique(groups, return_inverse=True)[1]
        mean_strata = np.bincount(codes, strata) / np.bincount(codes)
        return stratified_folds(mean_strata, None, n_folds)[codes]
    shuffled = np.random.default_rng(0).permutation(len(strata))
    if scores is not None:
        shuffled = np.lexsort((strata, *np.atleast_2d(scores.T)[:_SORTED_COLUMNS]))[shuffled]
    folds = np.empty(len(strata), np.int8)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % n_folds
    return folds
