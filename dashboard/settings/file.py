"""Settings as a small versioned JSON file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from dashboard import phrases
from dashboard.errors import InputError, shown_to_the_user
from dashboard.settings.values import FLAGS, Settings, read_rule
from metrics.catalogue import key_of

FORMAT = "breakeven-settings"
VERSION = 1
MOST_BYTES = 2_000_000

# Pydantic takes a configuration for a list of plain dataclasses, but not for one alone.
_SCHEMA = TypeAdapter(list[Settings], config=ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))
_UNION_BRANCHES = ("str", "float", "bool")


def dump_settings(settings: Settings) -> bytes:
    (body,) = _SCHEMA.dump_python([settings], mode="json")
    body["options"] = dict(body["options"])
    for each in body["thresholds"]:
        for key in [key for key in each if each[key] is None and key != "label"]:
            del each[key]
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
        body["options"] = sorted(body["options"].items())
    try:
        (settings,) = _SCHEMA.validate_json(json.dumps([body]))
    except ValidationError as error:
        raise InputError(_complaint(error.errors())) from error
    _check_values(settings)
    return replace(settings, metrics=settings.metrics and tuple(map(key_of, settings.metrics)))


def _check_values(settings: Settings) -> None:
    """What the right type does not settle."""
    for rule in (
        settings.threshold,
        *(text for each in settings.thresholds for text in (each.value, each.rule)),
    ):
        if isinstance(rule, str):
            read_rule(rule)
    if settings.wording.per < 0:
        raise InputError("The setting 'wording.per' cannot be negative. Give a number of rows.")
    for flag in ("--confidence", "--review-capacity", "--review-cost", "--margin"):
        if (value := FLAGS[flag].get(settings)) is not None:
            FLAGS[flag].parse(str(value))
    FLAGS["--require"].parse((*settings.require, *settings.require_each))
    with shown_to_the_user():
        for costs in filter(None, [settings.costs, *(each.costs for each in settings.class_costs)]):
            read_rule(costs.rule)


def _complaint(faults: Sequence[Mapping[str, Any]]) -> str:
    """The first of pydantic's faults, in the file's own terms."""
    kind, place, value = (faults[0][part] for part in ("type", "loc", "input"))
    keys = [key for key in place if isinstance(key, str) and key not in _UNION_BRANCHES]
    if kind == "unexpected_keyword_argument":
        return f"There is no setting called '{'.'.join(keys)}'. Correct or remove it."
    if kind == "missing":
        lacking = [each["loc"][-1] for each in faults if each["loc"][:-1] == place[:-1]]
        needed = phrases.listed(list(dict.fromkeys([*value, *lacking])))
        return f"The setting '{'.'.join(keys[:-1])}' needs {needed}."
    shown = phrases.clipped(json.dumps(value), 60)
    return f"The setting '{'.'.join(keys)}' cannot be {shown}. Correct or remove it."
