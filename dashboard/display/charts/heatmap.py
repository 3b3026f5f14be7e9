"""A contingency table as a heatmap. The axes are numeric, so that a click can be mapped to a cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart, Switch, Table
from dashboard.display.theme import Figure
from dashboard.settings import Option
from metrics.contingency import Contingency

CELL_NORMALISATION = Option("table_cells", "count", ("count", "row", "column", "all"))
MAX_HEATMAP_CLASSES = 26
MAX_ANNOTATED_CLASSES = 16
CAPTIONS = {
    "count": "Shaded by percentage of the true class.",
    "row": "Each row sums to 100%.",
    "column": "Each column sums to 100%.",
    "all": "All cells sum to 100%.",
}


@dataclass(frozen=True)
class HeatmapStyle:
    """The titles, captions and colour of a heatmap."""

    title: str
    x_title: str
    """The title of the x axis."""
    error_colour: str
    """The colour of the off-diagonal cells."""
    caption: str
    truncated_caption: str
    """The caption to use when only part of the table is drawn."""


@dataclass(frozen=True, eq=False)
class HeatmapData:
    """The part of a table that is drawn. The remaining classes are summed in a last row or column."""

    cells: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    """`rows` and `columns` hold the codes of the classes that are shown, in order."""
    row_names: list[str]
    column_names: list[str]
    matches: int
    """The number of leading diagonal cells that count as correct or matched."""
    style: HeatmapStyle

    @classmethod
    def of(
        cls,
        table: Contingency,
        rows: np.ndarray,
        columns: np.ndarray,
        names: Sequence[str],
        matches: int,
        look: HeatmapStyle,
    ) -> Self:
        """Select rows and columns of a table. `names` has a name for every column of the full table."""
        row_names, column_names = [table.names[i] for i in rows], [names[i] for i in columns]
        sides = (table.true_sizes, rows, row_names), (table.predicted_sizes, columns, column_names)
        for sizes, shown, axis_names in sides:
            if others := np.count_nonzero(sizes) - np.count_nonzero(sizes[shown]):
                axis_names.append(formatting.counted(int(others), "other"))
        cells = dense_subtable(table, rows, columns)[: len(row_names), : len(column_names)]
        return cls(cells, rows, columns, row_names, column_names, matches, look)

    def pair_at(self, x: float, y: float) -> tuple[int, int] | None:
        """Return the true and predicted class codes at a click, or None outside a single class's cell."""
        row, column = round(y), round(x)
        if 0 <= row < len(self.rows) and 0 <= column < len(self.columns):
            return int(self.rows[row]), int(self.columns[column])
        return None

    @property
    def is_complete(self) -> bool:
        return self.cells.shape == (len(self.rows), len(self.columns))


