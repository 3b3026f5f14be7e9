"""The points of a reliability diagram with their intervals, and the ECE that chance alone would give."""

from dataclasses import dataclass

import numpy as np

from metrics.calibration import bin_of
from metrics.uncertainty.interval import ALPHA, Interval
from metrics.uncertainty.methods import Sampling
from metrics.uncertainty.shares import ShareSums

_DRAWS = 2000
_PLAIN_ROWS = Sampling()


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    rows: float
    weight: float
    """Its share of all the weight."""
    score: float
    """The mean."""
    share: float
    """Of positives."""
    interval: Interval
    """Of that share."""


@dataclass(frozen=True)
class Reliability:
    bins: tuple[Bin, ...]
    """Those that hold something."""
    chance: float
    """The ECE over these bins that scores which are right stay under 95% of the time."""


def reliability(
    outcomes: np.ndarray,
    scores: np.ndarray,
    edges: np.ndarray,
    sampling: Sampling = _PLAIN_ROWS,
    searched: int = 1,
) -> Reliability:
    """The scores must be probabilities. `searched` says of how many columns these were the worst."""
    bins, size = bin_of(scores, edges), len(edges) - 1
    count = sampling.counts(len(scores))
    weight = 1 if sampling.weight is None else sampling.weight / sampling.weight.max()
    sides = count * weight * outcomes, count * weight * (1 - outcomes)
    hits, misses = (np.bincount(bins, side, size) for side in sides)
    by_row = (
        (hits, misses)
        if sampling.weight is None
        else (np.bincount(bins, side * weight, size) for side in sides)
    )
    by_unit = None
    if (unit := sampling.unit) is not None:
        width = unit.max() + 1
        a, b = (np.bincount(bins * width + unit, side, size * width).reshape(size, -1) for side in sides)
        by_unit = (a * a).sum(axis=1), (a * b).sum(axis=1), (b * b).sum(axis=1)
    sums, mass = ShareSums(hits, misses, (*by_row,), by_unit), hits + misses
    rows, expected = (np.bincount(bins, count * each, size) for each in (weight > 0, weight * scores))
    held = np.flatnonzero(mass)
    numbers = (edges[held], edges[held + 1], rows[held], mass[held] / mass.sum(), expected[held] / mass[held])
    found = tuple(
        Bin(low, high, size, weight, score, float(sums.share[i]), sums.at(i).interval)
        for i, (low, high, size, weight, score) in zip(held, np.transpose(numbers).tolist(), strict=True)
    )
    return Reliability(found, _by_chance(found, np.nan_to_num(sums.rows[held]), ALPHA / searched))


def _by_chance(bins: tuple[Bin, ...], effective_rows: np.ndarray, alpha: float) -> float:
    """Each bin's positives are drawn as if its mean score were their true chance."""
    scores, weights = np.array([(min(each.score, 1), each.weight) for each in bins]).T
    trials = np.maximum(np.rint(effective_rows), 1).astype(np.int64)
    shares = np.random.default_rng(0).binomial(trials, scores, (_DRAWS, len(bins))) / trials
    return float(np.quantile(np.abs(shares - scores) @ weights, 1 - alpha, method="higher"))
