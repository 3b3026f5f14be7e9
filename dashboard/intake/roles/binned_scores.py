"""Move scores that a query engine has binned to their bin edges, where the counts are exact."""

from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.roles.binary_scores import invert_scores
from dashboard.messages import Message, Names

_BIN_FIELDS = [(name, float) for name in ("upper", "mean", "brier", "log_loss")]


def snap_to_bin_edges(predictions: Predictions) -> Predictions:
    if not predictions.table.score_bins:
        return predictions
    models = (
        model if model.scores is None else _snap_model(predictions, model) for model in predictions.models
    )
    return replace(predictions, models=tuple(models))


def _snap_model(predictions: Predictions, model: Model) -> Model:
    """Move each score to its bin's lower edge. For inverted scores, that is the inverted upper edge."""
    table, rows, scores = predictions.table, predictions.rows, np.asarray(model.scores)
    for name in table.score_bins if predictions.task == "binary" else ():
        means, bins = table.columns[name].numbers().values[rows], table.score_bins[name][rows]
        if np.array_equal(scores, means):
            lower, upper, is_positive = bins["lower"], bins["upper"], predictions.truth
        elif np.allclose(scores, invert_scores(means), rtol=0, atol=1e-12):
            edges = invert_scores(np.concatenate([bins["upper"], bins["lower"]]))
            (lower, upper), is_positive = np.split(edges, 2), ~predictions.truth
        else:
            continue
        losses = (
            np.where(is_positive, bins[f"{loss}_if_1"], bins[f"{loss}_if_0"]) for loss in ("squared", "log")
        )
        binned = np.rec.fromarrays([upper, scores, *losses], _BIN_FIELDS)
        return replace(model, scores=np.ascontiguousarray(lower), bins=np.array(binned))
    cause = Message(
        "The scores of {model} cannot be recovered from the engine's binned counts.",
        model=Names.models(model.name),
    )
    raise InputError(cause, "Use the score columns that the engine binned.")
