"""Undefined metric values: NaNs that carry a reason."""

import math
from numbers import Real
from typing import Any, Self, TypeVar

import numpy as np

Value = TypeVar("Value", float, np.ndarray)


class Undefined(float):
    """A NaN with a `reason`, which completes the sentence "The metric is undefined: ..."."""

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
    """Return the reason that a metric's value is undefined.

    Parameters
    ----------
    value : float
        The result of a metric function.

    Returns
    -------
    str or None
        The reason, or None if the value is not an `Undefined`.

    Examples
    --------
    >>> from metrics import reason_of, recall_score
    >>> reason_of(recall_score([0, 0], [0, 1]))
    'there are no positive rows'
    >>> reason_of(0.5) is None
    True
    """
    return value.reason if isinstance(value, Undefined) else None


def replace_undefined(value: Value, by: Any) -> Value:
    """Replace each NaN in `value` with `by`. If `by` is NaN, an `Undefined` keeps its reason."""
    if not isinstance(by, Real):
        raise ValueError(f"replace_undefined_by must be a number, not {by!r}.")
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), float(by), value)
    return float(by) if math.isnan(value) and not math.isnan(by) else value


def ratio(numerator: float, denominator: float, *, if_empty: str) -> float:
    """Return the quotient, or `Undefined(if_empty)` if the denominator is 0."""
    return float(numerator / denominator) if denominator else Undefined(if_empty)
