"""Everything that `breakeven score` prints, as plain data."""

import math
from collections.abc import Sequence
from typing import Any

from dashboard import phrases
from dashboard.evaluation import core as results
from dashboard.evaluation.comparisons import comparisons, is_comparable
from dashboard.evaluation.core import json_number
from dashboard.evaluation.intervals import interval_notes, intervals
from dashboard.evaluation.rules import with_implied_costs
from dashboard.intake.predictions import Model, Predictions
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.binary import evaluation as binary
from metrics.catalogue import CATALOGUE
from metrics.money import total_cost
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


def what_was_chosen(predictions: Predictions) -> list[tuple[str, str, str]]:
    """Each role, what fills it, and why."""
    single = {"task": predictions.task, "positive": predictions.roles.positive or ""}
    return [
        (ROLE_NAMES[reason.role], single.get(reason.role) or phrases.listed(reason.columns), reason.text)
        for reason in predictions.reasons
    ]


def _keys(predictions: Predictions, model: Model, settings: Settings, asked: Sequence[str]) -> list[str]:
    """Those asked for; else each that the file allows and that is cheap, or is picked in the settings."""
    offered = results.offered(predictions, model, settings)
    return list(asked) or [m.key for m in offered if not m.on_request or m.key in (settings.metrics or ())]


def _cost(predictions: Predictions, model: Model, settings: Settings) -> dict[str, float | None]:
    prices = predictions.task == "binary" and with_implied_costs(predictions, model, settings).costs
    if not prices:
        return {}
    return {"cost": json_number(total_cost(binary.counts_of(predictions, model, settings), prices))}


def _model(predictions: Predictions, model: Model, settings: Settings, keys: Sequence[str]) -> dict[str, Any]:
    found = results.values(predictions, model, settings, keys)
    for key, value in found.items():
        if CATALOGUE[key].unit == "count" and math.isfinite(value) and value == round(value):
            found[key] = round(value)
    return {
        **results.details(predictions, model, settings),
        **_cost(predictions, model, settings),
        "metrics": {key: json_number(value) for key, value in found.items()},
        "undefined": {
            key: reason_of(value) or "it is too large to write as a number"
            for key, value in found.items()
            if not math.isfinite(value)
        },
    }


def score(predictions: Predictions, settings: Settings, asked: Sequence[str] = ()) -> dict[str, Any]:
    """`predictions` are the rows in view; `asked` are catalogue keys."""
    models, said = {}, {}
    for model in predictions.models:
        models[model.name] = _model(predictions, model, settings, _keys(predictions, model, settings, asked))
        said[model.name] = results.model_notes(predictions, model, settings)
        if len(predictions) > LARGE:
            predictions.cache.clear()
    truth = predictions.roles.truth or ()
    return {
        "task": predictions.task,
        "rows": len(predictions),
        "dropped_rows": predictions.dropped,
        "truth": truth[0] if len(truth) == 1 else list(truth) or None,
        "positive": predictions.classes[1] if predictions.task == "binary" else None,
        "notes": [note.text for note in (*predictions.notes, *results.notes_of_all(said))],
        "chosen": [
            {"role": each.role, "columns": each.columns, "why": each.text} for each in predictions.reasons
        ],
        "models": models,
    }


def with_intervals(
    result: dict[str, Any], predictions: Predictions, settings: Settings, progress: Progress | None = None
) -> dict[str, Any]:
    """The result of `score`, with each model's intervals and the paired tests between models."""
    models = {}
    for model in predictions.models:
        scored = result["models"][model.name]
        found = intervals(predictions, model, settings, list(scored["metrics"]), progress)
        models[model.name] = scored | {
            "intervals": {key: [float(each.low), float(each.high)] for key, each in found.items() if each},
            "no_interval": {key: each.reason for key, each in found.items() if not each},
        }
    notes = [*result["notes"], *(note.text for note in interval_notes(predictions))]
    result = result | {"notes": notes, "models": models}
    if len(models) < 2:
        return result
    keys = dict.fromkeys(key for scored in models.values() for key in scored["metrics"])
    tested = comparisons(predictions, settings, [k for k in keys if is_comparable(CATALOGUE[k])], progress)
    return result | {"comparisons": [each.as_json() for each in tested]}
