"""Every pair of models on every metric: the difference, its interval, its test, and what that comes to."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.evaluation.intervals import Evidence, by_summary, evidence, intervals, part_of, sampling_of
from dashboard.intake.predictions import Model, Predictions
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.binary import evaluation as binary
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import ALPHA, Difference, Lead, holm, leads
from metrics.uncertainty.methods import metric_differences

TOO_CLOSE = "too close to call"
PAIRS_AT_FULL_EFFORT = 3


@dataclass(frozen=True)
class Comparison:
    """The metric of model `a` minus that of model `b`. What is missing is NaN, and `reason` says why."""

    a: str
    b: str
    metric: str
    difference: float
    low: float
    high: float
    p: float
    """After Holm's correction over all the pairs of models. The interval is not corrected."""
    method: str
    reason: str | None
    winner: str | None

    @property
    def verdict(self) -> str:
        if self.winner:
            return f"{self.winner} is better"
        if math.isnan(self.p):
            return f"no test: {self.reason}"
        if self.p < ALPHA:
            return "they differ"
        return "no difference on these rows" if self.reason else TOO_CLOSE

    def reversed(self) -> Self:
        """`b` minus `a`."""
        return replace(self, a=self.b, b=self.a, difference=-self.difference, low=-self.high, high=-self.low)

    def as_json(self) -> dict[str, Any]:
        numbers = {name: getattr(self, name) for name in ("difference", "low", "high", "p")}
        return {
            **{"a": self.a, "b": self.b, "metric": self.metric},
            **{name: float(value) if math.isfinite(value) else None for name, value in numbers.items()},
            **{"method": self.method or None, "verdict": self.verdict},
        }


def is_comparable(metric: Metric) -> bool:
    """Whether one model can be better than another on it."""
    return metric.direction != "none" and metric.unit != "count"


def _work_out(
    predictions: Predictions, a: Evidence, b: Evidence, metrics: tuple[Metric, ...], progress: Any
) -> dict[str, Difference]:
    effort = min(PAIRS_AT_FULL_EFFORT / math.comb(len(predictions.models), 2), 1)
    return metric_differences(a.source(), b.source(), metrics, sampling_of(predictions, effort), progress)


_differences = cached(_work_out, most=2048)


def comparisons(
    predictions: Predictions, settings: Settings, keys: Sequence[str], progress: Progress | None = None
) -> list[Comparison]:
    """Metric by metric, each pair of models that both have it. Counts and descriptions are left out."""
    keys = [key for key in dict.fromkeys(keys) if is_comparable(CATALOGUE[key])]
    made = {model: results.summaries(predictions, model, settings) for model in predictions.models}
    jobs = [
        (a, b, kind, metrics)
        for a, b in itertools.combinations(predictions.models, 2)
        for kind, metrics in by_summary(keys, made[a].keys() & made[b].keys()).items()
    ]
    needed = {(model, kind) for a, b, kind, _ in jobs for model in (a, b)}
    rows = {(model, kind): evidence(predictions, model, settings, kind) for model, kind in needed}
    tests: dict[str, dict[tuple[Model, Model], Difference]] = {key: {} for key in keys}
    for step, (a, b, kind, metrics) in enumerate(jobs):
        told = part_of(progress, step, len(jobs), f"Testing {a.name} against {b.name}")
        for key, test in _differences(
            predictions, rows[a, kind], rows[b, kind], metrics, progress=told
        ).items():
            tests[key][a, b] = test
    found = []
    for key, pairs in tests.items():
        for ((a, b), test), p in zip(pairs.items(), holm([test.p for test in pairs.values()]), strict=True):
            winner = _winner(predictions, settings, CATALOGUE[key], a, b, test) if p < ALPHA else None
            ends = test.interval
            numbers = test.value, ends.low, ends.high, p
            found.append(Comparison(a.name, b.name, key, *numbers, ends.method, ends.reason, winner))
    return found


def _winner(
    predictions: Predictions, settings: Settings, metric: Metric, a: Model, b: Model, test: Difference
) -> str | None:
    if metric.direction != "zero":
        return a.name if metric.merit(test.value) > 0 else b.name
    # Signed errors that differ say which is nearer zero only if both are surely on the same side of it.
    ends = [intervals(predictions, model, settings, [metric.key])[metric.key] for model in (a, b)]
    if all(each.low > 0 for each in ends):
        return a.name if test.value < 0 else b.name
    if all(each.high < 0 for each in ends):
        return a.name if test.value > 0 else b.name
    return None


def _leads(predictions: Predictions, a: Model, b: Model) -> list[Lead]:
    return leads(binary.ranking_of(predictions, a), binary.ranking_of(predictions, b))


leads_of = cached(_leads, most=64)
"""Where each of two binary models' curves is ahead."""
