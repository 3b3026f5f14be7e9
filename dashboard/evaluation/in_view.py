"""From loaded predictions to the `Evaluation` of the rows that the settings leave in view."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from dashboard.evaluation.cache import cached_latest, cached_up_to
from dashboard.evaluation.core import Evaluation, Task
from dashboard.intake.predictions import Predictions
from dashboard.intake.renaming import renamed
from dashboard.intake.selection import select
from dashboard.settings import Settings
from dashboard.settings.names import as_filed, as_shown, to_filed
from metrics.catalogue import TaskName

_select, _renamed = cached_latest(select), cached_latest(renamed)
_select_across = cached_up_to(2, for_each_model=False)(partial(select))
"""A cache of its own, so that it does not push out the rows in view."""


def in_view(
    tasks: Mapping[TaskName, Task], predictions: Predictions, settings: Settings, freed: Iterable[str] = ()
) -> Evaluation:
    """The model on show, on the rows that the tuning, the filters, the defaults and the task's options leave.

    Its settings include the filters that the defaults added. No default applies to a column in `freed`.
    """
    settings, task, columns = as_filed(settings), tasks[predictions.task], frozenset(freed)
    can_tune = bool(task.thresholds or task.one_vs_rest) and any(
        m.scores is not None for m in predictions.models
    )
    predictions = (_select_across if columns else _select)(
        predictions, settings.filters, settings.tune_on, can_tune=can_tune, across=columns
    )
    if defaults := predictions.default_rows:
        filters, tune_on = (*defaults.filters, *settings.filters), defaults.tune_on or settings.tune_on
        settings = replace(settings, filters=filters, tune_on=tune_on)
    if task.prepare:
        predictions = task.prepare(predictions, settings)
    if settings.names:
        predictions, settings = _renamed(predictions, settings.names), as_shown(settings)
    return Evaluation(tasks, predictions, predictions.model(settings.model), settings)


def across(evaluation: Evaluation, columns: Iterable[str]) -> Evaluation:
    """Bring back the rows that a default on one of these columns left out, at the same thresholds."""
    names, defaults = to_filed(evaluation.settings), evaluation.predictions.default_rows
    if defaults is None or not (freed := {*columns} & {kept.column for kept in defaults.filters}):
        return evaluation
    filed = (names.get(("column", name), name) for name in freed)
    wider = in_view(evaluation.tasks, defaults.loaded, evaluation.own_settings, filed)
    if (label := evaluation.predictions.label) is not None:
        wider = wider.for_class(label)
    return evaluation.on_rows(wider.predictions)
