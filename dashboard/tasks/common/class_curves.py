"""ROC and precision-recall curves of many classes on one pair of charts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.blocks import Cell, Chart
from dashboard.display.charts import curves
from dashboard.display.charts.curves import Curves
from dashboard.display.theme import Figure
from dashboard.evaluation import Evaluation, cached
from dashboard.tasks.common.classes import nouns
from dashboard.tasks.common.tiles import Reader
from metrics.class_rankings import ClassRankings
from metrics.counts import Counts, fpr, precision, recall
from metrics.ranking import Ranking, break_even

MICRO = "Micro average"
MOST_IN_GREY = 100
FINE_ENOUGH = 20_000


def _curves(ranking: Ranking, detail: int) -> Curves:
    """A long ranking is first cut down to some of its points, which are densest at the top."""
    size = len(ranking.thresholds)
    if size <= 2 * FINE_ENOUGH:
        return Curves.of(ranking, detail)
    at_bep = np.searchsorted(-ranking.thresholds, -np.nan_to_num(break_even(ranking).threshold))
    along = np.append(np.geomspace(1, size, FINE_ENOUGH) - 1, np.linspace(0, size - 1, FINE_ENOUGH))
    kept = np.unique(np.append(along, [at_bep - 1, at_bep]).round().clip(0, size - 1).astype(np.int64))
    return Curves.of(Ranking(ranking.thresholds[kept], ranking.tp[kept], ranking.fp[kept]), detail)


@cached
def _class_curves(evaluation: Evaluation, shown: tuple[int, ...]) -> dict[int, Curves]:
    rankings = evaluation.summary(ClassRankings).outlines
    drawn = range(len(rankings)) if len(rankings) <= MOST_IN_GREY else shown
    return {i: _curves(rankings[i], 250 if i in shown else 25) for i in drawn}


@cached
def _micro_curves(evaluation: Evaluation) -> Curves:
    return _curves(evaluation.summary(ClassRankings).micro_outline, 300)


def legend_cell(name: str, place: int) -> Cell:
    """A class's name with the colour of its curve. The colours run out, so later curves are dashed."""
    text = phrases.clipped(name, 20) + (" (dashed)" if place >= theme.SERIES else "")
    return Cell(text, colour=theme.series(place), hint=name)


def points_frame(counts: Sequence[Counts]) -> dict[str, Any]:
    """The slots that place a point on each class's curves."""
    places = {"x_fpr": fpr, "x_recall": recall, "x_precision": precision}
    return {slot: [round(metric(each), 4) for each in counts] for slot, metric in places.items()}


def _diamond(x: float, y: float, name: str, colour: str) -> Figure:
    tip = f"BEP {formatting.number(y)}<extra>{name}</extra>"
    marker = theme.bep_marker(x, y, colour=colour) | {"hovertemplate": tip}
    del marker["hoverinfo"]
    return marker


def class_curve_charts(
    evaluation: Evaluation, shown: tuple[int, ...], at: Reader | None = None
) -> tuple[Chart, Chart]:
    """The classes `shown` are in colour. With `at`, which reads `points_frame`, each has a point on it."""
    found = _class_curves(evaluation, shown)
    names = {i: theme.literal(evaluation.classes[i], 40) for i in found}
    roc, pr = curves.roc_guides(), curves.pr_guides(None)
    for i in sorted(found.keys() - shown):
        roc += curves.roc_line(found[i], theme.faded(theme.TN, 0.35), width=1, name=names[i])
        pr += curves.pr_line(found[i], theme.faded(theme.TN, 0.35), width=1, name=names[i])
    coloured = [
        (found[i], names[i], theme.series(place), 1.6, theme.dash(place // theme.SERIES))
        for place, i in enumerate(shown)
    ]
    coloured.append((_micro_curves(evaluation), MICRO, theme.INK, 2.75, "solid"))
    for each, name, colour, width, style in coloured:
        roc += curves.roc_line(each, colour, width=width, style=style, name=name)
        pr += curves.pr_line(each, colour, width=width, style=style, name=name)
    roc += [_diamond(each.bep_fpr, each.bep, name, colour) for each, name, colour, *_ in coloured if each.roc]
    pr += [_diamond(each.bep, each.bep, name, colour) for each, name, colour, *_ in coloured if each.pr]
    if at:
        ring = {
            "size": 10,
            "color": theme.PAGE,
            "line": {"color": [each[2] for each in coloured], "width": 2.5},
        }
        point = {"marker": ring, "cliponaxis": False, "meta": "handle"}
        roc.append(theme.trace(at("x_fpr"), at("x_recall"), "markers", **point))
        pr.append(theme.trace(at("x_recall"), at("x_precision"), "markers", **point))
    one = nouns(evaluation)[0]
    roc_caption = f"A ring is where each {one} stands now." if at else f"Each {one} against the rest."
    pr_caption = "A diamond is a break-even point (BEP)."
    return (
        curves.square_chart("ROC curves", f"{roc_caption} Top left is best.", roc, curves.ROC_AXES),
        curves.square_chart("Precision-recall curves", pr_caption, pr, curves.PR_AXES),
    )


def zoomed(roc: Chart, pr: Chart, lowest_bep: float) -> tuple[Chart, Chart]:
    """The two charts around the corner that a good model's curves crowd into."""
    side = min(1.05 - lowest_bep, 0.5)
    top, left = [1 - side, 1 + side / 50], [-side / 150, side / 3]

    def within(chart: Chart, axes: tuple[str, str], across: list[float]) -> Chart:
        x, y = (
            theme.axis(name, range=ends, nticks=6) for name, ends in zip(axes, (across, top), strict=True)
        )
        return replace(chart, layout=theme.layout(x, y))

    return within(roc, curves.ROC_AXES, left), within(pr, curves.PR_AXES, top)
