"""Traces and pictures that all the lessons use. Their text is larger than on the other pages."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import square_layout
from dashboard.display.charts.scores import INSET
from dashboard.display.theme import Figure
from dashboard.lessons.kit.lesson import Picture

TIGHT_MARGIN = {"l": 4, "r": 4, "t": 4, "b": 4}
TUNED, HELD_OUT = theme.series(1), theme.ACCENT
"""These are the colours for the data that a threshold was tuned on, and for held-out data."""


def dots(x: Any, y: Any, colour: Any, symbol: Any = "circle", size: float = 16) -> Figure:
    marker = {"color": colour, "symbol": symbol, "size": size, "line": {"width": 0}}
    return theme.trace(x, y, "markers", marker=marker, cliponaxis=False)


def points(coordinates: Iterable[tuple[float, float]], colour: Any, symbol: str = "circle") -> Figure:
    """Return a trace with a dot at each (x, y) pair."""
    x, y = zip(*coordinates, strict=True)
    return dots(x, y, colour, symbol, 14)


def label(x: float, y: float, text: str, anchor: str = "middle center", colour: str = theme.INK) -> Figure:
    return theme.text_labels([x], [y], [text], size=14, colour=colour, at=anchor)


def drag_handle(x: float, y: float, colour: str = theme.ACCENT) -> Figure:
    """Return the ring that shows where a picture can be dragged."""
    marker = {"size": 17, "color": theme.PAGE, "line": {"color": colour, "width": 4}}
    return theme.trace([x], [y], "markers", marker=marker, cliponaxis=False)


def axisless_layout(x_range: tuple[float, float], y_range: tuple[float, float]) -> Figure:
    return theme.layout(theme.bare_axis(*x_range), theme.bare_axis(*y_range), margin=TIGHT_MARGIN)


def strip_layout(y_range: tuple[float, float]) -> Figure:
    """Return the layout of a picture whose x axis is aligned with the slider's track."""
    margin = {"l": INSET, "r": INSET, "t": 2, "b": 2, "autoexpand": False}
    return theme.layout(theme.bare_axis(0, 1), theme.bare_axis(*y_range), margin=margin)


def log_scale(low: float, high: float) -> Callable[[float], float]:
    """Return a function that maps `low` to 0 and `high` to 1 on a logarithmic scale."""
    return lambda value: math.log(value / low) / math.log(high / low)


def relabelled_axis(title: str, ticks: Mapping[float, str]) -> Figure:
    """Return an axis from 0 to 1 with the given label at each position."""
    return theme.unit_axis(title, tickvals=list(ticks), ticktext=list(ticks.values()), tickangle=0)


def line_picture(
    title: str,
    caption: str,
    axes: tuple[Figure, Figure],
    x: Sequence[float],
    series: Mapping[str, tuple[str, Sequence[float]]],
    height: int = 330,
) -> Callable[[int], Picture]:
    """Return a function that draws the series with `x[index]` marked. Each series is (colour, values)."""
    curves = [
        theme.line(x, y, colour, width=2.75, style=theme.dash(i), name=name)
        for i, (name, (colour, y)) in enumerate(series.items())
    ]
    layout, colours = theme.layout(*axes, legend=True), [colour for colour, _ in series.values()]

    def picture(index: int) -> Picture:
        current = dots([x[index]] * len(series), [y[index] for _, y in series.values()], colours, size=13)
        marker = theme.line([x[index]] * 2, axes[1]["range"], theme.INK, width=1.5)
        return Picture(title, caption, [*curves, marker, current], layout, height, x=x[index])

    return picture


def bar_picture(
    title: str, caption: str, bars: Sequence[tuple[str, float, str]], height: int = 330
) -> Picture:
    """Return horizontal bars on a scale from 0 to 1. Each bar is (name, value, colour)."""
    data = []
    for row, (name, value, colour) in enumerate(bars):
        data += [
            theme.box(0, 1, row + 0.45, row + 0.85, theme.SURFACE),
            theme.box(0, 0 if math.isnan(value) else value, row + 0.45, row + 0.85, colour),
            label(0, row + 0.42, name, "top right"),
            label(1, row + 0.42, f"<b>{formatting.number(value)}</b>", "top left"),
        ]
    return Picture(title, caption, data, axisless_layout((0, 1), (len(bars), 0)), height)


def square_picture(
    title: str,
    caption: str,
    data: Sequence[Figure],
    axes: tuple[str, str],
    x: float | None = None,
    y: float | None = None,
    *,
    legend: bool = False,
) -> Picture:
    """Return a picture of the unit square, which can be dragged along `x`, `y` or both."""
    return Picture(title, caption, data, square_layout(axes, legend=legend), None, x, y)
