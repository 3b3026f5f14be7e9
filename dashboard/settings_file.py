"""Settings as a small versioned JSON file, and the check that they fit some predictions."""

import json
import math
from dataclasses import asdict, fields, is_dataclass, replace
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from dashboard import phrases
from dashboard.analysis.results import check_metrics
from dashboard.display.thresholds import read_rule
from dashboard.errors import InputError
from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings

FORMAT = "breakeven-settings"
VERSION = 1
MOST_BYTES = 2_000_000


def dump_settings(settings: Settings, predictions: Predictions) -> bytes:
    """The roles are written as they were settled, so that the next file is read the very same way."""
    body = asdict(replace(settings, roles=predictions.roles)) | {"options": dict(settings.options)}
    return json.dumps({"format": FORMAT, "version": VERSION, **body}, indent=2, ensure_ascii=False).encode()


def is_settings(data: bytes) -> bool:
    """Whether the file starts as `dump_settings` starts one."""
    return b"".join(data[:80].split()).startswith(f'{{"format":"{FORMAT}"'.encode())


def parse_settings(data: bytes) -> Settings:
    remedy = "Use a file that was saved with 'Save settings'."
    try:
        body = json.loads(data) if len(data) <= MOST_BYTES else None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The settings file is not JSON. {remedy}") from error
    if not isinstance(body, dict) or body.pop("format", None) != FORMAT:
        raise InputError(f"This is not a Breakeven settings file. {remedy}")
    if (version := body.pop("version", None)) != VERSION:
        raise InputError(
            f"The settings file has version {version}, and this release reads {VERSION}. Upgrade Breakeven."
        )
    if isinstance(body.get("options"), dict):
        body["options"] = [list(pair) for pair in sorted(body["options"].items())]
    settings: Settings = _typed(body, Settings, "")
    for value in (settings.threshold, *(each.value for each in settings.thresholds)):
        if isinstance(value, str):
            read_rule(value)
    return settings


def _typed(value: Any, kind: Any, where: str) -> Any:
    """JSON as the type that a field declares."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        *firsts, last = (part for part in parts if part is not NoneType)
        if value is None and NoneType in parts:
            return None
        fitting = (part for part in firsts if type(value) is part or (part is float and type(value) is int))
        return _typed(value, next(fitting, last), where)
    if is_dataclass(kind) and isinstance(value, dict):
        return _record(value, kind, where)
    if origin is tuple and isinstance(value, list):
        kinds = parts[:1] * len(value) if parts[-1] is Ellipsis else parts
        if len(kinds) == len(value):
            return tuple(_typed(item, each, where) for item, each in zip(value, kinds, strict=True))
    if kind is float:
        if type(value) in (int, float) and abs(value) < 1e308 and math.isfinite(value):
            return float(value)
    elif type(value) is kind or (origin is Literal and value in parts):
        return value
    raise InputError(
        f"The setting '{where}' cannot be {phrases.clipped(json.dumps(value), 60)}. Correct or remove it."
    )


def _record(value: dict[str, Any], kind: Any, where: str) -> Any:
    hints = get_type_hints(kind)
    path = {name: f"{where}.{name}".lstrip(".") for name in value}
    if unknown := [path[name] for name in value if name not in hints]:
        raise InputError(f"There is no setting called '{unknown[0]}'. Correct or remove it.")
    given = {name: _typed(item, hints[name], path[name]) for name, item in value.items()}
    try:
        return kind(**given)
    except TypeError as error:
        raise InputError(
            f"The setting '{where}' needs {phrases.listed([f.name for f in fields(kind)])}."
        ) from error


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
