"""The straight line, on the logit scale, that takes a model's probabilities to what happened."""

import numpy as np

from metrics.undefined import Undefined

_MOST_STEPS = 200


def logits(scores: np.ndarray) -> np.ndarray:
    return np.log(scores) - np.log1p(-scores)


def recalibration(
    outcomes: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None
) -> tuple[float, float]:
    """The slope; and the intercept with the slope held at 1. Probabilities that are right get 1 and 0.

    A score of exactly 0 or 1 has no logit, so its row is left out.
    """
    weights = np.ones(len(scores)) if weights is None else weights
    used = (scores > 0) & (scores < 1) & (weights > 0)
    y, x, weights = outcomes[used].astype(np.float64), logits(scores[used]), weights[used]
    if not ((y > 0).any() and (y < 1).any()):
        missing = Undefined("both classes need rows with a score strictly between 0 and 1")
        return missing, missing
    ones = np.ones((len(x), 1))
    (intercept,) = _logistic_fit(ones, y, weights, offset=x)
    if x.min() == x.max():
        return Undefined("every row has the same score"), intercept
    if x[y > 0].min() >= x[y < 1].max() or x[y > 0].max() <= x[y < 1].min():
        return Undefined("the scores separate the classes perfectly"), intercept
    return _logistic_fit(np.column_stack([ones, x - x.mean()]), y, weights, offset=0)[1], intercept


def _logistic_fit(
    terms: np.ndarray, y: np.ndarray, weights: np.ndarray, offset: np.ndarray | int
) -> list[float]:
    """Newton's method, with any step that would make the fit worse halved."""

    def loss(fit: np.ndarray) -> float:
        odds = terms @ fit + offset
        return float(weights @ (np.logaddexp(0, odds) - y * odds))

    fit = np.zeros(terms.shape[1])
    least = loss(fit)
    for _ in range(_MOST_STEPS):
        chance = (1 + np.tanh((terms @ fit + offset) / 2)) / 2
        curvature = terms.T @ (terms * (weights * (chance * (1 - chance) + 1e-12))[:, None])
        step = np.linalg.lstsq(curvature, terms.T @ (weights * (y - chance)), rcond=None)[0]
        while (tried := loss(fit + step)) > least * (1 + 1e-12):
            step /= 2
        fit, least = fit + step, tried
        if np.abs(step).max() < 1e-7:
            break
    return fit.tolist()
