"""The sampling variability of a chosen threshold, and its expected performance on new data.

This is a Poisson bootstrap: each resample draws every row, or every independent unit, a Poisson(1) number of
times. The rule chooses a threshold on the drawn rows and is evaluated on the out-of-bag rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from metrics.counts import Counts
from metrics.ranking import Ranking
from metrics.rules import Rule, choose

RESAMPLES = 200
RANGE_COVERAGE = 0.9
"""The fraction of the resampled thresholds that the reported range contains."""
MAX_CANDIDATES = 4000
"""If there are more distinct scores than this, each resample chooses among about this many."""

_DRAW_COUNTS = np.arange(9)
_POISSON_PMF = np.array([math.exp(-1) / math.factorial(times) for times in _DRAW_COUNTS])
# Looking up 16 random bits is several times quicker than numpy's Poisson sampler.
_LOOKUP = np.searchsorted(np.cumsum(_POISSON_PMF), (np.arange(2**16) + 0.5) / 2**16).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Stability:
    thresholds: np.ndarray
    """The threshold chosen in each resample for which the rule was defined."""
    low: float
    high: float
    out_of_bag_counts: tuple[Counts, ...]
    """The out-of-bag confusion counts of each threshold, scaled to the size of the full dataset."""
    fraction_met: float
    """The fraction of those resamples in which the rule was met."""

    def expected(self, metric: Callable[[Counts], float]) -> float:
        """Estimate a metric on new data as its mean over the resamples in which it is defined.

        Pooling the counts first would bias precision towards the resamples that flag the most rows.
        """
        values = [metric(counts) for counts in self.out_of_bag_counts]
        defined = [value for value in values if not math.isnan(value)]
        return math.fsum(defined) / len(defined) if defined else values[0]


class _Groups(NamedTuple):
    """Groups of interchangeable rows. `cell` is twice the candidate's position, plus the label."""

    cell: np.ndarray
    rows: np.ndarray
    weight: np.ndarray


def stability(
    truth: np.ndarray,
    scores: np.ndarray,
    rule: Rule,
    *,
    weight: np.ndarray | None = None,
    count: np.ndarray | None = None,
    unit: np.ndarray | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    progress: Callable[[float], object] | None = None,
) -> Stability:
    """Bootstrap the threshold that a rule chooses, or raise ValueError if there is too little data.

    `count` holds frequency weights and `weight` holds sample weights. Rows with the same `unit` code are
    resampled together. `progress` is called with the fraction completed.
    """
    if resamples < 1:
        raise ValueError(f"resamples must be at least 1, not {resamples}.")
    total_weight = count if weight is None else weight if count is None else weight * count
    ranking = Ranking.of(truth, scores, total_weight)
    choice = choose(ranking, rule)
    if math.isnan(choice.threshold):
        raise ValueError(choice.note)
    positions = _candidates(ranking, choice.threshold)
    candidates = ranking.thresholds[positions]
    rng = np.random.default_rng(seed)
    if unit is None:
        groups = (
            _unweighted_groups(ranking, positions)
            if weight is None
            else _weighted_groups(truth, scores, weight, count, candidates)
        )
        class_sizes, draw = (
            np.bincount(groups.cell % 2, groups.rows, minlength=2),
            _sampler(groups, len(positions), rng),
        )
    else:
        total_weight = np.ones(len(truth)) if total_weight is None else total_weight
        nonzero = total_weight > 0
        class_sizes = np.array([len(np.unique(unit[nonzero & side])) for side in (truth, ~truth)])
        draw = _unit_sampler(
            _cells(truth[nonzero], scores[nonzero], candidates),
            total_weight[nonzero],
            unit[nonzero],
            len(positions),
            rng,
        )
    if class_sizes.min() < 2:
        noun = "rows" if unit is None else "independent units"
        raise ValueError(f"Resampling needs at least two positive and two negative {noun}. Add more data.")
    chosen, evaluated, met = [], [], 0
    for done in range(1, resamples + 1):
        in_bag, out_of_bag = draw()
        present = in_bag.any(axis=1)
        fp, tp = np.cumsum(in_bag[present], axis=0).T
        choice = choose(Ranking(candidates[present], tp, fp), rule)
        if out_of_bag.any() and not math.isnan(choice.threshold):
            out_of_bag *= ranking.total / out_of_bag.sum()
            flagged = np.count_nonzero(candidates >= choice.threshold)
            (fp, tp), (tn, fn) = (
                out_of_bag[:flagged].sum(axis=0).tolist(),
                out_of_bag[flagged:].sum(axis=0).tolist(),
            )
            chosen.append(choice.threshold)
            evaluated.append(Counts(tp, fp, fn, tn))
            met += choice.met
        if progress:
            progress(done / resamples)
    if not evaluated:
        raise ValueError(
            "No resample could both choose and evaluate a threshold. Use more rows or more resamples."
        )
    low, high = np.quantile(
        chosen, [(1 - RANGE_COVERAGE) / 2, (1 + RANGE_COVERAGE) / 2], method="nearest"
    ).tolist()
    return Stability(np.array(chosen), low, high, tuple(evaluated), met / len(chosen))


