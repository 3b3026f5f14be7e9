"""The charts of the Decide page."""

from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart, Grip, Slot
from dashboard.display.charts import curves
from dashboard.display.charts.curves import Curves
from dashboard.display.charts.scores import HANDLE, Scale, track_layout
from dashboard.display.theme import Figure
from dashboard.evaluation.money import Bill
from metrics import counts as rates
from metrics.counts import Counts
from metrics.gains import Gains

WHAT_IF = theme.series(1)
PIXELS = 800
BARS = 30


def cost_chart(bill: Bill, scale: Scale, thresholds: Sequence[float], best: float, *, tuned: bool) -> Chart:
    """The total along the track, beside flagging nobody and everybody. Its dot follows the slot `x_total`."""
    sign, best = bill.sign, min(max(best, thresholds[0]), thresholds[-1])

    def total_at(threshold: float) -> float:
        return sign * bill.total(threshold)

    def said(name: str, amount: float) -> list[str]:
        return [f"{name} <b>{theme.literal(bill.money(amount))}</b>"]

    by_pixel = {round(scale.place(each) * PIXELS): each for each in thresholds}
    drawn = sorted({*by_pixel.values(), thresholds[0], best})
    places, totals = np.round([scale.place(each) for each in drawn], 5), [total_at(each) for each in drawn]
    nobody, everybody = (sign * total for total in bill.baselines.values())
    low, high = min(*totals, everybody, nobody), max(*totals, everybody, nobody)
    room = 0.22 * (high - low) or 1.0
    # The two baselines are named on the side away from the best point, which is named on the other.
    worse, better = ("top", "bottom") if sign > 0 else ("bottom", "top")
    outer = high if sign > 0 else low
    levels = (outer if abs(level - outer) < 1.5 * room else level for level in (everybody, nobody))
    left, right = (level + sign * room / 5 for level in levels)
    at = scale.place(best)
    lean = "right" if at < 0.6 else "left"
    curve = theme.line(places, totals, theme.ACCENT)
    curve["line"]["shape"] = "vh" if len(drawn) < 100 else "linear"
    data = [
        *(theme.guide([0, 1], [level] * 2) for level in (everybody, nobody)),
        curve,
        theme.words([0], [left], said("flag everybody", everybody), at=f"{worse} right"),
        theme.words([1], [right], said("flag nobody", nobody), at=f"{worse} left"),
        theme.trace(
            [at],
            [total_at(best)],
            "markers+text",
            marker={"symbol": "star", "size": 13, "color": theme.GOOD},
            text=said("tuned" if tuned else "lowest" if sign > 0 else "highest", total_at(best)),
            textposition=f"{better} {lean}",
            textfont={"color": theme.GOOD, "size": 12},
            cliponaxis=False,
        ),
        theme.line([HANDLE, HANDLE], [low - room, high + room], theme.INK, width=1.5, meta="threshold"),
        theme.handle(HANDLE, Slot("x_total")),
    ]
    caption = (
        "Total cost at each threshold: lower is better."
        if sign > 0
        else "Gains minus costs at each threshold: higher is better."
    )
    layout = track_layout(scale, theme.bare_axis(low - room, high + room))
    return Chart(
        f"{bill.name} by threshold",
        caption,
        data,
        layout,
        150,
        Grip(x=HANDLE),
        numbers={"Threshold": drawn, bill.name: totals},
    )


def rules_chart(drawn: Curves, points: Sequence[Counts]) -> Chart:
    """Numbered points on the precision-recall curve, with the line that the knee is measured from."""
    best = drawn.pr[1].max() if drawn.pr else 1.0
    marks = [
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
    data = [theme.guide([0, 1], [best, drawn.prevalence]), *curves.pr_line(drawn), *marks]
    caption = "The knee is furthest above the dotted line, from the best precision to the last."
    return curves.square_chart("Precision-recall curve", caption, data, curves.PR_AXES)


def spread_chart(thresholds: np.ndarray, low: float, high: float, chosen: float) -> Chart:
    """A histogram of the resamples' finite thresholds."""
    ends = [*thresholds.tolist(), chosen]
    first, last = min(ends), max(ends)
    pad = (last - first) / (2 * BARS) or abs(first) / 10 or 0.1
    edges = np.linspace(first - pad, last + pad, BARS + 2)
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
        theme.words([chosen], [top], ["all rows"], colour=theme.INK, at="top center"),
    ]
    x = theme.axis("Threshold", range=[edges[0], edges[-1]], showgrid=False)
    layout = theme.layout(x, theme.axis("Resamples", range=[0, top * 1.05]), bargap=0.08)
    caption = "The band holds the middle 90% of the choices. A narrow one is a steady rule."
    return Chart("Thresholds chosen on resamples", caption, data, layout, 250)


