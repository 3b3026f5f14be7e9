"""The checks that a CI job stands on: bounds on metrics, and no loss against a baseline."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation import group_scores
from dashboard.evaluation.check_guards import ask_before_checking, obstacles
from dashboard.evaluation.comparisons import Comparison, comparisons, is_comparable
from dashboard.evaluation.core import NO_COLUMNS, Evaluation
from dashboard.evaluation.fit import check_metrics
from dashboard.evaluation.folds import disagreeing_mean
from dashboard.evaluation.money import acting_threshold, bill_of, total_range
from dashboard.evaluation.result import json_number
from dashboard.evaluation.run_scores import AllRuns, all_runs, has_several_runs
from dashboard.evaluation.run_table import run_comparison
from dashboard.phrases import listed, quoted
from dashboard.progress import Progress, silent
from dashboard.settings import Settings
from dashboard.settings.names import to_shown
from dashboard.settings.requirement import COST_NAMES, Requirement
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import Interval
from metrics.uncertainty.runs import corrected_t_test
from metrics.undefined import Undefined, reason_of

Answer = Literal["met", "not met", "cannot tell"]
Measurement = tuple[float, Interval | None]
"""A value, with its interval if the checks are cautious."""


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


@dataclass(frozen=True)
class Subject:
    """What a check is about: one model or, in an experiment, one method's runs on one data set."""

    name: str
    runs: Sequence[Evaluation]
    dataset: str = ""
    missing_runs: Sequence[str] = ()

    def requirements(self, texts: Sequence[str]) -> Iterator[Requirement]:
        """Labels that were separated from their scores leave the checks that need scores to those."""
        for wanted in map(Requirement.parse, texts):
            needs_scores = wanted.key in CATALOGUE and all(wanted.key not in run.offered for run in self.runs)
            if not (needs_scores and any(run.model.is_separated for run in self.runs)):
                yield wanted


def checks(evaluation: Evaluation, progress: Progress = silent) -> list[dict[str, Any]]:
    """Those that the settings ask for. The baseline is what the others must match, so it has none itself."""
    settings, found = evaluation.settings, list[Check]()
    if not (settings.require or settings.require_each or settings.baseline is not None):
        return []
    check_metrics(evaluation.predictions, settings.required_keys)
    if settings.require_each and not settings.by:
        raise InputError("A check on each group needs groups. Name their column (--by).")
    experiment = all_runs(evaluation, progress) if has_several_runs(evaluation) else None
    if experiment:
        experiment.run_models([*settings.required_keys, *(settings.metrics or ())])
    subjects = _subjects(evaluation, experiment)
    _check_baseline(settings.baseline, subjects)
    for subject in (subject for subject in subjects if subject.name != settings.baseline):
        peers = (other for other in subjects if other.dataset == subject.dataset)
        baseline = next((other for other in peers if other.name == settings.baseline), None)
        keys = _judged_on(evaluation, subject, baseline) if baseline else []
        runs = [*subject.runs, *(baseline.runs if baseline else ())]
        ask_before_checking(evaluation, subject.runs, runs, keys)
        own = [*_of_all_rows(subject, settings, progress), *_of_each_group(subject, settings, progress)]
        own += _against(subject, baseline, keys, experiment, settings, progress) if baseline else ()
        problems = [*_missing_runs(subject, settings), *obstacles(evaluation, runs)]
        problems += _fewer_rows(subject, experiment) if experiment and not settings.roles.missing else ()
        where = {}
        if experiment and subject.dataset:
            header = experiment.dataset_header
            where[to_shown(settings).get(("column", header), header)] = subject.dataset
        found += (replace(_undermined(check, problems), group={**where, **check.group}) for check in own)
    return [each.as_json(bool(settings.cautious)) for each in found]


def all_passed(result: Mapping[str, Any]) -> bool:
    return all(each["passed"] for each in result.get("checks", ()))


def _subjects(evaluation: Evaluation, experiment: AllRuns | None) -> list[Subject]:
    if experiment is None:
        return [Subject(model.model.name, [model]) for model in evaluation.for_each_model()]
    subjects = []
    for dataset in experiment.datasets:
        runs = experiment.design(dataset).runs
        for method, expected in experiment.expected(dataset).items():
            scored = [runs[method, name].evaluation for name in expected if (method, name) in runs]
            missing = [name for name in expected if (method, name) not in runs]
            subjects.append(Subject(method, scored, dataset, missing))
    return subjects


def _check_baseline(baseline: str | None, subjects: Sequence[Subject]) -> None:
    names = [*dict.fromkeys(subject.name for subject in subjects)]
    if baseline is not None and baseline not in names:
        raise InputError(f"There is no model '{baseline}'. Choose among {quoted(names)} (--baseline).")
    if names == [baseline]:
        raise InputError(f"There is no model but the baseline '{baseline}'. Add the one to check.")


def _missing_runs(subject: Subject, settings: Settings) -> Iterator[str]:
    if subject.runs and subject.missing_runs and settings.roles.missing != "skip":
        yield f"It has no predictions for {listed(subject.missing_runs)}. Add them, or pass --missing skip."


def _fewer_rows(subject: Subject, experiment: AllRuns) -> Iterator[str]:
    """Without ids, only its size shows that a method lacks rows that another has under the same seed."""
    runs, sizes = experiment.design(subject.dataset).runs, dict[str, dict[str, float]]()
    for (method, name), run in runs.items():
        if experiment.experiment.seeds and run.cases is None:
            sizes.setdefault(name, {})[method] = run.evaluation.predictions.labelled
    for name, by_method in sizes.items():
        if (own := by_method.get(subject.name, math.inf)) < (most := max(by_method.values())):
            yield (
                f"In {name} it has {own:,.0f} rows, and another method has {most:,.0f}. "
                "Add the missing rows, or pass --missing skip."
            )