def dense_subtable(table: Contingency, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return the selected rows and columns as a dense array, plus a last row and column that sum the rest."""
    row_positions, column_positions = (
        np.full(table.shape[0], len(rows)),
        np.full(table.shape[1], len(columns)),
    )
    row_positions[rows], column_positions[columns] = np.arange(len(rows)), np.arange(len(columns))
    cells = np.zeros((len(rows) + 1, len(columns) + 1), dtype=table.cells.dtype)
    np.add.at(cells, (row_positions[table.rows], column_positions[table.columns]), table.cells)
    return cells


def max_classes_shown(groups: int) -> int:
    """Return how many classes to show. If some must be omitted, show few enough to annotate every cell."""
    return MAX_HEATMAP_CLASSES if groups <= MAX_HEATMAP_CLASSES else MAX_ANNOTATED_CLASSES - 1


def _shares(cells: np.ndarray, cells_as: str) -> np.ndarray:
    totals = cells.sum(axis={"column": 0, "all": None}.get(cells_as, 1), keepdims=True)
    return np.divide(cells, totals, out=np.zeros(cells.shape), where=totals > 0)


def _names_axis(title: str, names: Sequence[str], *, vertical: bool) -> Figure:
    ends = (len(names) - 0.5, -0.5) if vertical else (-0.5, len(names) - 0.5)
    texts = [theme.escape_for_plotly(name, 14) for name in names]
    fits_unrotated = vertical or len(names) * (min(max(map(len, names)), 14) + 1) <= 36
    return theme.bare_axis(
        *ends,
        title=title,
        tickvals=list(range(len(names))),
        ticktext=texts,
        tickangle=0 if fits_unrotated else -90 if len(names) > 12 else -45,
        tickfont={"size": 13 if len(names) <= MAX_ANNOTATED_CLASSES else 10, "color": theme.INK},
        ticks="",
        ticklabelstandoff=4,
        automargin=True,
    )


def _heatmap(excerpt: HeatmapData, cells_as: str, x_title: str, error_colour: str) -> list[Figure]:
    cells, shares = excerpt.cells, _shares(excerpt.cells, cells_as)
    # The square root keeps a rare error visible next to a strong diagonal. The sign selects the hue.
    shade = -np.where(cells > 0, 0.12 + 0.88 * np.sqrt(shares), 0)
    shade[np.diag_indices(excerpt.matches)] *= -1
    if cells.shape[0] > len(excerpt.rows) and cells.shape[1] > len(excerpt.columns):
        shade[-1, -1] = 0  # This cell mixes correct and incorrect predictions.

    def text(size: float, share: float) -> str:
        if cells_as != "count":
            return formatting.percent(share, int(cells.size <= 36))
        fits = cells.shape[1] <= 5 or (size < 10_000 and size == int(size))
        return formatting.count(size) if fits else formatting.compact_count(size)

    texts, tooltips = [], []
    for name, sizes, row in zip(excerpt.row_names, cells.tolist(), shares.tolist(), strict=True):
        texts.append([text(size, share) if size else "" for size, share in zip(sizes, row, strict=True)])
        tooltips.append(
            [
                f"True: {theme.escape_for_plotly(name, 40)}<br>"
                f"{x_title}: {theme.escape_for_plotly(column_name, 40)}<br>"
                f"{formatting.counted(size)} ({formatting.percent(share, 1)})"
                for column_name, size, share in zip(excerpt.column_names, sizes, row, strict=True)
            ]
        )
    scale = [
        [0, theme.faded(error_colour, 0.7)],
        [0.495, theme.faded(error_colour, 0.04)],
        [0.5, theme.faded(theme.TN, 0.08)],
        [0.505, theme.faded(theme.TP, 0.04)],
        [1, theme.faded(theme.TP, 0.55)],
    ]
    annotations = {"text": texts, "texttemplate": "%{text}", "textfont": {"color": theme.INK}}
    gap = 2 if max(cells.shape) <= MAX_ANNOTATED_CLASSES else 1
    trace = {"type": "heatmap", "z": shade.round(3), "zmin": -1, "zmax": 1, "xgap": gap, "ygap": gap}
    trace |= {"colorscale": scale, "showscale": False, "hovertext": tooltips, "hoverinfo": "text"}
    return [trace | annotations if max(cells.shape) <= MAX_ANNOTATED_CLASSES else trace]


def heatmap_table(excerpt: HeatmapData) -> Table:
    """Return the counts as a text table for screen readers."""
    rows = zip(excerpt.row_names, excerpt.cells.tolist(), strict=True)
    return Table(
        ["True class", *excerpt.column_names],
        [[name, *map(formatting.count, sizes)] for name, sizes in rows],
        screen_reader_only=True,
    )


def heatmap_chart(excerpt: HeatmapData, cells_as: str = "count") -> Chart:
    look = excerpt.style
    layout = theme.layout(
        _names_axis(look.x_title, excerpt.column_names, vertical=False),
        _names_axis("True class", excerpt.row_names, vertical=True),
    )
    layout["font"]["size"] = 17 if max(excerpt.cells.shape) <= 5 else 13
    choices = {"count": "counts", "row": "row %", "column": "column %", "all": "all %"}
    return Chart(
        look.title,
        f"{CAPTIONS[cells_as]} {look.caption if excerpt.is_complete else look.truncated_caption}",
        _heatmap(excerpt, cells_as, look.x_title, look.error_colour),
        layout,
        height=min(210 + 45 * len(excerpt.row_names), 420 if len(excerpt.row_names) <= 12 else 500),
        export_columns={"True class": excerpt.row_names}
        | {
            f"{look.x_title}: {name}": cells
            for name, cells in zip(excerpt.column_names, excerpt.cells.T, strict=True)
        },
        switch=Switch("Show", choices, cells_as, CELL_NORMALISATION.apply),
    )
