"""Several models in one picture: their curves, who is ahead where, and their values and gaps."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart
from dashboard.display.charts import curves
from dashboard.display.charts.curves import Curves
from dashboard.display.formatting import signed
from dashboard.display.theme import Figure
from dashboard.evaluation.comparisons import Comparison
from metrics.catalogue import Metric
from metrics.uncertainty import Interval, Lead

NAME, PAIRED_NAME = 22, 18
"""The most characters of a model's name that a chart shows, alone and beside another."""
ROW, FRAME = 46, 58
"""Pixels for each row of a chart, and for its axis and margins."""
STRIP_DETAIL, LETTERS_IN_A_STRIP = 400, 34

Places = Mapping[str, int]
"""Each model's position among all, which settles its colour and its dashes."""


class Row(NamedTuple):
    """A labelled point with its interval."""

    label: str
    value: float
    low: float
    high: float
    colour: str
    solid: bool = True


def overlaid(
    by_model: Mapping[str, Curves], places: Places, under: Sequence[Sequence[Figure]] = ((), ())
) -> tuple[Chart, Chart]:
    """The ROC and the precision-recall chart. Every model must have both curves."""
    roc, pr = (
        [*curves.roc_guides(), *under[0]],
        [*curves.pr_guides(next(iter(by_model.values())).prevalence), *under[1]],
    )
    roc_points, pr_points = [], []
    for name, each in by_model.items():
        colour, label = theme.series(places[name]), theme.literal(name, NAME)
        style = {"name": label, "style": theme.dash(places[name]), "width": 2}
        roc += curves.roc_line(each, colour, **style)
        pr += curves.pr_line(each, colour, **style)
        tip = {"hoverinfo": "text", "hovertext": f"{label}: BEP {formatting.number(each.bep)}"}
        roc_points.append(theme.bep_marker(each.bep_fpr, each.bep, colour=colour) | tip)
        pr_points.append(theme.bep_marker(each.bep, each.bep, colour=colour) | tip)
    # The corner under the chance line is empty, so one legend there serves both charts.
    roc_layout: Figure = curves.square_layout(curves.ROC_AXES) | {"showlegend": len(by_model) <= theme.SERIES}
    roc_layout["legend"] |= {"orientation": "v", "x": 0.99, "xanchor": "right", "y": 0.02, "tracegroupgap": 0}
    roc_layout["legend"]["bgcolor"] = theme.faded(theme.PAGE, 0.8)
    diamonds = "Each diamond is a model's break-even point (BEP)."
    return (
        Chart("ROC curves", "The higher curve is the better ranking.", roc + roc_points, roc_layout, None),
        curves.square_chart("Precision-recall curves", diamonds, pr + pr_points, curves.PR_AXES),
    )


def _row_layout(x: Figure, labels: Sequence[str]) -> Figure:
    """Each row's label stands above it, so that a long name takes no width from the picture."""
    place = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    style = {"font": {"color": theme.INK, "size": 13}, "bgcolor": theme.PAGE, "borderpad": 0}
    return theme.layout(
        x,
        theme.bare_axis(len(labels) - 0.55, -0.7),
        margin={"l": 8, "r": 8, "t": 4, "b": 44},
        annotations=[{"text": label, "y": y - 0.13, **place, **style} for y, label in enumerate(labels)],
    )


def lead_chart(pairs: Mapping[tuple[str, str], Sequence[Lead]], places: Places) -> Chart:
    """A strip for each pair, in the colour of the model that is ahead, and with its name where that fits."""
    data: list[Figure] = []
    for row, (names, found) in enumerate(pairs.items()):
        top, bottom = row - 0.12, row + 0.34
        data.append(theme.box(0, 1, bottom, top, theme.SURFACE))
        for first, name in zip((True, False), names, strict=True):
            own = [lead for lead in found if lead.first == first]
            x, y = _outline(own, bottom, top)
            data.append(theme.trace(x, y, "none", fill="toself", fillcolor=theme.series(places[name])))
            start, end, _ = max(own, key=lambda lead: lead.end - lead.start, default=(0, 0, first))
            if (letters := int((end - start) * LETTERS_IN_A_STRIP)) >= min(len(name), 6):
                label = f"<b>{theme.literal(name, letters)}</b>"
                data.append(
                    theme.words([(start + end) / 2], [(top + bottom) / 2], [label], colour=theme.PAGE)
                )
    labels = [" and ".join(theme.literal(name, PAIRED_NAME) for name in names) for names in pairs]
    layout = _row_layout(theme.unit_axis("Recall", range=[0, 1], showgrid=False), labels)
    caption = "Who raises fewer false alarms at each recall."
    return Chart("Who is ahead", caption, data, layout, FRAME + 42 * len(pairs))


