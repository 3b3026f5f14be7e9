"""A view of a sample as the query of an address, so that it can be sent as a link."""

import math
from collections.abc import Mapping
from dataclasses import replace

from dashboard import formats
from dashboard.analysis.thresholds import read_rule
from dashboard.errors import InputError
from dashboard.intake.predictions import Predictions
from dashboard.settings import Filter, Settings

KEYS = (
    "sample",
    "model",
    "label",
    "positive",
    "threshold",
    "label_threshold",
    "metrics",
    "where",
    "is",
    "from",
    "to",
)
SEPARATOR = "|"


def parse_threshold(text: str) -> float | str:
    """A finite number, or a rule."""
    try:
        value = float(text)
    except ValueError:
        read_rule(text)
        return text
    if not math.isfinite(value):
        raise InputError(f"The threshold '{text}' is not a finite number. Give one such as 0.5, or a rule.")
    return value


def _written(threshold: float | str | None) -> str | None:
    return formats.exact(threshold) if isinstance(threshold, float) else threshold


def to_query(sample: str, predictions: Predictions, settings: Settings) -> dict[str, str]:
    """Only what differs from the sample as it first opens."""
    model = predictions.model(settings.model).name
    shared, own = settings.threshold_for(model), settings.threshold_for(model, settings.label)
    query = {
        "sample": sample,
        "model": settings.model,
        "label": settings.label,
        "positive": settings.roles.positive,
        "threshold": _written(shared),
        "label_threshold": _written(own) if own != shared else None,
        "metrics": None if settings.metrics is None else ",".join(settings.metrics),
    }
    if kept := settings.filter:
        query |= {
            "where": kept.column,
            "is": SEPARATOR.join(kept.values) or None,
            "from": kept.low,
            "to": kept.high,
        }
    return {key: value for key, value in query.items() if value is not None}


def from_query(query: Mapping[str, str], predictions: Predictions, settings: Settings) -> Settings:
    """`predictions` and `settings` are the sample as it first opens."""
    settings = replace(
        settings,
        model=query.get("model"),
        label=query.get("label"),
        roles=replace(settings.roles, positive=query.get("positive")),
        metrics=tuple(filter(None, query["metrics"].split(","))) if "metrics" in query else None,
    )
    if "where" in query:
        values = tuple(query["is"].split(SEPARATOR)) if "is" in query else ()
        settings = replace(
            settings, filter=Filter(query["where"], values, query.get("from"), query.get("to"))
        )
    model = predictions.model(settings.model).name
    for key, label in (("threshold", None), ("label_threshold", settings.label)):
        if key in query:
            settings = settings.with_threshold(model, label, parse_threshold(query[key]))
    return settings
