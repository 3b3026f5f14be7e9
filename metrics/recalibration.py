"""The calibration slope and intercept, from logistic regression of the labels on the logits of the scores."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from metrics.undefined import Undefined

WARM_START_ABOVE, WARM_START_STRIDE = 50_000, 23
"""A fit on more rows than this starts from the fit on every 23rd row."""
_MAX_ITERATIONS, _MAX_WARM_START, _BLOCK_SIZE = 200, 15, 16_384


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


def row_blocks(n_rows: int, width: int = 1) -> Iterator[slice]:
    """Split the rows into blocks that stay in the processor's cache."""
    size = max(_BLOCK_SIZE // width, 1)
    return (slice(start, start + size) for start in range(0, n_rows, size))


def _loss_and_newton_step(
    columns: np.ndarray, y: np.ndarray, weights: np.ndarray, offset: np.ndarray, coefficients: np.ndarray
) -> tuple[float, np.ndarray]:
    loss, gradient, hessian = 0.0, np.zeros(len(columns)), np.zeros((len(columns), len(columns)))
    for rows in row_blocks(len(y)):
        x, weight = columns[:, rows], weights[rows]
        log_odds = coefficients @ x + offset[rows]
        centred = np.tanh(log_odds / 2) / 2  # The probability minus one half.
        size = np.abs(centred)
        loss += weight @ (np.maximum(log_odds, 0) - np.log(0.5 + size) - y[rows] * log_odds)
        gradient += x @ (weight * (y[rows] - 0.5 - centred))
        curved = x * (weight * (0.25 + 1e-12 - size * size))
        hessian += [[first @ second for second in x] for first in curved]
    return loss, np.linalg.lstsq(hessian, gradient, rcond=None)[0]


def logistic_fit(
    features: np.ndarray, y: np.ndarray, weights: np.ndarray, offset: np.ndarray | int
) -> list[float]:
    """Fit a logistic regression by Newton's method with step halving."""
    offsets = np.broadcast_to(np.asarray(offset, dtype=np.float64), len(y))
    evaluate = partial(_loss_and_newton_step, np.ascontiguousarray(features.T), y, weights, offsets)
    coefficients = np.zeros(features.shape[1])
    if len(y) > WARM_START_ABOVE:
        sample = slice(None, None, WARM_START_STRIDE)
        start = np.array(logistic_fit(features[sample], y[sample], weights[sample], offsets[sample]))
        # A sample with one class, or with separated classes, has no finite fit.
        coefficients = start if np.abs(start).max() < _MAX_WARM_START else coefficients
    best_loss, step = evaluate(coefficients)
    for _ in range(_MAX_ITERATIONS):
        # Convergence is quadratic, so the error after this last step is about its square.
        if np.abs(step).max() < 1e-5:
            return (coefficients + step).tolist()
        while (result := evaluate(coefficients + step))[0] > best_loss + 1e-12 * abs(best_loss):
            step /= 2
        coefficients, (best_loss, step) = coefficients + step, result
    return coefficients.tolist()
