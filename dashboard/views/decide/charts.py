"""The charts of the Decide page."""

import math
from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart, DragTarget, Slot
from dashboard.display.charts import curves
from dashboard.display.charts.curves import Curves
from dashboard.display.charts.scores import HANDLE, Scale, track_layout
from dashboard.display.theme import Figure
from dashboard.evaluation.money import CostSummary
from metrics import counts as rates
from metrics.counts import Counts
from metrics.gains import Gains

REWEIGHTED_COLOUR = theme.series(1)
CHART_WIDTH_PIXELS = 800
HISTOGRAM_BINS = 30


def cost_chart(
    summary: CostSummary, scale: Scale, thresholds: Sequence[float], recommended: tuple[float, float] | None
) -> Chart:
    """Plot the total against the threshold, with both baselines. The marker follows the slot `x_total`.

    `recommended` is a threshold and its total cost, which may be for another review band than the curve's.
    """
    sign = summary.sign
    starred = [] if recommended is None else [min(max(recommended[0], thresholds[0]), thresholds[-1])]
    star_totals = [] if recommended is None else [sign * recommended[1]]

    def total_at(threshold: float) -> float:
        return sign * summary.total(threshold)

    def label(name: str, amount: float) -> list[str]:
        return [f"{name} <b>{theme.escape_for_plotly(summary.format_money(amount))}</b>"]

    by_pixel = {round(scale.place(threshold) * CHART_WIDTH_PIXELS): threshold for threshold in thresholds}
    plotted = sorted({*by_pixel.values(), thresholds[0], *starred})
    totals = [total_at(threshold) for threshold in plotted]
    flag_none, flag_all = (sign * total for total in summary.baselines.values())
    shown = [*totals, *star_totals, flag_all, flag_none]
    if summary.review_from is not None:  # Leave room for the marker as the band widens.
        shown.append(sign * summary.ledger.with_review(math.inf, -math.inf, 0.0))
    low, high = min(shown), max(shown)
    padding = 0.22 * (high - low) or 1.0
    # The labels of the baselines and of the optimum go on opposite sides, so that they cannot overlap.
    if summary.has_gains:
        worse_side, better_side, worst = "bottom", "top", low
        caption = "Gains minus costs at each threshold: higher is better."
    else:
        worse_side, better_side, worst = "top", "bottom", high
        caption = "Total cost at each threshold: lower is better."
    levels = (worst if abs(level - worst) < 1.5 * padding else level for level in (flag_all, flag_none))
    left_y, right_y = (level + sign * padding / 5 for level in levels)
    curve = theme.line(np.round([scale.place(threshold) for threshold in plotted], 5), totals, theme.ACCENT)
    curve["line"]["shape"] = "vh" if len(plotted) < 100 else "linear"
    data = [
        *(theme.reference_line([0, 1], [level] * 2) for level in (flag_all, flag_none)),
        curve,
        theme.text_labels([0], [left_y], label("flag all", flag_all), at=f"{worse_side} right"),
        theme.text_labels([1], [right_y], label("flag none", flag_none), at=f"{worse_side} left"),
        *(
            theme.trace(
                [x],
                [total],
                "markers+text",
                marker={"symbol": "star", "size": 13, "color": theme.GOOD},
                text=label("recommended", total),
                textposition=f"{better_side} {'right' if x < 0.6 else 'left'}",
                textfont={"color": theme.GOOD, "size": 12},
                cliponaxis=False,
            )
            for x, total in zip(map(scale.place, starred), star_totals, strict=True)
        ),
        theme.line([HANDLE, HANDLE], [low - padding, high + padding], theme.INK, width=1.5, meta="threshold"),
        theme.handle(HANDLE, Slot("x_total")),
    ]
    return Chart(
        f"{summary.name} by threshold",
        caption,
        data,
        track_layout(scale, theme.bare_axis(low - padding, high + padding)),
        150,
        DragTarget(x=HANDLE),
        export_columns={"Threshold": plotted, summary.name: totals},
    )


def rules_chart(model_curves: Curves, points: Sequence[Counts]) -> Chart:
    """Plot numbered points on the precision-recall curve, with the line that the knee is measured from."""
    max_precision = model_curves.pr[1].max() if model_curves.pr else 1.0
    markers = [
        theme.trace(
            [rates.recall(counts)],
            [rates.precision(counts)],
            "markers+text",
            marker={"size": 17, "color": theme.INK, "line": {"color": theme.PAGE, "width": 1}},
            text=[str(number)],
            textfont={"color": theme.PAGE, "size": 11},
            cliponaxis=False,
        )
        for number, counts in enumerate(points, 1)
    ]
    chord = theme.reference_line([0, 1], [max_precision, model_curves.prevalence])
    data = [chord, *curves.pr_line(model_curves), *markers]
    caption = "The knee is the point furthest above the dotted line."
    return curves.square_chart("Precision-recall curve", caption, data, curves.PR_AXES)


