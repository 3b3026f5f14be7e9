"""Building the `Evaluation` of the rows that the settings select. Display names are applied here."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from dashboard.evaluation.cache import cached, cached_latest, cached_up_to
from dashboard.evaluation.core import Evaluation, Task
from dashboard.intake.derived import (
    not_probabilities_error,
    probabilities_of,
    with_calibrated_models,
    with_calibration_of,
    with_expected_savings,
)
from dashboard.intake.loading import apply_flip
from dashboard.intake.predictions import Predictions
from dashboard.intake.renaming import renamed
from dashboard.intake.selection import select
from dashboard.settings import Filter, Settings, read_rule
from dashboard.settings.derived import EXPECTED_SAVING, source_name
from dashboard.settings.names import original_name, with_display_names, with_original_names
from metrics.catalogue import TaskName

_select, _renamed = cached_latest(select), cached_latest(renamed)
_calibrated, _with_expected_savings = (
    cached_latest(with_calibrated_models),
    cached_latest(with_expected_savings),
)
_select_across = cached_up_to(2, for_each_model=False)(partial(select))
"""This has a separate cache, so that it does not evict the selected rows."""


def build_evaluation(
    tasks: Mapping[TaskName, Task],
    loaded: Predictions,
    settings: Settings,
    exempt: Iterable[str] = (),
    calibrated: Predictions | None = None,
) -> Evaluation:
    """Return the selected model, on the rows that the filters, the defaults and the task's options select.

    Its settings include the filters that the defaults added. No default filters a column in `exempt`.
    If `calibrated` is given, its calibration maps are applied rather than new ones fitted.
    """
    settings, task, columns = with_original_names(settings), tasks[loaded.task], frozenset(exempt)
    has_scores = any(model.scores is not None for model in loaded.models)
    can_tune = has_scores and bool(task.thresholds or task.one_vs_rest)
    predictions = (_select_across if columns else _select)(
        loaded, settings.filters, settings.tune_on, can_tune=can_tune, across=columns
    )
    if defaults := predictions.default_selection:
        filters, tune_on = (*defaults.filters, *settings.filters), defaults.tune_on or settings.tune_on
        settings = replace(settings, filters=filters, tune_on=tune_on)
    if task.prepare:
        predictions = task.prepare(predictions, settings)
    predictions, settings = _with_derived_models(task, predictions, loaded, settings, calibrated)
    if settings.names:
        predictions, settings = _renamed(predictions, settings.names), with_display_names(settings)
    return Evaluation(tasks, predictions, predictions.model(settings.model), settings)


def _with_derived_models(
    task: Task,
    predictions: Predictions,
    loaded: Predictions,
    settings: Settings,
    calibrated: Predictions | None,
) -> tuple[Predictions, Settings]:
    if settings.calibrate and calibrated is not None:
        predictions = with_calibration_of(predictions, calibrated)
    elif settings.calibrate:
        predictions = _calibrated(predictions, loaded, settings.calibrate, settings.calibration_maps)
    settings = _with_derived_model_selected(settings, predictions).with_per_row_rule_expanded()
    is_expected = isinstance(settings.threshold, str) and read_rule(settings.threshold).kind == "expected"
    if is_expected and all(probabilities_of(model) is None for model in predictions.models):
        raise not_probabilities_error()
    if task.thresholds and (costs := settings.per_row_costs(None)):
        predictions = _with_expected_savings(predictions, costs)
    return predictions, settings


def _with_derived_model_selected(settings: Settings, predictions: Predictions) -> Settings:
    """Unless a model is selected, select the one that the calibration and the per-row rule lead to."""
    has_per_row_rule = settings.with_per_row_rule_expanded().per_row_rules
    if settings.model is not None or not (settings.calibrate or has_per_row_rule):
        return settings
    scored = [model for model in predictions.models if model.scores is not None] or predictions.models
    name = next((model for model in scored if model.source), scored[0]).name
    return replace(settings, model=name + EXPECTED_SAVING if has_per_row_rule else name)


def without_default_filters(evaluation: Evaluation, columns: Iterable[str]) -> Evaluation:
    """Restore the rows that a default filter on one of these columns excluded, at the same thresholds."""
    predictions, settings, columns = evaluation.predictions, evaluation.user_settings, {*columns}
    defaults, stacked = predictions.default_selection, predictions.stacked_by
    exempt = columns & {*stacked, *(default.column for default in (defaults.filters if defaults else ()))}
    if predictions.experiment and not exempt.isdisjoint(stacked):
        # The other values of that column are other models, so go back to the rows before they were aligned.
        model_rows, original = predictions.with_model_rows(evaluation.model), evaluation.with_original_names
        same = (Filter(name, (*model_rows.unique_values(name),)) for name in stacked if name not in exempt)
        settings = replace(settings, filters=(*settings.filters, *same))
        loaded = _unstacked(original.predictions, source_name(original.model.name))
    elif defaults and exempt:
        loaded = defaults.loaded
    else:
        return evaluation
    calibrated = evaluation.with_original_names.predictions
    headers = (original_name(settings, "column", name) for name in exempt)
    wider = build_evaluation(evaluation.tasks, loaded, settings, headers, calibrated)
    if (label := predictions.label) is not None:
        wider = wider.for_class(label)
    return evaluation.on_rows(wider.predictions)


@cached
def _unstacked(stacked: Predictions, name: str) -> Predictions:
    """Return every row of the experiment, with the column of predictions that this model was taken from."""
    assert stacked.experiment is not None
    rows = stacked.experiment.predictions
    model = next((model for model in rows.models if name.endswith(f" {model.name}")), rows.models[0])
    model = apply_flip(replace(model, name=name), rows.roles)
    return replace(rows, models=(model,), experiment=stacked.experiment)
