"""The same predictions, with the user's display names for classes, models and columns."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dashboard.errors import InputError
from dashboard.intake.column import Column
from dashboard.intake.predictions import Predictions
from dashboard.settings import DisplayName
from dashboard.settings.names import other_name


def nameable(predictions: Predictions) -> Iterator[tuple[str, str]]:
    """Each kind and name that can have a display name."""
    yield from (("class", name) for name in predictions.classes)
    models = [each.name for each in predictions.models]
    if (experiment := predictions.experiment) and experiment.method:
        models += experiment.values[experiment.method]
    yield from (("model", name) for name in dict.fromkeys(models))
    yield from (("column", name) for name in predictions.table.columns)


def renamed(predictions: Predictions, names: tuple[DisplayName, ...]) -> Predictions:
    taken = set(nameable(predictions))
    for each in names:
        if (each.kind, each.shown) in taken:
            raise InputError(
                f"Another {each.kind} is called '{each.shown}'. Choose another name for '{each.name}'."
            )
        taken.add((each.kind, each.shown))
    return replace(
        _renamed(predictions, {(each.kind, each.name): each.shown for each in names}), filed=predictions
    )


def _renamed(predictions: Predictions, names: dict[tuple[str, str], str]) -> Predictions:
    def column(name: Any) -> Any:
        """Of one header, of several, or of none."""
        return tuple(map(column, name)) if isinstance(name, tuple) else names.get(("column", name), name)

    def moved(old: Column) -> Column:
        (new := replace(old, name=column(old.name))).views.update(old.views)
        return new

    def said(text: str) -> str:
        quoted = {name: shown for (_, name), shown in names.items()}
        for name in (name for kind, name in names if kind == "column"):  # A filter in words has no quotes.
            for word in ("where", "and"):
                text = text.replace(f" {word} {name} is ", f" {word} {column(name)} is ")
        return re.sub(r"(?<!\w)'(.*?)'(?!\w)", lambda found: f"'{quoted.get(found[1], found[1])}'", text)

    table, roles, experiment = predictions.table, predictions.roles, predictions.experiment
    possible = predictions.possible_split
    by_role = {
        role: column(getattr(roles, role))
        for role in ("truth", "predicted", "scores", "weight", "count", "unit")
    }
    if experiment:
        columns = {
            name: column(getattr(experiment, name))
            for name in ("dataset", "method", "seeds", "folds", "conditions")
        }
        experiment = replace(experiment, **columns, predictions=_renamed(experiment.predictions, names))
    if defaults := predictions.default_rows:
        filters = tuple(replace(kept, column=column(kept.column)) for kept in defaults.filters)
        defaults = replace(defaults, filters=filters)
    return replace(
        predictions,
        default_rows=defaults,
        table=replace(
            table,
            tuning=table.tuning and replace(table.tuning, column=column(table.tuning.column)),
            columns={column(name): moved(each) for name, each in table.columns.items()},
            origins=tuple(
                replace(each, columns=column(each.columns), ids=column(each.ids)) for each in table.origins
            ),
        ),
        roles=replace(
            roles, **by_role, flipped=tuple(other_name(names, "model", each) for each in roles.flipped)
        ),
        classes=tuple(names.get(("class", each), each) for each in predictions.classes),
        models=tuple(
            replace(each, name=other_name(names, "model", each.name)) for each in predictions.models
        ),
        slices=column(predictions.slices),
        stacked_by=column(predictions.stacked_by),
        possible_units=column(predictions.possible_units),
        findings=tuple(replace(each, text=said(each.text)) for each in predictions.findings),
        reasons=tuple(replace(each, columns=column(each.columns)) for each in predictions.reasons),
        tuning=predictions.tuning and _renamed(predictions.tuning, names),
        experiment=experiment,
        split=predictions.split and replace(predictions.split, name=column(predictions.split.name)),
        possible_split=possible and replace(possible, name=column(possible.name)),
        quantile_column=column(predictions.quantile_column),
    )
