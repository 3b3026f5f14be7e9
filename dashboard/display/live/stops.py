"""A slider's stops, and the lookup table of what the browser draws at each."""

import base64
import gzip
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.live.wire import plain_data, to_json

Frame = Mapping[str, Any]
"""The values at one stop, by slot name. Each is text, `Markup`, a number, or a list of these."""

MAX_TABLE_BYTES = 450_000
PLACE = "$place"
"""A slot in every frame that holds the handle's position, from 0 to 1."""
LOWER_PLACE = "$lower_place"
"""The slot that holds the position of the second handle."""
TEXT, LOWER_TEXT = "$text", "$lower_text"
"""The slots that hold the value of each handle as text."""
BEP_PIN = "Break-even point (BEP)"


def both_handles(slot: str, upper: float, lower: float) -> Frame:
    """Return a stop's two terms for a slot that depends on both handles.

    The browser adds the `upper` term of one stop to the `lower` term of another. They are sent as text to
    keep full precision.
    """
    return {f"{slot}+": repr(float(upper)), f"{slot}-": repr(float(lower))}


@dataclass(frozen=True)
class Mark:
    """A stop with a button that jumps to it."""

    label: str
    value: float
    pin: str = ""
    """The label to show on the track, if any."""
    hint: str = ""


@dataclass(frozen=True, eq=False)
class Stops:
    """The values at which a slider stops. Cache it between reruns so that its table is computed only once."""

    values: Sequence[float] | np.ndarray
    frame: Callable[[float], Frame]
    text: Callable[[float], str] = formatting.exact
    place: Callable[[float], float] | None = None
    """A map from a value to a position from 0 to 1. The default is linear."""
    marks: Sequence[Mark] = ()

    @cached_property
    def ordered(self) -> list[float]:
        return sorted({*map(float, self.values), *(float(mark.value) for mark in self.marks)})

    def place_of(self, value: float) -> float:
        low, high = self.ordered[0], self.ordered[-1]
        place = self.place(value) if self.place else (value - low) / (high - low) if high > low else 0.5
        return min(max(float(place), 0.0), 1.0)

    def row(self, value: float) -> dict[str, Any]:
        cells = {
            name: {"$html": str(cell)} if isinstance(cell, Markup) else plain_data(cell)
            for name, cell in self.frame(value).items()
        }
        place = round(self.place_of(value), 7)
        return {**cells, "$value": float(value), TEXT: self.text(value), PLACE: place}

    @cached_property
    def table(self) -> str:
        """The rows as gzipped, base64-encoded JSON columns.

        Stops are dropped until it fits the size limit.
        """
        rows = [self.row(value) for value in self.ordered]
        required = {self.ordered[-1], *(mark.value for mark in self.marks)}
        while len(compressed := _compress(rows)) > MAX_TABLE_BYTES and len(rows) > 2 * len(required) + 8:
            rows = [row for i, row in enumerate(rows) if i % 3 != 1 or row["$value"] in required]
        return compressed


def _compress(rows: Sequence[Frame]) -> str:
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return base64.b64encode(gzip.compress(to_json(columns).encode(), 5, mtime=0)).decode()