def bootstrap_chart(thresholds: np.ndarray, low: float, high: float, chosen: float) -> Chart:
    """Plot a histogram of the finite thresholds that the rule chose on the resamples."""
    values = [*thresholds.tolist(), chosen]
    first, last = min(values), max(values)
    padding = (last - first) / (2 * HISTOGRAM_BINS) or abs(first) / 10 or 0.1
    edges = np.linspace(first - padding, last + padding, HISTOGRAM_BINS + 2)
    heights = np.histogram(thresholds, edges)[0]
    top = 1.15 * max(heights.max(), 1)
    data = [
        theme.box(max(low, edges[0]), min(high, edges[-1]), 0, top, theme.faded(theme.ACCENT, 0.1)),
        {
            "type": "bar",
            "x": (edges[1:] + edges[:-1]) / 2,
            "y": heights,
            "marker": {"color": theme.faded(theme.ACCENT, 0.75)},
            "hovertemplate": "%{y} resamples near %{x:.4g}<extra></extra>",
        },
        theme.line([chosen] * 2, [0, top], theme.INK, width=1.5),
        theme.text_labels([chosen], [top], ["full data"], colour=theme.INK, at="top center"),
    ]
    x_axis = theme.axis("Threshold", range=[edges[0], edges[-1]], showgrid=False)
    layout = theme.layout(x_axis, theme.axis("Resamples", range=[0, top * 1.05]), bargap=0.08)
    caption = "The shaded range contains the middle 90% of thresholds. Narrower is more stable."
    return Chart("Bootstrap distribution of the threshold", caption, data, layout, 250)


def prevalence_charts(
    observed: Curves, reweighted: Curves, counts: Counts, new_counts: Counts
) -> list[Chart]:
    """Plot the PR and ROC curves at the observed prevalence and at another, marking the threshold on each."""
    name = f"At {format_prevalence(reweighted.prevalence)}"

    def markers(x: Sequence[float], y: Sequence[float]) -> list[Figure]:
        return [theme.handle(*point) for point in zip(x, y, (theme.ACCENT, REWEIGHTED_COLOUR), strict=True)]

    recalls = [rates.recall(counts), rates.recall(new_counts)]
    pr = [
        theme.reference_line([0, 1], [0, 1], theme.BEP),
        *curves.pr_line(observed, name="This data"),
        *curves.pr_line(reweighted, REWEIGHTED_COLOUR, name=name, style="dash"),
        *(theme.bep_marker(bep, bep) for bep in (observed.bep, reweighted.bep)),
        *markers(recalls, [rates.precision(counts), rates.precision(new_counts)]),
    ]
    roc = [
        *curves.roc_guides(),
        *curves.roc_line(observed, name="This data"),
        *curves.roc_line(reweighted, REWEIGHTED_COLOUR, name=name, style="dash"),
        *markers([rates.fpr(counts), rates.fpr(new_counts)], recalls),
    ]
    pr_caption = "Circles mark the threshold, and diamonds mark the BEP."
    roc_caption = "Each axis is a rate within one class, so prevalence has no effect."
    return [
        curves.square_chart(
            "The precision-recall curve changes", pr_caption, pr, curves.PR_AXES, legend=True
        ),
        curves.square_chart("The ROC curve is unchanged", roc_caption, roc, curves.ROC_AXES, legend=True),
    ]


def format_prevalence(share: float) -> str:
    """Format a prevalence with three significant digits, without ever rounding it up to 100%."""
    return formatting.percent(share, 1) if share > 0.99 else f"{float(f'{100 * share:.3g}'):.12g}%"


def gains_charts(gains: Gains, counts: Counts) -> list[Chart]:
    """Plot the cumulative gains and lift curves, marking the threshold on each."""
    prevalence, flag_rate, recall = rates.prevalence(counts), rates.flag_rate(counts), rates.recall(counts)
    shares = gains.flagged.round(5)
    ticks = {"ticktext": ["0", "25%", "50%", "75%", "100%"]}
    x_axis = theme.unit_axis("Share of rows flagged", range=[-0.02, 1.05], **ticks)
    gains_hover = "The top %{x:.1%} contain %{y:.1%} of the positives<extra></extra>"
    gains_data = [
        theme.reference_line([0, 1], [0, 1], name="Chance"),
        theme.line([0, prevalence, 1], [0, 1, 1], theme.GOOD, width=1, style="dash", name="Perfect"),
        theme.line(
            np.append(0, shares), np.append(0, gains.recall.round(4)), theme.ACCENT, hovertemplate=gains_hover
        ),
        theme.handle(flag_rate, recall),
    ]
    lift_hover = "Lift is %{y:.2f} in the top %{x:.1%}<extra></extra>"
    lift_data = [
        theme.reference_line([0, 1], [1, 1], name="Chance"),
        theme.line(shares, gains.lift.round(3), theme.ACCENT, hovertemplate=lift_hover),
        *([theme.handle(flag_rate, recall / flag_rate)] if flag_rate else []),
    ]
    return [
        Chart(
            "Cumulative gains",
            "A steeper curve finds the positives in fewer rows. The circle marks the threshold.",
            gains_data,
            theme.layout(x_axis, theme.unit_axis("Positives captured", **ticks), legend=True),
            290,
        ),
        Chart(
            "Lift",
            "The precision of the flagged rows, divided by that of a random selection.",
            lift_data,
            theme.layout(x_axis, theme.axis("Lift", rangemode="tozero", ticksuffix="×"), legend=True),
            290,
        ),
    ]
