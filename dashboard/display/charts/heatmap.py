"""A contingency table as a heatmap. Its axes are numeric, so that a click can be traced to its cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Chart, Switch, Table
from dashboard.display.theme import Figure
from dashboard.settings import Option
from metrics.contingency import Contingency

CELLS_AS = Option("table_cells", "count", ("count", "row", "column", "all"))
MOST_A_SIDE = 26
MOST_WITH_NUMBERS = 16
CAPTIONS = {
    "count": "Shaded by share of the true class.",
    "row": "Each row adds up to 100%.",
    "column": "Each column adds up to 100%.",
    "all": "All cells add up to 100%.",
}


@dataclass(frozen=True)
class Look:
    title: str
    across: str
    """What the columns are."""
    stray: str
    """The colour off the diagonal."""
    caption: str
    caption_of_part: str
    """In its place, where the table is not drawn whole."""


@dataclass(frozen=True, eq=False)
class Excerpt:
    """The part of a table that is drawn. What is not shown is summed in a last row or column."""

    cells: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    """With `rows`, the codes that are shown, in order."""
    row_names: list[str]
    column_names: list[str]
    matches: int
    """How far down the diagonal the cells are right, or matched."""
    look: Look

    @classmethod
    def of(
        cls,
        table: Contingency,
        rows: np.ndarray,
        columns: np.ndarray,
        names: Sequence[str],
        matches: int,
        look: Look,
    ) -> Self:
        """`names` are those of all the columns."""
        row_names, column_names = [table.names[i] for i in rows], [names[i] for i in columns]
        sides = (table.true_sizes, rows, row_names), (table.predicted_sizes, columns, column_names)
        for sizes, shown, listed in sides:
            if others := np.count_nonzero(sizes) - np.count_nonzero(sizes[shown]):
                listed.append(formatting.counted(int(others), "other"))
        cells = cells_among(table, rows, columns)[: len(row_names), : len(column_names)]
        return cls(cells, rows, columns, row_names, column_names, matches, look)

    def pair_at(self, x: float, y: float) -> tuple[int, int] | None:
        """The true and the predicted code under a click; None beside the cells, or on a sum of others."""
        down, across = round(y), round(x)
        if 0 <= down < len(self.rows) and 0 <= across < len(self.columns):
            return int(self.rows[down]), int(self.columns[across])
        return None

    @property
    def whole(self) -> bool:
        return self.cells.shape == (len(self.rows), len(self.columns))


def cells_among(table: Contingency, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """These rows and columns as a dense table, in their order, and then one of each for all the others."""
    down, across = np.full(table.shape[0], len(rows)), np.full(table.shape[1], len(columns))
    down[rows], across[columns] = np.arange(len(rows)), np.arange(len(columns))
    cells = np.zeros((len(rows) + 1, len(columns) + 1), dtype=table.cells.dtype)
    np.add.at(cells, (down[table.rows], across[table.columns]), table.cells)
    return cells


def room_for(groups: int) -> int:
    """Where some groups must go anyway, so few are kept that their numbers fit."""
    return MOST_A_SIDE if groups <= MOST_A_SIDE else MOST_WITH_NUMBERS - 1


def _shares(cells: np.ndarray, cells_as: str) -> np.ndarray:
    wholes = cells.sum(axis={"column": 0, "all": None}.get(cells_as, 1), keepdims=True)
    return np.divide(cells, wholes, out=np.zeros(cells.shape), where=wholes > 0)


def _names_axis(title: str, names: Sequence[str], *, down: bool) -> Figure:
    ends = (len(names) - 0.5, -0.5) if down else (-0.5, len(names) - 0.5)
    texts = [theme.literal(name, 14) for name in names]
    flat = down or len(names) * (min(max(map(len, names)), 14) + 1) <= 36
    return theme.bare_axis(
        *ends,
        title=title,
        tickvals=list(range(len(names))),
        ticktext=texts,
        tickangle=0 if flat else -90 if len(names) > 12 else -45,
        tickfont={"size": 13 if len(names) <= MOST_WITH_NUMBERS else 10, "color": theme.INK},
        ticks="",
        ticklabelstandoff=4,
        automargin=True,
    )


def _heatmap(excerpt: Excerpt, cells_as: str, across: str, stray: str) -> list[Figure]:
    cells, shares = excerpt.cells, _shares(excerpt.cells, cells_as)
    # The root keeps a rare mistake visible beside a full diagonal, and the sign picks the hue.
    shade = -np.where(cells > 0, 0.12 + 0.88 * np.sqrt(shares), 0)
    shade[np.diag_indices(excerpt.matches)] *= -1
    if cells.shape[0] > len(excerpt.rows) and cells.shape[1] > len(excerpt.columns):
        shade[-1, -1] = 0  # It holds right and wrong alike.

    def text(size: float, share: float) -> str:
        if cells_as != "count":
            return formatting.percent(share, int(cells.size <= 36))
        fits = cells.shape[1] <= 5 or (size < 10_000 and size == int(size))
        return formatting.count(size) if fits else formatting.brief(size)

    texts, tips = [], []
    for name, sizes, row in zip(excerpt.row_names, cells.tolist(), shares.tolist(), strict=True):
        texts.append([text(size, share) if size else "" for size, share in zip(sizes, row, strict=True)])
        tips.append(
            [
                f"True: {theme.literal(name, 40)}<br>{across}: {theme.literal(other, 40)}<br>"
                f"{formatting.counted(size)} ({formatting.percent(share, 1)})"
                for other, size, share in zip(excerpt.column_names, sizes, row, strict=True)
            ]
        )
    scale = [
        [0, theme.faded(stray, 0.7)],
        [0.495, theme.faded(stray, 0.04)],
        [0.5, theme.faded(theme.TN, 0.08)],
        [0.505, theme.faded(theme.TP, 0.04)],
        [1, theme.faded(theme.TP, 0.55)],
    ]
    numbers = {"text": texts, "texttemplate": "%{text}", "textfont": {"color": theme.INK}}
    gap = 2 if max(cells.shape) <= MOST_WITH_NUMBERS else 1
    trace = {"type": "heatmap", "z": shade.round(3), "zmin": -1, "zmax": 1, "xgap": gap, "ygap": gap}
    trace |= {"colorscale": scale, "showscale": False, "hovertext": tips, "hoverinfo": "text"}
    return [trace | numbers if max(cells.shape) <= MOST_WITH_NUMBERS else trace]


def excerpt_table(excerpt: Excerpt) -> Table:
    """The counts as text, for screen readers."""
    rows = zip(excerpt.row_names, excerpt.cells.tolist(), strict=True)
    return Table(
        ["True class", *excerpt.column_names],
        [[name, *map(formatting.count, sizes)] for name, sizes in rows],
        unseen=True,
    )


def heatmap_chart(excerpt: Excerpt, cells_as: str = "count") -> Chart:
    look = excerpt.look
    layout = theme.layout(
        _names_axis(look.across, excerpt.column_names, down=False),
        _names_axis("True class", excerpt.row_names, down=True),
    )
    layout["font"]["size"] = 17 if max(excerpt.cells.shape) <= 5 else 13
    choices = {"count": "counts", "row": "row %", "column": "column %", "all": "all %"}
    return Chart(
        look.title,
        f"{CAPTIONS[cells_as]} {look.caption if excerpt.whole else look.caption_of_part}",
        _heatmap(excerpt, cells_as, look.across, look.stray),
        layout,
        height=min(210 + 45 * len(excerpt.row_names), 420 if len(excerpt.row_names) <= 12 else 500),
        numbers={"True class": excerpt.row_names}
        | {
            f"{look.across}: {name}": cells
            for name, cells in zip(excerpt.column_names, excerpt.cells.T, strict=True)
        },
        switch=Switch("Show", choices, cells_as, CELLS_AS.apply),
    )
