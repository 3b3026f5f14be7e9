"""How much a rule's threshold owes to the luck of the sample, and what it will do on new rows.

Each resample draws every row, or every unit, a Poisson(1) number of times. The rule chooses on the rows that
were drawn and is judged on those that were not, so the judging rows had no say in the choice.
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
MIDDLE = 0.9
"""The share of the resamples' thresholds that the range holds."""
CANDIDATES = 4000
"""With more distinct scores than this, a resample chooses among about this many."""

_TIMES = np.arange(9)
_CHANCES = np.array([math.exp(-1) / math.factorial(times) for times in _TIMES])
# Looking up 16 random bits is several times quicker than numpy's Poisson sampler.
_LOOKUP = np.searchsorted(np.cumsum(_CHANCES), (np.arange(2**16) + 0.5) / 2**16).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Stability:
    thresholds: np.ndarray
    """The choice of each resample in which the rule had a meaning."""
    low: float
    high: float
    judged: tuple[Counts, ...]
    """What each choice did on the rows left out, scaled up to the size of the whole."""
    met: float
    """The share of those resamples in which the rule could be met."""

    def expected(self, metric: Callable[[Counts], float]) -> float:
        """The value to expect on new data: the mean over the resamples in which it has one.

        Pooling the counts first would let the resamples that flag most drag precision down.
        """
        values = [metric(counts) for counts in self.judged]
        defined = [value for value in values if not math.isnan(value)]
        return math.fsum(defined) / len(defined) if defined else values[0]


class _Groups(NamedTuple):
    """Rows that no resample can tell apart. A cell is twice a candidate's position, plus the truth."""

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
    """Resample the rule's choice. `count` repeats a row; `weight` goes wherever its row goes.

    Rows with the same `unit`, a number from 0, are drawn or left out together.

    `progress` is called with the share that is done. Raises ValueError where there is nothing to estimate.
    """
    if resamples < 1:
        raise ValueError(f"resamples must be at least 1, not {resamples}.")
    mass = count if weight is None else weight if count is None else weight * count
    ranking = Ranking.of(truth, scores, mass)
    choice = choose(ranking, rule)
    if math.isnan(choice.threshold):
        raise ValueError(choice.note)
    kept = _candidates(ranking, choice.threshold)
    candidates = ranking.thresholds[kept]
    rng = np.random.default_rng(seed)
    if unit is None:
        groups = (
            _counted(ranking, kept) if weight is None else _weighted(truth, scores, weight, count, candidates)
        )
        things, draw = (
            np.bincount(groups.cell % 2, groups.rows, minlength=2),
            _sampler(groups, len(kept), rng),
        )
    else:
        mass = np.ones(len(truth)) if mass is None else mass
        there = mass > 0
        things = np.array([len(np.unique(unit[there & side])) for side in (truth, ~truth)])
        draw = _unit_sampler(
            _cells(truth[there], scores[there], candidates), mass[there], unit[there], len(kept), rng
        )
    if things.min() < 2:
        noun = "rows" if unit is None else "independent units"
        raise ValueError(f"Resampling needs at least two positive and two negative {noun}. Add more data.")
    chosen, judged, met = [], [], 0
    for done in range(1, resamples + 1):
        drawn, left = draw()
        present = drawn.any(axis=1)
        fp, tp = np.cumsum(drawn[present], axis=0).T
        choice = choose(Ranking(candidates[present], tp, fp), rule)
        if left.any() and not math.isnan(choice.threshold):
            left *= ranking.total / left.sum()
            flagged = np.count_nonzero(candidates >= choice.threshold)
            (fp, tp), (tn, fn) = left[:flagged].sum(axis=0).tolist(), left[flagged:].sum(axis=0).tolist()
            chosen.append(choice.threshold)
            judged.append(Counts(tp, fp, fn, tn))
            met += choice.met
        if progress:
            progress(done / resamples)
    if not judged:
        raise ValueError(
            "No resample could both choose and evaluate a threshold. Use more rows or more resamples."
        )
    low, high = np.quantile(chosen, [(1 - MIDDLE) / 2, (1 + MIDDLE) / 2], method="nearest").tolist()
    return Stability(np.array(chosen), low, high, tuple(judged), met / len(chosen))


def _candidates(ranking: Ranking, chosen: float) -> np.ndarray:
    """Positions in the ranking: all, or an even spread that grows denser at the ends and at the choice."""
    size = len(ranking.thresholds)
    if size <= CANDIDATES:
        return np.arange(size)
    centre = np.count_nonzero(ranking.thresholds > chosen)
    steps = np.geomspace(1, size, CANDIDATES // 4).astype(np.intp) - 1
    even = np.linspace(0, size - 1, CANDIDATES // 4).astype(np.intp)
    spread = np.concatenate([even, steps, size - 1 - steps, centre - steps, centre + steps])
    return np.unique(spread.clip(0, size - 1))


def _counted(ranking: Ranking, kept: np.ndarray) -> _Groups:
    running = np.column_stack([ranking.fp[kept], ranking.tp[kept]])
    rows = np.rint(np.diff(running, axis=0, prepend=0)).astype(np.int64).ravel()
    cell = np.flatnonzero(rows)
    return _Groups(cell, rows[cell], np.ones(len(cell)))


def _cells(truth: np.ndarray, scores: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    return 2 * np.searchsorted(-candidates, -scores) + truth


def _weighted(
    truth: np.ndarray,
    scores: np.ndarray,
    weight: np.ndarray,
    count: np.ndarray | None,
    candidates: np.ndarray,
) -> _Groups:
    rows = np.ones(len(truth)) if count is None else count
    there = (weight > 0) & (rows > 0)
    cell = _cells(truth[there], scores[there], candidates)
    weights, kind = np.unique(weight[there], return_inverse=True)
    keys, group = np.unique(cell * len(weights) + kind, return_inverse=True)
    sizes = np.rint(np.bincount(group, rows[there])).astype(np.int64)
    return _Groups(keys // len(weights), sizes, weights[keys % len(weights)])


def _sampler(groups: _Groups, size: int, rng: np.random.Generator) -> Callable[[], np.ndarray]:
    """Each call gives the weight drawn and the weight left out, as [candidate, truth] tables."""
    lone, many = (_Groups(*(part[rows] for part in groups)) for rows in (groups.rows == 1, groups.rows > 1))

    def draw() -> np.ndarray:
        times = _LOOKUP.take(rng.integers(0, 2**16, len(lone.cell), dtype=np.uint16))
        split = rng.multinomial(many.rows, _CHANCES)
        tables = np.zeros((2, 2 * size))
        for part, outcomes in ((lone, (times, times == 0)), (many, (split @ _TIMES, split[:, 0]))):
            for table, rows in zip(tables, outcomes, strict=True):
                table += np.bincount(part.cell, rows * part.weight, minlength=2 * size)
        return tables.reshape(2, size, 2)

    return draw


def _unit_sampler(
    cell: np.ndarray, mass: np.ndarray, unit: np.ndarray, size: int, rng: np.random.Generator
) -> Callable[[], np.ndarray]:
    def draw() -> np.ndarray:
        times = rng.poisson(1, unit.max() + 1)[unit]
        return np.reshape(
            [np.bincount(cell, mass * each, 2 * size) for each in (times, times == 0)], (2, size, 2)
        )

    return draw
