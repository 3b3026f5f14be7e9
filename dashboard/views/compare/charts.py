"""Charts of several models: their curves, the leader at each recall, and their values and differences."""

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
from dashboard.display.export import CI_HEADERS, rows_to_columns
from dashboard.display.formatting import signed
from dashboard.display.theme import Figure
from dashboard.evaluation.comparisons import Comparison
from dashboard.settings.derived import CALIBRATED, EXPECTED_SAVING, source_name
from metrics.catalogue import Metric
from metrics.uncertainty import DominanceRange, Interval

NAME_LENGTH, PAIRED_NAME_LENGTH = 22, 18
"""The maximum length of a model's name in a chart, alone and beside another name."""
ROW_HEIGHT, COMPACT_ROW_HEIGHT, MARGIN_HEIGHT = 46, 28, 58
"""Heights in pixels: a row with its label above it, a row with its label beside it, and the margins."""
STRIP_RESOLUTION, STRIP_CHARACTERS = 400, 34

ModelIndices = Mapping[str, int]
"""Each model's index, by name, which determines its colour and dash pattern."""


class ForestRow(NamedTuple):
    """A labelled point with its confidence interval."""

    label: str
    value: float
    low: float
    high: float
    colour: str


def _short_name(name: str, length: int) -> str:
    """Clip a model's name, and keep an ending that tells a derived model from its source."""
    source = source_name(name)
    ending = name.removeprefix(source).replace(CALIBRATED, " (cal.)").replace(EXPECTED_SAVING, " (saving)")
    return (
        theme.escape_for_plotly(name)
        if len(name) <= length
        else theme.escape_for_plotly(source, length) + ending
    )


def overlaid_curves(
    by_model: Mapping[str, Curves],
    areas: Mapping[str, str],
    indices: ModelIndices,
    bands: Sequence[Sequence[Figure]] = ((), ()),
) -> tuple[Chart, Chart]:
    """Return the ROC chart and the precision-recall chart. Every model must have both curves."""
    roc, pr = (
        [*curves.roc_guides(), *bands[0]],
        [*curves.pr_guides(next(iter(by_model.values())).prevalence), *bands[1]],
    )
    roc_points, pr_points = [], []
    for name, model_curves in by_model.items():
        colour, label = theme.series(indices[name]), _short_name(name, NAME_LENGTH)
        style = {"name": label, "style": theme.dash(indices[name]), "width": 2}
        roc += curves.roc_line(model_curves, colour, **style | {"name": f"{label}, AUC {areas[name]}"})
        pr += curves.pr_line(model_curves, colour, **style)
        tip = {"hoverinfo": "text", "hovertext": f"{label}: BEP {formatting.number(model_curves.bep)}"}
        roc_points.append(theme.bep_marker(model_curves.bep_fpr, model_curves.bep, colour=colour) | tip)
        pr_points.append(theme.bep_marker(model_curves.bep, model_curves.bep, colour=colour) | tip)
    # A saved figure has no caption, so its legend must say what the diamonds are.
    roc_points.append(
        theme.bep_marker(math.nan, math.nan, colour=theme.MUTED)
        | {"name": "Break-even point", "showlegend": True, "mode": "markers", "meta": "legend"}
    )
    if bands[0]:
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
    roc_layout["legend"]["font"]["size"] = 11 if bands[0] else 13
    diamonds = "Each diamond is a model's break-even point (BEP)."
    return (
        Chart("ROC curves", "A higher curve means a better ranking.", roc + roc_points, roc_layout, None),
        curves.square_chart("Precision-recall curves", diamonds, pr + pr_points, curves.PR_AXES),
    )


