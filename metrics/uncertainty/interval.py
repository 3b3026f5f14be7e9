"""Result types for confidence intervals and tests. An undefined interval carries its reason."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

from metrics.undefined import Undefined, reason_of

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True)
class Interval:
    """A 95% confidence interval. An undefined interval is falsy, and both of its bounds are NaN."""

    low: float
    high: float
    method: str

    @classmethod
    def undefined(cls, reason: str) -> Self:
        """Return an undefined interval. The reason completes "No confidence interval: ..."."""
        return cls(Undefined(reason), Undefined(reason), "")

    @property
    def reason(self) -> str | None:
        return reason_of(self.low)

    def __bool__(self) -> bool:
        return self.reason is None


@dataclass(frozen=True)
class Difference:
    """The difference in a metric between two models on the same rows, with its two-sided p-value."""

    value: float
    interval: Interval
    p: float

    @classmethod
    def untested(cls, value: float, reason: str) -> Self:
        return cls(value, Interval.undefined(reason), Undefined(reason))
