"""Figures and frames as JSON, with slots where the browser fills a value in."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Slot:
    """Inside a `Panel`, stands for the value of that name in the current stop's frame."""

    name: str


def plain_data(value: Any) -> Any:
    """`value` in JSON's own types. Coordinates keep nine digits, more than any screen can show."""
    if isinstance(value, float | np.floating):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, Slot):
        return {"$slot": value.name}
    if isinstance(value, Mapping):
        return {key: plain_data(each) for key, each in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain_data(value.tolist())
    return [plain_data(each) for each in value]


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def to_script_json(value: Any) -> str:
    """For inside a script element, which "</script" would end and where "<!--" changes how it is read."""
    return to_json(value).replace("<", "\\u003c")
