"""Every task, and the way from loaded predictions to an `Evaluation`."""

from dashboard.evaluation import Evaluation, cached_latest
from dashboard.intake import keep
from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings
from dashboard.tasks import binary, clustering, multiclass, multilabel, regression, text

TASKS = {each.TASK.name: each.TASK for each in (binary, multiclass, multilabel, regression, clustering, text)}

_kept = cached_latest(keep)


def evaluate(predictions: Predictions, settings: Settings) -> Evaluation:
    """The model on show, on the rows that the filters and the task's own options leave."""
    for kept in settings.filters:
        predictions = _kept(predictions, kept)
    if prepare := TASKS[predictions.task].prepare:
        predictions = prepare(predictions, settings)
    return Evaluation(TASKS, predictions, predictions.model(settings.model), settings)
