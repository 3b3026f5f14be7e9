"""Everything that `breakeven score` prints, as plain data."""

import math
from collections.abc import Sequence
from typing import Any

from dashboard import formats
from dashboard.analysis import results
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from metrics.catalogue import CATALOGUE
from metrics.undefined import reason_of

ROLE_NAMES = {
    "task": "Task",
    "truth": "Truth",
    "predicted": "Predictions",
    "scores": "Scores",
    "positive": "Positive class",
    "weight": "Weight",
    "count": "Count",
}
LARGE = 2_000_000
"""With more rows, one model's sorted scores are let go before the next one's are made."""


def json_number(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return value if isinstance(value, int) else float(value)


def what_was_chosen(predictions: Predictions) -> list[tuple[str, str, str]]:
    """Each role, what fills it, and why."""
    single = {"task": predictions.task, "positive": predictions.roles.positive or ""}
    return [
        (ROLE_NAMES[reason.role], single.get(reason.role) or formats.listed(reason.columns), reason.text)
        for reason in predictions.reasons
    ]


def _keys(predictions: Predictions, model: Model, settings: Settings, asked: Sequence[str]) -> list[str]:
    """Those asked for; else every metric that the file allows and that is cheap, or picked in the settings."""
    offered = results.offered(predictions, model, settings)
    return list(asked) or [m.key for m in offered if not m.on_request or m.key in (settings.metrics or ())]


def _model(predictions: Predictions, model: Model, settings: Settings, keys: Sequence[str]) -> dict[str, Any]:
    found = results.values(predictions, model, settings, keys)
    for key, value in found.items():
        if CATALOGUE[key].unit == "count" and math.isfinite(value) and value == round(value):
            found[key] = round(value)
    return {
        **results.details(predictions, model, settings),
        "metrics": {key: json_number(value) for key, value in found.items()},
        "undefined": {
            key: reason_of(value) or "it is too large to write as a number"
            for key, value in found.items()
            if not math.isfinite(value)
        },
    }


def score(predictions: Predictions, settings: Settings, asked: Sequence[str] = ()) -> dict[str, Any]:
    """`predictions` are the rows in view; `asked` are catalogue keys."""
    notes = [note.text for note in predictions.notes]
    models = {}
    for model in predictions.models:
        models[model.name] = _model(predictions, model, settings, _keys(predictions, model, settings, asked))
        prefix = f"{model.name}: " if len(predictions.models) > 1 else ""
        notes += [prefix + note.text for note in results.model_notes(predictions, model, settings)]
        if len(predictions) > LARGE:
            predictions.memo.clear()
    truth = predictions.roles.truth or ()
    return {
        "task": predictions.task,
        "rows": len(predictions),
        "dropped_rows": sum(len(each.rows) for each in predictions.left_out),
        "truth": truth[0] if len(truth) == 1 else list(truth) or None,
        "positive": predictions.classes[1] if predictions.task == "binary" else None,
        "notes": notes,
        "chosen": [
            {"role": each.role, "columns": each.columns, "why": each.text} for each in predictions.reasons
        ],
        "models": models,
    }