def _candidates(ranking: Ranking, chosen: float) -> np.ndarray:
    """Return the positions of the candidates: all, or a grid that is denser at the ends and `chosen`."""
    size = len(ranking.thresholds)
    if size <= MAX_CANDIDATES:
        return np.arange(size)
    centre = np.count_nonzero(ranking.thresholds > chosen)
    steps = np.geomspace(1, size, MAX_CANDIDATES // 4).astype(np.intp) - 1
    even = np.linspace(0, size - 1, MAX_CANDIDATES // 4).astype(np.intp)
    positions = np.concatenate([even, steps, size - 1 - steps, centre - steps, centre + steps])
    return np.unique(positions.clip(0, size - 1))


def _unweighted_groups(ranking: Ranking, positions: np.ndarray) -> _Groups:
    cumulative = np.column_stack([ranking.fp[positions], ranking.tp[positions]])
    rows = np.rint(np.diff(cumulative, axis=0, prepend=0)).astype(np.int64).ravel()
    cell = np.flatnonzero(rows)
    return _Groups(cell, rows[cell], np.ones(len(cell)))


def _cells(truth: np.ndarray, scores: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    return 2 * np.searchsorted(-candidates, -scores) + truth


def _weighted_groups(
    truth: np.ndarray,
    scores: np.ndarray,
    weight: np.ndarray,
    count: np.ndarray | None,
    candidates: np.ndarray,
) -> _Groups:
    rows = np.ones(len(truth)) if count is None else count
    nonzero = (weight > 0) & (rows > 0)
    cell = _cells(truth[nonzero], scores[nonzero], candidates)
    weights, weight_code = np.unique(weight[nonzero], return_inverse=True)
    keys, group = np.unique(cell * len(weights) + weight_code, return_inverse=True)
    sizes = np.rint(np.bincount(group, rows[nonzero])).astype(np.int64)
    return _Groups(keys // len(weights), sizes, weights[keys % len(weights)])


def _sampler(groups: _Groups, size: int, rng: np.random.Generator) -> Callable[[], np.ndarray]:
    """Return a function that draws the in-bag and out-of-bag weights as [candidate, label] tables."""
    single, repeated = (
        _Groups(*(part[rows] for part in groups)) for rows in (groups.rows == 1, groups.rows > 1)
    )

    def draw() -> np.ndarray:
        times = _LOOKUP.take(rng.integers(0, 2**16, len(single.cell), dtype=np.uint16))
        split = rng.multinomial(repeated.rows, _POISSON_PMF)
        tables = np.zeros((2, 2 * size))
        for part, outcomes in (
            (single, (times, times == 0)),
            (repeated, (split @ _DRAW_COUNTS, split[:, 0])),
        ):
            for table, rows in zip(tables, outcomes, strict=True):
                table += np.bincount(part.cell, rows * part.weight, minlength=2 * size)
        return tables.reshape(2, size, 2)

    return draw


def _unit_sampler(
    cell: np.ndarray, total_weight: np.ndarray, unit: np.ndarray, size: int, rng: np.random.Generator
) -> Callable[[], np.ndarray]:
    def draw() -> np.ndarray:
        times = rng.poisson(1, unit.max() + 1)[unit]
        return np.reshape(
            [np.bincount(cell, total_weight * repeats, 2 * size) for repeats in (times, times == 0)],
            (2, size, 2),
        )

    return draw
