"""The parts that all verdicts share: three outcomes, a tolerance, and a common layout."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Conclusion, Tone
from metrics.catalogue import Metric
from metrics.uncertainty import ALPHA

Outcome = Literal["fault", "no fault that matters", "too few to tell"]
FAULT: Outcome = "fault"
"""The difference is statistically significant, and its estimate is at least the tolerance."""
NO_FAULT: Outcome = "no fault that matters"
"""The whole 95% confidence interval is within the tolerance."""
INCONCLUSIVE: Outcome = "too few to tell"
"""The result is inconclusive."""
MIN_CLUSTERS_FOR_VERDICT = 10
"""A verdict on clustered rows needs an effective number of clusters of at least this."""


@dataclass(frozen=True)
class Verdict:
    """The answer to one question, written once for the page, the report and the command."""

    outcome: Outcome
    headline: str
    """One short sentence, such as "Well calibrated."."""
    numbers: str = ""
    """The estimate, its confidence interval and the p-value."""
    details: str = ""
    """The method and the tolerance, which the page folds away."""
    lay_summary: str = ""
    """The conclusion in everyday English, for Present and the report."""

    @property
    def text(self) -> str:
        return sentences(self.headline, self.numbers, self.details)

    def labelled(self, label: str, lay_sentence: str) -> Self:
        """Put a label before the headline, and a sentence before the lay summary, to name their subject."""
        return replace(
            self, headline=f"{label} · {self.headline}", lay_summary=sentences(lay_sentence, self.lay_summary)
        )

    def as_json(self) -> dict[str, Any]:
        parts = {"headline": self.headline, "numbers": self.numbers, "details": self.details}
        return {"outcome": self.outcome, "text": self.text, **parts}

    def as_block(self, tone: Tone = "lead") -> Conclusion:
        return Conclusion(self.headline, self.numbers, self.details, tone)

    def as_lay_block(self, tone: Tone = "plain") -> Conclusion:
        """Show the lay summary, with the whole technical verdict in the "Details" fold."""
        return Conclusion(self.lay_summary, "", self.text, tone)


def with_class_label(verdict: Verdict, class_name: str | None) -> Verdict:
    """Say which class a one-vs-rest verdict is about."""
    if class_name is None:
        return verdict
    name = phrases.clipped(class_name, 40)
    return verdict.labelled(f"“{name}” vs. rest", f"This result is for “{name}”.")


def sentences(*parts: str) -> str:
    """Join whole sentences into a paragraph, skipping the empty ones."""
    return " ".join(filter(None, parts))


def p_equals(p: float) -> str:
    """Format a p-value as "p = 0.45" or "p < 0.001"."""
    return "p < 0.001" if p < 0.001 else f"p = {formatting.p_value(p)}"


def tolerance_text(tolerance: float) -> str:
    """Format a tolerance to two significant digits, unless it is a short number that the user typed."""
    is_short = tolerance == float(f"{tolerance:.4g}")
    return formatting.exact(tolerance) if is_short else formatting.two_digits(tolerance)


def outcome_of(difference: float, upper_bound: float, p: float, tolerance: float) -> Outcome:
    """Classify an absolute difference, given the upper end of its confidence interval and its p-value."""
    if p < ALPHA and difference >= tolerance:
        return FAULT
    return NO_FAULT if upper_bound < tolerance else INCONCLUSIVE


def default_tolerance(metric: Metric, value: float, fraction: float, cap: float) -> float:
    """Return a fraction of the distance from `value` to the nearer end of the metric's range.

    A rate near 0 or 1 therefore gets a small tolerance. `cap` applies only to a metric with an upper bound.
    """
    distance = min((abs(value - end) for end in metric.range if math.isfinite(end)), default=abs(value))
    return min(fraction * distance, cap if math.isfinite(metric.range[1]) else math.inf)
