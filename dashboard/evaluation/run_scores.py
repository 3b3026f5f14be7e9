"""Every run of an experiment, evaluated separately with the same settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from dashboard.errors import InputError
from dashboard.evaluation.building import build_evaluation
from dashboard.evaluation.cache import cached_up_to
from dashboard.evaluation.core import Evaluation, Task
from dashboard.evaluation.run_tests import RunDesign, ScoredRun
from dashboard.findings import Finding
from dashboard.intake import separating_columns
from dashboard.intake.predictions import Predictions, RunLayout
from dashboard.intake.runs import RunPredictions, find_sample_id_column, iter_runs
from dashboard.intake.subsets import resolve_filter_column
from dashboard.progress import Progress, silent
from dashboard.settings import DisplayName, Settings, Wording
from metrics.catalogue import TaskName


@dataclass(frozen=True, eq=False)
class AllRuns:
    """The evaluation of each combination of dataset, method and run."""

    experiment: RunLayout
    by_run: Mapping[RunPredictions, ScoredRun | None]
    """The runs in file order. A run with no usable rows maps to None."""
    _designs: dict[str, RunDesign] = field(default_factory=dict)

    @cached_property
    def datasets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(run.dataset for run in self.by_run))

    @cached_property
    def methods(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(run.method for run in self.by_run))

    @property
    def dataset_header(self) -> str:
        return self.experiment.dataset or "condition"

    def design(self, dataset: str) -> RunDesign:
        if dataset not in self._designs:
            runs = {
                (run.method, run.run): result
                for run, result in self.by_run.items()
                if result and run.dataset == dataset
            }
            folds = math.prod(len(self.experiment.values[name]) for name in self.experiment.folds)
            self._designs[dataset] = RunDesign(runs, folds)
        return self._designs[dataset]

    def expected_runs(self, dataset: str) -> dict[str, list[str]]:
        """List the runs that each method should have: its own, and those of any overlapping method."""
        runs = [run for run in self.by_run if run.dataset == dataset]
        by_method = {method: [run.run for run in runs if run.method == method] for method in self.methods}
        return {
            method: [
                *dict.fromkeys(
                    name
                    for others in by_method.values()
                    if not {*names}.isdisjoint(others)
                    for name in others
                )
            ]
            for method, names in by_method.items()
        }

    def run_models(self, keys: Sequence[str]) -> None:
        """Run the pretrained models that these metrics need."""
        for run in filter(None, self.by_run.values()):
            if run_models := run.evaluation.task.run_models:
                run_models(run.evaluation, keys, silent)

    @property
    def findings(self) -> Iterator[Finding]:
        """Report the coverage of all the runs together, and the runs whose test set was not scored."""
        rows = [run.evaluation.predictions for run in self.by_run.values() if run]
        if unscored := sum(run.finding("unscored-test-set") is not None for run in rows):
            text = (
                f"The test set cannot be scored in {unscored:,} of {len(rows):,} runs, "
                "so another split was used."
            )
            yield Finding.warning("unscored-test-set", text)
        if n_missing := sum(run.n_missing_predictions for run in rows):
            labelled = sum(run.n_labelled for run in rows)
            text = f"Over all runs, {n_missing:,} of {labelled:,.0f} rows have no prediction."
            effect = "They count as errors." if rows[0].roles.missing == "wrong" else "They are excluded."
            yield Finding.warning("incomplete-rows", f"{text} {effect}")


def has_several_runs(evaluation: Evaluation) -> bool:
    """Return whether the user's filters leave more runs than this evaluation shows."""
    predictions, defaults = evaluation.predictions, evaluation.predictions.default_selection
    if defaults is None or "pooled-runs" in predictions.table.undone:
        return False
    return any(filter_.column in separating_columns(predictions) for filter_ in defaults.filters)


def all_runs(evaluation: Evaluation, progress: Progress = silent) -> AllRuns:
    """Evaluate every run that passes the user's filters, not only the run that is shown."""
    original = evaluation.with_original_names
    if (experiment := original.predictions.experiment) is None:
        raise InputError(
            "No dataset, method or run column was detected.",
            "Specify these columns.",
            "--dataset",
            "--method",
            "--run",
        )
    settings = replace(
        original.user_settings, label=original.predictions.label, model=None, wording=Wording()
    )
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
    run_filters = [
        filter_
        for filter_ in settings.filters
        if resolve_filter_column(rows.table, filter_) in experiment.columns
    ]
    settings = replace(
        settings, filters=tuple(filter_ for filter_ in settings.filters if filter_ not in run_filters)
    )
    id_column, display_names = (
        find_sample_id_column(experiment),
        {name.name: name.shown for name in names if name.kind == "model"},
    )
    runs, scored = [*iter_runs(experiment, run_filters, id_column, settings.tune_on)], {}
    for done, run in enumerate(runs):
        progress(done / len(runs), "Scoring each run")
        scored[replace(run, method=display_names.get(run.method, run.method))] = _score_run(
            run, dict(tasks), settings, id_column
        )
    if not any(scored.values()):
        raise InputError("No run has any usable rows.", "Widen or remove the filters.", "--where")
    return AllRuns(experiment, scored)


def _score_run(
    run: RunPredictions, tasks: Mapping[TaskName, Task], settings: Settings, id_column: str | None
) -> ScoredRun | None:
    """Evaluate one run, or return None if the filters leave it without rows."""
    if run.predictions is None:
        return None
    try:
        evaluation = build_evaluation(tasks, run.predictions, settings).for_selected_class
    except InputError:
        return None
    rows = evaluation.predictions
    return ScoredRun(
        evaluation, rows.table.columns[id_column].labels().codes[rows.rows] + 1 if id_column else None
    )
