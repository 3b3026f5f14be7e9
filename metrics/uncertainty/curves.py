"""Confidence bands for ROC and precision-recall curves, and the ranges in which one model dominates."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metrics.ranking import Ranking
from metrics.uncertainty.bootstrap import resample
from metrics.uncertainty.delong import min_class_units
from metrics.uncertainty.distributions import t_critical
from metrics.uncertainty.proportions import wilson_bounds
from metrics.uncertainty.steps import ranker
from metrics.uncertainty.tally import Tally

# ROC curves change fastest at low false positive rates, so the grid is denser there.
_FPR_GRID = np.linspace(0, 1, 101)[1:] ** 2
_RECALL_GRID = np.linspace(0, 1, 101)[1:-1]
_MIN_TAIL_ROWS = 3


@dataclass(frozen=True, eq=False)
class ConfidenceBand:
    """A pointwise 95% confidence band for a curve."""

    x: np.ndarray
    low: np.ndarray
    high: np.ndarray


class DominanceRange(NamedTuple):
    """A range of recall in which one model has fewer false positives. `first` says which model."""

    start: float
    end: float
    first: bool


def curve_bands(
    tally: Tally, resamples: int = 400, *, seed: int = 0
) -> tuple[ConfidenceBand, ConfidenceBand]:
    """Return the ROC band and the precision-recall band, from a tally of labels and their `rank_steps`."""
    truth, steps = tally.columns
    rank = ranker(truth, steps)

    def heights(weights: np.ndarray) -> np.ndarray:
        ranking = rank(weights)
        if not ranking.positives or not ranking.negatives:
            return np.full(len(_FPR_GRID) + len(_RECALL_GRID), np.nan)
        tpr = _interpolate(ranking.fp, ranking.tp, _FPR_GRID * ranking.negatives, "right") / ranking.positives
        tp = _RECALL_GRID * ranking.positives
        return np.append(tpr, tp / (tp + _interpolate(ranking.tp, ranking.fp, tp, "left")))

    curves = np.clip(heights(tally.total_weight), 0, 1)
    variance = np.nanmean((resample(tally, heights, resamples, seed=seed) - curves) ** 2, axis=0)
    positives = tally.effective_rows(truth)
    # Even if the resamples happen to agree, each height is a proportion with a limited denominator.
    denominators = np.append(
        np.full(len(_FPR_GRID), positives), _RECALL_GRID * positives / curves[len(_FPR_GRID) :]
    )
    at_edge = (curves == 0) | (curves == 1)
    effective_rows = np.divide(
        curves * (1 - curves), variance, out=denominators.copy(), where=(variance > 0) & ~at_edge
    )
    # The variance at a point depends on the few rows near it, so it is itself uncertain.
    critical = t_critical(min(resamples, min(positives, min_class_units(tally)) - 1, max(positives**0.5, 10)))
    low, high = wilson_bounds(curves, np.minimum(denominators, effective_rows), critical)
    margin = critical * np.sqrt(variance) * at_edge
    low, high = (
        np.clip(np.minimum(low, curves - margin), 0, 1),
        np.clip(np.maximum(high, curves + margin), 0, 1),
    )
    # Past the last few rows of a class, resampling cannot estimate the uncertainty, so the band stops.
    rates = np.flatnonzero(_FPR_GRID * tally.effective_rows(~truth) >= _MIN_TAIL_ROWS)
    recalls = np.flatnonzero(
        (_RECALL_GRID * positives >= 1) & ((1 - _RECALL_GRID) * positives >= _MIN_TAIL_ROWS)
    )
    after = recalls + len(_FPR_GRID)
    return ConfidenceBand(_FPR_GRID[rates], low[rates], high[rates]), ConfidenceBand(
        _RECALL_GRID[recalls], low[after], high[after]
    )


def dominance_ranges(a: Ranking, b: Ranking) -> list[DominanceRange]:
    """Return the exact ranges of recall in which each of two rankings of the same rows is better.

    At a given recall, fewer false positives means both a lower false positive rate and a higher precision, so
    the result holds for both ROC and precision-recall curves. One model dominates if it is better in every
    range. A tie between two ranges of the same model is merged into them.
    """
    if not (a.positives and a.negatives and b.positives and b.negatives):
        return []
    # Sums of the same weights in another order differ in their last digits.
    recalls = [np.round(ranking.tp / ranking.positives, 12) for ranking in (a, b)]
    knots = np.unique(np.concatenate([[0.0], *recalls]))

    def fpr_difference(points: np.ndarray, side: str) -> np.ndarray:
        fpr_a, fpr_b = (
            _interpolate(recall, ranking.fp / ranking.negatives, points, side)
            for recall, ranking in zip(recalls, (a, b), strict=True)
        )
        return np.round(fpr_b - fpr_a, 10)

    # The difference is linear between two knots, so it changes sign at most once.
    at_start, at_end = fpr_difference(knots[:-1], "right"), fpr_difference(knots[1:], "left")
    size = np.abs(at_start) + np.abs(at_end)
    crossing = knots[:-1] + np.diff(knots) * np.divide(
        np.abs(at_start), size, out=np.zeros(len(size)), where=size > 0
    )
    starts, ends = (
        np.column_stack([knots[:-1], crossing]).ravel(),
        np.column_stack([crossing, knots[1:]]).ravel(),
    )
    signs = np.sign(np.column_stack([at_start, at_end]).ravel())
    starts, ends, signs = starts[signs != 0], ends[signs != 0], signs[signs != 0]
    first, last = np.diff(signs, prepend=0) != 0, np.diff(signs, append=0) != 0
    return list(map(DominanceRange, starts[first].tolist(), ends[last].tolist(), (signs[first] > 0).tolist()))


def _interpolate(x: np.ndarray, y: np.ndarray, points: np.ndarray, side: str) -> np.ndarray:
    """Interpolate a rising path from the origin. `side` picks the bottom or top of a vertical step."""
    after = np.searchsorted(x, points, side="left" if side == "left" else "right").clip(max=len(x) - 1)
    x_before, y_before = (np.where(after > 0, values[after - 1], 0) for values in (x, y))
    run = x[after] - x_before
    return y_before + (y[after] - y_before) * np.divide(
        points - x_before, run, out=np.ones(len(points)), where=run > 0
    )
