"""Pictures for binary classification. Positives are circles and negatives squares, coloured by outcome."""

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
from dashboard.lessons.kit.drawing import dots, drag_handle, label, square_picture, strip_layout
from dashboard.lessons.kit.lesson import Picture
from dashboard.lessons.kit.scored import ScoredRows
from metrics import counts as rates
from metrics.counts import Counts

SHAPES = {"tp": "circle", "fn": "circle", "fp": "square", "tn": "square"}
CELL_NAMES = {
    "tp": "True positives",
    "fn": "False negatives",
    "fp": "False positives",
    "tn": "True negatives",
}
STRIP_HEIGHT = 84
BINS = 50
MAX_DOTS = 60


def outcome(is_positive: bool, is_flagged: bool) -> str:
    if is_positive:
        return "tp" if is_flagged else "fn"
    return "fp" if is_flagged else "tn"


def outcome_dots(x: Sequence[float], y: Sequence[float], outcomes: Sequence[str], size: float = 16) -> Figure:
    return dots(x, y, [theme.OUTCOMES[key] for key in outcomes], [SHAPES[key] for key in outcomes], size)


def _legend(scored: ScoredRows) -> str:
    negative, positive = (phrases.clipped(name) for name in scored.classes)
    return f"The true class is “{positive}” for circles and “{negative}” for squares."


def threshold_axis(scored: ScoredRows) -> Figure:
    return theme.axis("Threshold", range=[0, 1], **scored.scale.ticks())


def score_strip(scored: ScoredRows) -> Callable[[float], Picture]:
    """Return a function that draws the rows along the score axis, for a given threshold."""
    if not scored.rows:
        chart = distribution_chart(scored.ranking, scored.scale, scored.classes, STRIP_HEIGHT)
        histogram = Picture(
            chart.title, str(chart.caption), chart.data, dict(chart.layout), STRIP_HEIGHT, x=HANDLE
        )
        return lambda _: histogram
    x, y, seen = [], [], Counter[tuple[float, bool]]()
    for score, truth in scored.rows:
        x.append(scored.scale.place(score))
        y.append((0.42 + 0.5 * seen[score, truth] / scored.rows.count((score, truth))) * (1 if truth else -1))
        seen[score, truth] += 1
    layout = track_layout(scored.scale, theme.bare_axis(-1, 1))
    caption = f"{_legend(scored)} A score at or above the threshold is predicted positive."

    def picture(threshold: float) -> Picture:
        data = [
            theme.line([0, 1], [0, 0], theme.LINE, width=1),
            theme.box(HANDLE, 1, -1, 1, theme.faded(theme.ACCENT, 0.08)),
            outcome_dots(x, y, [outcome(truth, score >= threshold) for score, truth in scored.rows]),
            theme.line([HANDLE, HANDLE], [-1, 1], theme.INK, width=2),
        ]
        return Picture("Scores", caption, data, layout, STRIP_HEIGHT, x=HANDLE)

    return picture


def ranking_strip(scored: ScoredRows) -> Callable[[Counts], Picture]:
    """Return a function that draws the rows by descending score, with the predicted positives shaded."""
    shade = [
        theme.box(0, HANDLE, 0, 1, theme.faded(theme.ACCENT, 0.1)),
        theme.line([HANDLE, HANDLE], [0, 1], theme.INK, width=2),
    ]
    layout, rows = strip_layout((0, 1)), scored.rows
    if not rows:
        ranking, edges = scored.ranking, np.linspace(0, 1, BINS + 1)
        tp = np.interp(edges * ranking.total, np.append(0, ranking.flagged), np.append(0, ranking.tp))
        shares = np.repeat(np.diff(tp) * BINS / ranking.total, 2)
        filled = {"fill": "tozeroy", "fillcolor": theme.faded(theme.TP, 0.8)}
        steps = theme.trace(np.repeat(edges, 2)[1:-1], shares.round(3), "none", **filled)
        caption = "Rows are sorted by score, highest first. The height is the fraction of actual positives."
        data = [theme.box(0, 1, 0, 1, theme.faded(theme.TN, 0.2)), steps, *shade]
        binned = Picture("Ranking", caption, data, layout, 52, x=HANDLE)
        return lambda _: binned
    x = (np.arange(len(rows)) + 0.5) / len(rows)
    ties = [x[i : i + 2].tolist() for i in range(len(rows) - 1) if rows[i][0] == rows[i + 1][0]]
    links = [theme.line(ends, [0.5, 0.5], theme.INK, width=3) for ends in ties]
    caption = f"Rows are sorted by score, highest first. {_legend(scored)}"
    if ties:
        caption += " Linked rows have tied scores."

    def picture(counts: Counts) -> Picture:
        outcomes = [outcome(truth, i < counts.flagged) for i, (_, truth) in enumerate(rows)]
        data = [*links, *shade, outcome_dots(x.tolist(), [0.5] * len(rows), outcomes, 15)]
        return Picture("Ranking", caption, data, layout, 40, x=HANDLE)

    return picture


