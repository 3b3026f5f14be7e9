"""Which model is best and whether that is more than chance, in words."""

import math

from dashboard import phrases
from dashboard.display.formatting import apart
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.evaluation.comparisons import TOO_CLOSE, comparisons, is_comparable
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress
from dashboard.settings import Option, Settings
from dashboard.tasks.text import model_scores
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import ALPHA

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


def values_on_show(predictions: Predictions, settings: Settings) -> dict[Metric, dict[str, float]]:
    """For each metric that is chosen for any of the models, every model's value by its name."""
    # A pretrained model that has since been run changes the values, though no setting has changed.
    return _values_on_show(predictions, settings, model_scores.finished(predictions))


@cached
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
        rivals = phrases.listed(beaten, 3)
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
        names = phrases.listed([best, *(name for name, _ in level)], 4)
        first, last = apart(metric, top, level[-1][1])
        said = f"{names} are {TOO_CLOSE} on {metric.name}: from {first} to {last}"
    return f"{said}; {best} is better than {phrases.listed(beaten, 3)}." if beaten else f"{said}."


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
        template.format(best=best, second=second, names=phrases.listed(names, 3 if len(names) > 4 else 4))
        for name, template in templates.items()
        if (names := [CATALOGUE[test.metric].name for test in tests if test.winner == name])
    ]
    return " ".join(said) or (f"No other metric here tells {best} and {second} apart." if tests else "")
