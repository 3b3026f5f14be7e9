"""Traces and pictures that lessons of every kind use. Lesson text is larger than a dashboard's."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from dashboard.display import formatting, theme
from dashboard.display.charts.curves import square_layout
from dashboard.display.charts.scores import INSET
from dashboard.display.theme import Figure
from dashboard.lessons.kit.lesson import Picture

TIGHT = {"l": 4, "r": 4, "t": 4, "b": 4}
TUNED, FRESH = theme.series(1), theme.ACCENT
"""The colours of the rows that chose a threshold, and of new ones."""


def dots(x: Any, y: Any, colour: Any, symbol: Any = "circle", size: float = 16) -> Figure:
    marker = {"color": colour, "symbol": symbol, "size": size, "line": {"width": 0}}
    return theme.trace(x, y, "markers", marker=marker, cliponaxis=False)


def points(places: Iterable[tuple[float, float]], colour: Any, symbol: str = "circle") -> Figure:
    """A few dots, each given as (x, y)."""
    x, y = zip(*places, strict=True)
    return dots(x, y, colour, symbol, 14)


def label(x: float, y: float, text: str, at: str = "middle center", colour: str = theme.INK) -> Figure:
    return theme.words([x], [y], [text], size=14, colour=colour, at=at)


def knob(x: float, y: float, colour: str = theme.ACCENT) -> Figure:
    """The point to take hold of."""
    marker = {"size": 17, "color": theme.PAGE, "line": {"color": colour, "width": 4}}
    return theme.trace([x], [y], "markers", marker=marker, cliponaxis=False)


def bare(x: tuple[float, float], y: tuple[float, float]) -> Figure:
    """The layout of a picture with no axes."""
    return theme.layout(theme.bare_axis(*x), theme.bare_axis(*y), margin=TIGHT)


def on_track(y: tuple[float, float]) -> Figure:
    margin = {"l": INSET, "r": INSET, "t": 2, "b": 2, "autoexpand": False}
    return theme.layout(theme.bare_axis(0, 1), theme.bare_axis(*y), margin=margin)


def log_place(low: float, high: float) -> Callable[[float], float]:
    return lambda value: math.log(value / low) / math.log(high / low)


def placed_axis(title: str, ticks: Mapping[float, str]) -> Figure:
    """An axis from 0 to 1 whose ticks, given by place, are on some other scale."""
    return theme.unit_axis(title, tickvals=list(ticks), ticktext=list(ticks.values()), tickangle=0)


def lines(
    title: str,
    caption: str,
    axes: tuple[Figure, Figure],
    x: Sequence[float],
    series: Mapping[str, tuple[str, Sequence[float]]],
    height: int = 330,
) -> Callable[[int], Picture]:
    """Metrics against the control, each named with its colour. Gives the picture with the i-th x marked."""
    still = [
        theme.line(x, y, colour, width=2.75, style=theme.dash(i), name=name)
        for i, (name, (colour, y)) in enumerate(series.items())
    ]
    layout, colours = theme.layout(*axes, legend=True), [colour for colour, _ in series.values()]

    def picture(i: int) -> Picture:
        now = dots([x[i]] * len(series), [y[i] for _, y in series.values()], colours, size=13)
        marker = theme.line([x[i]] * 2, axes[1]["range"], theme.INK, width=1.5)
        return Picture(title, caption, [*still, marker, now], layout, height, x=x[i])

    return picture


def bars(title: str, caption: str, values: Sequence[tuple[str, float, str]], height: int = 330) -> Picture:
    """Named values from 0 to 1 as bars from left to right, each with its colour."""
    data = []
    for at, (name, value, colour) in enumerate(values):
        data += [
            theme.box(0, 1, at + 0.45, at + 0.85, theme.SURFACE),
            theme.box(0, 0 if math.isnan(value) else value, at + 0.45, at + 0.85, colour),
            label(0, at + 0.42, name, "top right"),
            label(1, at + 0.42, f"<b>{formatting.number(value)}</b>", "top left"),
        ]
    return Picture(title, caption, data, bare((0, 1), (len(values), 0)), height)


def square(
    title: str,
    caption: str,
    data: Sequence[Figure],
    axes: tuple[str, str],
    x: float | None = None,
    y: float | None = None,
    *,
    legend: bool = False,
) -> Picture:
    """A picture in the unit square, to be held at `x`, `y` or both."""
    return Picture(title, caption, data, square_layout(axes, legend=legend), None, x, y)
