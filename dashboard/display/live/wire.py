"""JSON serialisation of figures and frames, with slots that the browser fills in."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Slot:
    """A placeholder inside a `Panel` for the value of this name at the slider's current stop."""

    name: str


def plain_data(value: Any) -> Any:
    """Convert a value to JSON types. Floats keep nine significant digits, more than a screen can show."""
    if isinstance(value, float | np.floating):
        return float(f"{value:.9g}") if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, Slot):
        return {"$slot": value.name}
    if isinstance(value, Mapping):
        return {key: plain_data(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain_data(value.tolist())
    return [plain_data(item) for item in value]


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def to_script_json(value: Any) -> str:
    """Serialise JSON for a script element, escaping "<" so that "</script" and "<!--" cannot occur."""
    return to_json(value).replace("<", "\\u003c")
