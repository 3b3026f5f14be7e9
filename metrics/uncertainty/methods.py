"""Which method each metric gets, and when it gets none. `benchmarks/coverage.py` checks every choice here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from metrics.catalogue.record import Metric
from metrics.counts import NO_ROWS, Counts
from metrics.uncertainty.bootstrap import Progress, bootstrap_interval, resample
from metrics.uncertainty.cautions import caution, refusal
from metrics.uncertainty.delong import interval_of_steps
from metrics.uncertainty.interval import Interval
from metrics.uncertainty.shares import ShareSums, ratio_of_shares, wilson
from metrics.uncertainty.sources import Source
from metrics.uncertainty.tally import Tally
from metrics.undefined import reason_of

AUC_AS = {"roc_auc": (1, 0), "gini": (2, -1)}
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
    """How many rows each stands for. More of them narrow an interval."""
    weight: np.ndarray | None = None
    """How much each matters. It is still one row."""
    effort: float = 1.0
    """Under 1 for one of many slices: fewer resamples make an interval a little wider, but no less valid."""
    seed: int = 0
    unit: np.ndarray | None = None
    """Rows with the same number are not independent."""

    def counts(self, rows: int) -> np.ndarray:
        return np.ones(rows) if self.count is None else self.count

    def tally(self, columns: Sequence[np.ndarray]) -> Tally:
        return Tally.of(columns, self.count, self.weight, self.unit)

    def take(self, rows: np.ndarray) -> Self:
        arrays: dict[str, Any] = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def resamples(self, tally: Tally, cost: float = 1.0) -> int:
        affordable = _BUDGET * self.effort / (cost * sum(column.size for column in tally.columns))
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
    area = None
    values = reader(source, metrics, tally.columns, scale=tally.scale)(tally.mass)
    for metric, value in zip(metrics, values, strict=True):
        if reason := why_none(metric, source, tally, sampling) or reason_of(value):
            found[metric.key] = Interval.absent(reason)
        elif metric.key in source.shares:
            found[metric.key] = _share_interval(tally, *source.shares[metric.key](*tally.columns))
        elif metric.key in _RATIOS:
            top, bottom = (source.shares[key](*tally.columns) for key in _RATIOS[metric.key])
            found[metric.key] = ratio_of_shares(
                *_share_with_ends(tally, *top), *_share_with_ends(tally, *bottom)
            )
        elif metric.key in AUC_AS:
            found[metric.key] = scaled(area := area or interval_of_steps(tally), *AUC_AS[metric.key])
        else:
            left[metric.key] = metric, value
    if left:
        drawn = padded(source, tally, models=1)
        wanted = [metric for metric, _ in left.values()]
        read = reader(source, wanted, drawn.columns, resampled=True, scale=drawn.scale)
        draws = resample(
            drawn, read, sampling.resamples(tally, source.cost), seed=sampling.seed, progress=progress
        )
        for (metric, value), column in zip(left.values(), draws.T, strict=True):
            found[metric.key] = bootstrap_interval(
                value, column, metric.range, caution(metric, source, [tally])
            )
    return {metric.key: found[metric.key] for metric in metrics}


def why_none(metric: Metric, source: Source, tally: Tally, sampling: Sampling) -> str | None:
    resampled = metric.key not in {*source.shares, *AUC_AS, *_RATIOS}
    return refusal(metric, source, tally, weighted=sampling.weight is not None, resampled=resampled)


def reader(
    source: Source,
    metrics: Sequence[Metric],
    columns: Sequence[np.ndarray],
    *,
    resampled: bool = False,
    scale: float = 1.0,
) -> Callable[[np.ndarray], list[float]]:
    """Return a function from a tally's mass to the values of the metrics. `scale` is that tally's."""
    summarise = ((resampled and source.resampler) or source.summariser)(*columns)
    reads = [metric.reads[source.kind] for metric in metrics]

    def read(mass: np.ndarray) -> list[float]:
        summary = summarise(mass * scale if source.needs_scale else mass)
        return [each(summary) for each in reads]

    return read


def padded(source: Source, tally: Tally, models: int) -> Tally:
    """Yes-or-no decisions get half a row of each outcome, since with few positives one is often missing.

    The flags follow a Walsh pattern, in which any two models agree and differ in each way equally often.
    """
    if source.kind is not Counts:
        return tally
    size = 2 ** models.bit_length()
    truth = np.repeat([False, True], size)
    flags = [
        [(row & model).bit_count() % 2 == 1 for row in range(2 * size)] for model in range(models, 0, -1)
    ]
    return tally.padded([column for flagged in flags for column in (truth, np.array(flagged))], 1 / size)


def _share_interval(tally: Tally, hits: np.ndarray, among: np.ndarray) -> Interval:
    sums = ShareSums.of(tally, hits, among)
    plain = tally.weight is None and tally.unit is None
    return wilson(sums.hits, sums.hits + sums.misses) if plain else sums.interval


def _share_with_ends(tally: Tally, hits: np.ndarray, among: np.ndarray) -> tuple[float, Interval]:
    return float(ShareSums.of(tally, hits, among).share), _share_interval(tally, hits, among)


def scaled(interval: Interval, times: float, plus: float) -> Interval:
    if not interval:
        return interval
    return replace(interval, low=times * interval.low + plus, high=times * interval.high + plus)
