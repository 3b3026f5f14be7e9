"""True classes against what a model gave, as a table whose cells open to show their rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Chart, Drawn, Grid, Heading, Select, Table
from dashboard.display.charts import heatmap
from dashboard.display.charts.heatmap import Excerpt
from dashboard.evaluation import Evaluation, cached, cached_latest
from dashboard.evaluation.story import Listing
from dashboard.settings import Settings
from dashboard.tasks.common.rows import (
    OPENED,
    cell_line,
    cell_rows,
    closable,
    outlined,
    rows_where,
    worst_first,
)
from metrics.contingency import Contingency

MOST_CELLS_LISTED = 300
MOST_MISTAKES = 8
CellAt = tuple[int, int]
"""A cell: the code of its true class, and that of its column."""


@dataclass(frozen=True, eq=False)
class Crosstab:
    table: Contingency
    columns: Sequence[str]
    codes: np.ndarray
    """Each row's column."""
    wrong: np.ndarray
    """Which of the table's cells are mistakes."""
    excerpt: Excerpt
    verb: str
    """Leads up to a column's name, as in "truly a, predicted b"."""
    about_mistakes: str = ""

    def key_of(self, pair: Sequence[int]) -> str:
        """By name, so that it means the same cell in next week's file."""
        return json.dumps([self.table.names[pair[0]], self.columns[pair[1]]], ensure_ascii=False)

    def pair_of(self, key: str) -> CellAt | None:
        try:
            true, given = json.loads(key)
            return self.table.names.index(true), self.columns.index(given)
        except (ValueError, TypeError):
            return None

    def words(self, pair: CellAt) -> str:
        true, given = (
            phrases.class_names(self.table.names, pair[:1]),
            phrases.class_names(self.columns, pair[1:]),
        )
        return f"{true}, {self.verb} {given}"

    @cached_property
    def fullest(self) -> list[tuple[CellAt, float, bool]]:
        """Cells with their size, and whether they are wrong: those first, and of each kind the fullest."""
        table = self.table
        return [
            ((int(table.rows[i]), int(table.columns[i])), table.cells[i].item(), bool(self.wrong[i]))
            for i in np.lexsort((-table.cells, ~self.wrong))[:MOST_CELLS_LISTED]
        ]

    def chart(self, cells_as: str) -> Chart:
        def open_cell(settings: Settings, at: Sequence[float]) -> Settings:
            pair = self.excerpt.pair_at(*at)
            return settings if pair is None else settings.set(OPENED, self.key_of(pair))

        return replace(heatmap.heatmap_chart(self.excerpt, cells_as), on_click=open_cell)

    def main_mistake(self) -> str:
        pair, size, wrong = self.fullest[0]
        if not wrong:
            return "No row is in the wrong place."
        return f"Its commonest mistake is a row that is truly {self.words(pair)}: {formatting.counted(size)}."


@cached_latest
def _listing(evaluation: Evaluation, crosstab: Crosstab, pair: CellAt) -> Listing:
    true, given = pair
    # Columns of one name open as one cell.
    alike = np.array(crosstab.columns, dtype=object) == crosstab.columns[given]
    rows = rows_where(evaluation, (evaluation.predictions.truth == true) & alike[crosstab.codes])
    if not evaluation.has_scores:
        return Listing(rows)
    added = {"confidence": evaluation.scores[rows, given]}
    if true != given:
        added["true class's score"] = evaluation.scores[rows, true]
    return worst_first(rows, added["confidence"], added)


def examples(evaluation: Evaluation, crosstab: Crosstab) -> Listing:
    """The rows of the fullest wrong cell."""
    pair, _, wrong = crosstab.fullest[0]
    return _listing(evaluation, crosstab, pair) if wrong else Listing(np.zeros(0, int))


@cached
def drawn_table(evaluation: Evaluation, crosstab: Crosstab, cells_as: str) -> list[Drawn]:
    chart = crosstab.chart(cells_as)
    chart = replace(chart, click_hint="Click a cell for its rows.")
    return [chart, heatmap.excerpt_table(crosstab.excerpt)]


def opened_cell(evaluation: Evaluation, crosstab: Crosstab) -> list[Block]:
    """Nothing until a cell is opened; then its rows."""
    if (pair := crosstab.pair_of(evaluation.settings.get(OPENED))) is None:
        return []
    rows = cell_rows(evaluation, _listing(evaluation, crosstab, pair), "cell")
    return [closable(f"Truly {crosstab.words(pair)}"), *rows]


def cell_by_cell(evaluation: Evaluation, crosstab: Crosstab) -> list[Block]:
    """The table, its commonest mistakes, and the rows of the opened cell or else of the first of those."""
    if not crosstab.pair_of(key := evaluation.settings.get(OPENED)):
        key = crosstab.key_of(crosstab.fullest[0][0])
    pair = crosstab.pair_of(key)
    assert pair is not None
    title = f"Truly {crosstab.words(pair)}"
    chart = crosstab.chart(evaluation.settings.get(heatmap.CELLS_AS))
    down, across = crosstab.excerpt.rows.tolist(), crosstab.excerpt.columns.tolist()
    if pair[0] in down and pair[1] in across:
        chart = outlined(chart, across.index(pair[1]), down.index(pair[0]), 0.48)
    chart = replace(chart, caption=f"Click a cell to list its rows. {chart.caption}")
    choices: dict[str, str] = {}
    lines: list[list[Cell | Button]] = []
    for cell, size, wrong in crosstab.fullest:
        if (own := crosstab.key_of(cell)) not in choices:
            name = f"Truly {crosstab.words(cell)}"
            choices[own] = f"{name}: {formatting.counted(size)}"
            if wrong and len(lines) < MOST_MISTAKES:
                lines.append(cell_line(name, size, own, key))
    choices.setdefault(key, title)
    commonest = Table(["Cell", "Rows", ""], lines, "The commonest mistakes", crosstab.about_mistakes)
    return [
        Grid([chart, commonest] if lines else [chart], least=380),
        Select("Cell to list", choices, key, OPENED.apply),
        Heading(title, 3),
        *cell_rows(evaluation, _listing(evaluation, crosstab, pair), "cell"),
    ]
