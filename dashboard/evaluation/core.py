"""The catalogue's metrics for any task.

Each task has a module of its name in this package, with:

- `summaries(predictions, model, settings)`: by summary type, a function that makes it;
- `notes(predictions, model, settings)`: what the user should know about these numbers;
- optionally `details(predictions, model, settings)`: more keys for the model's JSON;
- optionally `prepare(predictions, settings)`: the rows that the task's own options leave;
- optionally `request(predictions, settings, keys, progress)`: fetch what metrics asked for by name need.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.errors import InputError
from dashboard.evaluation.cache import cached_latest
from dashboard.intake import keep
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.progress import Progress
from dashboard.settings import Settings
from metrics.catalogue import CATALOGUE, Metric, for_task, search
from metrics.undefined import Undefined

NO_COLUMNS = "the file lacks the columns that it needs"
Summaries = Mapping[type, Callable[[], Any]]

_kept = cached_latest(keep)


def json_number(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return value if isinstance(value, int) else float(value)


def size_of(predictions: Predictions, rows: np.ndarray | slice = slice(None)) -> float:
    """How many rows these stand for: each as many as its count, whatever it weighs."""
    return len(predictions.rows[rows]) if predictions.count is None else float(predictions.count[rows].sum())


def row_numbers(predictions: Predictions, model: Model, rows: np.ndarray) -> np.ndarray:
    """What the file calls these rows of the predictions. Stacked models each have rows of their own."""
    return predictions.table.row_numbers(predictions.on_rows_of(model).rows[rows])


def _analysis(predictions: Predictions) -> ModuleType:
    return import_module(f"dashboard.tasks.{predictions.task}.evaluation")


def in_view(predictions: Predictions, settings: Settings) -> Predictions:
    """The rows that every page and command works on: what the filter and the task's options leave."""
    for kept in settings.filters:
        predictions = _kept(predictions, kept)
    prepare = getattr(_analysis(predictions), "prepare", None)
    return prepare(predictions, settings) if prepare else predictions


def summaries(predictions: Predictions, model: Model, settings: Settings) -> Summaries:
    return _analysis(predictions).summaries(predictions, model, settings)


def offered(predictions: Predictions, model: Model, settings: Settings) -> tuple[Metric, ...]:
    """The metrics that this model's columns allow."""
    kinds = summaries(predictions, model, settings).keys()
    return tuple(metric for metric in for_task(predictions.task) if kinds & metric.reads.keys())


def chosen(predictions: Predictions, model: Model, settings: Settings) -> tuple[Metric, ...]:
    """The metrics that the user picked, in that order, or else the task's short list."""
    allowed = {metric.key: metric for metric in offered(predictions, model, settings)}
    if settings.metrics is None:
        return tuple(metric for metric in allowed.values() if predictions.task in metric.headline)
    return tuple(allowed[key] for key in settings.metrics if key in allowed)


def measure(made: Summaries, keys: Iterable[str]) -> dict[str, float]:
    """Each metric from the first summary that gives it. No summary is made twice."""
    summary = cache(lambda kind: made[kind]())

    def value(metric: Metric) -> float:
        for kind, read in metric.reads.items():
            if kind in made:
                return read(summary(kind))
        return Undefined(NO_COLUMNS)

    return {key: value(CATALOGUE[key]) for key in keys}


def values(
    predictions: Predictions, model: Model, settings: Settings, keys: Iterable[str]
) -> dict[str, float]:
    return measure(summaries(predictions, model, settings), keys)


def model_notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    return list(_analysis(predictions).notes(predictions, model, settings))


def notes_of_all(by_model: Mapping[str, Sequence[Note]]) -> list[Note]:
    """Each note after its model's name, or just once where it holds for them all."""
    named = (
        note
        if all(note in others for others in by_model.values())
        else replace(note, text=f"{name}: {note.text}")
        for name, own in by_model.items()
        for note in own
    )
    return list(dict.fromkeys(named))


def details(predictions: Predictions, model: Model, settings: Settings) -> dict[str, Any]:
    more = getattr(_analysis(predictions), "details", None)
    return more(predictions, model, settings) if more else {}


def request(predictions: Predictions, settings: Settings, keys: Sequence[str], progress: Progress) -> None:
    if fetch := getattr(_analysis(predictions), "request", None):
        fetch(predictions, settings, keys, progress)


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
        raise InputError(f"{problem} Choose from {phrases.listed(near or fitting, most=40)}.")


def check_fit(settings: Settings, predictions: Predictions) -> None:
    """Refuse settings that name a model, a class or a metric that these predictions do not have."""
    models = [model.name for model in predictions.models]
    named = (
        ("model", {settings.model, *(each.model for each in settings.thresholds)}, models),
        ("class", {settings.label, *(each.label for each in settings.thresholds)}, predictions.classes),
    )
    for kind, wanted, present in named:
        if missing := sorted(name for name in wanted if name is not None and name not in present):
            has = phrases.listed([f"'{name}'" for name in present]) or "none"
            raise InputError(f"The settings name the {kind} '{missing[0]}', but the file has {has}.")
    check_metrics(predictions, settings.metrics or ())
