"""Bands round a model's ROC and precision-recall curves, and where one model's curves lie above another's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metrics.ranking import Ranking
from metrics.uncertainty.bootstrap import resample
from metrics.uncertainty.delong import fewest_units
from metrics.uncertainty.distributions import t_critical
from metrics.uncertainty.shares import wilson_ends
from metrics.uncertainty.steps import ranker
from metrics.uncertainty.tally import Tally

# ROC curves turn fastest at low false positive rates.
_RATES = np.linspace(0, 1, 101)[1:] ** 2
_RECALLS = np.linspace(0, 1, 101)[1:-1]
_ROWS_BEYOND = 3


@dataclass(frozen=True, eq=False)
class Band:
    """A 95% interval for the curve's height at each `x`, taken one point at a time."""

    x: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Lead(NamedTuple):
    """From recall `start` to `end`, the first model (or else the second) raises fewer false alarms."""

    start: float
    end: float
    first: bool


def curve_bands(tally: Tally, resamples: int = 400, *, seed: int = 0) -> tuple[Band, Band]:
    """The ROC band and the precision-recall band, from a tally of the truth and its `steps_of`."""
    truth, steps = tally.columns
    rank = ranker(truth, steps)

    def heights(mass: np.ndarray) -> np.ndarray:
        ranking = rank(mass)
        if not ranking.positives or not ranking.negatives:
            return np.full(len(_RATES) + len(_RECALLS), np.nan)
        found = _along(ranking.fp, ranking.tp, _RATES * ranking.negatives, "right") / ranking.positives
        caught = _RECALLS * ranking.positives
        return np.append(found, caught / (caught + _along(ranking.tp, ranking.fp, caught, "left")))

    curves = np.clip(heights(tally.mass), 0, 1)
    variance = np.nanmean((resample(tally, heights, resamples, seed=seed) - curves) ** 2, axis=0)
    positives = tally.effective_rows(truth)
    # Where resamples agree by luck, a height is still only a share of the positive, or of the flagged, rows.
    behind = np.append(np.full(len(_RATES), positives), _RECALLS * positives / curves[len(_RATES) :])
    at_edge = (curves == 0) | (curves == 1)
    worth = np.divide(curves * (1 - curves), variance, out=behind.copy(), where=(variance > 0) & ~at_edge)
    # The spread at one point comes from the few rows near it, and is itself uncertain.
    critical = t_critical(min(resamples, min(positives, fewest_units(tally)) - 1, max(positives**0.5, 10)))
    low, high = wilson_ends(curves, np.minimum(behind, worth), critical)
    reach = critical * np.sqrt(variance) * at_edge
    low, high = (
        np.clip(np.minimum(low, curves - reach), 0, 1),
        np.clip(np.maximum(high, curves + reach), 0, 1),
    )
    # Beyond the last few rows of a class the curve is a guess, and no resample can show by how much.
    rates = np.flatnonzero(_RATES * tally.effective_rows(~truth) >= _ROWS_BEYOND)
    recalls = np.flatnonzero((_RECALLS * positives >= 1) & ((1 - _RECALLS) * positives >= _ROWS_BEYOND))
    after = recalls + len(_RATES)
    return Band(_RATES[rates], low[rates], high[rates]), Band(_RECALLS[recalls], low[after], high[after])


def leads(a: Ranking, b: Ranking) -> list[Lead]:
    """Where each of two rankings of the same rows is ahead, exactly, from low recall to high.

    At a given recall, fewer false alarms means both a lower false positive rate and a higher precision, so
    the answer holds for the ROC and the precision-recall curve alike. One curve encloses the other where
    every lead is the same model's. A level stretch between two leads of one model is counted in.
    """
    if not (a.positives and a.negatives and b.positives and b.negatives):
        return []
    # Sums of the same weights in another order differ in their last digits.
    recalls = [np.round(each.tp / each.positives, 12) for each in (a, b)]
    knots = np.unique(np.concatenate([[0.0], *recalls]))

    def gap(at: np.ndarray, side: str) -> np.ndarray:
        of_a, of_b = (
            _along(r, each.fp / each.negatives, at, side) for r, each in zip(recalls, (a, b), strict=True)
        )
        return np.round(of_b - of_a, 10)

    # Between two knots the gap is a straight line, so it changes sign at most once.
    opening, closing = gap(knots[:-1], "right"), gap(knots[1:], "left")
    size = np.abs(opening) + np.abs(closing)
    turn = knots[:-1] + np.diff(knots) * np.divide(
        np.abs(opening), size, out=np.zeros(len(size)), where=size > 0
    )
    starts, ends = np.column_stack([knots[:-1], turn]).ravel(), np.column_stack([turn, knots[1:]]).ravel()
    signs = np.sign(np.column_stack([opening, closing]).ravel())
    starts, ends, signs = starts[signs != 0], ends[signs != 0], signs[signs != 0]
    first, last = np.diff(signs, prepend=0) != 0, np.diff(signs, append=0) != 0
    return list(map(Lead, starts[first].tolist(), ends[last].tolist(), (signs[first] > 0).tolist()))


def _along(x: np.ndarray, y: np.ndarray, at: np.ndarray, side: str) -> np.ndarray:
    """`y` on the path from the origin through rising points; where upright, its foot ("left") or top."""
    after = np.searchsorted(x, at, side="left" if side == "left" else "right").clip(max=len(x) - 1)
    x_before, y_before = (np.where(after > 0, each[after - 1], 0) for each in (x, y))
    run = x[after] - x_before
    return y_before + (y[after] - y_before) * np.divide(
        at - x_before, run, out=np.ones(len(at)), where=run > 0
    )
