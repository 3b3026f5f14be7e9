"""Every pair of models on every metric: the difference, its interval, its test, and what that comes to."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from dashboard.display.formatting import signed
from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.intervals import Evidence, sampling_per_model
from dashboard.evaluation.verdicts import FINE, UNKNOWN, Outcome, default_tolerance, outcome_of
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress, silent, step_of
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import ALPHA, Difference, holm
from metrics.uncertainty.methods import AUC_AS
from metrics.uncertainty.pairs import Pair, all_differences

TOO_CLOSE = "too close to call"
PART, MOST = 0.05, 0.01
"""The gap that matters, as `default_tolerance` takes it."""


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
    size: float
    """The least gap that matters."""

    @classmethod
    def of(
        cls, a: str, b: str, metric: Metric, test: Difference, p: float, winner: str | None, best: float
    ) -> Self:
        """`best` is the better of the two values."""
        ends, size = test.interval, default_tolerance(metric, best, PART, MOST)
        return cls(
            a, b, metric.key, test.value, ends.low, ends.high, p, ends.method, ends.reason, winner, size
        )

    @property
    def outcome(self) -> Outcome:
        """A fault is that one of the two is worse."""
        return outcome_of(abs(self.difference), max(-self.low, self.high), self.p, self.size)

    @property
    def in_words(self) -> str:
        """The verdict, with whether the gap matters."""
        if self.outcome == FINE:
            return f"{self.verdict}, by too little to matter" if self.winner else "no gap that matters"
        return (
            f"{self.verdict}, perhaps by little" if self.winner and self.outcome == UNKNOWN else self.verdict
        )

    @property
    def verdict(self) -> str:
        if self.winner:
            return f"{self.winner} is better"
        if math.isnan(self.p):
            return f"no test: {self.reason}"
        if self.p < ALPHA:
            return "they differ"
        return "no difference on these rows" if self.reason else TOO_CLOSE

    @property
    def interval_text(self) -> str:
        return " to ".join(signed(CATALOGUE[self.metric], end) for end in (self.low, self.high))

    def reversed(self) -> Self:
        """`b` minus `a`."""
        return replace(self, a=self.b, b=self.a, difference=-self.difference, low=-self.high, high=-self.low)

    def as_json(self) -> dict[str, Any]:
        numbers = {name: getattr(self, name) for name in ("difference", "low", "high", "p")}
        return {
            **{"a": self.a, "b": self.b, "metric": self.metric},
            **{name: float(value) if math.isfinite(value) else None for name, value in numbers.items()},
            **{"method": self.method or None, "verdict": self.verdict, "outcome": self.outcome},
            "size_that_matters": self.size if math.isfinite(self.size) else None,
        }


def is_comparable(metric: Metric) -> bool:
    """Whether one model can be better than another on it."""
    return metric.direction != "none" and metric.unit != "count"


@cached_up_to(64)
def _tests(
    predictions: Predictions, models: tuple[Evidence, ...], metrics: tuple[Metric, ...], progress: Any
) -> dict[Pair, dict[str, Difference]]:
    return all_differences(
        [each.source() for each in models], metrics, sampling_per_model(predictions), progress
    )


def comparisons(
    evaluation: Evaluation, keys: Sequence[str], progress: Progress = silent, among: Sequence[str] = ()
) -> list[Comparison]:
    """Metric by metric, each pair of models that both have it. Counts and descriptions are left out."""
    keys = [key for key in dict.fromkeys(keys) if is_comparable(CATALOGUE[key])]
    models = [evaluation.for_model(name) for name in among] or evaluation.for_each_model()
    grouped = {each: each.by_summary(keys) for each in models}
    kinds = {kind: metrics for own in grouped.values() for kind, metrics in own.items()}
    # AUC is most often the verdict's metric. Apart, its test is not repeated when the others are asked for.
    jobs = [
        (kind, some)
        for kind, metrics in kinds.items()
        for is_auc in (True, False)
        if (some := tuple(each for each in metrics if (each.key in AUC_AS) == is_auc))
    ]
    tests: dict[str, dict[tuple[Evaluation, Evaluation], Difference]] = {key: {} for key in keys}
    for step, (kind, metrics) in enumerate(jobs):
        having = [each for each in models if kind in grouped[each]]
        rows = tuple(each.evidence(kind) for each in having)
        told = step_of(progress, step, len(jobs), "Testing the differences")
        for (first, second), tested in _tests(evaluation.predictions, rows, metrics, progress=told).items():
            for key, test in tested.items():
                tests[key][having[first], having[second]] = test
    found = []
    for key, pairs in tests.items():
        values = {each: each.value(key) for each in models}
        for ((a, b), test), p in zip(pairs.items(), holm([test.p for test in pairs.values()]), strict=True):
            winner = _winner(CATALOGUE[key], a, b, test) if p < ALPHA else None
            best = max(values[a], values[b], key=CATALOGUE[key].merit)
            found.append(Comparison.of(a.model.name, b.model.name, CATALOGUE[key], test, p, winner, best))
    return found


def against(tests: Sequence[Comparison], reference: str) -> dict[str, Comparison]:
    """By its name, each other model minus the reference. `tests` are of one metric."""
    both_ways = (each for test in tests for each in (test, test.reversed()))
    return {each.a: each for each in both_ways if each.b == reference}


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
