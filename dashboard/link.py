"""A view of a sample as the query of an address, so that it can be sent as a link."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from dashboard.display import formatting
from dashboard.display.thresholds import read_rule
from dashboard.errors import InputError
from dashboard.intake.predictions import Predictions
from dashboard.settings import Filter, Settings

_RANGE = re.compile(r"([-+.]?\d.*?)?\.\.([-+.]?\d.*)?")


def parse_filter(text: str) -> Filter:
    """`COL=a|b` keeps some values, and `COL=low..high` a range, of which either end may be left out."""
    column, equals, condition = text.partition("=")
    if not equals:
        raise InputError(f"'{text}' is not a filter. Write it as split=test, plan=a|b or age=30..40.")
    if ends := _RANGE.fullmatch(condition):
        return Filter(column, (), *ends.groups())
    return Filter(column, tuple(condition.split("|")))


def _filter_text(kept: Filter) -> str:
    condition = "|".join(kept.values) if kept.values else f"{kept.low or ''}..{kept.high or ''}"
    return f"{kept.column}={condition}"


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
    return formatting.exact(threshold) if isinstance(threshold, float) else threshold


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
        "where": ";".join(map(_filter_text, settings.filters)) or None,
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
        filters=tuple(parse_filter(text) for text in query.get("where", "").split(";") if text),
    )
    model = predictions.model(settings.model).name
    for key, label in (("threshold", None), ("label_threshold", settings.label)):
        if key in query:
            settings = settings.with_threshold(model, label, parse_threshold(query[key]))
    return settings
