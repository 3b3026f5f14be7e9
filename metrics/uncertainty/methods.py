"""Which method each metric gets, and when it gets none. `benchmarks/coverage.py` checks every choice here."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from metrics.catalogue.record import Metric
from metrics.counts import NO_ROWS, Counts
from metrics.uncertainty.bootstrap import Progress, bootstrap_interval, paired_bootstrap, resample
from metrics.uncertainty.cautions import caution, refusal, too_few_to_resample
from metrics.uncertainty.delong import delong_interval, delong_test
from metrics.uncertainty.interval import Difference, Interval
from metrics.uncertainty.shares import ShareSums, mcnemar_by_unit, ratio_of_shares, wilson
from metrics.uncertainty.sources import Source
from metrics.uncertainty.tally import Tally
from metrics.undefined import reason_of

_AUC_AS = {"roc_auc": (1, 0), "gini": (2, -1)}
"""The metrics that are the AUC times one number plus another."""
_RATIOS = {"lr_positive": ("recall", "fpr"), "lr_negative": ("fnr", "specificity")}
"""The metrics that are one share over another, of other rows."""

_MOST_RESAMPLES, _FEWEST_RESAMPLES = 1000, 30
_BUDGET = 60_000_000
"""How many numbers all the resamples of one summary may read: about a second's work."""


@dataclass(frozen=True, eq=False)
class Sampling:
    """What the rows stand for, and how hard to work on them."""

    count: np.ndarray | None = None
    weight: np.ndarray | None = None
    effort: float = 1.0
    """Under 1 for one of many slices: fewer resamples make an interval a little wider, but no less valid."""
    seed: int = 0
    unit: np.ndarray | None = None
    """Rows with the same number are not independent."""

    def tally(self, columns: Sequence[np.ndarray]) -> Tally:
        return Tally.of(columns, self.count, self.weight, self.unit)

    def take(self, rows: np.ndarray) -> Self:
        arrays: dict[str, Any] = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def resamples(self, tally: Tally) -> int:
        affordable = _BUDGET * self.effort / sum(column.size for column in tally.columns)
        wanted = max(_MOST_RESAMPLES * self.effort, 100)
        return int(max(min(wanted, affordable), _FEWEST_RESAMPLES))


def metric_intervals(
    source: Source, metrics: Sequence[Metric], sampling: Sampling, progress: Progress | None = None
) -> dict[str, Interval]:
    """The interval of each of `metrics`, all of which read this source's kind of summary."""
    tally = sampling.tally(source.columns)
    if not len(tally):
        return {metric.key: Interval.absent(NO_ROWS) for metric in metrics}
    found: dict[str, Interval] = {}
    left: dict[str, tuple[Metric, float]] = {}
    for metric, value in zip(metrics, _reader(source, metrics, tally.columns)(tally.mass), strict=True):
        if reason := _refusal(metric, source, tally, sampling) or reason_of(value):
            found[metric.key] = Interval.absent(reason)
        elif metric.key in source.shares:
            found[metric.key] = _share_interval(tally, *source.shares[metric.key](*tally.columns))
        elif metric.key in _RATIOS:
            top, bottom = (source.shares[key](*tally.columns) for key in _RATIOS[metric.key])
            found[metric.key] = ratio_of_shares(
                *_share_with_ends(tally, *top), *_share_with_ends(tally, *bottom)
            )
        elif metric.key in _AUC_AS:
            truth, steps = tally.columns
            area = delong_interval(truth, -steps, tally.count, tally.weight, tally.unit)
            found[metric.key] = _scaled(area, *_AUC_AS[metric.key])
        else:
            left[metric.key] = metric, value
    if left:
        drawn = _padded(source, tally, models=1)
        read = _reader(source, [metric for metric, _ in left.values()], drawn.columns)
        draws = resample(drawn, read, sampling.resamples(tally), seed=sampling.seed, progress=progress)
        for (metric, value), column in zip(left.values(), draws.T, strict=True):
            found[metric.key] = bootstrap_interval(
                value, column, metric.range, caution(metric, source, [tally])
            )
    return {metric.key: found[metric.key] for metric in metrics}


