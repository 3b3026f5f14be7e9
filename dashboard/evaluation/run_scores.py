"""Every run of an experiment, each evaluated by itself under the same settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from dashboard.errors import InputError
from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.core import Evaluation, Task
from dashboard.evaluation.in_view import in_view
from dashboard.evaluation.run_tests import RunDesign, ScoredRun
from dashboard.findings import Finding
from dashboard.intake import pooled_columns
from dashboard.intake.predictions import Predictions, RunLayout
from dashboard.intake.runs import RunRows, case_column, runs_of
from dashboard.intake.subsets import filtered_by
from dashboard.progress import Progress, silent
from dashboard.settings import DisplayName, Settings, Wording
from metrics.catalogue import TaskName


@dataclass(frozen=True, eq=False)
class AllRuns:
    experiment: RunLayout
    scored: Mapping[RunRows, ScoredRun | None]
    """In the file's order. None stands for a run that has no usable row."""
    _designs: dict[str, RunDesign] = field(default_factory=dict)

    @cached_property
    def datasets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(run.dataset for run in self.scored))

    @cached_property
    def methods(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(run.method for run in self.scored))

    @property
    def dataset_header(self) -> str:
        return self.experiment.dataset or "condition"

    def design(self, dataset: str) -> RunDesign:
        if dataset not in self._designs:
            runs = {
                (run.method, run.run): own
                for run, own in self.scored.items()
                if own and run.dataset == dataset
            }
            folds = math.prod(len(self.experiment.values[name]) for name in self.experiment.folds)
            self._designs[dataset] = RunDesign(runs, folds)
        return self._designs[dataset]

    def expected(self, dataset: str) -> dict[str, list[str]]:
        """List the runs that each method should have: its own, and those of any method that shares one."""
        runs = [run for run in self.scored if run.dataset == dataset]
        own = {method: [run.run for run in runs if run.method == method] for method in self.methods}
        return {
            method: [
                *dict.fromkeys(
                    name for others in own.values() if not {*names}.isdisjoint(others) for name in others
                )
            ]
            for method, names in own.items()
        }

    def run_models(self, keys: Sequence[str]) -> None:
        """Run the pretrained models that these metrics need."""
        for run in filter(None, self.scored.values()):
            if run_models := run.evaluation.task.run_models:
                run_models(run.evaluation, keys, silent)

    @property
    def findings(self) -> Iterator[Finding]:
        """Report the coverage of all the runs together, and the runs whose test set was not scored."""
        rows = [run.evaluation.predictions for run in self.scored.values() if run]
        if unscored := sum(run.finding("unscored-test-set") is not None for run in rows):
            text = (
                f"In {unscored:,} of {len(rows):,} runs the test set cannot be scored, so another split is."
            )
            yield Finding.warning("unscored-test-set", text)
        if lacking := sum(run.unpredicted for run in rows):
            treated = "count as errors" if rows[0].roles.missing == "wrong" else "are left out"
            labelled = sum(run.labelled for run in rows)
            text = f"Over all runs, {lacking:,} of {labelled:,.0f} rows have no prediction and {treated}."
            yield Finding.warning("incomplete-rows", text)


def has_several_runs(evaluation: Evaluation) -> bool:
    """Whether the user's filters leave more runs than this evaluation shows."""
    predictions, defaults = evaluation.predictions, evaluation.predictions.default_rows
    if defaults is None or "pooled-runs" in predictions.table.undone:
        return False
    return any(kept.column in pooled_columns(predictions) for kept in defaults.filters)


def all_runs(evaluation: Evaluation, progress: Progress = silent) -> AllRuns:
    """Evaluate each run that the user's own filters keep, whichever of them this evaluation has."""
    filed = evaluation.as_filed
    if (experiment := filed.predictions.experiment) is None:
        raise InputError(
            "No column is named like a data set, a method or a run. Name them (--dataset, --method, --run)."
        )
    settings = replace(filed.own_settings, label=filed.predictions.label, model=None, wording=Wording())
    tasks, names = tuple(evaluation.tasks.items()), evaluation.settings.names
    return _all_runs(experiment.predictions, experiment, tasks, settings, names, progress=progress)


@cached_up_to(2)
def _all_runs(
    rows: Predictions,
    experiment: RunLayout,
    tasks: tuple[tuple[TaskName, Task], ...],
    settings: Settings,
    names: tuple[DisplayName, ...],
    progress: Progress,
) -> AllRuns:
    choosing = [kept for kept in settings.filters if filtered_by(rows.table, kept) in experiment.columns]
    settings = replace(settings, filters=tuple(kept for kept in settings.filters if kept not in choosing))
    case, shown = case_column(experiment), {name.name: name.shown for name in names if name.kind == "model"}
    runs, scored = [*runs_of(experiment, choosing, case, settings.tune_on)], {}
    for done, run in enumerate(runs):
        progress(done / len(runs), "Scoring each run")
        scored[replace(run, method=shown.get(run.method, run.method))] = _scored(
            run, dict(tasks), settings, case
        )
    if not any(scored.values()):
        raise InputError("No run has any usable row. Widen the filters, or remove them (--where).")
    return AllRuns(experiment, scored)


def _scored(
    run: RunRows, tasks: Mapping[TaskName, Task], settings: Settings, case: str | None
) -> ScoredRun | None:
    """A run of which the filters leave nothing is missing."""
    if run.predictions is None:
        return None
    try:
        evaluation = in_view(tasks, run.predictions, settings).opened
    except InputError:
        return None
    rows = evaluation.predictions
    return ScoredRun(evaluation, rows.table.columns[case].labels().codes[rows.rows] + 1 if case else None)
