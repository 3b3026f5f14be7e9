"""The closing charts that several tasks' stories share. None of them shows a single row."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Cell, Chart, Drawn, Grid, Grip, Slot, Table
from dashboard.evaluation import Evaluation
from dashboard.evaluation.story import Slider
from dashboard.phrases import capitalised
from dashboard.tasks.common.class_curves import MICRO, class_curve_charts, legend_cell
from dashboard.tasks.common.classes import largest_classes
from metrics.class_counts import ClassCounts


def class_curves(evaluation: Evaluation, counts: ClassCounts) -> list[Drawn]:
    if not evaluation.has_scores:
        return []
    shown = largest_classes(evaluation, counts)
    rows: list[list[Cell | str]] = [
        [legend_cell(evaluation.classes[i], n), formatting.count(counts[i].positives)]
        for n, i in enumerate(shown)
    ]
    legend = Table(
        ["Curve", capitalised(evaluation.wording.rows)],
        [*rows, [Cell(MICRO, colour=theme.INK), ""]],
        "One curve for each",
    )
    return [Grid([legend, *class_curve_charts(evaluation, shown)], least=250)]


def share_curve(
    rows: str, title: str, slider: Slider, share: Callable[[float], float], caption: str
) -> Chart:
    """A share of the rows along the dial. Its point follows the slots `x_dial` and `x_share`."""
    x, y = Slot("x_dial"), Slot("x_share")
    shares = np.round([share(value) for value in slider.values], 4)
    curve = theme.line(
        slider.values, shares, theme.ACCENT, fill="tozeroy", fillcolor=theme.faded(theme.ACCENT, 0.08)
    )
    across = theme.axis(
        theme.literal(slider.label), range=[slider.values[0], slider.values[-1]], tickformat=",~r"
    )
    layout = theme.layout(
        across, theme.axis(theme.literal(f"Share of the {rows}"), range=[0, 1.04], tickformat=".0%")
    )
    return Chart(title, caption, [curve, theme.handle(x, y)], layout, 300, Grip(x=x))


def with_axis_titles(chart: Chart, across: str, up: str) -> Chart:
    titles = {"xaxis": across, "yaxis": up}
    axes = {
        name: chart.layout[name] | {"title": theme.axis(theme.literal(titles[name]))["title"]}
        for name in titles
    }
    return replace(chart, layout={**chart.layout, **axes})
