"""Pictures of a yes-or-no problem. Positives are circles and negatives squares, in their cells' colours."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.charts import matrix
from dashboard.display.charts.curves import PR_AXES, ROC_AXES
from dashboard.display.charts.scores import HANDLE, distribution_chart, track_layout
from dashboard.display.theme import Figure
from dashboard.lessons.kit.drawing import dots, knob, label, on_track, square
from dashboard.lessons.kit.lesson import Picture
from dashboard.lessons.kit.scored import Scored
from metrics import counts as rates
from metrics.counts import Counts

SHAPES = {"tp": "circle", "fn": "circle", "fp": "square", "tn": "square"}
STRIP = 84
BINS = 50
MOST_DOTS = 60


def outcome(truth: bool, flagged: bool) -> str:
    return ("tp" if flagged else "fn") if truth else ("fp" if flagged else "tn")


def outcome_dots(x: Sequence[float], y: Sequence[float], outcomes: Sequence[str], size: float = 16) -> Figure:
    return dots(x, y, [theme.OUTCOMES[key] for key in outcomes], [SHAPES[key] for key in outcomes], size)


def _legend(scored: Scored) -> str:
    negative, positive = (phrases.clipped(name) for name in scored.classes)
    return f"Circles are truly “{positive}” and squares “{negative}”."


def threshold_axis(scored: Scored) -> Figure:
    return theme.axis("Threshold", range=[0, 1], **scored.scale.ticks())


def score_strip(scored: Scored) -> Callable[[float], Picture]:
    """The rows along the score axis, for each threshold."""
    if not scored.rows:
        chart = distribution_chart(scored.ranking, scored.scale, scored.classes, STRIP)
        whole = Picture(chart.title, str(chart.caption), chart.data, dict(chart.layout), STRIP, x=HANDLE)
        return lambda _: whole
    x, y, seen = [], [], Counter[tuple[float, bool]]()
    for score, truth in scored.rows:
        x.append(scored.scale.place(score))
        y.append((0.42 + 0.5 * seen[score, truth] / scored.rows.count((score, truth))) * (1 if truth else -1))
        seen[score, truth] += 1
    layout = track_layout(scored.scale, theme.bare_axis(-1, 1))
    caption = f"{_legend(scored)} Whatever scores at or above the threshold is flagged."

    def picture(threshold: float) -> Picture:
        data = [
            theme.line([0, 1], [0, 0], theme.LINE, width=1),
            theme.box(HANDLE, 1, -1, 1, theme.faded(theme.ACCENT, 0.08)),
            outcome_dots(x, y, [outcome(truth, score >= threshold) for score, truth in scored.rows]),
            theme.line([HANDLE, HANDLE], [-1, 1], theme.INK, width=2),
        ]
        return Picture("Scores", caption, data, layout, STRIP, x=HANDLE)

    return picture


def ranking_strip(scored: Scored) -> Callable[[Counts], Picture]:
    """The rows from the highest score to the lowest, with those flagged so far shaded."""
    shade = [
        theme.box(0, HANDLE, 0, 1, theme.faded(theme.ACCENT, 0.1)),
        theme.line([HANDLE, HANDLE], [0, 1], theme.INK, width=2),
    ]
    layout, rows = on_track((0, 1)), scored.rows
    if not rows:
        ranking, edges = scored.ranking, np.linspace(0, 1, BINS + 1)
        caught = np.interp(
            edges * scored.ranking.total, np.append(0, ranking.flagged), np.append(0, ranking.tp)
        )
        shares = np.repeat(np.diff(caught) * BINS / scored.ranking.total, 2)
        filled = {"fill": "tozeroy", "fillcolor": theme.faded(theme.TP, 0.8)}
        steps = theme.trace(np.repeat(edges, 2)[1:-1], shares.round(3), "none", **filled)
        caption = "The rows from the highest score to the lowest. The height is the share that is positive."
        data = [theme.box(0, 1, 0, 1, theme.faded(theme.TN, 0.2)), steps, *shade]
        whole = Picture("Ranking", caption, data, layout, 52, x=HANDLE)
        return lambda _: whole
    x = (np.arange(len(rows)) + 0.5) / len(rows)
    ties = [x[i : i + 2].tolist() for i in range(len(rows) - 1) if rows[i][0] == rows[i + 1][0]]
    links = [theme.line(ends, [0.5, 0.5], theme.INK, width=3) for ends in ties]
    caption = f"Highest score first. {_legend(scored)}{' Joined rows are tied.' if ties else ''}"

    def picture(counts: Counts) -> Picture:
        outcomes = [outcome(truth, i < counts.flagged) for i, (_, truth) in enumerate(rows)]
        data = [*links, *shade, outcome_dots(x.tolist(), [0.5] * len(rows), outcomes, 15)]
        return Picture("Ranking", caption, data, layout, 40, x=HANDLE)

    return picture


def _rows_per_dot(total: float) -> float:
    """1 where the rows can be counted, else a round number that leaves at most `MOST_DOTS`."""
    if total <= MOST_DOTS:
        return 1
    tens = 10 ** math.floor(math.log10(total / MOST_DOTS))
    return next(step * tens for step in (1, 2, 5, 10) if total / (step * tens) <= MOST_DOTS)


def dotted_matrix(scored: Scored, counts: Counts, height: int = 330) -> Picture:
    """The confusion matrix with the rows themselves in its cells."""
    per_dot = _rows_per_dot(scored.ranking.total)
    across, size = (6, 17) if max(counts.positives, counts.negatives) <= 18 * per_dot else (12, 9)
    data, x, y, outcomes = [], [], [], []
    for key, (column, line) in matrix.CELLS.items():
        edges = (column - 0.49, column + 0.49, line - 0.48, line + 0.48)
        data.append(theme.box(*edges, theme.faded(theme.OUTCOMES[key], 0.13)))
        for i in range(round(getattr(counts, key) / per_dot)):
            x.append(column + 0.8 * ((i % across + 0.5) / across - 0.5))
            y.append(
                line + 0.1 + (i // across - (across - 6) / 6) * 0.1 if across > 6 else line + 0.2 * (i // 6)
            )
            outcomes.append(key)
    for key, (column, line) in matrix.CELLS.items():
        data.append(
            label(column, line - 0.3, f"<b>{formatting.count(getattr(counts, key))}</b> {matrix.NAMES[key]}")
        )
    ticks = {"tickvals": [0, 1], "tickfont": {"size": 14, "color": theme.INK}}
    truths = [f"truly {theme.literal(name, 12)}" for name in reversed(scored.classes)]
    layout = theme.layout(
        theme.bare_axis(-0.5, 1.5, ticktext=["flagged", "not flagged"], side="top", **ticks),
        theme.bare_axis(1.5, -0.5, ticktext=truths, tickangle=-90, **ticks),
        margin={"l": 26, "r": 4, "t": 24, "b": 4},
    )
    scale = (
        f"Each dot is one {scored.noun}." if per_dot == 1 else f"A dot is about {scored.counted(per_dot)}."
    )
    caption = f"{scale} The truth is down the side, and the decision across the top."
    return Picture("Confusion matrix", caption, [*data, outcome_dots(x, y, outcomes, size)], layout, height)


def roc_point(counts: Counts) -> tuple[float, float]:
    return rates.fpr(counts), rates.recall(counts)


def pr_point(counts: Counts) -> tuple[float, float]:
    return rates.recall(counts), rates.precision(counts)


def roc_picture(caption: str, data: Sequence[Figure], counts: Counts) -> Picture:
    """`data` under a point to drag, which is at `counts`."""
    point = roc_point(counts)
    return square("ROC curve", caption, [*data, knob(*point)], ROC_AXES, *point)


def pr_picture(caption: str, data: Sequence[Figure], counts: Counts) -> Picture:
    point = pr_point(counts)
    return square("Precision-recall curve", caption, [*data, knob(*point)], PR_AXES, *point)


def _so_far(curve: tuple[np.ndarray, np.ndarray], passed: np.ndarray, point: tuple[float, float]) -> Figure:
    """The part of a curve that is `passed`, up to `point`."""
    x, y = (np.append(values[passed], end).round(4) for values, end in zip(curve, point, strict=True))
    return theme.line(x, y, theme.ACCENT, width=3.5)


def roc_so_far(scored: Scored, counts: Counts) -> Figure:
    curve = scored.curves.roc
    assert curve is not None
    flagged = curve[0] * counts.negatives + curve[1] * counts.positives
    return _so_far(curve, flagged < counts.flagged, roc_point(counts))


def pr_so_far(scored: Scored, counts: Counts) -> Figure:
    curve = scored.curves.pr
    assert curve is not None
    flagged = np.divide(
        curve[0] * counts.positives, curve[1], out=np.zeros(len(curve[0])), where=curve[1] > 0
    )
    return _so_far(curve, flagged < counts.flagged, pr_point(counts))
