"""Refusing settings that name a model, a class or a metric that the predictions do not have."""

from collections.abc import Iterable

from dashboard import phrases
from dashboard.errors import InputError
from dashboard.evaluation.groups import columns_in
from dashboard.intake.loading import column_named
from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings
from metrics.catalogue import CATALOGUE, for_task, search


def check_fit(settings: Settings, predictions: Predictions) -> None:
    models = [model.name for model in predictions.models]
    if (layout := predictions.experiment) and layout.method:
        models = [*dict.fromkeys([*models, *layout.values[layout.method]])]
    picked = {settings.model, settings.current, settings.baseline}
    named = (
        ("model", picked.union(each.model for each in settings.thresholds), models),
        ("class", {settings.label, *(each.label for each in settings.thresholds)}, predictions.classes),
    )
    for kind, wanted, present in named:
        if missing := sorted(name for name in wanted if name is not None and name not in present):
            has = phrases.listed([f"'{name}'" for name in present]) or "none"
            raise InputError(f"The settings name the {kind} '{missing[0]}', but the file has {has}.")
    check_metrics(predictions, settings.metrics or ())
    for text in settings.by:
        columns_in(predictions, text)
    for name in settings.cost_columns:
        column_named(predictions.table, name)


def check_metrics(predictions: Predictions, keys: Iterable[str]) -> None:
    """Refuse a key that the catalogue lacks, or that belongs to another task."""
    fitting = [metric.key for metric in for_task(predictions.task)]
    for key in keys:
        if key in fitting:
            continue
        if key in CATALOGUE:
            problem = f"The metric '{key}' does not apply to {predictions.task} predictions."
        else:
            problem = f"There is no metric called '{key}'."
        near = [metric.key for metric in search(key) if metric.key in fitting]
        choice = "The nearest are" if near else "Choose from"
        raise InputError(f"{problem} {choice} {phrases.listed(near or fitting, most=40)}.")
