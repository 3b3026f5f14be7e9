"""Recalibration: maps from a model's scores to calibrated probabilities, and how to fit them.

Binary data has one score per row. Multiclass and multilabel data have a column of scores per class, and
multilabel data also has a column of labels per class.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from metrics.probability import EPSILON, Probabilities, why_not_probabilities
from metrics.ranking import Ranking
from metrics.recalibration import logistic_fit, logits

Method = Literal["sigmoid", "isotonic", "temperature"]
MAX_ISOTONIC_MARGIN = 1e-3
"""Isotonic outputs stay 1 / (rows + 2) away from 0 and 1, or this far if that is less."""
_LOG_TEMPERATURE_RANGE = (-10.0, 10.0)
_LARGEST_SCORE = 1e150


def _expit(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -700, 700)))


def _log_odds(scores: np.ndarray, maximum: float | None) -> np.ndarray:
    if maximum is None:
        return np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE)
    return logits(np.clip(scores / maximum, EPSILON, 1 - EPSILON))


@dataclass(frozen=True)
class Sigmoid:
    """Platt scaling: 1 / (1 + exp(−(slope × x + intercept))), where x is a raw score or a logit."""

    slope: float
    intercept: float
    maximum: float | None
    """1 for probabilities or 100 for percentages, whose logit is taken. None for raw scores."""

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

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.probabilities)


def _class_logits(scores: np.ndarray, maximum: float | None) -> np.ndarray:
    if maximum is None:
        class_logits = np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE)
    else:
        class_logits = np.log(np.maximum(scores / maximum, EPSILON))
    return class_logits - class_logits.max(axis=1, keepdims=True)


@dataclass(frozen=True)
class Temperature:
    """The softmax of the class logits divided by `temperature`. It never changes the top class."""

    temperature: float
    maximum: float | None
    """As in `Sigmoid`. The logits of probabilities are their logarithms."""

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(_class_logits(scores, self.maximum) / self.temperature)
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class PerClass:
    """One map for each column of scores."""

    maps: tuple[Sigmoid | Isotonic, ...]
    normalised: bool
    """Whether each row is then scaled to sum to 1, as it is for multiclass data."""

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        columns = np.array([apply(column) for apply, column in zip(self.maps, scores.T, strict=True)]).T
        return columns / columns.sum(axis=1, keepdims=True) if self.normalised else columns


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
        ones = np.ones(len(self.truth))
        return (ones if self.weight is None else self.weight) * (ones if self.count is None else self.count)

    def size(self, rows: np.ndarray | slice = slice(None)) -> float:
        return len(self.truth[rows]) if self.count is None else float(self.count[rows].sum())

    def take(self, rows: np.ndarray) -> Self:
        weight, count = (None if values is None else values[rows] for values in (self.weight, self.count))
        return type(self)(self.truth[rows], self.scores[rows], self.maximum, weight, count)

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
    finite = np.abs(x) < _LARGEST_SCORE
    if not weights[finite].any():
        return Sigmoid(1.0, 0.0, data.maximum)
    # Platt's smoothed targets keep the fit finite when the scores separate the classes.
    positives, negatives = data.size(data.truth), data.size(~data.truth)
    targets = np.where(data.truth[finite], (positives + 1) / (positives + 2), 1 / (negatives + 2))
    x, weights = x[finite], weights[finite] / weights[finite].mean()
    centre = float(np.average(x, weights=weights)) if has_intercept else 0.0
    spread = float(np.abs(x - centre).mean()) if x.min() < x.max() else math.inf
    features = [(x - centre) / spread, np.ones(len(x))] if has_intercept else [x / spread]
    slope, *intercept = logistic_fit(np.column_stack(features), targets, weights, offset=0)
    return Sigmoid(slope / spread, sum(intercept) - slope / spread * centre, data.maximum)


def _fit_isotonic(data: CalibrationSet) -> Isotonic:
    from scipy.optimize import isotonic_regression

    finite = data.scores[np.isfinite(data.scores)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    ranking = Ranking.of(data.truth, np.clip(data.scores, low, high), data.sample_weight)
    positives, totals = (np.diff(sums, prepend=0)[::-1] for sums in (ranking.tp, ranking.flagged))
    used = totals > 0
    fit = isotonic_regression(positives[used] / totals[used], weights=totals[used])
    ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    margin = min(1 / (data.size() + 2), MAX_ISOTONIC_MARGIN)
    scores, probabilities = ranking.thresholds[::-1][used][ends], np.clip(fit.x[ends], margin, 1 - margin)
    return Isotonic(tuple(scores.tolist()), tuple(probabilities.tolist()))


def _fit_temperature(data: CalibrationSet) -> Temperature:
    from scipy.optimize import minimize_scalar

    class_logits, weights = _class_logits(data.scores, data.maximum), data.sample_weight
    true_logits = class_logits[np.arange(len(class_logits)), data.truth]
    # No temperature changes the loss of a class whose logit is −∞.
    weights = np.where(true_logits > -_LARGEST_SCORE / 2, weights / weights.sum(), 0)

    def log_loss(log_temperature: float) -> float:
        inverse = math.exp(-log_temperature)
        return float(weights @ (np.log(np.exp(class_logits * inverse).sum(axis=1)) - true_logits * inverse))

    best = minimize_scalar(log_loss, bounds=_LOG_TEMPERATURE_RANGE, options={"xatol": 1e-7})
    return Temperature(math.exp(best.x), data.maximum)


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
        held_out = folds == fold
        probabilities[held_out] = fit_map(data.take(~held_out), method)(data.scores[held_out])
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


def stratified_folds(strata: np.ndarray, groups: np.ndarray | None, n_folds: int) -> np.ndarray:
    """Assign rows to folds at random, the same way each time, balancing strata and keeping groups whole."""
    if groups is not None:
        codes = np.unique(groups, return_inverse=True)[1]
        mean_strata = np.bincount(codes, strata) / np.bincount(codes)
        return stratified_folds(mean_strata, None, n_folds)[codes]
    shuffled = np.random.default_rng(0).permutation(len(strata))
    folds = np.empty(len(strata), np.int8)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % n_folds
    return folds
