"""What every verdict has: one of three outcomes, the size that matters, and the words for both."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from dashboard.display.blocks import Conclusion, Tone
from metrics.catalogue import Metric
from metrics.uncertainty import ALPHA, Interval

Outcome = Literal["fault", "no fault that matters", "too few to tell"]
FAULT: Outcome = "fault"
FINE: Outcome = "no fault that matters"
UNKNOWN: Outcome = "too few to tell"
FEWEST_UNITS_TO_JUDGE = 10


@dataclass(frozen=True)
class Verdict:
    """The answer to one question, worded once for the page, the report and the command."""

    outcome: Outcome
    headline: str
    """One short sentence, such as "Well calibrated."."""
    numbers: str = ""
    """The estimate, its confidence interval and the p-value."""
    details: str = ""
    """The method and the tolerance, which the page folds away."""

    def as_json(self) -> dict[str, Any]:
        parts = {"headline": self.headline, "numbers": self.numbers, "details": self.details}
        return {"outcome": self.outcome, "text": " ".join(filter(None, parts.values())), **parts}

    def as_block(self, tone: Tone = "lead") -> Conclusion:
        return Conclusion(self.headline, self.numbers, self.details, tone)


def outcome_of(gap: float, at_most: float, p: float, size: float) -> Outcome:
    """A fault is beyond chance and looks large enough to matter. To rule one out takes an upper bound."""
    if p < ALPHA and gap >= size:
        return FAULT
    return FINE if at_most < size else UNKNOWN


def size_that_matters(metric: Metric, value: float, part: float, most: float) -> float:
    """A part of the way to the metric's nearer bound, so that it is small where the rate is.

    For a metric with a ceiling, it is never over `most`.
    """
    room = min((abs(value - end) for end in metric.range if math.isfinite(end)), default=abs(value))
    return min(part * room, most if math.isfinite(metric.range[1]) else math.inf)


@dataclass(frozen=True)
class Yardstick:
    """A model against doing without one, by a metric that imbalance cannot fool."""

    without: str
    """Completes "It does better than ..."."""
    gain: float
    interval: Interval
    """Of the gain. Both are parts of the way from doing without to a perfect score."""
    figures: str
    scarce: str = ""
    """What it would take more of, where that is not just any row."""
    but: str = ""
    """A sentence for where the model gains by that metric, and loses by one that the audience will see."""
