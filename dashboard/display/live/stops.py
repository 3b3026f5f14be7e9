"""A slider's stops, and the table that tells the browser what to draw at each."""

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
"""By slot name: text, `Markup`, a number, or a list of them."""

TABLE_BYTES = 450_000
PLACE = "$place"
"""A slot that every frame has: where the handle is, from 0 to 1."""
LOWER_PLACE = "$lower_place"
"""The same for a second handle."""
BEP_PIN = "Break-even point (BEP)"


def both_handles(slot: str, upper: float, lower: float) -> Frame:
    """A stop's part in a sum, with the upper handle on it and with the lower. As text, no digit is lost."""
    return {f"{slot}+": repr(float(upper)), f"{slot}-": repr(float(lower))}


@dataclass(frozen=True)
class Mark:
    """A stop with a button that jumps to it."""

    label: str
    value: float
    pin: str = ""
    """Its name on the track, if it is marked there."""
    hint: str = ""


@dataclass(frozen=True, eq=False)
class Stops:
    """Keep one of these between reruns (see `cached`), and its table is worked out only once."""

    values: Sequence[float] | np.ndarray
    frame: Callable[[float], Frame]
    text: Callable[[float], str] = formatting.exact
    place: Callable[[float], float] | None = None
    """From a value to the track's 0 to 1; linear unless given."""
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
        return {**cells, "$value": float(value), "$text": self.text(value), PLACE: place}

    @cached_property
    def table(self) -> str:
        """The rows as gzipped JSON columns in base64. Where they would be too large, some stops go."""
        rows = [self.row(value) for value in self.ordered]
        kept = {self.ordered[-1], *(mark.value for mark in self.marks)}
        while len(packed := _pack(rows)) > TABLE_BYTES and len(rows) > 2 * len(kept) + 8:
            rows = [row for i, row in enumerate(rows) if i % 3 != 1 or row["$value"] in kept]
        return packed


def _pack(rows: Sequence[Frame]) -> str:
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    return base64.b64encode(gzip.compress(to_json(columns).encode(), 5, mtime=0)).decode()
