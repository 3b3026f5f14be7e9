"""Every pair of models on every metric: the difference, its interval, its test, and what that comes to."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from dashboard import formats
from dashboard.analysis import binary, results, text_models
from dashboard.analysis.intervals import Evidence, by_summary, evidence, intervals, part_of, sampling_of
from dashboard.analysis.memo import remembered
from dashboard.blocks import Progress
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Option, Settings
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import ALPHA, Difference, Lead, holm, leads
from metrics.uncertainty.methods import metric_differences

JUDGE_BY = Option("compare_metric", "")
"""The key of the metric that the verdict rests on. Empty leaves it to `USUAL_JUDGES`."""
USUAL_JUDGES = {
    "binary": ("roc_auc", "f1"),
    "multiclass": ("accuracy",),
    "multilabel": ("f1_micro",),
    "regression": ("rmse",),
    "clustering": ("ari", "nmi"),
    "text": ("bleu", "perplexity"),
}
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


_differences = remembered(_work_out, most=2048)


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


def values_on_show(predictions: Predictions, settings: Settings) -> dict[Metric, dict[str, float]]:
    """For each metric that is chosen for any of the models, every model's value by its name."""
    # A pretrained model that has since been run changes the values, though no setting has changed.
    return _values_on_show(predictions, settings, text_models.finished(predictions))


@remembered
def _values_on_show(
    predictions: Predictions, settings: Settings, finished: frozenset[type]
) -> dict[Metric, dict[str, float]]:
    models = predictions.models
    shown = dict.fromkeys(
        metric for model in models for metric in results.chosen(predictions, model, settings)
    )
    keys = [metric.key for metric in shown]
    found = {model.name: results.values(predictions, model, settings, keys) for model in models}
    return {metric: {name: values[metric.key] for name, values in found.items()} for metric in shown}


def standings(predictions: Predictions, settings: Settings, metric: Metric) -> list[tuple[str, float]]:
    """The models that have a value of a metric on show, best first."""
    known = [
        each for each in values_on_show(predictions, settings)[metric].items() if not math.isnan(each[1])
    ]
    return sorted(known, key=lambda each: -metric.merit(each[1]))


def judges(predictions: Predictions, settings: Settings) -> list[Metric]:
    """The metrics on show that can rank two models or more."""
    shown = filter(is_comparable, values_on_show(predictions, settings))
    return [metric for metric in shown if len(standings(predictions, settings, metric)) > 1]


def judge_of(predictions: Predictions, settings: Settings) -> Metric | None:
    """The metric that the verdict rests on: the user's, else the usual one that the most models have."""
    able = {metric.key: metric for metric in judges(predictions, settings)}
    if settings.get(JUDGE_BY) in able:
        return able[settings.get(JUDGE_BY)]
    likely = [able[key] for key in USUAL_JUDGES.get(predictions.task, ()) if key in able] or list(
        able.values()
    )
    return max(likely, key=lambda metric: len(standings(predictions, settings, metric)), default=None)


def signed(metric: Metric, value: float) -> str:
    if not math.isfinite(value):
        return ""
    # A gap of a few ten-thousandths must not read as none.
    size = f"{abs(value):.2g}" if abs(value) < 0.001 else formats.metric_value(metric, abs(value))
    return f"{'+' if value > 0 else '−' if value < 0 else ''}{size}"


def apart(metric: Metric, a: float, b: float) -> tuple[str, str]:
    """Two values as text, with enough digits to tell them apart."""
    texts = formats.metric_value(metric, a), formats.metric_value(metric, b)
    for digits in range(4, 8):
        if texts[0] == texts[1] and not math.isclose(a, b):
            texts = f"{a:,.{digits}g}", f"{b:,.{digits}g}"
    return texts


def verdict(predictions: Predictions, settings: Settings, progress: Progress | None = None) -> str:
    """Whether the best model is really better than the others, in one sentence."""
    if len(predictions.models) < 2:
        return "There is only one model, so there is nothing to compare."
    if (metric := judge_of(predictions, settings)) is None:
        return "None of the chosen metrics can rank these models."
    (best, top), *others = standings(predictions, settings, metric)
    tests = comparisons(predictions, settings, [metric.key], progress)
    against = {each.b if each.a == best else each.a: each for each in tests if best in (each.a, each.b)}
    beaten = [name for name, _ in others if against[name].winner == best]
    level = [(name, value) for name, value in others if name not in beaten]
    rival, value = (level or others)[0]
    first, second = apart(metric, top, value)
    if not level:
        whose = f" for {rival}" if len(others) > 1 else ""
        rivals = formats.listed(beaten, 3)
        return f"{best} is better than {rivals} on {metric.name}: {first} against {second}{whose}."
    test = against[rival]
    if math.isnan(test.p):
        return f"{metric.name} is {first} for {best} and {second} for {rival}, with no test: {test.reason}."
    if test.p < ALPHA:
        return (
            f"{metric.name} differs, {first} for {best} and {second} for {rival}, but either may be nearer 0."
        )
    if len(level) == 1:
        said = f"{best} and {rival} are {TOO_CLOSE} on {metric.name}: {first} against {second}"
        if not test.difference:
            said = f"{best} and {rival} are level on {metric.name}, at {first}"
    else:
        names = formats.listed([best, *(name for name, _ in level)], 4)
        first, last = apart(metric, top, level[-1][1])
        said = f"{names} are {TOO_CLOSE} on {metric.name}: from {first} to {last}"
    return f"{said}; {best} is better than {formats.listed(beaten, 3)}." if beaten else f"{said}."


def second_opinion(predictions: Predictions, settings: Settings, progress: Progress | None = None) -> str:
    """What the other metrics on show say of the two best models, since a verdict rests on one."""
    if (judge := judge_of(predictions, settings)) is None:
        return ""
    best, second = (name for name, _ in standings(predictions, settings, judge)[:2])
    keys = [metric.key for metric in values_on_show(predictions, settings)]
    tests = [
        test
        for test in comparisons(predictions, settings, keys, progress)
        if {test.a, test.b} == {best, second} and not math.isnan(test.p)
    ]
    agreed = any(test.winner == best for test in tests if test.metric == judge.key)
    tests = [test for test in tests if test.metric != judge.key]
    templates = {
        best: "{best} also beats {second} on {names}." if agreed else "{best} does beat {second} on {names}.",
        second: "But {second} beats {best} on {names}.",
    }
    said = [
        template.format(best=best, second=second, names=formats.listed(names, 3 if len(names) > 4 else 4))
        for name, template in templates.items()
        if (names := [CATALOGUE[test.metric].name for test in tests if test.winner == name])
    ]
    return " ".join(said) or (f"No other metric here tells {best} and {second} apart." if tests else "")


def _leads(predictions: Predictions, a: Model, b: Model) -> list[Lead]:
    return leads(binary.ranking_of(predictions, a), binary.ranking_of(predictions, b))


leads_of = remembered(_leads, most=64)
"""Where each of two binary models' curves is ahead."""
