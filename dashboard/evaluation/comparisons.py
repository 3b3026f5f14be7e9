"""Every pair of models on every metric: the difference, its interval, its test, and what that comes to."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.intervals import Evidence, sampling_of
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress, silent, step_of
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import ALPHA, Difference, holm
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


@cached_up_to(2048)
def _tests(
    predictions: Predictions, a: Evidence, b: Evidence, metrics: tuple[Metric, ...], progress: Any
) -> dict[str, Difference]:
    effort = min(PAIRS_AT_FULL_EFFORT / math.comb(len(predictions.models), 2), 1)
    return metric_differences(a.source(), b.source(), metrics, sampling_of(predictions, effort), progress)


def comparisons(evaluation: Evaluation, keys: Sequence[str], progress: Progress = silent) -> list[Comparison]:
    """Metric by metric, each pair of models that both have it. Counts and descriptions are left out."""
    keys = [key for key in dict.fromkeys(keys) if is_comparable(CATALOGUE[key])]
    grouped = {each: each.by_summary(keys) for each in evaluation.for_each_model()}
    jobs = [
        (a, b, kind)
        for a, b in itertools.combinations(grouped, 2)
        for kind in grouped[a]
        if kind in grouped[b]
    ]
    rows = {(each, kind): each.evidence(kind) for each in grouped for kind in grouped[each]}
    tests: dict[str, dict[tuple[Evaluation, Evaluation], Difference]] = {key: {} for key in keys}
    for step, (a, b, kind) in enumerate(jobs):
        told = step_of(progress, step, len(jobs), f"Testing {a.model.name} against {b.model.name}")
        tested = _tests(evaluation.predictions, rows[a, kind], rows[b, kind], grouped[a][kind], progress=told)
        for key, test in tested.items():
            tests[key][a, b] = test
    found = []
    for key, pairs in tests.items():
        for ((a, b), test), p in zip(pairs.items(), holm([test.p for test in pairs.values()]), strict=True):
            winner = _winner(CATALOGUE[key], a, b, test) if p < ALPHA else None
            ends = test.interval
            numbers = test.value, ends.low, ends.high, p
            found.append(
                Comparison(a.model.name, b.model.name, key, *numbers, ends.method, ends.reason, winner)
            )
    return found


def _winner(metric: Metric, a: Evaluation, b: Evaluation, test: Difference) -> str | None:
    first, second = a.model.name, b.model.name
    if metric.direction != "zero":
        return first if metric.merit(test.value) > 0 else second
    # Signed errors that differ say which is nearer zero only if both are surely on the same side of it.
    ends = [each.intervals([metric.key])[metric.key] for each in (a, b)]
    if all(each.low > 0 for each in ends):
        return first if test.value < 0 else second
    if all(each.high < 0 for each in ends):
        return first if test.value > 0 else second
    return None


def thresholds_in_use(evaluation: Evaluation) -> set[float | str | None]:
    return {each.chosen_threshold for each in evaluation.for_each_model() if each.has_threshold}


def mixed_thresholds(evaluation: Evaluation) -> Iterator[Finding]:
    if len(thresholds_in_use(evaluation)) > 1:
        text = "The thresholds were set in different ways, which can favour one model. Pick one rule for all."
        yield Finding.warning("mixed-thresholds", text, audience="analyst")
