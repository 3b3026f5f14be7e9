"""A bound on a metric, as `--require` takes it."""

import math
import re
from typing import NamedTuple, Self

from dashboard.errors import InputError
from metrics.catalogue import CATALOGUE, resolve_key

_FORM = re.compile(r"([^<>=]+?)\s*([<>]=?)\s*(\S+?)\s*(%?)")


COST_NAMES = {"cost": "The total cost", "cost_per_row": "The cost per row"}
"""The quantities that a check can bound, in addition to the catalogue's metrics."""


class Requirement(NamedTuple):
    key: str
    sign: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _FORM.fullmatch(text.strip().replace("≥", ">=").replace("≤", "<="))
        try:
            bound = float(f"{match[3]}e-2" if match[4] else match[3]) if match else math.nan
        except ValueError:
            bound = math.nan
        if not match or not math.isfinite(bound):
            raise InputError(
                f"Invalid check '{text}'.",
                "Write a metric, then >=, >, <= or <, then a number, all in quotes: 'recall>=0.8'.",
            )
        key = match[1] if match[1] in COST_NAMES else resolve_key(match[1])
        low, high = CATALOGUE[key].range if key in CATALOGUE else (bound, bound)
        if not low <= bound <= high:
            raise InputError(
                f"The bound in '{text}' is outside the range of {key}, which is {low:g} to {high:g}.",
                "Write a proportion as 0.8 or 80%.",
            )
        return cls(key, match[2], bound)

    @property
    def is_minimum(self) -> bool:
        return self.sign.startswith(">")

    def is_met_by(self, value: float) -> bool:
        """Return whether the value meets the bound, ignoring rounding error. NaN never does."""
        if math.isclose(value, self.bound, rel_tol=1e-14):
            return self.sign.endswith("=")
        return value > self.bound if self.is_minimum else value < self.bound

    def __str__(self) -> str:
        return f"{self.key}{self.sign}{self.bound!r}".removesuffix(".0")
