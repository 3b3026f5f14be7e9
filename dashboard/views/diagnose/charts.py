"""Each group's value with its interval, and the reliability diagram."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart
from dashboard.display.export import ENDS, by_header
from dashboard.display.theme import Figure
from dashboard.display.thresholds import round_values
from metrics.catalogue import Metric
from metrics.uncertainty import Interval
from metrics.uncertainty.reliability import Bin

HEIGHT = 330
LINE_HEIGHT = 21
BARS_SHARE = 0.17
"""Of the reliability diagram's height."""
_STRETCHED_TICKS = (
    0,
    1,
    0.5,
    0.1,
    0.9,
    0.01,
    0.99,
    0.25,
    0.75,
    0.05,
    0.95,
    0.02,
    0.98,
    0.001,
    0.999,
    0.005,
    1e-4,
)
"""In the order in which they get room."""


@dataclass(frozen=True)
class Point:
    name: str
    rows: float
    value: float
    interval: Interval
    mark: Literal["plain", "weakest", "unjudged"]


def _span(metric: Metric, points: Sequence[Point], overall: float) -> tuple[float, float]:
    """Room for every value, and for the intervals of the groups that are judged."""
    judged = [each for each in points if each.mark != "unjudged"] or points
    ends = [end for each in judged for end in (each.interval.low, each.interval.high)]
    finite = [each for each in (overall, *ends, *(point.value for point in points)) if math.isfinite(each)]
    low, high = min(finite, default=0.0), max(finite, default=1.0)
    room = (high - low) * 0.07 or abs(high) * 0.05 or 0.05
    return max(low - room, metric.range[0] - room / 2), min(high + room, metric.range[1] + room / 2)


def _tip(metric: Metric, point: Point) -> str:
    low, high = (formatting.metric_value(metric, end) for end in (point.interval.low, point.interval.high))
    return (
        f"<b>{theme.literal(point.name, 60)}</b><br>{formatting.counted(point.rows)}<br>"
        f"{metric.name} {formatting.metric_value(metric, point.value)}"
        + (f"<br>95%: {low} to {high}" if point.interval else "")
    )


def groups_chart(column: str, metric: Metric, points: Sequence[Point], overall: float, colour: str) -> Chart:
    """A line for each group, from the top down."""
    left, right = _span(metric, points, overall)
    top, bottom = -0.6, len(points) - 0.4
    looks = {
        "plain": (colour, "circle", 9),
        "weakest": (theme.FN, "diamond", 12),
        "unjudged": (theme.TN, "circle-open", 8),
    }
    data: list[Figure] = []
    if math.isfinite(overall):
        label = f"all rows {formatting.metric_value(metric, overall)}"
        along = (overall - left) / (right - left)
        side = "top left" if along > 0.8 else "top right" if along < 0.2 else "top center"
        data += [theme.guide([overall] * 2, [top, bottom]), theme.words([overall], [top], [label], at=side)]
    for mark, (tint, symbol, size) in looks.items():
        drawn = [
            (y, each) for y, each in enumerate(points) if each.mark == mark and math.isfinite(each.value)
        ]
        bars = [
            (max(each.interval.low, left), y, min(each.interval.high, right), y)
            for y, each in drawn
            if each.interval
        ]
        dots = theme.trace(
            [each.value for _, each in drawn],
            [y for y, _ in drawn],
            "markers",
            marker={"color": tint, "symbol": symbol, "size": size},
            hovertext=[_tip(metric, each) for _, each in drawn],
            hoverinfo="text",
        )
        data += [theme.segments(bars, theme.faded(tint, 0.6), 1.5 if mark == "unjudged" else 3), dots]
    if lacking := [y for y, each in enumerate(points) if not math.isfinite(each.value)]:
        texts = [f" {formatting.number(points[y].value)}" for y in lacking]
        data.append(theme.words([left] * len(lacking), lacking, texts, at="middle right"))
    names = theme.names_axis(
        [
            ("<b>{}</b>" if each.mark == "weakest" else "{}").format(theme.literal(each.name, 20))
            for each in points
        ]
    )
    x = theme.axis(
        f"{metric.name} ({formatting.which_is_better(metric)})", range=[left, right], showgrid=False, nticks=6
    )
    layout = theme.layout(x, names)
    layout["margin"]["t"] = 22
    caption = "Each group's value and its 95% interval."
    if any(each.mark == "unjudged" and math.isfinite(each.value) for each in points):
        caption += " A hollow dot cannot be judged."
    lines = [(each.name, each.rows, each.value, each.interval.low, each.interval.high) for each in points]
    numbers = by_header(("Group", "Rows", metric.name, *ENDS), lines)
    height = max(HEIGHT, 70 + LINE_HEIGHT * len(points))
    return Chart(
        f"{metric.name} by {phrases.clipped(column, 40)}", caption, data, layout, height, numbers=numbers
    )


def bin_name(each: Bin) -> str:
    return f"{each.low:.4g} to {each.high:.4g}"


