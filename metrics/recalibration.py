"""The calibration slope and intercept, from logistic regression of the labels on the logits of the scores."""

from typing import NamedTuple

import numpy as np

from metrics.undefined import Undefined

_MAX_ITERATIONS = 200


def logits(scores: np.ndarray) -> np.ndarray:
    return np.log(scores) - np.log1p(-scores)


class CalibrationFits(NamedTuple):
    """The coefficients of two regressions. Calibrated probabilities have a slope of 1 and intercepts of 0."""

    slope: float
    joint_intercept: float
    """The intercept that was fitted together with `slope`."""
    in_the_large: float
    """Calibration-in-the-large: the intercept of a separate fit, in which the slope is fixed at 1."""


def calibration_fits(
    outcomes: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None
) -> CalibrationFits:
    """Fit both regressions, excluding scores of exactly 0 or 1, whose logit is infinite."""
    weights = np.ones(len(scores)) if weights is None else weights
    used = (scores > 0) & (scores < 1) & (weights > 0)
    y, x, weights = outcomes[used].astype(np.float64), logits(scores[used]), weights[used]
    if not ((y > 0).any() and (y < 1).any()):
        undefined = Undefined("both classes need rows with a score strictly between 0 and 1")
        return CalibrationFits(undefined, undefined, undefined)
    ones = np.ones((len(x), 1))
    (in_the_large,) = logistic_fit(ones, y, weights, offset=x)
    if x.min() == x.max():
        slope = intercept = Undefined("every row has the same score")
    elif x[y > 0].min() >= x[y < 1].max() or x[y > 0].max() <= x[y < 1].min():
        slope = intercept = Undefined("the scores separate the classes perfectly")
    else:
        at_the_mean, joint_slope = logistic_fit(np.column_stack([ones, x - x.mean()]), y, weights, offset=0)
        return CalibrationFits(joint_slope, at_the_mean - joint_slope * float(x.mean()), in_the_large)
    return CalibrationFits(slope, intercept, in_the_large)


def logistic_fit(
    features: np.ndarray, y: np.ndarray, weights: np.ndarray, offset: np.ndarray | int
) -> list[float]:
    """Fit a logistic regression by Newton's method with step halving."""

    def loss(coefficients: np.ndarray) -> float:
        log_odds = features @ coefficients + offset
        return float(weights @ (np.logaddexp(0, log_odds) - y * log_odds))

    coefficients = np.zeros(features.shape[1])
    best_loss = loss(coefficients)
    for _ in range(_MAX_ITERATIONS):
        probability = (1 + np.tanh((features @ coefficients + offset) / 2)) / 2
        hessian = features.T @ (features * (weights * (probability * (1 - probability) + 1e-12))[:, None])
        step = np.linalg.lstsq(hessian, features.T @ (weights * (y - probability)), rcond=None)[0]
        while (new_loss := loss(coefficients + step)) > best_loss * (1 + 1e-12):
            step /= 2
        coefficients, best_loss = coefficients + step, new_loss
        if np.abs(step).max() < 1e-7:
            break
    return coefficients.tolist()