def _undermined(check: Check, problems: Sequence[str]) -> Check:
    """A check never passes on a number that a known problem undermines."""
    if not problems or check.answer == "not met":
        return check
    return replace(check, answer="not met", text=f"{check.text} The check fails anyway. {problems[0]}")


def _mean(measurements: Sequence[Measurement]) -> Measurement:
    """Average over runs. The interval covers both the sampling of rows and the variation between runs."""
    if len(measurements) < 2:
        return measurements[0] if measurements else (Undefined("there are no predictions"), None)
    values, intervals = [value for value, _ in measurements], [interval for _, interval in measurements]
    if undefined := [value for value in values if math.isnan(value)]:
        return undefined[0], None
    mean = statistics.fmean(values)
    if lacking := [interval for interval in intervals if not interval]:
        return mean, lacking[0]
    low, high = (
        statistics.fmean(getattr(interval, end) for interval in intervals) for end in ("low", "high")
    )
    if between := corrected_t_test([values], 0).interval:
        low, high = min(low, between.low), max(high, between.high)
    return mean, Interval(low, high, "")


def _of_all_rows(subject: Subject, settings: Settings, progress: Progress) -> Iterator[Check]:
    def measure(run: Evaluation, key: str) -> Measurement:
        if key in COST_NAMES:
            return _cost(run, key)
        return run.value(key), run.intervals([key], progress)[key] if settings.cautious else None

    for wanted in subject.requirements(settings.require):
        value, interval = _mean([measure(run, wanted.key) for run in subject.runs])
        answer, text = _bounded(wanted, value, interval, len(subject.runs))
        is_pooled = len(subject.runs) == 1 and wanted.key not in COST_NAMES
        mean = disagreeing_mean(subject.runs[0], wanted.key) if is_pooled else None
        if mean is not None and answer != "not met" and not wanted.is_met_by(mean):
            answer, text = "not met", f"{text} But its mean over the folds is {_beside(wanted, mean)}."
        yield Check(subject.name, str(wanted), value, answer, text)


def _cost(evaluation: Evaluation, key: str) -> Measurement:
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


def _of_each_group(subject: Subject, settings: Settings, progress: Progress) -> Iterator[Check]:
    for wanted in subject.requirements(settings.require_each):
        if (key := wanted.key) in COST_NAMES:
            raise InputError(
                f"A check on {key} is for all the rows together, and not for each group (--require)."
            )
        by_group: dict[tuple[str, str], list[Measurement]] = {}
        for rows, split in (pair for run in subject.runs for pair in group_scores.asked_groups(run)):
            values = group_scores.values_by_group(rows, [key], split)
            ranges = settings.cautious and group_scores.measured(rows, [key], split.groups, progress)
            for at, group in enumerate(split.groups):
                interval = ranges[at][key][1] if ranges and ranges[at] else None
                value = values[at].get(key, Undefined(NO_COLUMNS))
                by_group.setdefault((split.column, group.name), []).append((value, interval))
        for (column, name), measurements in by_group.items():
            value, interval = _mean(measurements)
            said = _bounded(wanted, value, interval, len(measurements))
            yield Check(subject.name, str(wanted), value, *said, {column: name})


def _bounded(wanted: Requirement, value: float, interval: Interval | None, runs: int) -> tuple[Answer, str]:
    name = COST_NAMES.get(wanted.key) or CATALOGUE[wanted.key].name
    if math.isnan(value):
        return "not met", f"{name} is undefined: {reason_of(value)}."
    said = f"{name} is {_beside(wanted, value)}" + (f" (mean of {runs} runs)" if runs > 1 else "")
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


def _judged_on(evaluation: Evaluation, subject: Subject, baseline: Subject) -> list[str]:
    if picked := evaluation.settings.metrics:
        if not (keys := [key for key in picked if is_comparable(CATALOGUE[key])]):
            raise InputError("None of those metrics can rank two models. Choose another (--metric).")
        return keys
    models = [*subject.runs[:1], *baseline.runs[:1]] or [evaluation]
    usual = [
        *evaluation.task.compare_by,
        *(key for key, each in models[0].chosen.items() if is_comparable(each)),
    ]
    return [next((key for key in usual if all(key in model.offered for model in models)), usual[0])]


def _against(
    subject: Subject,
    baseline: Subject,
    keys: Sequence[str],
    experiment: AllRuns | None,
    settings: Settings,
    progress: Progress,
) -> Iterator[Check]:
    """Each pair is tested alone, so that no answer depends on which other models the file has."""
    names, margin = (subject.name, baseline.name), settings.margin or 0.0
    within = f" by more than {formatting.exact(margin)}" if margin else ""
    paired = [] if experiment else comparisons(subject.runs[0], keys, progress, among=names)
    for key in keys:
        metric, test = CATALOGUE[key], next((test for test in paired if test.metric == key), None)
        ours, theirs = (
            _mean([(run.value(key), None) for run in side.runs])[0] for side in (subject, baseline)
        )
        if experiment and math.isfinite(ours + theirs):
            design = experiment.design(subject.dataset)
            sides = (
                {run: scored for (method, run), scored in design.runs.items() if method == name}
                for name in names
            )
            difference, _ = design.test(metric, *sides)
            test = run_comparison(
                *names, metric, difference, difference.p, max(ours, theirs, key=metric.merit)
            )
        said = _no_worse(metric, ours, theirs, test, margin)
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