def _rows_per_dot(total: float) -> float:
    """Return the smallest round number of rows per dot that gives at most `MAX_DOTS` dots."""
    if total <= MAX_DOTS:
        return 1
    magnitude = 10 ** math.floor(math.log10(total / MAX_DOTS))
    return next(step * magnitude for step in (1, 2, 5, 10) if total / (step * magnitude) <= MAX_DOTS)


def dotted_matrix(scored: ScoredRows, counts: Counts, height: int = 330) -> Picture:
    """Return the confusion matrix with the rows drawn as dots in its cells."""
    per_dot = _rows_per_dot(scored.ranking.total)
    per_line, size = (6, 17) if max(counts.positives, counts.negatives) <= 18 * per_dot else (12, 9)
    cells, labels, x, y, outcomes = [], [], [], [], []
    for key, (column, row) in matrix.CELLS.items():
        count, edges = getattr(counts, key), (column - 0.49, column + 0.49, row - 0.48, row + 0.48)
        cells.append(theme.box(*edges, theme.faded(theme.OUTCOMES[key], 0.13)))
        labels += [
            label(column, row - 0.36, CELL_NAMES[key]),
            label(column, row - 0.21, f"<b>{key.upper()} = {formatting.count(count)}</b>"),
        ]
        for i in range(round(count / per_dot)):
            x.append(column + 0.8 * ((i % per_line + 0.5) / per_line - 0.5))
            y.append(row + (0.2 if per_line == 6 else 0.1) * (i // per_line))
            outcomes.append(key)
    ticks = {"tickvals": [0, 1], "tickfont": {"size": 14, "color": theme.INK}}
    predicted = ["Predicted positive", "Predicted negative"]
    actual = [f"Actual: {theme.escape_for_plotly(name, 10)}" for name in reversed(scored.classes)]
    layout = theme.layout(
        theme.bare_axis(-0.5, 1.5, ticktext=predicted, side="top", **ticks),
        theme.bare_axis(1.5, -0.5, ticktext=actual, tickangle=-90, **ticks),
        margin={"l": 26, "r": 4, "t": 24, "b": 4},
    )
    scale = (
        f"Each dot is one {scored.noun}." if per_dot == 1 else f"Each dot is about {scored.counted(per_dot)}."
    )
    caption = f"{scale} The true class is on the left and the predicted class on top."
    data = [*cells, *labels, outcome_dots(x, y, outcomes, size)]
    return Picture("Confusion matrix", caption, data, layout, height)


def roc_point(counts: Counts) -> tuple[float, float]:
    return rates.fpr(counts), rates.recall(counts)


def pr_point(counts: Counts) -> tuple[float, float]:
    return rates.recall(counts), rates.precision(counts)


def roc_picture(caption: str, data: Sequence[Figure], counts: Counts) -> Picture:
    """Return the traces in ROC space, with a draggable point at `counts`."""
    point = roc_point(counts)
    return square_picture("ROC curve", caption, [*data, drag_handle(*point)], ROC_AXES, *point)


def pr_picture(caption: str, data: Sequence[Figure], counts: Counts) -> Picture:
    """Return the traces in precision-recall space, with a draggable point at `counts`."""
    point = pr_point(counts)
    return square_picture("Precision-recall curve", caption, [*data, drag_handle(*point)], PR_AXES, *point)


def _partial_curve(
    curve: tuple[np.ndarray, np.ndarray], mask: np.ndarray, end: tuple[float, float]
) -> Figure:
    """Return a line through the curve's points in `mask`, and then to `end`."""
    x, y = (np.append(values[mask], last).round(4) for values, last in zip(curve, end, strict=True))
    return theme.line(x, y, theme.ACCENT, width=3.5)


def partial_roc(scored: ScoredRows, counts: Counts) -> Figure:
    """Return the ROC curve from its start up to `counts`."""
    curve = scored.curves.roc
    assert curve is not None
    flagged = curve[0] * counts.negatives + curve[1] * counts.positives
    return _partial_curve(curve, flagged < counts.flagged, roc_point(counts))


def partial_pr(scored: ScoredRows, counts: Counts) -> Figure:
    """Return the precision-recall curve from its start up to `counts`."""
    curve = scored.curves.pr
    assert curve is not None
    flagged = np.divide(
        curve[0] * counts.positives, curve[1], out=np.zeros(len(curve[0])), where=curve[1] > 0
    )
    return _partial_curve(curve, flagged < counts.flagged, pr_point(counts))