def _row_layout(x: Figure, labels: Sequence[str]) -> Figure:
    """Put each row's label above it, so that a long name does not narrow the plot."""
    position = {"x": 0, "xref": "paper", "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    style = {"font": {"color": theme.INK, "size": 13}, "bgcolor": theme.PAGE, "borderpad": 0}
    return theme.layout(
        x,
        theme.bare_axis(len(labels) - 0.55, -0.7),
        margin={"l": 8, "r": 8, "t": 4, "b": 44},
        annotations=[{"text": label, "y": y - 0.13, **position, **style} for y, label in enumerate(labels)],
    )


def lead_chart(pairs: Mapping[tuple[str, str], Sequence[DominanceRange]], indices: ModelIndices) -> Chart:
    """Draw a strip for each pair of models, coloured by the one that leads at each recall."""
    data: list[Figure] = []
    for row, (names, leads) in enumerate(pairs.items()):
        top, bottom = row - 0.12, row + 0.34
        data.append(theme.box(0, 1, bottom, top, theme.SURFACE))
        for first, name in zip((True, False), names, strict=True):
            model_leads = [lead for lead in leads if lead.first == first]
            x, y = _outline(model_leads, bottom, top)
            data.append(theme.trace(x, y, "none", fill="toself", fillcolor=theme.series(indices[name])))
            start, end, _ = max(model_leads, key=lambda lead: lead.end - lead.start, default=(0, 0, first))
            if (characters := int((end - start) * STRIP_CHARACTERS)) >= min(len(name), 6):
                label = f"<b>{theme.escape_for_plotly(name, characters)}</b>"
                data.append(
                    theme.text_labels([(start + end) / 2], [(top + bottom) / 2], [label], colour=theme.PAGE)
                )
    labels = [" vs. ".join(_short_name(name, PAIRED_NAME_LENGTH) for name in names) for names in pairs]
    layout = _row_layout(theme.unit_axis("Recall", range=[0, 1], showgrid=False), labels)
    records = [
        (*names, names[not lead.first], lead.start, lead.end)
        for names in pairs
        for lead in pairs[names][:STRIP_RESOLUTION]
    ]
    numbers = rows_to_columns(("Model", "Other model", "Leading model", "From recall", "To recall"), records)
    caption = "The colour shows which model has fewer false positives at each recall."
    return Chart(
        "Leading model by recall",
        caption,
        data,
        layout,
        MARGIN_HEIGHT + 42 * len(pairs),
        export_columns=numbers,
    )


def _outline(leads: Sequence[DominanceRange], base: float, tip: float) -> tuple[list[float], list[float]]:
    """Trace one outline around all the leads, on a fixed grid so that many crossings do not enlarge it."""
    covered = np.zeros(STRIP_RESOLUTION + 2, dtype=bool)
    for lead in leads:
        covered[1 + round(lead.start * STRIP_RESOLUTION) : 1 + round(lead.end * STRIP_RESOLUTION)] = True
    edges = np.flatnonzero(np.diff(covered)) / STRIP_RESOLUTION
    return np.repeat(edges, 2).tolist(), [base, tip, tip, base] * (len(edges) // 2)


def _forest_plot(title: str, caption: str, axis: str, rows: Sequence[ForestRow]) -> Chart:
    ends = [end for row in rows for end in row[1:4] if math.isfinite(end)]
    low, high = min(ends, default=0), max(ends, default=0)
    padding = 0.06 * (high - low) or 0.05 * abs(high) or 0.05
    data = []
    for y, row in enumerate(rows):
        if math.isfinite(row.low) and math.isfinite(row.high):
            data.append(theme.line([row.low, row.high], [y, y], row.colour, width=3))
        if math.isfinite(row.value):
            marker = {"size": 13, "color": row.colour}
            data.append(theme.trace([row.value], [y], "markers", marker=marker))
    layout = _row_layout(
        theme.axis(axis, range=[low - padding, high + padding], nticks=7), [row.label for row in rows]
    )
    return Chart(title, caption, data, layout, MARGIN_HEIGHT + ROW_HEIGHT * max(len(rows), 2))


def value_chart(
    metric: Metric, values: Mapping[str, float], intervals: Mapping[str, Interval], indices: ModelIndices
) -> Chart:
    rows = [
        ForestRow(
            f"{_short_name(name, NAME_LENGTH)}  <b>{formatting.metric_value(metric, value)}</b>",
            value,
            intervals[name].low,
            intervals[name].high,
            theme.series(indices[name]),
        )
        for name, value in values.items()
    ]
    caption = "Bars are 95% CIs. They can overlap even if the paired difference is significant."
    if not any(intervals.values()):
        caption = f"There is no confidence interval: {next(iter(intervals.values())).reason}."
    chart = _forest_plot(
        f"{metric.name} of each model", caption, f"{metric.name} ({formatting.direction_hint(metric)})", rows
    )
    records = [(name, *row[1:4]) for name, row in zip(values, rows, strict=True)]
    return replace(chart, export_columns=rows_to_columns(("Model", metric.name, *CI_HEADERS), records))


def difference_chart(
    metric: Metric,
    values: Mapping[str, float],
    reference: str,
    tests: Mapping[str, Comparison],
    indices: ModelIndices,
) -> Chart:
    """Plot each model's paired difference from the reference, best model first."""
    tolerance = max((test.tolerance for test in tests.values()), default=0)
    ends = [
        end for test in tests.values() for end in (test.low, test.difference, test.high) if math.isfinite(end)
    ]
    low, high = min([-tolerance, *ends]), max([tolerance, *ends])
    padding, top, bottom = 0.05 * (high - low) or 0.05, -0.6, len(values) - 0.4
    data = [
        theme.box(-tolerance, tolerance, top, bottom, theme.faded(theme.MUTED, 0.13)),
        theme.line([0, 0], [top, bottom], theme.MUTED, width=1),
    ]
    for y, name in enumerate(values):
        colour, test = theme.series(indices[name]), tests.get(name)
        tip = f"<b>{theme.escape_for_plotly(name, 60)}</b>"
        if test and not test.reason:
            data.append(theme.line([test.low, test.high], [y, y], colour, width=3))
            tip += f"<br>{signed(metric, test.difference)} (95% CI {test.interval_text})"
        marker = {
            "size": 11,
            "symbol": "circle" if test else "diamond",
            "color": colour if not test or test.winner else theme.PAGE,
            "line": {"color": colour, "width": 2},
        }
        tip += f"<br>{theme.escape_for_plotly(test.summary_text)}" if test else ""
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
        f"{_short_name(name, PAIRED_NAME_LENGTH)}  <b>{formatting.metric_value(metric, value)}</b>"
        for name, value in values.items()
    ]
    x = theme.axis(
        f"Difference in {metric.name} ({formatting.direction_hint(metric)})",
        range=[low - padding, high + padding],
        nticks=7,
        showgrid=False,
    )
    caption = (
        "Bars are 95% CIs, and the grey band is the tolerance. A filled dot is statistically significant."
    )
    if len(indices) > 2:
        caption = (
            "Bars are uncorrected 95% CIs, and the grey band is the tolerance. "
            "A filled dot is statistically significant after correction for multiple comparisons."
        )
    layout = theme.layout(x, theme.names_axis(labels))
    differences = {name: (test.difference, test.low, test.high, test.p) for name, test in tests.items()}
    records = [(name, value, *differences.get(name, (0, None, None, None))) for name, value in values.items()]
    numbers = rows_to_columns(
        ("Model", metric.name, f"Difference from {reference}", *CI_HEADERS, "p"), records
    )
    height = MARGIN_HEIGHT + max(2 * ROW_HEIGHT, COMPACT_ROW_HEIGHT * len(values))
    return Chart(
        f"Paired difference from {phrases.clipped(reference, 40)}",
        caption,
        data,
        layout,
        height,
        export_columns=numbers,
    )
