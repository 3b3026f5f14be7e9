"""Several models in one picture: their curves, who is ahead where, and their values and gaps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart
from dashboard.display.charts import curves
from dashboard.display.charts.curves import Curves
from dashboard.display.export import ENDS, by_header
from dashboard.display.formatting import signed
from dashboard.display.theme import Figure
from dashboard.evaluation.comparisons import Comparison
from metrics.catalogue import Metric
from metrics.uncertainty import Interval, Lead

NAME, PAIRED_NAME = 22, 18
"""The most characters of a model's name that a chart shows, alone and beside another."""
ROW, RANKED_ROW, FRAME = 46, 28, 58
"""Pixels for each row of a chart, with its label above it or beside it, and for its axis and margins."""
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


def overlaid(
    by_model: Mapping[str, Curves],
    areas: Mapping[str, str],
    places: Places,
    under: Sequence[Sequence[Figure]] = ((), ()),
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
        roc += curves.roc_line(each, colour, **style | {"name": f"{label}, AUC {areas[name]}"})
        pr += curves.pr_line(each, colour, **style)
        tip = {"hoverinfo": "text", "hovertext": f"{label}: BEP {formatting.number(each.bep)}"}
        roc_points.append(theme.bep_marker(each.bep_fpr, each.bep, colour=colour) | tip)
        pr_points.append(theme.bep_marker(each.bep, each.bep, colour=colour) | tip)
    # A saved figure has no caption, so its legend must say what the diamonds are.
    roc_points.append(
        theme.bep_marker(math.nan, math.nan, colour=theme.MUTED)
        | {"name": "Break-even point", "showlegend": True, "mode": "markers", "meta": "legend"}
    )
    if under[0]:
        shade = {"size": 12, "symbol": "square", "color": theme.faded(theme.MUTED, 0.3)}
        roc_points.append(
            theme.trace(
                [math.nan],
                [math.nan],
                "markers",
                marker=shade,
                name="Bands and brackets: 95% CI",
                meta="legend",
            )
        )
    # The corner under the chance line is empty, so one legend there serves both charts.
    roc_layout: Figure = curves.square_layout(curves.ROC_AXES) | {"showlegend": len(by_model) <= theme.SERIES}
    roc_layout["legend"] |= {"orientation": "v", "x": 0.99, "xanchor": "right", "y": 0.02, "tracegroupgap": 0}
    roc_layout["legend"]["bgcolor"] = theme.faded(theme.PAGE, 0.8)
    roc_layout["legend"]["font"]["size"] = 11 if under[0] else 13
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
    lines = [
        (*names, names[not lead.first], lead.start, lead.end)
        for names in pairs
        for lead in pairs[names][:STRIP_DETAIL]
    ]
    numbers = by_header(("Model", "Other model", "Ahead", "From recall", "To recall"), lines)
    caption = "Who raises fewer false alarms at each recall."
    return Chart("Who is ahead", caption, data, layout, FRAME + 42 * len(pairs), numbers=numbers)


def _outline(found: Sequence[Lead], base: float, tip: float) -> tuple[list[float], list[float]]:
    """One outline over all the leads, on a grid, so that its size does not grow with the crossings."""
    covered = np.zeros(STRIP_DETAIL + 2, dtype=bool)
    for lead in found:
        covered[1 + round(lead.start * STRIP_DETAIL) : 1 + round(lead.end * STRIP_DETAIL)] = True
    edges = np.flatnonzero(np.diff(covered)) / STRIP_DETAIL
    return np.repeat(edges, 2).tolist(), [base, tip, tip, base] * (len(edges) // 2)


def _forest(title: str, caption: str, axis: str, rows: Sequence[Row]) -> Chart:
    ends = [end for row in rows for end in row[1:4] if math.isfinite(end)]
    low, high = min(ends, default=0), max(ends, default=0)
    room = 0.06 * (high - low) or 0.05 * abs(high) or 0.05
    data = []
    for y, row in enumerate(rows):
        if math.isfinite(row.low) and math.isfinite(row.high):
            data.append(theme.line([row.low, row.high], [y, y], row.colour, width=3))
        if math.isfinite(row.value):
            marker = {"size": 13, "color": row.colour}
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
    chart = _forest(
        f"{metric.name} of each model", caption, f"{metric.name} ({formatting.which_is_better(metric)})", rows
    )
    lines = [(name, *row[1:4]) for name, row in zip(values, rows, strict=True)]
    return replace(chart, numbers=by_header(("Model", metric.name, *ENDS), lines))


def ranked_chart(
    metric: Metric,
    values: Mapping[str, float],
    reference: str,
    tests: Mapping[str, Comparison],
    places: Places,
) -> Chart:
    """A line for each model, the best first: its gap to the reference, on the same rows."""
    size = max((test.size for test in tests.values()), default=0)
    ends = [
        end for test in tests.values() for end in (test.low, test.difference, test.high) if math.isfinite(end)
    ]
    low, high = min([-size, *ends]), max([size, *ends])
    room, top, bottom = 0.05 * (high - low) or 0.05, -0.6, len(values) - 0.4
    data = [
        theme.box(-size, size, top, bottom, theme.faded(theme.MUTED, 0.13)),
        theme.line([0, 0], [top, bottom], theme.MUTED, width=1),
    ]
    for y, name in enumerate(values):
        colour, test = theme.series(places[name]), tests.get(name)
        tip = f"<b>{theme.literal(name, 60)}</b>"
        if test and not test.reason:
            data.append(theme.line([test.low, test.high], [y, y], colour, width=3))
            tip += f"<br>{signed(metric, test.difference)} ({test.interval_text})"
        marker = {
            "size": 11,
            "symbol": "circle" if test else "diamond",
            "color": colour if not test or test.winner else theme.PAGE,
            "line": {"color": colour, "width": 2},
        }
        tip += f"<br>{theme.literal(test.in_words)}" if test else ""
        data.append(
            theme.trace(
                [test.difference if test else 0],
                [y],
                "markers",
                marker=marker,
                hovertext=tip,
                hoverinfo="text",
            )
        )
    labels = [
        f"{theme.literal(name, PAIRED_NAME)}  <b>{formatting.metric_value(metric, value)}</b>"
        for name, value in values.items()
    ]
    x = theme.axis(
        f"Gap in {metric.name} ({formatting.which_is_better(metric)})",
        range=[low - room, high + room],
        nticks=7,
        showgrid=False,
    )
    caption = (
        "Bars are 95% intervals. A filled dot is beyond chance. A gap in the grey is too small to matter."
    )
    if len(places) > 2:
        caption += " The dots allow for testing many pairs; the bars do not."
    layout = theme.layout(x, theme.names_axis(labels))
    gaps = {name: (test.difference, test.low, test.high, test.p) for name, test in tests.items()}
    lines = [(name, value, *gaps.get(name, (0, None, None, None))) for name, value in values.items()]
    numbers = by_header(("Model", metric.name, f"Gap to {reference}", *ENDS, "p"), lines)
    height = FRAME + max(2 * ROW, RANKED_ROW * len(values))
    return Chart(
        f"Against {phrases.clipped(reference, 40)}, on the same rows",
        caption,
        data,
        layout,
        height,
        numbers=numbers,
    )
