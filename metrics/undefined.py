"""A value with no meaning is a NaN that carries its reason."""

import math
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np

Value = TypeVar("Value", float, np.ndarray)


class Undefined(float):
    """NaN to any arithmetic, with a `reason` that completes "... is undefined: "."""

    reason: str

    def __new__(cls, reason: str) -> Self:
        value = super().__new__(cls, math.nan)
        value.reason = reason
        return value

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.reason,)

    def __repr__(self) -> str:
        return f"Undefined({self.reason!r})"


def reason_of(value: float) -> str | None:
    """Why `value` is undefined, or None where it is a number."""
    return value.reason if isinstance(value, Undefined) else None


def replace_undefined(value: Value, by: Any) -> Value:
    """What `replace_undefined_by` does: `by` in place of each NaN. A `by` of NaN keeps the reason."""
    if not isinstance(by, Real):
        raise ValueError(f"replace_undefined_by must be a number, not {by!r}.")
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), float(by), value)
    return float(by) if math.isnan(value) and not math.isnan(by) else value


def ratio(part: float, whole: float, *, if_empty: str) -> float:
    """`part / whole`, undefined for the reason `if_empty` where there is nothing to divide by."""
    return float(part / whole) if whole else Undefined(if_empty)
