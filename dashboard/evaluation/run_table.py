"""The table of methods by datasets: each method's mean over its runs, tested against the best."""

import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from dashboard.display import formatting
from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.comparisons import Comparison, is_comparable, relative_to
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.rules import LABEL_FREE_RULES, live_rule_of
from dashboard.evaluation.run_scores import AllRuns, all_runs
from dashboard.evaluation.run_tests import RunDesign, ScoredRun
from dashboard.evaluation.scarcity import scarcity
from dashboard.evaluation.verdicts import sentences
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.units import with_unit_findings
from dashboard.messages import Message, Names
from dashboard.progress import Progress, silent
from metrics.catalogue import Metric
from metrics.counts import Counts
from metrics.uncertainty import ALPHA, Difference, holm

UNEQUAL_SIZES = "In some runs the methods were scored on different numbers of rows, which can favour one."


@dataclass(frozen=True)
class RunEntry:
    """One method's results on one dataset."""

    values: dict[str, float]
    """The finite values, by run name."""
    missing: tuple[str, ...]
    """The names of the expected runs that are absent or have no finite value."""

    @property
    def mean(self) -> float:
        return statistics.fmean(self.values.values()) if self.values else math.nan

    @property
    def sd(self) -> float:
        return statistics.stdev(self.values.values()) if len(self.values) > 1 else math.nan


@dataclass(frozen=True)
class RunColumn:
    """Every method's results on one dataset, for one metric."""

    entries: dict[str, RunEntry]
    best: tuple[str, ...]
    """The best method, or several if they tie. It is empty if the metric cannot rank the methods."""
    tests: dict[str, Comparison]
    """Each other method minus the first best one, with p-values Holm-corrected over all pairs."""
    notes: tuple[str, ...]
    sample_size: str = ""
    """What limits the tests, such as "5 runs (the smallest has only 12 positives)"."""

    @property
    def not_significantly_worse(self) -> list[str]:
        """The methods, other than the best, that were tested and are not significantly worse."""
        others = {name: test for name, test in self.tests.items() if name not in self.best}
        return [name for name, test in others.items() if test.winner != test.b and not math.isnan(test.p)]

    @property
    def untested(self) -> list[str]:
        return [name for name, test in self.tests.items() if math.isnan(test.p) and name not in self.best]


@dataclass(frozen=True)
class RunTable:
    metric: Metric
    methods: tuple[str, ...]
    columns: dict[str, RunColumn]
    """The keys are dataset names."""
    threshold_note: str
    """A sentence on how the thresholds were set, if the metric depends on them."""
    warnings: tuple[Finding, ...]
    run_noun: str = "run"
    """It is "fold" if the runs are the folds of one cross-validation."""
    method_header: str = "Method"
    """It is "Model" if the file has a column for each model, and no column of methods."""

    def with_tolerance(self, tolerance: float | None) -> Self:
        columns = {
            dataset: replace(
                column, tests={name: test.with_tolerance(tolerance) for name, test in column.tests.items()}
            )
            for dataset, column in self.columns.items()
        }
        return replace(self, columns=columns)


def run_tables(
    evaluation: Evaluation, metrics: Sequence[Metric], progress: Progress = silent
) -> list[RunTable]:
    """Build a table for each metric from every run that passes the user's filters."""
    runs = all_runs(evaluation, progress)
    runs.run_models([metric.key for metric in metrics])
    ids = evaluation.with_original_names.predictions.possible_units
    return _tables(runs.experiment.predictions, runs, ids, tuple(metrics))


@cached_up_to(4)
def _tables(
    _: Predictions, runs: AllRuns, ids: tuple[str, ...], metrics: tuple[Metric, ...]
) -> list[RunTable]:
    columns: dict[Metric, dict[str, RunColumn]] = {metric: {} for metric in metrics}
    noun = "fold" if runs.experiment.folds and not runs.experiment.seeds else "run"
    for dataset in runs.datasets:
        design = runs.design(dataset)
        expected = runs.expected_runs(dataset)
        for metric in metrics:
            columns[metric][dataset] = _column(metric, expected, design, noun)
    evaluations = [run.evaluation for run in runs.by_run.values() if run]
    warnings = (*_repeated_id_warning(evaluations[0].predictions, ids), *runs.findings)
    header = "Method" if runs.experiment.method else "Model"
    return [
        RunTable(
            metric,
            runs.methods,
            columns[metric],
            _threshold_note(evaluations, metric),
            warnings,
            noun,
            header,
        )
        for metric in metrics
    ]


