"""A bound on a metric, as `--require` takes it."""

import math
import re
from typing import NamedTuple, Self

from dashboard.errors import InputError
from metrics.catalogue import CATALOGUE, key_of

_FORM = re.compile(r"([^<>=]+?)\s*([<>]=?)\s*(\S+?)\s*(%?)")


COST_NAMES = {"cost": "The total cost", "cost_per_row": "The cost per row"}
"""What can be required beside the catalogue's metrics."""


class Requirement(NamedTuple):
    key: str
    sign: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _FORM.fullmatch(text.strip().replace("≥", ">=").replace("≤", "<="))
        try:
            bound = float(f"{found[3]}e-2" if found[4] else found[3]) if found else math.nan
        except ValueError:
            bound = math.nan
        if not found or not math.isfinite(bound):
            raise InputError(
                f"'{text}' is not a check. Write a metric, one of >=, >, <= and <, and a number, "
                "all in quotes: 'recall>=0.8'."
            )
        key = found[1] if found[1] in COST_NAMES else key_of(found[1])
        low, high = CATALOGUE[key].range if key in CATALOGUE else (bound, bound)
        if not low <= bound <= high:
            raise InputError(
                f"The check '{text}' could never change its answer, as {key} runs from {low:g} to {high:g}. "
                "Write a share as 0.8 or 80%."
            )
        return cls(key, found[2], bound)

    @property
    def is_floor(self) -> bool:
        return self.sign.startswith(">")

    def is_met_by(self, value: float) -> bool:
        """Never by an undefined one. Rounding in the last digit does not decide."""
        if math.isclose(value, self.bound, rel_tol=1e-14):
            return self.sign.endswith("=")
        return value > self.bound if self.is_floor else value < self.bound

    def __str__(self) -> str:
        return f"{self.key}{self.sign}{self.bound!r}".removesuffix(".0")
