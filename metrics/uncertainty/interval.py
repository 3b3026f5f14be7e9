"""What an interval and a tested difference are. A missing one carries its reason, as a missing value does."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

from metrics.undefined import Undefined, reason_of

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True)
class Interval:
    """A 95% interval. It is false where there is none, and then both ends are NaN."""

    low: float
    high: float
    method: str

    @classmethod
    def absent(cls, reason: str) -> Self:
        """No interval, for a reason that completes "There is no interval: "."""
        return cls(Undefined(reason), Undefined(reason), "")

    @property
    def reason(self) -> str | None:
        return reason_of(self.low)

    def __bool__(self) -> bool:
        return self.reason is None


@dataclass(frozen=True)
class Difference:
    """A metric of one model minus that of another on the same rows, and the two-sided p of no difference."""

    value: float
    interval: Interval
    p: float

    @classmethod
    def untested(cls, value: float, reason: str) -> Self:
        return cls(value, Interval.absent(reason), Undefined(reason))
