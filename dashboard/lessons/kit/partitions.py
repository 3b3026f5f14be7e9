"""Rows that have a class and a cluster. A class is a colour and a shape; a cluster is a box."""

import math
from collections.abc import Sequence

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.theme import Figure
from dashboard.lessons.kit.drawing import bare, dots
from dashboard.lessons.kit.lesson import Picture
from metrics.contingency import Contingency

SYMBOLS = ("circle", "square", "triangle-up", "diamond")


def table_of(classes: np.ndarray, clusters: np.ndarray, weights: np.ndarray | None = None) -> Contingency:
    return Contingency.of(classes, clusters, int(classes.max()) + 1, int(clusters.max()) + 1, weights)


def table_of_counts(cells: np.ndarray) -> Contingency:
    """From the rows of each class (down) in each cluster (across)."""
    classes, clusters = np.indices(cells.shape).reshape(2, -1)
    return table_of(classes, clusters, cells.ravel())


def class_dots(x: Sequence[float], y: Sequence[float], classes: np.ndarray, size: float = 18) -> Figure:
    return dots(x, y, [theme.series(each) for each in classes], [SYMBOLS[each] for each in classes], size)


def boxes(classes: np.ndarray, clusters: np.ndarray, names: str = "") -> Picture:
    """Each cluster as a box that holds its rows, with its letter from `names`."""
    found = np.unique(clusters)
    across = len(found) if len(found) <= 4 else 4 if len(found) <= 8 else 6
    down = math.ceil(len(found) / across)
    gap, size = (0.15, 26) if len(found) == 1 else (0.09, 19)
    x, y, outline_x, outline_y = np.zeros(len(classes)), np.zeros(len(classes)), [], []
    for place, cluster in enumerate(found):
        top, left = divmod(place, across)
        members = np.flatnonzero(clusters == cluster)
        wide = min(max(8 // across, 1), math.ceil(math.sqrt(len(members))))
        line, column = np.divmod(np.arange(len(members)), wide)
        x[members] = (left + 0.5) / across + (column - (wide - 1) / 2) * gap
        y[members] = (top + 0.5) / down + (line - line[-1] / 2) * (gap + 0.01)
        outline_x += [*((left + side) / across for side in (0.05, 0.95, 0.95, 0.05, 0.05)), None]
        outline_y += [*((top + side) / down for side in (0.04, 0.04, 0.96, 0.96, 0.04)), None]
    letters = [f"<b>{letter}</b>" for letter in names]
    edge, middles = theme.faded(theme.MUTED, 0.5), [(i + 0.5) / across for i in range(len(names))]
    data = [
        theme.line(outline_x, outline_y, edge, width=1.5, fill="toself", fillcolor=theme.SURFACE),
        theme.words(middles, [0.12] * len(names), letters, size=20, colour=theme.INK),
        class_dots(x.tolist(), y.tolist(), classes, size),
    ]
    return Picture("Clusters", "A shape is a true class, and a box is a cluster.", data, bare((0, 1), (1, 0)))


def count_table(table: np.ndarray, caption: str) -> Picture:
    """The contingency table with its margins."""
    down, across = table.shape
    data = [
        theme.box(
            j - 0.47,
            j + 0.47,
            i - 0.47,
            i + 0.47,
            theme.faded(theme.series(i), 0.07 + 0.55 * cell / table.max()),
        )
        for (i, j), cell in np.ndenumerate(table)
    ]
    whole = np.vstack([table, table.sum(axis=0)])
    whole = np.column_stack([whole, whole.sum(axis=1)])
    y, x = np.indices(whole.shape).reshape(2, -1)
    data += [
        theme.words(
            x, y, [formatting.count(cell) for cell in whole.ravel().tolist()], size=20, colour=theme.INK
        ),
        theme.words(list(range(across + 1)), [-0.8] * (across + 1), [*"ABCD"[:across], "sum"], size=15),
        theme.words([-0.9], [down], ["sum"], size=15),
        class_dots([-0.9] * down, list(range(down)), np.arange(down)),
    ]
    return Picture("Classes against clusters", caption, data, bare((-1.3, across + 0.5), (down + 0.4, -1.1)))
