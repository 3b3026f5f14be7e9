"""Scores reduced to the steps of their ranking, so that a resample needs no sorting."""

from collections.abc import Callable

import numpy as np

from metrics.ranking import Ranking

_FINE = 10_000


def steps_of(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row's place from the top. Tied rows share one, and so do negatives with no positive between them.

    No area or break-even point can tell such negatives apart, in these rows or in any resample of them.
    """
    distinct, place = np.unique(-scores, return_inverse=True)
    has_positive = np.zeros(len(distinct), dtype=bool)
    has_positive[place[truth]] = True
    begins = has_positive.copy()
    begins[1:] |= has_positive[:-1]
    begins[:1] = True
    return (np.cumsum(begins) - 1)[place]


def ranker(truth: np.ndarray, steps: np.ndarray) -> Callable[[np.ndarray], Ranking]:
    """A function from the rows' weights to their ranking, whose thresholds only keep the order."""
    size = int(steps.max()) + 1
    slots, thresholds = steps + size * truth, -np.arange(size, dtype=np.float64)

    def rank(mass: np.ndarray) -> Ranking:
        fp, tp = np.bincount(slots, mass, minlength=2 * size).reshape(2, size).cumsum(axis=1)
        top = min(np.searchsorted(tp, 0, side="right"), np.searchsorted(fp, 0, side="right"))
        return Ranking(thresholds[top:], tp[top:], fp[top:])

    return rank


def coarse_ranker(truth: np.ndarray, steps: np.ndarray) -> Callable[[np.ndarray], Ranking]:
    """For resamples of a very long ranking, whose steps would not fit in the processor's cache.

    The first steps stay apart, and later ones are joined with neighbours within a ten-thousandth of their
    rank. That moves an area by far less than any resample does.
    """
    is_long = steps.max() > 10 * _FINE
    return ranker(truth, (_FINE * np.log1p(steps / _FINE)).round().astype(np.intp) if is_long else steps)
