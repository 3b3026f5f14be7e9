"""Colours, axes and the traces that many charts share. The colours' values are in live/theme.css."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dashboard import phrases

Figure = dict[str, Any]
"""A trace, an axis or a layout, as plotly's plain data."""

PAGE, SURFACE, LINE = "var(--be-page)", "var(--be-surface)", "var(--be-line)"
INK, MUTED, ACCENT = "var(--be-ink)", "var(--be-muted)", "var(--be-accent)"
BEP, GOOD = "var(--be-bep)", "var(--be-good)"
TP, FP, FN, TN = "var(--be-tp)", "var(--be-fp)", "var(--be-fn)", "var(--be-tn)"
OUTCOMES = {"tp": TP, "fp": FP, "fn": FN, "tn": TN}
CLEAR = "rgba(0,0,0,0)"
HALO = ", ".join([f"0 0 3px {PAGE}"] * 4)
"""A text shadow that keeps a label readable where a line runs under it."""
FONT = '"Source Sans", "Segoe UI", Roboto, Helvetica, Arial, sans-serif'
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
SERIES = 8


def series(index: int) -> str:
    """The colour of a model or a class, by its position."""
    return f"var(--be-series-{index % SERIES})"


def dash(index: int) -> str:
    """A second cue beside the colour."""
    return DASHES[index % len(DASHES)]


def faded(colour: str, opacity: float) -> str:
    return f"{colour}/{opacity:.2f}"


def literal(text: str, most: int | None = None) -> str:
    """Text from a file, for plotly, which would otherwise read tags and templates in it."""
    shown = phrases.clipped(text, most) if most else text
    return html.escape(shown, quote=False).replace("%{", "&#37;{")


def axis(title: str = "", **more: Any) -> Figure:
    return {
        "title": {"text": title, "standoff": 6, "font": {"size": 13}},
        "gridcolor": faded(LINE, 0.6),
        "linecolor": LINE,
        "showline": True,
        "zeroline": False,
        "fixedrange": True,
        "tickfont": {"size": 12},
        **more,
    }


def unit_axis(title: str, **more: Any) -> Figure:
    """From 0 to 1, with a little room for a marker at either end."""
    ticks = {"tickvals": [0, 0.25, 0.5, 0.75, 1], "ticktext": ["0", "0.25", "0.5", "0.75", "1"]}
    return axis(title, **{"range": [-0.02, 1.02], **ticks, **more})


def bare_axis(low: float, high: float, **more: Any) -> Figure:
    """No line and no grid, for a picture rather than a graph."""
    bare = {"range": [low, high], "showgrid": False, "showline": False, "showticklabels": "tickvals" in more}
    return axis(**{**bare, **more})


def names_axis(labels: Sequence[str]) -> Figure:
    """For lines at 0, 1, 2 and so on, from the top down."""
    return axis(
        range=[len(labels) - 0.4, -0.6],
        tickvals=list(range(len(labels))),
        ticktext=list(labels),
        tickfont={"size": 13, "color": INK},
        ticklabelstandoff=6,
        showline=False,
        automargin=True,
    )


def layout(x: Mapping[str, Any], y: Mapping[str, Any], *, legend: bool = False, **more: Any) -> Figure:
    """The margins are equal across and up, so a square chart has a square plotting area."""
    return {
        "xaxis": x,
        "yaxis": y,
        "margin": {"l": 50, "r": 8, "t": 30 if legend else 14, "b": 44},
        "font": {"family": FONT, "size": 13, "color": MUTED},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "dragmode": False,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": PAGE, "bordercolor": LINE, "font": {"color": INK, "family": FONT}},
        "showlegend": legend,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"color": INK}},
        **more,
    }


def trace(x: Any, y: Any, mode: str, **more: Any) -> Figure:
    """A scatter trace: in the legend only if it has a name, and with a tooltip only if it is given one."""
    silent = {} if more.keys() & {"hovertemplate", "hoverinfo"} else {"hoverinfo": "skip"}
    return {"type": "scatter", "x": x, "y": y, "mode": mode, "showlegend": "name" in more, **silent, **more}


def line(x: Any, y: Any, colour: str, *, width: float = 2.25, style: str = "solid", **more: Any) -> Figure:
    return trace(x, y, "lines", line={"color": colour, "width": width, "dash": style}, **more)


def guide(x: Any, y: Any, colour: str = MUTED, **more: Any) -> Figure:
    """A thin dotted line to read others against."""
    return line(x, y, colour, width=1, style="dot", **more)


def box(left: Any, right: Any, bottom: Any, top: Any, colour: Any, **more: Any) -> Figure:
    x, y = [left, right, right, left, left], [bottom, bottom, top, top, bottom]
    return trace(x, y, "none", fill="toself", fillcolor=colour, **more)


def words(
    x: Any, y: Any, text: Any, *, size: int = 12, colour: Any = MUTED, at: Any = "middle center"
) -> Figure:
    """Text at points; `x`, `y` and `text` are lists."""
    font = {"size": size, "color": colour}
    return trace(x, y, "text", text=text, textfont=font, textposition=at, cliponaxis=False)


def handle(x: Any, y: Any, colour: str = ACCENT) -> Figure:
    """The point that follows the slider, drawn like the slider's own handle."""
    marker = {"size": 13, "color": PAGE, "line": {"color": colour, "width": 3.5}}
    return trace([x], [y], "markers", marker=marker, cliponaxis=False, meta="handle")


def bep_marker(x: float, y: float, label: str = "", colour: str = BEP, at: str | None = None) -> Figure:
    """The break-even point's diamond. Its label leans away from the nearest edges."""
    side = at or f"{'bottom' if y > 0.88 else 'top'} {'left' if x > 0.72 else 'right'}"
    return trace(
        [x],
        [y],
        "markers+text",
        marker={"symbol": "diamond", "size": 11, "color": colour, "line": {"color": PAGE, "width": 1}},
        text=[f"<b>{label}</b>" if label else ""],
        textposition=side,
        textfont={"color": colour, "size": 13, "shadow": HALO},
        cliponaxis=False,
        meta="bep",
    )


def thinned(x: np.ndarray, y: np.ndarray, detail: int = 300) -> tuple[np.ndarray, np.ndarray]:
    """A curve inside the unit square, cut down to points that stay within 1/`detail` of it."""
    if len(x) <= detail:
        return x, y
    travelled = np.abs(np.diff(x))
    travelled += np.abs(np.diff(y))
    np.cumsum(np.nan_to_num(travelled, copy=False), out=travelled)
    steps = min(int(travelled[-1] * detail), 4 * detail) + 2
    before = np.minimum(np.searchsorted(travelled, np.linspace(0, travelled[-1], steps)), len(x) - 2)
    # Both ends of a long step are kept, or a corner would be cut.
    is_long = np.abs(x[before + 1] - x[before]) + np.abs(y[before + 1] - y[before]) > 1 / detail
    kept = np.unique(np.concatenate([[0, len(x) - 1], before[is_long], before + 1]))
    return x[kept], y[kept]


def segments(ends: Sequence[Sequence[Any]], colour: str, width: float = 2) -> Figure:
    """Separate straight lines, each given as (x, y, x, y), in one trace."""
    x = [each for x0, _, x1, _ in ends for each in (x0, x1, None)]
    y = [each for _, y0, _, y1 in ends for each in (y0, y1, None)]
    return line(x, y, colour, width=width)
