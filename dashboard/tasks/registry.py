"""Every task, and the way from loaded predictions to an `Evaluation`."""

from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, cached_latest
from dashboard.intake import keep, set_aside
from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings
from dashboard.tasks import binary, clustering, multiclass, multilabel, regression, text

TASKS = {each.TASK.name: each.TASK for each in (binary, multiclass, multilabel, regression, clustering, text)}

_kept, _set_aside = cached_latest(keep), cached_latest(set_aside)


def evaluate(predictions: Predictions, settings: Settings) -> Evaluation:
    """The model on show, on the rows that the tuning, the filters and the task's own options leave."""
    if settings.tune_on and predictions.table.tuning:
        raise InputError("The tuning rows come from a file already. Remove that file first (--tune-file).")
    if tune_on := settings.tune_on or predictions.table.tuning:
        predictions = _set_aside(predictions, tune_on)
    for kept in settings.filters:
        predictions = _kept(predictions, kept)
    if prepare := TASKS[predictions.task].prepare:
        predictions = prepare(predictions, settings)
    return Evaluation(TASKS, predictions, predictions.model(settings.model), settings)
