"""Methods by data sets: each one's mean over its runs, and which cannot be told from the best."""

import itertools
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from dashboard.display import formatting
from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.comparisons import Comparison, against, is_comparable
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.rules import bare_rule
from dashboard.evaluation.run_scores import AllRuns, all_runs
from dashboard.evaluation.run_tests import UNEVEN, RunDesign, ScoredRun
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.units import with_unit_findings
from dashboard.progress import Progress, silent
from metrics.catalogue import Metric
from metrics.counts import Counts
from metrics.uncertainty import ALPHA, Difference, holm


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
    """By data set."""
    threshold: str
    """How the thresholds were set, where the metric depends on them."""
    warnings: tuple[Finding, ...]


def run_tables(
    evaluation: Evaluation, metrics: Sequence[Metric], progress: Progress = silent
) -> list[RunTable]:
    """Over all the experiment's rows that the user's filters keep, whichever of them this evaluation has."""
    runs = all_runs(evaluation, progress)
    runs.run_models([metric.key for metric in metrics])
    ids = evaluation.as_filed.predictions.possible_units
    return _tables(runs.experiment.predictions, runs, ids, tuple(metrics))


@cached_up_to(4)
def _tables(
    _: Predictions, runs: AllRuns, ids: tuple[str, ...], metrics: tuple[Metric, ...]
) -> list[RunTable]:
    columns: dict[Metric, dict[str, RunColumn]] = {metric: {} for metric in metrics}
    for dataset in runs.datasets:
        design = runs.design(dataset)
        expected = runs.expected(dataset)
        for metric in metrics:
            columns[metric][dataset] = _column(metric, expected, design)
    evaluations = [run.evaluation for run in runs.scored.values() if run]
    warnings = (*_repeats(evaluations[0].predictions, ids), *runs.findings)
    return [
        RunTable(metric, runs.methods, columns[metric], _thresholds(evaluations, metric), warnings)
        for metric in metrics
    ]


def _repeats(run: Predictions, ids: tuple[str, ...]) -> Iterator[Finding]:
    if (
        found := with_unit_findings(replace(run, possible_units=ids)).finding("maybe-a-unit")
    ) and found.remedy:
        text = (
            f"'{found.remedy.value}' repeats within one run, so the tests may be too sure. Name it as the "
            "unit, or name the column of data sets or runs that was missed (--unit, --dataset, --run)."
        )
        yield replace(found, text=text, remedy=None, dismissal=None)


def _thresholds(evaluations: Sequence[Evaluation], metric: Metric) -> str:
    moved = [each for each in evaluations if each.has_threshold and each.kind_of(metric) is Counts]
    if not moved:
        return ""
    if rule := next(filter(None, map(bare_rule, moved)), None):
        tuned = "tuning rows" if moved[0].predictions.tuning is not None else "test rows, which flatters it"
        return f"Each run's threshold is by the rule {rule}, on its {tuned}."
    low, high = (formatting.exact(end(each.threshold for each in moved)) for end in (min, max))
    return f"The threshold is {low}." if low == high else f"The thresholds run from {low} to {high}."


def run_comparison(a: str, b: str, metric: Metric, test: Difference, p: float, best: float) -> Comparison:
    winner = (a if (test.value > 0) == (metric.direction == "higher") else b) if p < ALPHA else None
    return Comparison.of(a, b, metric, test, p, winner, best)


def _column(metric: Metric, expected: Mapping[str, Sequence[str]], design: RunDesign) -> RunColumn:
    runs: dict[str, dict[str, ScoredRun]] = {method: {} for method in expected}
    for (method, name), run in design.runs.items():
        if math.isfinite(run.evaluation.value(metric.key)):
            runs[method][name] = run
    entries = {
        method: RunEntry(
            {name: run.evaluation.value(metric.key) for name, run in own.items()},
            tuple(name for name in expected[method] if name not in own),
        )
        for method, own in runs.items()
    }
    merits = {method: metric.merit(entry.mean) for method, entry in entries.items() if entry.values}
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
    notes = dict.fromkeys(note for pair, (_, note) in pairs.items() if note and best[0] in pair)
    return RunColumn(entries, best, against(tests, best[0]), (*notes, *[UNEVEN] * design.uneven))
