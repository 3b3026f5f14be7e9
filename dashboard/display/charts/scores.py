"""Charts that share the slider's axis: the score distributions, and metrics against the threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart, DragTarget, Slot
from dashboard.display.live.stops import PLACE
from dashboard.display.theme import Figure
from dashboard.display.thresholds import round_values, slider_range
from metrics import counts as rates
from metrics.ranking import Ranking, break_even

INSET = 11
"""Half the handle's width in pixels, as in live/track.css."""
BINS = 50
MIN_SIDE = 0.05
"""One side of 0 is squeezed if it gets less than this share of a linear scale."""
HANDLE = Slot(PLACE)


@dataclass(frozen=True, eq=False)
class Scale:
    """A piecewise linear map between scores and slider positions from 0 to 1."""

    scores: np.ndarray
    places: np.ndarray
    labelled: tuple[float, ...] = ()
    """The scores that get a tick, if the scale chooses them."""

    @classmethod
    def linear(cls, low: float, high: float) -> Self:
        return cls(np.array([low, high]), np.array([0.0, 1.0]))

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        """Return a linear scale, unless a long tail would squeeze most scores against one end, around 0."""
        low, high = slider_range(ranking)
        short_side, reach = min(-low, high), MIN_SIDE * (high - low)
        if 0 < short_side < reach and high - low > 2:  # A narrower range may be rough probabilities.
            near_zero = ranking.counts_at(-reach).flagged - ranking.counts_at(reach).flagged
            if near_zero > ranking.total / 2:
                return cls.symmetric_log(low, high, max(short_side / 4, reach * 1e-6))
        return cls.linear(low, high)

    @classmethod
    def symmetric_log(cls, low: float, high: float, unit: float) -> Self:
        """Return a scale that is linear within about `unit` of 0, and logarithmic beyond."""
        first, last = np.arcsinh([low / unit, high / unit])
        scores = unit * np.sinh(np.linspace(first, last, 200))
        scores[[0, -1]] = low, high
        exponents = range(math.ceil(math.log10(unit)), math.floor(math.log10(max(-low, high))) + 1)
        powers = [sign * 10.0**power for power in exponents[:: 1 + len(exponents) // 7] for sign in (-1, 1)]
        labelled = sorted(value for value in (0.0, *powers) if low <= value <= high)
        return cls(scores, np.linspace(0, 1, len(scores)), tuple(labelled))

    def place(self, score: float) -> float:
        return float(np.interp(score, self.scores, self.places))

    def at(self, places: np.ndarray) -> np.ndarray:
        return np.interp(places, self.places, self.scores)

    def ticks(self) -> Figure:
        if self.labelled:
            values = list(self.labelled)
        elif len(self.scores) == 2:
            values = round_values(float(self.scores[0]), float(self.scores[1]), 8)
        else:
            values = sorted({float(f"{score:.3g}") for score in self.at(np.linspace(0.05, 0.95, 6))})
        texts = [f"{value:,.10g}" for value in values]
        return {"tickvals": [self.place(value) for value in values], "ticktext": texts, "tickangle": 0}


def track_layout(scale: Scale, y: Figure) -> Figure:
    """Return the layout of a chart above the slider, with its x axis aligned to the handle's position."""
    margin = {"l": INSET, "r": INSET, "t": 2, "b": 18, "autoexpand": False}
    return theme.layout(theme.bare_axis(0, 1, ticklabeloverflow="allow", **scale.ticks()), y, margin=margin)


def _histograms(ranking: Ranking, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Return the histograms of the positives and the negatives.

    The outer bins include scores out of range.
    """
    inner = [ranking.counts_at(float(f"{edge:.15g}")) for edge in scale.at(np.linspace(0, 1, BINS + 1)[1:-1])]
    positive = -np.diff([ranking.positives, *(counts.tp for counts in inner), 0])
    negative = -np.diff([ranking.negatives, *(counts.fp for counts in inner), 0])
    return positive, negative


def _mask(heights: np.ndarray, edge: float) -> Figure:
    """Return a shape in the page's colour that hides everything outside the bars."""
    x = np.repeat(np.linspace(0, 1, BINS + 1), 2)
    y = np.concatenate([[edge], np.repeat(heights, 2), [edge]])
    return theme.trace(x, y.round(3), "none", fill="toself", fillcolor=theme.PAGE)


def distribution_chart(ranking: Ranking, scale: Scale, classes: Sequence[str], height: int = 108) -> Chart:
    """Return score histograms of the positives (above) and negatives (below), coloured by outcome.

    Four rectangles move behind a fixed mask of the bars, so each frame needs only a few numbers.
    """
    positive, negative = _histograms(ranking, scale)
    # Give every non-empty bin a visible height.
    up, down = (
        np.where(bins > 0, np.maximum(bins / (bins.max() or 1), 0.04), 0) for bins in (positive, negative)
    )
    names = [f"true class: <b>{theme.escape_for_plotly(name, 24)}</b>" for name in reversed(classes)]
    data = [
        theme.box(0, HANDLE, 0, 1, theme.faded(theme.FN, 0.8)),
        theme.box(HANDLE, 1, 0, 1, theme.faded(theme.TP, 0.85)),
        theme.box(0, HANDLE, -1, 0, theme.faded(theme.TN, 0.65)),
        theme.box(HANDLE, 1, -1, 0, theme.faded(theme.FP, 0.9)),
        _mask(up, 1.3),
        _mask(-down, -1.3),
        theme.line([0, 1], [0, 0], theme.LINE, width=1),
        theme.line([HANDLE, HANDLE], [-1.5, 1.5], theme.INK, width=1.5, meta="threshold"),
        theme.text_labels(
            [0, 1], [1.15, -1.05], names, size=13, colour=theme.INK, at=["middle right", "middle left"]
        ),
    ]
    caption = (
        "Scores by true class, each on its own vertical scale. Those at or above the threshold are "
        "predicted positive."
    )
    layout = track_layout(scale, theme.bare_axis(-1.25, 1.35))
    edges = scale.at(np.linspace(0, 1, BINS + 1))
    numbers = {
        "Score from": edges[:-1],
        "Score to": edges[1:],
        f"True class: {classes[1]}": positive,
        f"True class: {classes[0]}": negative,
    }
    return Chart(
        "Score distributions", caption, data, layout, height, DragTarget(x=HANDLE), export_columns=numbers
    )


def trade_off_chart(ranking: Ranking, scale: Scale, thresholds: Sequence[float]) -> Chart:
    """Plot precision, recall and F1 by threshold.

    The markers follow the slots `x_precision`, `x_recall` and `x_f1`.
    """
    places = np.array([scale.place(value) for value in thresholds])
    _, one_per_pixel = np.unique((places * 400).round(), return_index=True)
    counts = [ranking.counts_at(thresholds[i]) for i in one_per_pixel]
    lines: dict[str, tuple[Any, str]] = {
        "precision": (rates.precision, theme.series(2)),
        "recall": (rates.recall, theme.series(1)),
        "f1": (rates.f1, theme.MUTED),
    }
    data = [
        theme.line(
            places[one_per_pixel].round(4),
            np.round([metric(at_threshold) for at_threshold in counts], 4),
            colour,
            width=2,
            style=theme.dash(i),
            name=key.capitalize(),
        )
        for i, (key, (metric, colour)) in enumerate(lines.items())
    ]
    numbers = {"Threshold": [thresholds[i] for i in one_per_pixel]} | {
        trace["name"]: trace["y"] for trace in data
    }
    if len(counts) < 100:
        # The metrics are constant between scores, and with few scores the steps are visible.
        for trace in data:
            trace["line"]["shape"] = "vh"
    if ranking.positives:
        point = break_even(ranking)
        label = f"BEP {formatting.number(point.value)}<br> "
        data.append(theme.bep_marker(scale.place(point.threshold), point.value, label, at="top center"))
    dots = {
        "size": 9,
        "color": [colour for _, colour in lines.values()],
        "line": {"color": theme.PAGE, "width": 1},
    }
    data += [
        theme.line([HANDLE, HANDLE], [0, 1], theme.INK, width=1.5),
        theme.trace(
            [HANDLE] * 3, [Slot(f"x_{key}") for key in lines], "markers", marker=dots, cliponaxis=False
        ),
    ]
    layout = theme.layout(
        theme.axis("Threshold", range=[0, 1], **scale.ticks()), theme.unit_axis(""), legend=True
    )
    caption = "Raising the threshold lowers recall and usually raises precision. They are equal at the BEP."
    return Chart(
        "Precision, recall and F1 by threshold",
        caption,
        data,
        layout,
        280,
        DragTarget(x=HANDLE),
        export_columns=numbers,
    )
