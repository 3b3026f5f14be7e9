"""The checks that a CI job stands on: bounds on metrics, and no loss against a baseline."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation import group_scores
from dashboard.evaluation.comparisons import Comparison, comparisons, is_comparable
from dashboard.evaluation.core import NO_COLUMNS, Evaluation
from dashboard.evaluation.fit import check_metrics
from dashboard.evaluation.money import acting_threshold, bill_of, total_range
from dashboard.evaluation.result import json_number
from dashboard.evaluation.rules import bare_rule
from dashboard.findings import Finding
from dashboard.progress import Progress, silent
from dashboard.settings.requirement import COST_NAMES, Requirement
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import Interval
from metrics.undefined import Undefined, reason_of

Answer = Literal["met", "not met", "cannot tell"]


@dataclass(frozen=True)
class Check:
    model: str
    check: str
    value: float
    """The metric; against a baseline, this model's minus the baseline's."""
    answer: Answer
    text: str
    group: Mapping[str, str] = field(default_factory=dict)

    def as_json(self, cautious: bool) -> dict[str, Any]:
        return {
            **{"model": self.model, "check": self.check, "value": json_number(self.value)},
            "passed": self.answer == "met" or (self.answer == "cannot tell" and not cautious),
            **{"outcome": self.answer, "text": self.text},
            **({"group": dict(self.group)} if self.group else {}),
        }


def checks(evaluation: Evaluation, progress: Progress = silent) -> list[dict[str, Any]]:
    """Those that the settings ask for. The baseline is what the others must match, so it has none itself."""
    settings, found = evaluation.settings, list[Check]()
    check_metrics(evaluation.predictions, settings.required_keys)
    if settings.require_each and not settings.by:
        raise InputError("A check on each group needs groups. Name their column (--by).")
    if settings.baseline is not None and len(evaluation.predictions.models) < 2:
        raise InputError(f"There is no model but the baseline '{settings.baseline}'. Add the one to check.")
    for each in evaluation.for_each_model():
        if each.model.name != settings.baseline:
            found += [*_of_all_rows(each, progress), *_of_each_group(each, progress)]
            found += _against(each, each.for_model(settings.baseline), progress) if settings.baseline else ()
    return [each.as_json(bool(settings.cautious)) for each in found]


def all_passed(result: Mapping[str, Any]) -> bool:
    return all(each["passed"] for each in result.get("checks", ()))


def at_a_rule(evaluation: Evaluation) -> Iterator[Finding]:
    """For checks whose threshold is worked out on the very file that they judge."""
    settings = evaluation.settings
    keys = {Requirement.parse(each).key for each in (*settings.require, *settings.require_each)}
    ruled = [each for each in evaluation.for_each_model() if bare_rule(each)]
    if any(key in COST_NAMES or each.follows_settings(CATALOGUE[key]) for each in ruled for key in keys):
        text = (
            "The rule chose the threshold afresh on this file, so the checks cannot catch a drift in the "
            "scores. To hold the file to an approved threshold, give that as a number."
        )
        yield Finding.warning("checked-at-a-rule", text, audience="analyst")


def _of_all_rows(evaluation: Evaluation, progress: Progress) -> Iterator[Check]:
    cautious = evaluation.settings.cautious
    for wanted in map(Requirement.parse, evaluation.settings.require):
        if (key := wanted.key) in COST_NAMES:
            value, interval = _cost(evaluation, key)
        else:
            value = evaluation.value(key)
            interval = evaluation.intervals([key], progress)[key] if cautious else None
        yield Check(evaluation.model.name, str(wanted), value, *_bounded(wanted, value, interval))


def _cost(evaluation: Evaluation, key: str) -> tuple[float, Interval | None]:
    if not (evaluation.task.thresholds and (bill := bill_of(evaluation, only_if_it_matters=False))):
        raise InputError(
            f"A check on {key} needs two classes and the costs of their mistakes. Use settings that hold "
            "them, such as those of a downloaded decision (--settings)."
        )
    total, rows = bill.total(acting_threshold(evaluation)), 1 if key == "cost" else evaluation.counts.total
    if not evaluation.settings.cautious:
        return total / rows, None
    low, high = (end / rows for end in total_range(evaluation, bill))
    interval = Interval(low, high, "") if low < high else Interval.absent("there are too few mistakes")
    return total / rows, interval


def _of_each_group(evaluation: Evaluation, progress: Progress) -> Iterator[Check]:
    for wanted in map(Requirement.parse, evaluation.settings.require_each):
        if (key := wanted.key) in COST_NAMES:
            raise InputError(
                f"A check on {key} is for all the rows together, and not for each group (--require)."
            )
        for split in group_scores.asked_groupings(evaluation):
            values = group_scores.values_by_group(evaluation, [key], split)
            ranges = evaluation.settings.cautious and group_scores.measured(
                evaluation, [key], split.groups, progress
            )
            for at, group in enumerate(split.groups):
                value = values[at].get(key, Undefined(NO_COLUMNS))
                said = _bounded(wanted, value, ranges[at][key][1] if ranges and ranges[at] else None)
                yield Check(evaluation.model.name, str(wanted), value, *said, {split.column: group.name})


def _bounded(wanted: Requirement, value: float, interval: Interval | None) -> tuple[Answer, str]:
    name = COST_NAMES.get(wanted.key) or CATALOGUE[wanted.key].name
    if math.isnan(value):
        return "not met", f"{name} is undefined: {reason_of(value)}."
    said = f"{name} is {_beside(wanted, value)}"
    if interval is None or not wanted.is_met_by(value):
        return "met" if wanted.is_met_by(value) else "not met", f"{said}."
    if not interval:
        return "cannot tell", f"{said}, with no interval: {interval.reason}."
    worse, side = (interval.low, "low") if wanted.is_floor else (interval.high, "high")
    said += f", and may be as {side} as {_beside(wanted, worse)}."
    return "met" if wanted.is_met_by(worse) else "cannot tell", said


def _beside(wanted: Requirement, value: float) -> str:
    """With enough digits that a near miss does not look like the bound itself."""
    if wanted.key in COST_NAMES:
        return formatting.told_apart(formatting.quantity, value, wanted.bound)[0]
    return formatting.apart(CATALOGUE[wanted.key], value, wanted.bound)[0]


def _judged_on(model: Evaluation, baseline: Evaluation) -> list[str]:
    if picked := model.settings.metrics:
        if not (keys := [key for key in picked if is_comparable(CATALOGUE[key])]):
            raise InputError("None of those metrics can rank two models. Choose another (--metric).")
        return keys
    usual = [*model.task.compare_by, *(key for key, each in model.chosen.items() if is_comparable(each))]
    return [next((key for key in usual if key in model.offered and key in baseline.offered), usual[0])]


def _against(model: Evaluation, baseline: Evaluation, progress: Progress) -> Iterator[Check]:
    """Each pair is tested alone, so that no answer depends on which other models the file has."""
    names, keys = (model.model.name, baseline.model.name), _judged_on(model, baseline)
    tests = {each.metric: each for each in comparisons(model, keys, progress, among=names)}
    margin = model.settings.margin or 0.0
    within = f" by more than {formatting.exact(margin)}" if margin else ""
    for key in keys:
        ours, theirs = model.value(key), baseline.value(key)
        said = _no_worse(CATALOGUE[key], ours, theirs, tests.get(key), margin)
        yield Check(names[0], f"{key} not worse than {names[1]}{within}", ours - theirs, *said)


def _no_worse(
    metric: Metric, ours: float, theirs: float, test: Comparison | None, margin: float
) -> tuple[Answer, str]:
    if math.isnan(ours):
        return "not met", f"{metric.name} is undefined: {reason_of(ours)}."
    if test is None or math.isnan(theirs):
        return "cannot tell", f"The baseline's {metric.name} is undefined: {reason_of(theirs)}."
    said = "{} is {} against {}".format(metric.name, *formatting.apart(metric, ours, theirs))
    loss = metric.merit(theirs) - metric.merit(ours)
    if test.reason:
        same = not loss and not math.isnan(test.p)
        answer: Answer = "met" if same else "cannot tell"
        said += f", with no interval: {test.reason}."
    else:
        answer = "met" if max(-metric.merit(test.low), -metric.merit(test.high)) <= margin else "cannot tell"
        said += f"; the 95% interval of the difference is {test.interval_text}."
    if metric.direction == "zero" and test.winner == test.a:
        answer = "met"
    return "not met" if loss > margin and test.winner == test.b else answer, said
