"""Paired tests between models on the same rows.

Each model is sorted and resampled once, under weights that all share. A pair costs only a few subtractions.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, combinations, pairwise

import numpy as np

from metrics.catalogue.record import Metric
from metrics.counts import NO_ROWS
from metrics.uncertainty.bootstrap import Progress, paired_bootstrap, resample
from metrics.uncertainty.cautions import caution, too_few_to_resample
from metrics.uncertainty.delong import gap_in_placements, placements
from metrics.uncertainty.interval import Difference
from metrics.uncertainty.methods import AUC_AS, Sampling, padded, reader, scaled, why_none
from metrics.uncertainty.shares import mcnemar_by_unit
from metrics.uncertainty.sources import Source
from metrics.uncertainty.tally import Tally
from metrics.undefined import reason_of

Pair = tuple[int, int]
"""Two positions among the sources, the earlier first."""


@dataclass(frozen=True, eq=False)
class _Side:
    """What is needed of one model, however many pairs it is in."""

    source: Source
    tally: Tally
    metrics: Sequence[Metric]
    sampling: Sampling

    @cached_property
    def values(self) -> dict[str, float]:
        values = reader(self.source, self.metrics, self.tally.columns, scale=self.tally.scale)(
            self.tally.mass
        )
        return {metric.key: value for metric, value in zip(self.metrics, values, strict=True)}

    @cached_property
    def refusals(self) -> dict[str, str | None]:
        return {each.key: why_none(each, self.source, self.tally, self.sampling) for each in self.metrics}

    @cached_property
    def placements(self) -> np.ndarray:
        return placements(self.tally, self.tally.columns[1])

    @cached_property
    def shares(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """McNemar's test does not hold where one row weighs more than another."""
        keys = (each.key for each in self.metrics if each.key in self.source.shares)
        return {
            key: self.source.shares[key](*self.tally.columns) for key in keys if self.tally.weight is None
        }


def _gap(a: float | np.ndarray, b: float | np.ndarray) -> np.ndarray:
    """Rounding alone must not pass for a difference."""
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.subtract(a, b)
        return np.where(np.equal(a, b) | (np.abs(gap) < 1e-12 * np.maximum(np.abs(a), np.abs(b))), 0.0, gap)


def _without_resampling(a: _Side, b: _Side) -> Iterator[tuple[str, Difference | float]]:
    """Each metric's test, or else the difference that is left to the bootstrap."""
    area = None
    for key, of_a in a.values.items():
        gap = float(_gap(of_a, b.values[key]))
        if reason := a.refusals[key] or b.refusals[key] or reason_of(of_a) or reason_of(b.values[key]):
            yield key, Difference.untested(gap, reason)
        elif key in AUC_AS:
            area = area or gap_in_placements(a.tally, a.placements - b.placements)
            yield key, Difference(gap, scaled(area.interval, AUC_AS[key][0], 0), area.p)
        elif key in a.shares and np.array_equal(among := a.shares[key][1], b.shares[key][1]):
            yield key, mcnemar_by_unit(a.tally, a.shares[key][0], b.shares[key][0], among)
        else:
            reason = too_few_to_resample(a.source, a.tally)
            yield key, Difference.untested(gap, reason) if reason else gap


def _split(tally: Tally, sources: Sequence[Source]) -> list[Tally]:
    ends = accumulate((len(source.columns) for source in sources), initial=0)
    return [replace(tally, columns=tally.columns[start:end]) for start, end in pairwise(ends)]


def _draws(
    tally: Tally,
    sources: Sequence[Source],
    metrics: Sequence[Metric],
    sampling: Sampling,
    progress: Progress | None,
) -> np.ndarray:
    """By model, metric and resample."""
    drawn = padded(sources[0], tally, len(sources))
    readers = [
        reader(source, metrics, own.columns, resampled=True, scale=own.scale)
        for source, own in zip(sources, _split(drawn, sources), strict=True)
    ]

    def read(mass: np.ndarray) -> np.ndarray:
        return np.array([each(mass) for each in readers])

    # However many models there are, each gets the resamples that it would have in one pair.
    resamples = sampling.resamples(tally, sources[0].cost * 2 / len(sources))
    return resample(drawn, read, resamples, seed=sampling.seed, progress=progress).transpose(1, 2, 0)


def all_differences(
    sources: Sequence[Source], metrics: Sequence[Metric], sampling: Sampling, progress: Progress | None = None
) -> dict[Pair, dict[str, Difference]]:
    """For each pair of models and each metric, the first minus the second, with a paired test."""
    tally = sampling.tally([column for source in sources for column in source.columns])
    pairs = list(combinations(range(len(sources)), 2))
    if not (len(tally) and pairs):
        return {
            pair: {each.key: Difference.untested(math.nan, NO_ROWS) for each in metrics} for pair in pairs
        }
    sides = [
        _Side(source, own, metrics, sampling)
        for source, own in zip(sources, _split(tally, sources), strict=True)
    ]
    begun = {(a, b): dict(_without_resampling(sides[a], sides[b])) for a, b in pairs}
    left = [each for each in metrics if any(isinstance(tests[each.key], float) for tests in begun.values())]
    draws = _draws(tally, sources, left, sampling, progress) if left else np.empty(0)

    def finished(a: int, b: int, metric: Metric) -> Difference:
        if isinstance(test := begun[a, b][metric.key], Difference):
            return test
        gaps = _gap(*draws[[a, b], left.index(metric)])
        allowed = caution(metric, sources[a], [sides[a].tally, sides[b].tally])
        return paired_bootstrap(test, gaps, metric.range[1] - metric.range[0], allowed)

    return {pair: {metric.key: finished(*pair, metric) for metric in metrics} for pair in pairs}


def metric_differences(
    a: Source, b: Source, metrics: Sequence[Metric], sampling: Sampling, progress: Progress | None = None
) -> dict[str, Difference]:
    return all_differences([a, b], metrics, sampling, progress)[0, 1]
