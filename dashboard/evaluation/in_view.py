"""From loaded predictions to the `Evaluation` of the rows that the settings leave in view."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from dashboard.evaluation.cache import cached, cached_latest, cached_up_to
from dashboard.evaluation.core import Evaluation, Task
from dashboard.intake.loading import flipped_if_asked
from dashboard.intake.predictions import Predictions
from dashboard.intake.renaming import renamed
from dashboard.intake.selection import select
from dashboard.settings import Filter, Settings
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
    predictions, settings, columns = evaluation.predictions, evaluation.own_settings, {*columns}
    defaults, stacked = predictions.default_rows, predictions.stacked_by
    freed = columns & {*stacked, *(kept.column for kept in (defaults.filters if defaults else ()))}
    if predictions.experiment and not freed.isdisjoint(stacked):
        # The other values of that column are other models, so go back to the rows before they were lined up.
        own, filed = predictions.on_rows_of(evaluation.model), evaluation.as_filed
        same = (Filter(name, (*own.values_of(name),)) for name in stacked if name not in freed)
        settings = replace(settings, filters=(*settings.filters, *same))
        loaded = _unstacked(filed.predictions, filed.model.name)
    elif defaults and freed:
        loaded = defaults.loaded
    else:
        return evaluation
    names = to_filed(settings)
    wider = in_view(evaluation.tasks, loaded, settings, (names.get(("column", name), name) for name in freed))
    if (label := predictions.label) is not None:
        wider = wider.for_class(label)
    return evaluation.on_rows(wider.predictions)


@cached
def _unstacked(stacked: Predictions, name: str) -> Predictions:
    """Return every row of the experiment, with the column of predictions that this model was taken from."""
    assert stacked.experiment is not None
    rows = stacked.experiment.predictions
    model = next((model for model in rows.models if name.endswith(f" {model.name}")), rows.models[0])
    model = flipped_if_asked(replace(model, name=name), rows.roles)
    return replace(rows, models=(model,), experiment=stacked.experiment)
