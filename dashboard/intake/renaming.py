"""Applying the user's display names for classes, models and columns to loaded predictions."""

from collections.abc import Iterator
from dataclasses import replace

from dashboard.errors import InputError
from dashboard.intake.column import Column
from dashboard.intake.predictions import Model, Predictions
from dashboard.messages import Message, NameKind, Names, with_names
from dashboard.settings import DisplayName, Settings
from dashboard.settings.names import (
    CLASS,
    COLUMN,
    FILTER,
    MODEL,
    ROLES,
    Rename,
    record,
    rename_costs,
    to_display_names,
)


def nameable(predictions: Predictions) -> Iterator[tuple[NameKind, str]]:
    """Yield the kind and name of everything that can have a display name."""
    yield from (("class", name) for name in predictions.classes)
    models = [model.name for model in predictions.models if model.source is None]
    if (experiment := predictions.experiment) and experiment.method:
        models += experiment.values[experiment.method]
    yield from (("model", name) for name in dict.fromkeys(models))
    yield from (("column", name) for name in predictions.table.columns)


def renamed(predictions: Predictions, names: tuple[DisplayName, ...]) -> Predictions:
    """Return a copy with the display names, which keeps a reference to the original."""
    taken = set(nameable(predictions))
    for entry in names:
        if (entry.kind, entry.shown) in taken:
            raise InputError(
                f"Another {entry.kind} is already called '{entry.shown}'.",
                Message("Choose another name for {name}.", name=Names.of(entry.kind, entry.name)),
            )
        taken.add((entry.kind, entry.shown))
    return replace(_predictions(predictions, to_display_names(Settings(names=names))), original=predictions)


def _message(text: str, rename: Rename) -> str:
    return with_names(text, lambda kind, name: rename(kind, name) or name)


def _columns(columns: dict[str, Column], rename: Rename) -> dict[str, Column]:
    copies = [replace(column, name=COLUMN(column.name, rename)) for column in columns.values()]
    for copy, column in zip(copies, columns.values(), strict=True):
        copy.views.update(column.views)
    return {COLUMN(name, rename): copy for name, copy in zip(columns, copies, strict=True)}


def _model(model: Model, rename: Rename) -> Model:
    return record(name=MODEL, source=_model, expected_costs=rename_costs, fit=record(fold_column=COLUMN))(
        model, rename
    )


def _predictions(predictions: Predictions, rename: Rename) -> Predictions:
    return _PREDICTIONS(predictions, rename)


_PREDICTIONS = record(
    table=record(columns=_columns, validation_filter=FILTER, origins=record(columns=COLUMN, ids=COLUMN)),
    roles=ROLES,
    classes=CLASS,
    models=_model,
    findings=record(text=_message, lay_text=_message, remedy=record(label=_message)),
    reasons=record(columns=COLUMN, text=_message),
    default_selection=record(filters=FILTER, tune_on=FILTER),
    experiment=record(
        **dict.fromkeys(("dataset", "method", "seeds", "folds", "conditions"), COLUMN),
        predictions=_predictions,
    ),
    validation=_predictions,
    split=record(name=COLUMN),
    possible_split=record(name=COLUMN),
    **dict.fromkeys(("slices", "stacked_by", "possible_units", "quantile_column"), COLUMN),
)