def _repeated_id_warning(run: Predictions, ids: tuple[str, ...]) -> Iterator[Finding]:
    finding = with_unit_findings(replace(run, possible_units=ids)).finding("maybe-a-unit")
    if finding and finding.remedy:
        text = Message(
            "Values of {column} repeat within a run, so the p-values may be too small. Use it as the cluster "
            "column, or specify the dataset or run column that was not detected.",
            "--unit",
            "--dataset",
            "--run",
            column=Names.columns(finding.remedy.value),
        )
        yield replace(finding, text=text, remedy=None, dismissal=None)


def _threshold_note(evaluations: Sequence[Evaluation], metric: Metric) -> str:
    runs = [run for run in evaluations if run.has_threshold and run.summary_type(metric) is Counts]
    single = [run for run in runs if not run.model.expected_costs]
    per_row = "An expected saving flags a row if it is at least 0." if len(single) < len(runs) else ""
    return sentences(_single_threshold_note(single) if single else "", per_row)


def _single_threshold_note(runs: Sequence[Evaluation]) -> str:
    if rule := next(filter(None, map(live_rule_of, runs)), None):
        if rule.kind in LABEL_FREE_RULES:
            return f"Each run's threshold was set by the rule {rule}, which uses no labels."
        if runs[0].predictions.validation is not None:
            return f"Each run's threshold was chosen by the rule {rule} on its validation set."
        return (
            f"Each run's threshold was chosen by the rule {rule} on its test set, so results are optimistic."
        )
    thresholds = [run.threshold for run in runs]
    low, high = formatting.exact(min(thresholds)), formatting.exact(max(thresholds))
    return f"The threshold is {low}." if low == high else f"The thresholds range from {low} to {high}."


def run_comparison(
    a: str, b: str, metric: Metric, test: Difference, p: float, best_value: float
) -> Comparison:
    winner = (a if (test.value > 0) == (metric.direction == "higher") else b) if p < ALPHA else None
    return Comparison.of(a, b, metric, test, p, winner, best_value)


def _column(metric: Metric, expected: Mapping[str, Sequence[str]], design: RunDesign, noun: str) -> RunColumn:
    runs: dict[str, dict[str, ScoredRun]] = {method: {} for method in expected}
    for (method, name), run in design.runs.items():
        if math.isfinite(run.evaluation.value(metric.key)):
            runs[method][name] = run
    entries = {
        method: RunEntry(
            {name: run.evaluation.value(metric.key) for name, run in finite_runs.items()},
            tuple(name for name in expected[method] if name not in finite_runs),
        )
        for method, finite_runs in runs.items()
    }
    merits = {method: metric.oriented(entry.mean) for method, entry in entries.items() if entry.values}
    if len(merits) < 2 or not is_comparable(metric):
        return RunColumn(entries, (), {}, ())
    best = tuple(
        method for method in merits if math.isclose(merits[method], max(merits.values()), rel_tol=1e-12)
    )
    pairs = {(a, b): design.test(metric, runs[a], runs[b]) for a, b in itertools.combinations(merits, 2)}
    tests = []
    for ((a, b), (test, _)), p in zip(
        pairs.items(), holm([test.p for test, _ in pairs.values()]), strict=True
    ):
        tests.append(run_comparison(a, b, metric, test, p, entries[best[0]].mean))
    notes = [*dict.fromkeys(kind.value for pair, (_, kind) in pairs.items() if kind and best[0] in pair)]
    if design.has_unequal_sizes:
        notes.append(UNEQUAL_SIZES)
    limits = [scarcity(run.evaluation, metric) for run in runs[best[0]].values()]
    sample_size = min(limits).text
    if len(limits) > 1:
        sample_size = f"{len(limits)} {noun}s (the smallest has {sample_size})"
    return RunColumn(entries, best, relative_to(tests, best[0]), tuple(notes), sample_size)
