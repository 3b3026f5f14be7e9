"""Which model is best and whether that is more than chance, in words."""

import math
from dataclasses import dataclass
from typing import Self

from dashboard import phrases
from dashboard.display.formatting import apart
from dashboard.evaluation.comparisons import TOO_CLOSE, comparisons, is_comparable
from dashboard.evaluation.core import Evaluation
from dashboard.progress import Progress, silent
from dashboard.settings import Option
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import ALPHA

JUDGE_BY = Option("compare_metric", "")
"""The key of the metric that the verdict rests on. Empty leaves it to the task."""


@dataclass(frozen=True)
class Scoreboard:
    evaluation: Evaluation
    values: dict[Metric, dict[str, float]]
    """For each metric that is chosen for any of the models, every model's value by its name."""

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        models = evaluation.for_each_model()
        shown = {key: metric for each in models for key, metric in each.chosen.items()}
        found = {each.model.name: each.values(shown) for each in models}
        return cls(evaluation, {shown[key]: {name: found[name][key] for name in found} for key in shown})

    @property
    def keys(self) -> list[str]:
        return [metric.key for metric in self.values]

    def standings(self, metric: Metric) -> list[tuple[str, float]]:
        """The models that have a value, best first."""
        known = [each for each in self.values[metric].items() if not math.isnan(each[1])]
        return sorted(known, key=lambda each: -metric.merit(each[1]))

    @property
    def judges(self) -> dict[str, Metric]:
        """By key, the metrics that can rank two models or more."""
        return {
            each.key: each for each in self.values if is_comparable(each) and len(self.standings(each)) > 1
        }

    @property
    def judge(self) -> Metric | None:
        """The metric that the verdict rests on: the user's, else the usual one that the most models have."""
        able = self.judges
        if picked := able.get(self.evaluation.settings.get(JUDGE_BY)):
            return picked
        usual = [able[key] for key in self.evaluation.task.compare_by if key in able]
        return max(usual or able.values(), key=lambda metric: len(self.standings(metric)), default=None)


def verdict(board: Scoreboard, progress: Progress = silent) -> str:
    """Whether the best model is really better than the others, in one sentence."""
    if (metric := board.judge) is None:
        return "None of the chosen metrics can rank these models."
    (best, top), *others = board.standings(metric)
    tests = comparisons(board.evaluation, [metric.key], progress)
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


def second_opinion(board: Scoreboard, progress: Progress = silent) -> str:
    """What the other metrics on show say of the two best models, since a verdict rests on one."""
    if (judge := board.judge) is None:
        return ""
    best, second = (name for name, _ in board.standings(judge)[:2])
    tests = [
        test
        for test in comparisons(board.evaluation, board.keys, progress)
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
