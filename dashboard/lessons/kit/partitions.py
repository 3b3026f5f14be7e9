"""Pictures for clustering. Each class has a colour and a shape, and each cluster is drawn as a box."""

import math
from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.theme import Figure
from dashboard.lessons.kit.drawing import axisless_layout, dots
from dashboard.lessons.kit.lesson import Picture
from metrics.contingency import Contingency

SYMBOLS = ("circle", "square", "triangle-up", "diamond")


def contingency_from_labels(
    classes: np.ndarray, clusters: np.ndarray, weights: np.ndarray | None = None
) -> Contingency:
    return Contingency.of(classes, clusters, int(classes.max()) + 1, int(clusters.max()) + 1, weights)


def contingency_from_counts(counts: np.ndarray) -> Contingency:
    """Build the contingency table from a matrix with a row per class and a column per cluster."""
    classes, clusters = np.indices(counts.shape).reshape(2, -1)
    return contingency_from_labels(classes, clusters, counts.ravel())


def class_dots(x: Sequence[float], y: Sequence[float], classes: np.ndarray, size: float = 18) -> Figure:
    return dots(x, y, [theme.series(code) for code in classes], [SYMBOLS[code] for code in classes], size)


def cluster_picture(classes: np.ndarray, clusters: np.ndarray, names: str = "") -> Picture:
    """Draw each cluster as a box around its rows, labelled with its letter in `names`."""
    cluster_ids = np.unique(clusters)
    columns = min(len(cluster_ids), 4) if len(cluster_ids) <= 8 else 6
    rows = math.ceil(len(cluster_ids) / columns)
    gap, size = (0.15, 26) if len(cluster_ids) == 1 else (0.09, 19)
    x, y, outline_x, outline_y = np.zeros(len(classes)), np.zeros(len(classes)), [], []
    for index, cluster in enumerate(cluster_ids):
        top, left = divmod(index, columns)
        members = np.flatnonzero(clusters == cluster)
        per_line = min(max(8 // columns, 1), math.ceil(math.sqrt(len(members))))
        line, column = np.divmod(np.arange(len(members)), per_line)
        x[members] = (left + 0.5) / columns + (column - (per_line - 1) / 2) * gap
        y[members] = (top + 0.5) / rows + (line - line[-1] / 2) * (gap + 0.01)
        outline_x += [*((left + side) / columns for side in (0.05, 0.95, 0.95, 0.05, 0.05)), None]
        outline_y += [*((top + side) / rows for side in (0.04, 0.04, 0.96, 0.96, 0.04)), None]
    letters = [f"<b>{letter}</b>" for letter in names]
    edge, centres = theme.faded(theme.MUTED, 0.5), [(i + 0.5) / columns for i in range(len(names))]
    data = [
        theme.line(outline_x, outline_y, edge, width=1.5, fill="toself", fillcolor=theme.SURFACE),
        theme.text_labels(centres, [0.12] * len(names), letters, size=20, colour=theme.INK),
        class_dots(x.tolist(), y.tolist(), classes, size),
    ]
    caption = "Each shape is a true class, and each box is a cluster."
    return Picture("Clusters", caption, data, axisless_layout((0, 1), (1, 0)))


def contingency_picture(counts: np.ndarray, caption: str) -> Picture:
    """Draw the contingency table with its row and column totals."""
    rows, columns = counts.shape
    data = [
        theme.box(
            j - 0.47,
            j + 0.47,
            i - 0.47,
            i + 0.47,
            theme.faded(theme.series(i), 0.07 + 0.55 * count / counts.max()),
        )
        for (i, j), count in np.ndenumerate(counts)
    ]
    with_totals = np.vstack([counts, counts.sum(axis=0)])
    with_totals = np.column_stack([with_totals, with_totals.sum(axis=1)])
    y, x = np.indices(with_totals.shape).reshape(2, -1)
    texts = [formatting.count(count) for count in with_totals.ravel().tolist()]
    data += [
        theme.text_labels(x, y, texts, size=20, colour=theme.INK),
        theme.text_labels(
            list(range(columns + 1)), [-0.8] * (columns + 1), [*"ABCD"[:columns], "total"], size=15
        ),
        theme.text_labels([-0.9], [rows], ["total"], size=15),
        class_dots([-0.9] * rows, list(range(rows)), np.arange(rows)),
    ]
    layout = axisless_layout((-1.3, columns + 0.5), (rows + 0.4, -1.1))
    return Picture("Contingency table", caption, data, layout)
