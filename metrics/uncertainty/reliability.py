"""The points of a reliability diagram with their intervals, and the ECE that chance alone would give."""

from dataclasses import dataclass

import numpy as np

from metrics.calibration import Calibration, bin_of
from metrics.uncertainty.interval import ALPHA, Interval
from metrics.uncertainty.shares import weighted_wilson

_DRAWS = 2000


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
    count: np.ndarray | None = None,
    weight: np.ndarray | None = None,
    searched: int = 1,
) -> Reliability:
    """The scores must be probabilities. `searched` says of how many columns these were the worst."""
    count = np.ones(len(scores)) if count is None else count
    weight = np.ones(len(scores)) if weight is None else weight / weight.max()
    plain, squared = (Calibration.of(outcomes, scores, count * weight**n, edges) for n in (1, 2))
    rows = np.bincount(bin_of(scores, edges), count * (weight > 0), len(edges) - 1)
    held = np.flatnonzero(plain.mass)

    def point(i: int) -> Bin:
        mass, part, squares = float(plain.mass[i]), float(plain.observed[i]), float(squared.observed[i])
        ends = weighted_wilson(part, max(mass - part, 0), squares, max(float(squared.mass[i]) - squares, 0))
        low, high, share = float(edges[i]), float(edges[i + 1]), mass / float(plain.mass.sum())
        return Bin(low, high, float(rows[i]), share, float(plain.expected[i]) / mass, part / mass, ends)

    bins = tuple(map(point, held.tolist()))
    return Reliability(bins, _by_chance(bins, plain.mass[held] ** 2 / squared.mass[held], ALPHA / searched))


def _by_chance(bins: tuple[Bin, ...], effective_rows: np.ndarray, alpha: float) -> float:
    """Each bin's positives are drawn as if its mean score were their true chance."""
    scores, weights = np.array([(min(each.score, 1), each.weight) for each in bins]).T
    trials = np.maximum(np.rint(effective_rows), 1).astype(np.int64)
    shares = np.random.default_rng(0).binomial(trials, scores, (_DRAWS, len(bins))) / trials
    return float(np.quantile(np.abs(shares - scores) @ weights, 1 - alpha, method="higher"))
