"""The share of rows within a tolerance: its slider, and the curve that sits on its track."""

import math
from decimal import ROUND_CEILING, Context, Decimal

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Apply, Chart, Grip, Slot
from dashboard.display.charts.scores import HANDLE, Scale, track_layout
from dashboard.display.live.stops import Frame, Mark, Stops
from dashboard.display.thresholds import round_values
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, cached
from dashboard.settings import Option, Settings
from dashboard.tasks.regression.charts import band_frame, value_span
from dashboard.tasks.regression.yardstick import guess_for
from metrics.regression import Errors
from metrics.tolerance import Tolerance

TOLERANCE_KIND = Option("tolerance_kind", "absolute", ("absolute", "relative"))
TOLERANCES = {"absolute": Option("tolerance", -1.0), "relative": Option("tolerance_percent", -1.0)}
"""In the truth's unit, and in percent of the truth. Until one is set, `tolerance_in` picks it."""
FIRST_PERCENT = 10.0
LABELS = {"absolute": "Tolerance", "relative": "Tolerance (%)"}
SHARES = (0.5, 0.8, 0.95)


@cached
def tolerance_of(evaluation: Evaluation, kind: str) -> Tolerance:
    """Relative gaps are in percent. All are shaved by a hair, so that 1.1 is within 0.1 of 1, as on paper."""
    errors = evaluation.summary(Errors)
    exact = Tolerance.of(errors.truth, errors.predicted, errors.weights, relative=kind == "relative")
    with np.errstate(over="ignore"):
        gaps = exact.gaps * (100 if kind == "relative" else 1)
    return Tolerance(gaps * (1 - 1e-10), exact.within)


def tolerance_for(tolerance: Tolerance, share: float, digits: int = 3) -> float:
    """A short tolerance that holds at least this share of the rows, or as many as any can."""
    finite = tolerance.gaps[: np.searchsorted(tolerance.gaps, math.inf)]
    needed = min(tolerance.needed_for(share), float(finite[-1]) if len(finite) else 100.0)
    return float(Context(digits, ROUND_CEILING).plus(Decimal(repr(needed))))


@cached
def first_tolerance(evaluation: Evaluation, kind: str) -> float:
    """From the truth alone: half of what always guessing its median misses by, to one digit."""
    truth, weights = evaluation.predictions.truth, evaluation.predictions.sample_weight
    miss = np.average(np.abs(truth - guess_for(evaluation, "mae")), weights=weights)
    return FIRST_PERCENT if kind == "relative" else float(f"{miss / 2:.1g}")


def tolerance_in(evaluation: Evaluation) -> float:
    """Where the tolerance slider stands, in the kind that is chosen."""
    kind = evaluation.settings.get(TOLERANCE_KIND)
    chosen = evaluation.settings.get(TOLERANCES[kind])
    return chosen if chosen >= 0 else first_tolerance(evaluation, kind)


def _scale(evaluation: Evaluation, kind: str) -> Scale:
    """To where nearly every row is in, unless a long tail would crowd most of them at the start."""
    most, nearly_all, every = (
        tolerance_for(tolerance_of(evaluation, kind), share, 2) for share in (0.95, 0.99, 1)
    )
    return Scale.linear(
        0, max(min(every, 2 * most) or nearly_all or every, first_tolerance(evaluation, kind)) or 1
    )


@cached
def tolerance_stops(evaluation: Evaluation, kind: str) -> Stops:
    misses, span = tolerance_of(evaluation, kind), value_span(evaluation)
    scale = _scale(evaluation, kind)

    def frame(tolerance: float) -> Frame:
        rows = misses.rows_within(tolerance)
        share, margin = rows / misses.total, f"{tolerance:,.12g}{'%' if kind == 'relative' else ''}"
        counted = f"{formatting.count(rows)} of {formatting.count(misses.total)}"
        said = f"{formatting.percent(share)} of predictions ({counted}) are within {margin} of the truth."
        slots = {"x_within": round(share, 4), "sentence": said, "within": formatting.number(share)}
        return slots | band_frame(span, tolerance, kind)

    needed = {share: tolerance_for(misses, share) for share in SHARES}
    marks = [
        Mark(f"{share:.0%} in", tolerance, hint=f"The tolerance that takes in {share:.0%} of the rows")
        for share, tolerance in needed.items()
        if misses.share_within(tolerance) >= share - 1e-9
    ]
    top = float(scale.scores[-1])
    return Stops([*round_values(0.0, top, 800), top], frame, place=scale.place, marks=marks)


def set_tolerance(kind: str) -> Apply:
    """What releasing the slider does."""

    def apply(settings: Settings, value: float) -> Settings:
        if value < 0:
            raise InputError("A tolerance cannot be negative. Give 0 or more.")
        return settings.set(TOLERANCES[kind], float(value))

    return apply


@cached
def within_chart(evaluation: Evaluation, kind: str) -> Chart:
    misses = tolerance_of(evaluation, kind)
    scale, places = _scale(evaluation, kind), np.linspace(0, 1, 301)
    shares = np.round([misses.share_within(tolerance) for tolerance in scale.at(places)], 4)
    data = [
        theme.guide([0, 1], [1, 1]),
        theme.words([1], [1], ["all rows"], at="bottom left"),
        theme.line(places, shares, theme.GOOD, fill="tozeroy", fillcolor=theme.faded(theme.GOOD, 0.1)),
        theme.line([HANDLE, HANDLE], [0, Slot("x_within")], theme.INK, width=1.5, meta="threshold"),
        theme.handle(HANDLE, Slot("x_within"), theme.GOOD),
    ]
    layout = track_layout(scale, theme.bare_axis(0, 1.14))
    caption = "The share of rows within each tolerance. The sooner it rises, the better."
    return Chart(
        "Rows within the tolerance",
        caption,
        data,
        layout,
        84,
        Grip(x=HANDLE),
        numbers={LABELS[kind]: scale.at(places), "Share within it": shares},
    )