def metric_differences(
    a: Source, b: Source, metrics: Sequence[Metric], sampling: Sampling, progress: Progress | None = None
) -> dict[str, Difference]:
    """Each of `metrics` for `a` minus that for `b`, two models on the same rows, with a paired test."""
    tally, split = sampling.tally(a.columns + b.columns), len(a.columns)
    if not len(tally):
        return {metric.key: Difference.untested(math.nan, NO_ROWS) for metric in metrics}
    sides = [
        (a, replace(tally, columns=tally.columns[:split])),
        (b, replace(tally, columns=tally.columns[split:])),
    ]
    values = [_reader(source, metrics, own.columns)(tally.mass) for source, own in sides]
    found: dict[str, Difference] = {}
    left: dict[str, tuple[Metric, float]] = {}
    for metric, of_a, of_b in zip(metrics, *values, strict=True):
        refusals = (_refusal(metric, source, own, sampling) for source, own in sides)
        if reason := next(filter(None, refusals), None) or reason_of(of_a) or reason_of(of_b):
            found[metric.key] = Difference.untested(_gap(of_a, of_b), reason)
        elif metric.key in _AUC_AS:
            truth, steps_a, _, steps_b = tally.columns
            test = delong_test(truth, -steps_a, -steps_b, tally.count, tally.weight, tally.unit)
            found[metric.key] = Difference(
                _gap(of_a, of_b), _scaled(test.interval, _AUC_AS[metric.key][0], 0), test.p
            )
        elif exact := _share_test(metric, a, tally):
            found[metric.key] = exact
        elif reason := too_few_to_resample(a, sides[0][1]):
            found[metric.key] = Difference.untested(_gap(of_a, of_b), reason)
        else:
            left[metric.key] = metric, _gap(of_a, of_b)
    if left:
        drawn = _padded(a, tally, models=2)
        chosen = [metric for metric, _ in left.values()]
        read_a, read_b = _reader(a, chosen, drawn.columns[:split]), _reader(b, chosen, drawn.columns[split:])

        def gaps(mass: np.ndarray) -> list[float]:
            return list(map(_gap, read_a(mass), read_b(mass)))

        draws = resample(drawn, gaps, sampling.resamples(tally), seed=sampling.seed, progress=progress)
        for (metric, value), column in zip(left.values(), draws.T, strict=True):
            allowed = caution(metric, a, [own for _, own in sides])
            found[metric.key] = paired_bootstrap(value, column, metric.range[1] - metric.range[0], allowed)
    return {metric.key: found[metric.key] for metric in metrics}


def _refusal(metric: Metric, source: Source, tally: Tally, sampling: Sampling) -> str | None:
    resampled = metric.key not in {*source.shares, *_AUC_AS, *_RATIOS}
    return refusal(metric, source, tally, weighted=sampling.weight is not None, resampled=resampled)


def _gap(a: float, b: float) -> float:
    """Rounding alone must not pass for a difference."""
    return 0.0 if math.isclose(a, b, rel_tol=1e-12) else a - b


def _reader(
    source: Source, metrics: Sequence[Metric], columns: Sequence[np.ndarray]
) -> Callable[[np.ndarray], list[float]]:
    summarise, reads = source.summariser(*columns), [metric.reads[source.kind] for metric in metrics]

    def read(mass: np.ndarray) -> list[float]:
        summary = summarise(mass)
        return [each(summary) for each in reads]

    return read


def _padded(source: Source, tally: Tally, models: int) -> Tally:
    """Yes-or-no decisions get half a row of each outcome, since with few positives one is often missing."""
    if source.kind is not Counts:
        return tally
    truth, *flags = np.array(list(itertools.product([False, True], repeat=models + 1))).T
    return tally.padded([column for flagged in flags for column in (truth, flagged)], 0.5 / models)


def _share_interval(tally: Tally, hits: np.ndarray, among: np.ndarray) -> Interval:
    sums = ShareSums.of(tally, hits, among)
    plain = tally.weight is None and tally.unit is None
    return wilson(sums.hits, sums.hits + sums.misses) if plain else sums.interval


def _share_with_ends(tally: Tally, hits: np.ndarray, among: np.ndarray) -> tuple[float, Interval]:
    return float(ShareSums.of(tally, hits, among).share), _share_interval(tally, hits, among)


def _share_test(metric: Metric, source: Source, tally: Tally) -> Difference | None:
    """McNemar's test, where both models' shares are of the same rows and no row weighs more than another."""
    if metric.key not in source.shares or tally.weight is not None:
        return None
    share = source.shares[metric.key]
    (hits_a, among), (hits_b, among_b) = share(*tally.columns[:2]), share(*tally.columns[2:])
    return mcnemar_by_unit(tally, hits_a, hits_b, among) if np.array_equal(among, among_b) else None


def _scaled(interval: Interval, times: float, plus: float) -> Interval:
    if not interval:
        return interval
    return replace(interval, low=times * interval.low + plus, high=times * interval.high + plus)
