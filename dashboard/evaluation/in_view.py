"""From loaded predictions to the `Evaluation` of the rows that the settings leave in view."""

from collections.abc import Mapping

from dashboard.errors import InputError
from dashboard.evaluation.cache import cached_latest
from dashboard.evaluation.core import Evaluation, Task
from dashboard.intake import keep, set_aside
from dashboard.intake.predictions import Predictions
from dashboard.intake.renaming import renamed
from dashboard.settings import Settings
from dashboard.settings.names import as_filed, as_shown
from metrics.catalogue import TaskName

_kept, _set_aside, _renamed = cached_latest(keep), cached_latest(set_aside), cached_latest(renamed)


def in_view(tasks: Mapping[TaskName, Task], predictions: Predictions, settings: Settings) -> Evaluation:
    """The model on show, on the rows that the tuning, the filters and the task's own options leave."""
    settings = as_filed(settings)
    if settings.tune_on and predictions.table.tuning:
        raise InputError("The tuning rows come from a file already. Remove that file first (--tune-file).")
    if tune_on := settings.tune_on or predictions.table.tuning:
        predictions = _set_aside(predictions, tune_on)
    for kept in settings.filters:
        predictions = _kept(predictions, kept)
    if prepare := tasks[predictions.task].prepare:
        predictions = prepare(predictions, settings)
    if settings.names:
        predictions, settings = _renamed(predictions, settings.names), as_shown(settings)
    return Evaluation(tasks, predictions, predictions.model(settings.model), settings)