def _bin_tip(each: Bin, outcome: str) -> str:
    low, high = (formatting.percent(end, 1) for end in (each.interval.low, each.interval.high))
    return (
        f"<b>Scores {bin_name(each)}</b><br>{formatting.counted(each.rows)}<br>"
        f"Mean score {formatting.number(each.score)}<br>"
        f"{outcome} {formatting.percent(each.share, 1)} ({low} to {high})"
    )


@dataclass(frozen=True)
class Stretch:
    """Where a probability goes on both axes. It stretches the ends of 0 to 1 if the dots crowd there."""

    low: float
    high: float
    stretched: bool

    @classmethod
    def of(cls, bins: Sequence[Bin]) -> Self:
        scores = np.array([each.score for each in bins])
        ends = np.array([(each.interval.low, each.share, each.interval.high) for each in bins])
        low, high = min(scores.min(), np.nanmin(ends)), max(scores.max(), np.nanmax(ends))
        room = 0.1 * (high - low) or 0.05
        low, high = (max(low - room, 0) if low > 0.5 else 0), (min(high + room, 1) if high < 0.5 else 1)
        crowded = np.count_nonzero(np.minimum(scores, 1 - scores) < 0.07 * (high - low))
        return cls(float(low), float(high), bool(crowded > max(len(bins) / 3, 2)))

    def place(self, chance: Any) -> Any:
        chance = np.clip(chance, self.low, self.high)
        return np.arcsin(np.sqrt(chance)) if self.stretched else chance

    @property
    def span(self) -> float:
        return self.place(self.high) - self.place(self.low)

    def along(self, *parts: float) -> list[float]:
        """The places so far along the axis."""
        return [self.place(self.low) + part * self.span for part in parts]

    def axis(self, title: str, **more: Any) -> Figure:
        ticks = round_values(self.low, self.high, 6)
        if self.stretched:
            ticks = []
            for each in _STRETCHED_TICKS:
                if self.low <= each <= self.high and all(
                    abs(self.place(each) - self.place(tick)) > 0.11 * self.span for tick in ticks
                ):
                    ticks.append(each)
        texts = [f"{100 * each:.6g}%" for each in ticks]
        return theme.axis(
            title, range=self.along(-0.02, 1.02), tickvals=self.place(np.array(ticks)), ticktext=texts, **more
        )


def _bin_sizes(bins: Sequence[Bin], colour: str, scale: Stretch) -> list[Figure]:
    """Bars under the diagram. Where bins are too narrow for a number each, the tooltips have them."""
    most, traces = max(each.rows for each in bins), []
    for each in bins:
        low, high, top = scale.place(each.low), scale.place(each.high), each.rows / most
        gap = (high - low) * 0.04
        traces.append(theme.box(low + gap, high - gap, 0, top, theme.faded(colour, 0.3)))
        if high - low > 0.07 * scale.span:
            traces.append(
                theme.words(
                    [(low + high) / 2], [top], [formatting.brief(each.rows)], size=11, at="top center"
                )
            )
    return [trace | {"yaxis": "y2"} for trace in traces]


def reliability_chart(title: str, bins: Sequence[Bin], colour: str, score: str, outcome: str) -> Chart:
    """`score` and `outcome` name the axes, which reach only as far as the points do."""
    scale = Stretch.of(bins)
    xs, ys, lows, highs = scale.place(
        np.array([(each.score, each.share, each.interval.low, each.interval.high) for each in bins]).T
    )
    data = [
        *_bin_sizes(bins, colour, scale),
        theme.guide(scale.along(0, 1), scale.along(0, 1)),
        theme.words(scale.along(0.02), scale.along(0.95), ["scores too low"], at="middle right"),
        theme.words(scale.along(0.98), scale.along(0.05), ["scores too high"], at="middle left"),
        theme.segments(list(zip(xs, lows, xs, highs, strict=True)), theme.faded(colour, 0.45), 3),
        theme.line(xs, ys, colour, width=1.5),
        theme.trace(
            xs,
            ys,
            "markers",
            marker={"color": colour, "size": 8},
            hovertext=[_bin_tip(each, outcome) for each in bins],
            hoverinfo="text",
            cliponaxis=False,
        ),
    ]
    layout = theme.layout(
        scale.axis(score, anchor="y2"),
        scale.axis(outcome, domain=[BARS_SHARE + 0.03, 1], automargin=True),
        yaxis2=theme.bare_axis(0, 1.55, title="Rows", domain=[0, BARS_SHARE]),
    )
    caption = "On the dotted line, a score means what it says. Each dot has its 95% interval."
    caption += " The axes are stretched where the scores crowd." * scale.stretched
    lines = [
        (each.low, each.high, each.rows, each.score, each.share, each.interval.low, each.interval.high)
        for each in bins
    ]
    return Chart(
        title,
        caption,
        data,
        layout,
        HEIGHT,
        numbers=by_header(("From", "To", "Rows", score, outcome, *ENDS), lines),
    )
