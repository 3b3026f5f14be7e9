"""From loaded predictions to the `Evaluation` of the rows that the settings leave in view."""

from collections.abc import Mapping

from dashboard.errors import InputError
from dashboard.evaluation.cache import cached_latest
from dashboard.evaluation.core import Evaluation, Task
from dashboard.intake import keep, set_aside
from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings
from metrics.catalogue import TaskName

_kept, _set_aside = cached_latest(keep), cached_latest(set_aside)


def in_view(tasks: Mapping[TaskName, Task], predictions: Predictions, settings: Settings) -> Evaluation:
    """The model on show, on the rows that the tuning, the filters and the task's own options leave."""
    if settings.tune_on and predictions.table.tuning:
        raise InputError("The tuning rows come from a file already. Remove that file first (--tune-file).")
    if tune_on := settings.tune_on or predictions.table.tuning:
        predictions = _set_aside(predictions, tune_on)
    for kept in settings.filters:
        predictions = _kept(predictions, kept)
    if prepare := tasks[predictions.task].prepare:
        predictions = prepare(predictions, settings)
    return Evaluation(tasks, predictions, predictions.model(settings.model), settings)
