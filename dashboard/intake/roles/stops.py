"""Scores that an engine has grouped, set on the stops at which their counts are exact."""

from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.roles.sides import invert_scores

_GROUPED = [(name, float) for name in ("upper", "mean", "brier", "log_loss")]


def on_stops(predictions: Predictions) -> Predictions:
    if not predictions.table.cells:
        return predictions
    models = (each if each.scores is None else _on_stops(predictions, each) for each in predictions.models)
    return replace(predictions, models=tuple(models))


def _on_stops(predictions: Predictions, model: Model) -> Model:
    """A score moves down to its stop. One that is read upside down had to move up."""
    table, rows, scores = predictions.table, predictions.rows, np.asarray(model.scores)
    for name in table.cells if predictions.task == "binary" else ():
        means, cell = table.columns[name].numbers().values[rows], table.cells[name][rows]
        if np.array_equal(scores, means):
            lower, upper, is_one = cell["lower"], cell["upper"], predictions.truth
        elif np.allclose(scores, invert_scores(means), rtol=0, atol=1e-12):
            ends = invert_scores(np.concatenate([cell["upper"], cell["lower"]]))
            (lower, upper), is_one = np.split(ends, 2), ~predictions.truth
        else:
            continue
        losses = (np.where(is_one, cell[f"{loss}_if_1"], cell[f"{loss}_if_0"]) for loss in ("squared", "log"))
        grouped = np.rec.fromarrays([upper, scores, *losses], _GROUPED)
        return replace(model, scores=np.ascontiguousarray(lower), grouped=np.array(grouped))
    raise InputError(
        f"The scores of '{model.name}' cannot be had from the engine's counts. Keep those it grouped."
    )