def _outline(found: Sequence[Lead], base: float, tip: float) -> tuple[list[float], list[float]]:
    """One outline over all the leads, on a grid, so that its size does not grow with the crossings."""
    covered = np.zeros(STRIP_DETAIL + 2, dtype=bool)
    for lead in found:
        covered[1 + round(lead.start * STRIP_DETAIL) : 1 + round(lead.end * STRIP_DETAIL)] = True
    edges = np.flatnonzero(np.diff(covered)) / STRIP_DETAIL
    return np.repeat(edges, 2).tolist(), [base, tip, tip, base] * (len(edges) // 2)


def _forest(title: str, caption: str, axis: str, rows: Sequence[Row], *, zero: bool = False) -> Chart:
    ends = [end for row in rows for end in row[1:4] if math.isfinite(end)] + [0.0] * zero
    low, high = min(ends, default=0), max(ends, default=0)
    room = 0.06 * (high - low) or 0.05 * abs(high) or 0.05
    data = [theme.line([0, 0], [-0.7, len(rows)], theme.MUTED, width=1)] if zero else []
    for y, row in enumerate(rows):
        if math.isfinite(row.low) and math.isfinite(row.high):
            data.append(theme.line([row.low, row.high], [y, y], row.colour, width=3))
        if math.isfinite(row.value):
            fill = row.colour if row.solid else theme.PAGE
            marker = {"size": 11, "color": fill, "line": {"color": row.colour, "width": 2}}
            data.append(theme.trace([row.value], [y], "markers", marker=marker))
    layout = _row_layout(
        theme.axis(axis, range=[low - room, high + room], nticks=7), [row.label for row in rows]
    )
    return Chart(title, caption, data, layout, FRAME + ROW * max(len(rows), 2))


def value_chart(
    metric: Metric, values: Mapping[str, float], found: Mapping[str, Interval], places: Places
) -> Chart:
    rows = [
        Row(
            f"{theme.literal(name, NAME)}  <b>{formatting.metric_value(metric, value)}</b>",
            value,
            found[name].low,
            found[name].high,
            theme.series(places[name]),
        )
        for name, value in values.items()
    ]
    caption = "Bars are 95% intervals. They may overlap even where the gap is real."
    if not any(found.values()):
        caption = f"There is no interval: {next(iter(found.values())).reason}."
    way = {"higher": "higher is better", "lower": "lower is better"}.get(
        metric.direction, "nearer 0 is better"
    )
    return _forest(f"{metric.name} of each model", caption, f"{metric.name} ({way})", rows)


def gap_chart(metric: Metric, tests: Sequence[Comparison], places: Places) -> Chart:
    rows = [
        Row(
            f"{theme.literal(test.a, PAIRED_NAME)} − {theme.literal(test.b, PAIRED_NAME)}  "
            f"<b>{signed(metric, test.difference)}</b>",
            test.difference,
            test.low,
            test.high,
            theme.series(places[test.winner]) if test.winner else theme.MUTED,
            solid=bool(test.winner),
        )
        for test in tests
    ]
    caption = "A filled dot is a real gap, in the better model's colour. A hollow one could be chance."
    if len(places) > 2:
        caption += " The dots allow for testing many pairs; the bars do not."
    return _forest("The gap, on the same rows", caption, f"Difference in {metric.name}", rows, zero=True)
