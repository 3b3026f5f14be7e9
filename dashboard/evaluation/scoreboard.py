"""Which model is best and whether that is more than chance, in words."""

import math
from dataclasses import dataclass
from typing import Self

from dashboard import phrases
from dashboard.display.formatting import NO_UNIT, apart, rounded, signed
from dashboard.evaluation.comparisons import TOO_CLOSE, Comparison, against, comparisons, is_comparable
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.verdicts import FINE, UNKNOWN, Verdict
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


def verdict(board: Scoreboard, progress: Progress = silent) -> Verdict:
    """Whether the best model is really better than the others, and by how much."""
    if (metric := board.judge) is None:
        return Verdict(UNKNOWN, "None of the chosen metrics can rank these models.", "")
    (best, top), *others = board.standings(metric)
    tests = against(comparisons(board.evaluation, [metric.key], progress), best)
    beaten = [name for name, _ in others if tests[name].winner == best]
    level = [(name, value) for name, value in others if name not in beaten]
    rival, value = (level or others)[0]
    unit = board.evaluation.wording.affixes if metric.unit == "target" else NO_UNIT
    (first, second), test = map(unit.around, apart(metric, top, value)), tests[rival]
    if not level:
        whose, little = (
            f" for {rival}" * (len(others) > 1),
            ", which is too little to matter" * (len(others) == 1 and test.outcome == FINE),
        )
        size = unit.around(signed(metric, abs(test.difference)).lstrip("+"))
        gap = f"{size}{' or more' * (len(others) > 1)}{little}"
        said = f"{best} is better than {phrases.listed(beaten, 3)} on {metric.name} by {gap}"
        said += f": {first} against {second}{whose}"
    elif math.isnan(test.p):
        said = f"{metric.name} is {first} for {best} and {second} for {rival}, with no test: {test.reason}"
    elif test.p < ALPHA:
        said = (
            f"{metric.name} differs, {first} for {best} and {second} for {rival}, but either may be nearer 0"
        )
    else:
        # The verdict is only as sure as it is of the rival that is hardest to tell.
        test = max((tests[name] for name, _ in level), key=lambda each: each.outcome != FINE)
        names = phrases.listed([best, *(name for name, _ in level)], 4)
        first, last = map(unit.around, apart(metric, top, level[-1][1]))
        values = f"{first} against {last}" if len(level) == 1 else f"from {first} to {last}"
        how = "differ by no gap that matters" if test.outcome == FINE else f"are {TOO_CLOSE}"
        said = f"{names} {how} on {metric.name}: {values}"
        if len(level) == 1 and not test.difference:
            said = f"{best} and {rival} are level on {metric.name}, at {first}"
        said += f"; {best} is better than {phrases.listed(beaten, 3)}" if beaten else ""
    return Verdict(test.outcome, f"{said}.", _grounds(board, test.reversed()))


def _grounds(board: Scoreboard, test: Comparison) -> str:
    if test.reason:
        return ""
    said = (
        f"The 95% interval of {test.a} minus {test.b} is {test.interval_text}. "
        f"The smallest gap that matters is {rounded(test.size)}."
    )
    things = board.evaluation.independent()
    return (
        f"{said} There are too few {things} to tell whether this one is that large."
        if test.outcome == UNKNOWN
        else said
    )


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
