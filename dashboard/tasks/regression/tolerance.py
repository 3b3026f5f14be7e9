"""The tolerance slider: its stops, and the curve that sits on its track."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import Apply, Chart, Grip, Slot
from dashboard.display.charts import theme
from dashboard.display.charts.scores import HANDLE, Scale, track_layout
from dashboard.display.live.stops import Frame, Mark, Stops
from dashboard.display.thresholds import round_values
from dashboard.errors import InputError
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.regression import evaluation as regression
from dashboard.tasks.regression.charts import band_frame, value_span
from metrics.tolerance import Tolerance

LABELS = {"absolute": "Tolerance", "relative": "Tolerance (%)"}
SHARES = (0.5, 0.8, 0.95)


class Within(NamedTuple):
    tolerance: float
    kind: str
    rows: float
    total: float

    @property
    def share(self) -> float:
        return self.rows / self.total

    @property
    def margin(self) -> str:
        """The tolerance as it reads in a sentence."""
        return f"{self.tolerance:,.12g}{'%' if self.kind == 'relative' else ''}"


def _scale(misses: Tolerance) -> Scale:
    """To where nearly every row is in, unless a long tail would crowd most of them at the start."""
    most, nearly_all, every = (regression.tolerance_for(misses, share, 2) for share in (0.95, 0.99, 1))
    return Scale.linear(0, min(every, 2 * most) or nearly_all or every or 1)


def tolerance_stops(
    predictions: Predictions, model: Model, frame: Callable[[Within], Frame], kind: str
) -> Stops:
    """A stop's frame is `frame` of the rows within it, with the slots of the charts added."""
    misses, span = regression.tolerance_of(predictions, model, kind), value_span(predictions, model)
    scale = _scale(misses)

    def frame_at(tolerance: float) -> Frame:
        within = Within(tolerance, kind, misses.rows_within(tolerance), misses.total)
        return {"x_within": round(within.share, 4), **band_frame(span, tolerance, kind), **frame(within)}

    needed = {share: regression.tolerance_for(misses, share) for share in SHARES}
    marks = [
        Mark(f"{share:.0%} in", tolerance, hint=f"The tolerance that takes in {share:.0%} of the rows")
        for share, tolerance in needed.items()
        if misses.share_within(tolerance) >= share - 1e-9
    ]
    top = float(scale.scores[-1])
    return Stops([*round_values(0.0, top, 800), top], frame_at, place=scale.place, marks=marks)


def set_tolerance(kind: str) -> Apply:
    """What releasing the slider does."""

    def apply(settings: Settings, value: float) -> Settings:
        if value < 0:
            raise InputError("A tolerance cannot be negative. Give 0 or more.")
        return settings.set(regression.TOLERANCES[kind], float(value))

    return apply


def within_sentence(within: Within) -> str:
    rows = f"{formatting.count(within.rows)} of {formatting.count(within.total)}"
    return (
        f"{formatting.percent(within.share)} of predictions ({rows}) are within {within.margin} of the truth."
    )


def within_chart(misses: Tolerance) -> Chart:
    scale, places = _scale(misses), np.linspace(0, 1, 301)
    shares = np.round([misses.share_within(tolerance) for tolerance in scale.at(places)], 4)
    data = [
        theme.guide([0, 1], [1, 1]),
        theme.words([0], [1], ["all rows"], at="bottom right"),
        theme.line(places, shares, theme.GOOD, fill="tozeroy", fillcolor=theme.faded(theme.GOOD, 0.1)),
        theme.line([HANDLE, HANDLE], [0, Slot("x_within")], theme.INK, width=1.5, meta="cut"),
        theme.handle(HANDLE, Slot("x_within"), theme.GOOD),
    ]
    layout = track_layout(scale, theme.bare_axis(0, 1.14))
    caption = "The share of rows within each tolerance. The sooner it rises, the better."
    return Chart("Rows within the tolerance", caption, data, layout, 84, Grip(x=HANDLE))
