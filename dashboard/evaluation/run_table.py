"""Methods by data sets: each one's mean over its runs, and which cannot be told from the best."""

import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from dashboard.errors import InputError
from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.comparisons import Comparison, against, is_comparable
from dashboard.evaluation.core import Evaluation, Task
from dashboard.evaluation.in_view import in_view
from dashboard.evaluation.run_tests import RunDesign, ScoredRun
from dashboard.intake import keep
from dashboard.intake.loading import column_named
from dashboard.intake.predictions import Predictions, RunLayout
from dashboard.intake.runs import RunRows, runs_of
from dashboard.progress import Progress, silent
from dashboard.settings import Settings, Wording
from metrics.catalogue import Metric, TaskName
from metrics.uncertainty import ALPHA, holm


@dataclass(frozen=True)
class RunEntry:
    """One method on one data set."""

    values: dict[str, float]
    """By run. One that is missing, or has no finite value, is not here."""
    missing: tuple[str, ...]
    """The data set's other runs."""

    @property
    def mean(self) -> float:
        return statistics.fmean(self.values.values()) if self.values else math.nan

    @property
    def sd(self) -> float:
        return statistics.stdev(self.values.values()) if len(self.values) > 1 else math.nan


@dataclass(frozen=True)
class RunColumn:
    """One data set, by one metric."""

    entries: dict[str, RunEntry]
    best: tuple[str, ...]
    """Several where they tie, and none where the metric ranks nothing."""
    tests: dict[str, Comparison]
    """Each other method minus the first of the best. p has Holm's correction over all the pairs."""
    notes: tuple[str, ...]

    @property
    def level(self) -> list[str]:
        """The methods that cannot be told from the best."""
        return [name for name, test in self.tests.items() if test.winner != test.b and name not in self.best]


@dataclass(frozen=True)
class RunTable:
    metric: Metric
    methods: tuple[str, ...]
    columns: dict[str, RunColumn]
    """By data set."""


def run_tables(
    evaluation: Evaluation, metrics: Sequence[Metric], progress: Progress = silent
) -> list[RunTable]:
    """Over all the experiment's rows that the filters keep, whichever of them this evaluation has."""
    if (experiment := evaluation.predictions.experiment) is None:
        raise InputError(
            "No column is named like a data set, a method or a run. Name them (--dataset, --method, --run)."
        )
    settings = replace(evaluation.settings, label=evaluation.predictions.label, model=None, wording=Wording())
    tasks = tuple(evaluation.tasks.items())
    return _tables(experiment.predictions, experiment, tasks, settings, tuple(metrics), progress=progress)


@cached_up_to(4)
def _tables(
    rows: Predictions,
    experiment: RunLayout,
    tasks: tuple[tuple[TaskName, Task], ...],
    settings: Settings,
    metrics: tuple[Metric, ...],
    progress: Progress,
) -> list[RunTable]:
    choosing = [
        each for each in settings.filters if column_named(rows.table, each.column) in experiment.columns
    ]
    settings = replace(settings, filters=tuple(each for each in settings.filters if each not in choosing))
    runs = runs_of(experiment, reduce(keep, choosing, rows))
    scored = dict(_scored(runs, dict(tasks), settings, metrics, progress))
    methods = tuple(dict.fromkeys(run.method for run in runs))
    folds = math.prod(len(experiment.values[name]) for name in experiment.folds)
    columns: dict[Metric, dict[str, RunColumn]] = {metric: {} for metric in metrics}
    for dataset in dict.fromkeys(run.dataset for run in runs):
        design = RunDesign(
            {(run.method, run.run): each for run, each in scored.items() if run.dataset == dataset}, folds
        )
        names = list(dict.fromkeys(run.run for run in runs if run.dataset == dataset))
        for metric in metrics:
            columns[metric][dataset] = _column(metric, methods, names, design)
    return [RunTable(metric, methods, columns[metric]) for metric in metrics]


def _scored(
    runs: Sequence[RunRows],
    tasks: Mapping[TaskName, Task],
    settings: Settings,
    metrics: Sequence[Metric],
    progress: Progress,
) -> Iterator[tuple[RunRows, ScoredRun]]:
    """A run of which the filters leave nothing is missing."""
    for done, run in enumerate(runs):
        progress(done / len(runs), "Scoring each run")
        try:
            evaluation = in_view(tasks, run.predictions, settings).opened
        except InputError:
            continue
        if evaluation.task.run_models:
            evaluation.task.run_models(evaluation, [each.key for each in metrics], silent)
        in_use = np.isin(run.predictions.rows, evaluation.predictions.rows)
        yield run, ScoredRun(evaluation, None if run.cases is None else run.cases[in_use])


def _column(metric: Metric, methods: Sequence[str], names: Sequence[str], design: RunDesign) -> RunColumn:
    values: dict[str, dict[str, float]] = {method: {} for method in methods}
    for (method, name), run in design.runs.items():
        if math.isfinite(value := run.evaluation.value(metric.key)):
            values[method][name] = value
    entries = {
        method: RunEntry(own, tuple(name for name in names if name not in own))
        for method, own in values.items()
    }
    merits = {method: metric.merit(entry.mean) for method, entry in entries.items() if entry.values}
    if len(merits) < 2 or not is_comparable(metric):
        return RunColumn(entries, (), {}, ())
    best = tuple(
        method for method in merits if math.isclose(merits[method], max(merits.values()), rel_tol=1e-12)
    )
    pairs = {
        (a, b): design.test(metric, a, b, [name for name in values[a] if name in values[b]])
        for a, b in itertools.combinations(merits, 2)
    }
    tests = []
    for ((a, b), (test, _)), p in zip(
        pairs.items(), holm([test.p for test, _ in pairs.values()]), strict=True
    ):
        winner = (a if (test.value > 0) == (metric.direction == "higher") else b) if p < ALPHA else None
        tests.append(Comparison.of(a, b, metric, test, p, winner, entries[best[0]].mean))
    notes = dict.fromkeys(note for pair, (_, note) in pairs.items() if note and best[0] in pair)
    return RunColumn(entries, best, against(tests, best[0]), tuple(notes))