def what_if_charts(here: Curves, there: Curves, now: Counts, then: Counts) -> list[Chart]:
    """Both curves at the file's prevalence and at another, with the threshold's point on each."""
    name = f"At {share_text(there.prevalence)}"

    def dots(x: Sequence[float], y: Sequence[float]) -> list[Figure]:
        return [theme.handle(*point) for point in zip(x, y, (theme.ACCENT, WHAT_IF), strict=True)]

    recalls = [rates.recall(now), rates.recall(then)]
    pr = [
        theme.guide([0, 1], [0, 1], theme.BEP),
        *curves.pr_line(here, name="This file"),
        *curves.pr_line(there, WHAT_IF, name=name, style="dash"),
        *(theme.bep_marker(each.bep, each.bep) for each in (here, there)),
        *dots(recalls, [rates.precision(now), rates.precision(then)]),
    ]
    roc = [
        *curves.roc_guides(),
        *curves.roc_line(here, name="This file"),
        *curves.roc_line(there, WHAT_IF, name=name, style="dash"),
        *dots([rates.fpr(now), rates.fpr(then)], recalls),
    ]
    marks = "Rings mark the threshold, and diamonds the BEP."
    why = "Each of its axes looks at one class alone."
    return [
        curves.square_chart("The precision-recall curve moves", marks, pr, curves.PR_AXES, legend=True),
        curves.square_chart("The ROC curve stays", why, roc, curves.ROC_AXES, legend=True),
    ]


def share_text(share: float) -> str:
    """A prevalence, which may be tiny, in three digits; never rounded up to all."""
    return formatting.percent(share, 1) if share > 0.99 else f"{float(f'{100 * share:.3g}'):.12g}%"


def gains_charts(found: Gains, counts: Counts) -> list[Chart]:
    """Cumulative gains and lift, with a ring at the threshold."""
    prevalence, flagged, caught = rates.prevalence(counts), rates.flag_rate(counts), rates.recall(counts)
    shares = found.flagged.round(5)
    ticks = {"ticktext": ["0", "25%", "50%", "75%", "100%"]}
    x = theme.unit_axis("Rows flagged, from the top", range=[-0.02, 1.05], **ticks)
    gain_tip = "The top %{x:.1%} hold %{y:.1%} of the positives<extra></extra>"
    gain = [
        theme.guide([0, 1], [0, 1], name="Chance"),
        theme.line([0, prevalence, 1], [0, 1, 1], theme.GOOD, width=1, style="dash", name="Perfect"),
        theme.line(
            np.append(0, shares), np.append(0, found.found.round(4)), theme.ACCENT, hovertemplate=gain_tip
        ),
        theme.handle(flagged, caught),
    ]
    lift_tip = "The top %{x:.1%} hold %{y:.2f} times their share<extra></extra>"
    lift = [
        theme.guide([0, 1], [1, 1], name="Chance"),
        theme.line(shares, found.lift.round(3), theme.ACCENT, hovertemplate=lift_tip),
        *([theme.handle(flagged, caught / flagged)] if flagged else []),
    ]
    return [
        Chart(
            "Cumulative gains",
            "The sooner it climbs, the fewer rows need a look. The ring is the threshold.",
            gain,
            theme.layout(x, theme.unit_axis("Positives found", **ticks), legend=True),
            290,
        ),
        Chart(
            "Lift",
            "How many times more positives the flags hold than a random pick would.",
            lift,
            theme.layout(x, theme.axis("Lift", rangemode="tozero", ticksuffix="×"), legend=True),
            290,
        ),
    ]
