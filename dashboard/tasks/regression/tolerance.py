"""The share of predictions within a tolerance of the true value: its slider and its curve."""

import math
from decimal import ROUND_CEILING, Context, Decimal

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Apply, Chart, DragTarget, Slot
from dashboard.display.charts.scores import HANDLE, Scale, track_layout
from dashboard.display.live.stops import Frame, Mark, Stops
from dashboard.display.thresholds import round_values
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, cached
from dashboard.settings import Option, Settings
from dashboard.tasks.regression.baseline import best_constant
from dashboard.tasks.regression.charts import band_frame, value_range
from metrics.regression import Errors
from metrics.tolerance import Tolerance

TOLERANCE_KIND = Option("tolerance_kind", "absolute", ("absolute", "relative"))
TOLERANCES = {"absolute": Option("tolerance", -1.0), "relative": Option("tolerance_percent", -1.0)}
"""In the units of the true values, and as a percentage of them. A negative value means not set."""
DEFAULT_PERCENT = 10.0
LABELS = {"absolute": "Tolerance", "relative": "Tolerance (%)"}
MARKED_SHARES = (0.5, 0.8, 0.95)


@cached
def sorted_errors(evaluation: Evaluation, kind: str) -> Tolerance:
    """Return the sorted absolute errors, or the relative errors in percent."""
    errors = evaluation.summary(Errors)
    exact = Tolerance.of(errors.truth, errors.predicted, errors.weights, relative=kind == "relative")
    with np.errstate(over="ignore"):
        gaps = exact.errors * (100 if kind == "relative" else 1)
    # Shrink them slightly, so that 1.1 is within 0.1 of 1 despite floating-point error.
    return Tolerance(gaps * (1 - 1e-10), exact.within)


def tolerance_covering(errors: Tolerance, share: float, digits: int = 3) -> float:
    """Return a rounded tolerance that covers at least `share` of the rows, or else every finite error."""
    finite = errors.errors[: np.searchsorted(errors.errors, math.inf)]
    needed = min(errors.quantile(share), float(finite[-1]) if len(finite) else 100.0)
    return float(Context(digits, ROUND_CEILING).plus(Decimal(repr(needed))))


@cached
def initial_tolerance(evaluation: Evaluation, kind: str) -> float:
    """Return half the MAE of always predicting the median, to one significant digit, or else 10%.

    It does not depend on the predictions, so every model gets the same one.
    """
    if kind == "relative":
        return DEFAULT_PERCENT
    truth, weights = evaluation.predictions.truth, evaluation.predictions.sample_weight
    baseline_mae = np.average(np.abs(truth - best_constant(evaluation, "mae")), weights=weights)
    return float(f"{baseline_mae / 2:.1g}")


def current_tolerance(evaluation: Evaluation) -> float:
    """Return the slider's current value, for the selected kind of tolerance."""
    kind = evaluation.settings.get(TOLERANCE_KIND)
    tolerance = evaluation.settings.get(TOLERANCES[kind])
    return tolerance if tolerance >= 0 else initial_tolerance(evaluation, kind)


def _scale(evaluation: Evaluation, kind: str) -> Scale:
    """Return a scale that covers all errors, unless a long tail would squeeze most of them to the left."""
    p95, p99, largest = (
        tolerance_covering(sorted_errors(evaluation, kind), share, 2) for share in (0.95, 0.99, 1)
    )
    upper = min(largest, 2 * p95) or p99 or largest
    return Scale.linear(0, max(upper, initial_tolerance(evaluation, kind)) or 1)


@cached
def tolerance_stops(evaluation: Evaluation, kind: str) -> Stops:
    errors, span = sorted_errors(evaluation, kind), value_range(evaluation)
    scale = _scale(evaluation, kind)

    def frame(tolerance: float) -> Frame:
        rows = errors.rows_within(tolerance)
        share, margin = rows / errors.total, f"{tolerance:,.12g}{'%' if kind == 'relative' else ''}"
        sentence = (
            f"{formatting.percent(share)} of predictions ({formatting.count(rows)} of "
            f"{formatting.count(errors.total)}) are within {margin} of the true value."
        )
        slots = {"x_within": round(share, 4), "sentence": sentence, "within": formatting.number(share)}
        return slots | band_frame(span, tolerance, kind)

    marked = {share: tolerance_covering(errors, share) for share in MARKED_SHARES}
    marks = [
        Mark(f"{share:.0%} within", tolerance, hint=f"The tolerance that covers {share:.0%} of predictions")
        for share, tolerance in marked.items()
        if errors.share_within(tolerance) >= share - 1e-9
    ]
    maximum = float(scale.scores[-1])
    return Stops([*round_values(0.0, maximum, 800), maximum], frame, place=scale.place, marks=marks)


def set_tolerance(kind: str) -> Apply:
    """Return the callback that saves the slider's value."""

    def apply(settings: Settings, value: float) -> Settings:
        if value < 0:
            raise InputError("The tolerance cannot be negative.", "Enter 0 or more.")
        return settings.set(TOLERANCES[kind], float(value))

    return apply


@cached
def within_chart(evaluation: Evaluation, kind: str) -> Chart:
    errors = sorted_errors(evaluation, kind)
    scale, positions = _scale(evaluation, kind), np.linspace(0, 1, 301)
    shares = np.round([errors.share_within(tolerance) for tolerance in scale.at(positions)], 4)
    data = [
        theme.reference_line([0, 1], [1, 1]),
        theme.text_labels([1], [1], ["all rows"], at="bottom left"),
        theme.line(positions, shares, theme.GOOD, fill="tozeroy", fillcolor=theme.faded(theme.GOOD, 0.1)),
        theme.line([HANDLE, HANDLE], [0, Slot("x_within")], theme.INK, width=1.5, meta="threshold"),
        theme.handle(HANDLE, Slot("x_within"), theme.GOOD),
    ]
    return Chart(
        "Predictions within the tolerance",
        "The share of predictions within each tolerance. A curve that rises sooner is better.",
        data,
        track_layout(scale, theme.bare_axis(0, 1.14)),
        84,
        DragTarget(x=HANDLE),
        export_columns={LABELS[kind]: scale.at(positions), "Share within tolerance": shares},
    )
