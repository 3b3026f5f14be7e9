"""Paired tests between models evaluated on the same rows.

Each model is sorted and resampled once, with shared weights, so each extra pair costs very little.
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
from metrics.uncertainty.corrections import bootstrap_correction, too_few_to_resample
from metrics.uncertainty.delong import placement_difference_test, placements
from metrics.uncertainty.interval import Difference
from metrics.uncertainty.methods import (
    AUC_TRANSFORMS,
    Sampling,
    metric_evaluator,
    no_interval_reason,
    scaled,
    with_pseudocounts,
)
from metrics.uncertainty.proportions import clustered_mcnemar
from metrics.uncertainty.sources import Source
from metrics.uncertainty.tally import Tally
from metrics.undefined import reason_of

Pair = tuple[int, int]
"""The indices of two sources, in ascending order."""


@dataclass(frozen=True, eq=False)
class _ModelData:
    """One model's intermediate results, shared by all the pairs that it is in."""

    source: Source
    tally: Tally
    metrics: Sequence[Metric]
    sampling: Sampling

    @cached_property
    def values(self) -> dict[str, float]:
        values = metric_evaluator(self.source, self.metrics, self.tally.columns, scale=self.tally.scale)(
            self.tally.total_weight
        )
        return {metric.key: value for metric, value in zip(self.metrics, values, strict=True)}

    @cached_property
    def no_test_reasons(self) -> dict[str, str | None]:
        return {
            metric.key: no_interval_reason(metric, self.source, self.tally, self.sampling)
            for metric in self.metrics
        }

    @cached_property
    def placements(self) -> np.ndarray:
        return placements(self.tally, self.tally.columns[1])

    @cached_property
    def shares(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The metrics that McNemar's test applies to. There are none if the rows have sample weights."""
        keys = (metric.key for metric in self.metrics if metric.key in self.source.proportions)
        return {
            key: self.source.proportions[key](*self.tally.columns)
            for key in keys
            if self.tally.weight is None
        }


def _difference(a: float | np.ndarray, b: float | np.ndarray) -> np.ndarray:
    """Return `a - b`, treating a difference within rounding error as 0."""
    with np.errstate(invalid="ignore", over="ignore"):
        difference = np.subtract(a, b)
        return np.where(
            np.equal(a, b) | (np.abs(difference) < 1e-12 * np.maximum(np.abs(a), np.abs(b))), 0.0, difference
        )


def _without_resampling(a: _ModelData, b: _ModelData) -> Iterator[tuple[str, Difference | float]]:
    """Yield each metric's analytic test, or just its difference if it needs the bootstrap."""
    auc_test = None
    for key, value_a in a.values.items():
        difference = float(_difference(value_a, b.values[key]))
        if (
            reason := a.no_test_reasons[key]
            or b.no_test_reasons[key]
            or reason_of(value_a)
            or reason_of(b.values[key])
        ):
            yield key, Difference.untested(difference, reason)
        elif key in AUC_TRANSFORMS:
            auc_test = auc_test or placement_difference_test(a.tally, a.placements - b.placements)
            yield (
                key,
                Difference(difference, scaled(auc_test.interval, AUC_TRANSFORMS[key][0], 0), auc_test.p),
            )
        elif key in a.shares and np.array_equal(trials := a.shares[key][1], b.shares[key][1]):
            yield key, clustered_mcnemar(a.tally, a.shares[key][0], b.shares[key][0], trials)
        else:
            reason = too_few_to_resample(a.source, a.tally)
            yield key, Difference.untested(difference, reason) if reason else difference


def _split(tally: Tally, sources: Sequence[Source]) -> list[Tally]:
    ends = accumulate((len(source.columns) for source in sources), initial=0)
    return [replace(tally, columns=tally.columns[start:end]) for start, end in pairwise(ends)]


def _bootstrap_values(
    tally: Tally,
    sources: Sequence[Source],
    metrics: Sequence[Metric],
    sampling: Sampling,
    progress: Progress | None,
) -> np.ndarray:
    """Return the bootstrap values as an array indexed by model, metric and resample."""
    padded_tally = with_pseudocounts(sources[0], tally, len(sources))
    evaluators = [
        metric_evaluator(source, metrics, model_tally.columns, resampled=True, scale=model_tally.scale)
        for source, model_tally in zip(sources, _split(padded_tally, sources), strict=True)
    ]

    def evaluate_all(weights: np.ndarray) -> np.ndarray:
        return np.array([evaluate(weights) for evaluate in evaluators])

    # Use as many resamples as a single pair would get, regardless of the number of models.
    resamples = sampling.resamples(tally, sources[0].cost * 2 / len(sources))
    return resample(padded_tally, evaluate_all, resamples, seed=sampling.seed, progress=progress).transpose(
        1, 2, 0
    )


def all_differences(
    sources: Sequence[Source], metrics: Sequence[Metric], sampling: Sampling, progress: Progress | None = None
) -> dict[Pair, dict[str, Difference]]:
    """Return a paired test of the first model minus the second, for every pair of models and metric."""
    tally = sampling.tally([column for source in sources for column in source.columns])
    pairs = list(combinations(range(len(sources)), 2))
    if not (len(tally) and pairs):
        return {
            pair: {metric.key: Difference.untested(math.nan, NO_ROWS) for metric in metrics} for pair in pairs
        }
    models = [
        _ModelData(source, model_tally, metrics, sampling)
        for source, model_tally in zip(sources, _split(tally, sources), strict=True)
    ]
    analytic = {(a, b): dict(_without_resampling(models[a], models[b])) for a, b in pairs}
    to_bootstrap = [
        metric
        for metric in metrics
        if any(isinstance(tests[metric.key], float) for tests in analytic.values())
    ]
    draws = (
        _bootstrap_values(tally, sources, to_bootstrap, sampling, progress) if to_bootstrap else np.empty(0)
    )

    def final_test(a: int, b: int, metric: Metric) -> Difference:
        if isinstance(test := analytic[a, b][metric.key], Difference):
            return test
        differences = _difference(*draws[[a, b], to_bootstrap.index(metric)])
        correction = bootstrap_correction(metric, sources[a], [models[a].tally, models[b].tally])
        return paired_bootstrap(test, differences, metric.range[1] - metric.range[0], correction)

    return {pair: {metric.key: final_test(*pair, metric) for metric in metrics} for pair in pairs}


def metric_differences(
    a: Source, b: Source, metrics: Sequence[Metric], sampling: Sampling, progress: Progress | None = None
) -> dict[str, Difference]:
    return all_differences([a, b], metrics, sampling, progress)[0, 1]
