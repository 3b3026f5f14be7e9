"""A confusion matrix or contingency table whose cells can be opened to list their rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Chart, Grid, Heading, HtmlBlock, Select, Table
from dashboard.display.charts import heatmap
from dashboard.display.charts.heatmap import HeatmapData
from dashboard.evaluation import Evaluation, cached, cached_latest
from dashboard.evaluation.story import RowSelection
from dashboard.settings import Settings
from dashboard.tasks.common.rows import (
    SELECTED_CELL,
    cell_rows,
    cell_summary_row,
    closable_heading,
    rows_where,
    with_outlined_cell,
    worst_first,
)
from metrics.contingency import Contingency

MAX_CELLS_LISTED = 300
MAX_ERRORS_LISTED = 8
CellIndex = tuple[int, int]
"""The code of a cell's true class, and the code of its column."""


@dataclass(frozen=True, eq=False)
class Crosstab:
    table: Contingency
    columns: Sequence[str]
    codes: np.ndarray
    """The column code of each row."""
    is_error: np.ndarray
    """Whether each cell of the table is an error."""
    excerpt: HeatmapData
    cell_template: str
    """The name of a cell, with the placeholders `{true}` and `{predicted}`."""
    top_error_template: str
    """The sentence about the most common error, which also has the placeholder `{rows}`."""
    errors_caption: str = ""

    def key_of(self, pair: Sequence[int]) -> str:
        """Identify a cell by its names, so that a saved selection also works on another file."""
        return json.dumps([self.table.names[pair[0]], self.columns[pair[1]]], ensure_ascii=False)

    def pair_of(self, key: str) -> CellIndex | None:
        try:
            true, predicted = json.loads(key)
            return self.table.names.index(true), self.columns.index(predicted)
        except (ValueError, TypeError):
            return None

    def _names(self, pair: CellIndex) -> dict[str, str]:
        return {
            "true": phrases.class_names(self.table.names, pair[:1]),
            "predicted": phrases.class_names(self.columns, pair[1:]),
        }

    def describe(self, pair: CellIndex) -> str:
        return self.cell_template.format(**self._names(pair))

    @cached_property
    def largest_cells(self) -> list[tuple[CellIndex, float, bool]]:
        """List each cell with its size and whether it is an error: errors first, then by size."""
        table = self.table
        return [
            ((int(table.rows[i]), int(table.columns[i])), table.cells[i].item(), bool(self.is_error[i]))
            for i in np.lexsort((-table.cells, ~self.is_error))[:MAX_CELLS_LISTED]
        ]

    def chart(self, cells_as: str) -> Chart:
        def open_cell(settings: Settings, point: Sequence[float]) -> Settings:
            pair = self.excerpt.pair_at(*point)
            return settings if pair is None else settings.set(SELECTED_CELL, self.key_of(pair))

        return replace(heatmap.heatmap_chart(self.excerpt, cells_as), on_click=open_cell)

    def error_summary(self) -> str:
        pair, size, is_error = self.largest_cells[0]
        if not is_error:
            return "There are no errors."
        return self.top_error_template.format(**self._names(pair), rows=formatting.counted(size))


@cached_latest
def _listing(evaluation: Evaluation, crosstab: Crosstab, pair: CellIndex) -> RowSelection:
    true, predicted = pair
    # Noise singletons share one name, and are listed as a single cell.
    has_same_name = np.array(crosstab.columns, dtype=object) == crosstab.columns[predicted]
    rows = rows_where(evaluation, (evaluation.predictions.truth == true) & has_same_name[crosstab.codes])
    if not evaluation.has_scores:
        return RowSelection(rows)
    added = {"confidence": evaluation.scores[rows, predicted]}
    if true != predicted:
        added["true class score"] = evaluation.scores[rows, true]
    return worst_first(rows, added["confidence"], added)


def top_error_rows(evaluation: Evaluation, crosstab: Crosstab) -> RowSelection:
    """Return the rows of the most common error."""
    pair, _, is_error = crosstab.largest_cells[0]
    return _listing(evaluation, crosstab, pair) if is_error else RowSelection(np.zeros(0, int))


@cached
def crosstab_blocks(evaluation: Evaluation, crosstab: Crosstab, cells_as: str) -> list[HtmlBlock]:
    chart = crosstab.chart(cells_as)
    chart = replace(chart, click_hint="Click a cell for its rows.")
    return [chart, heatmap.heatmap_table(crosstab.excerpt)]


def selected_cell_blocks(evaluation: Evaluation, crosstab: Crosstab) -> list[Block]:
    """Return the rows of the selected cell, if there is one."""
    if (pair := crosstab.pair_of(evaluation.settings.get(SELECTED_CELL))) is None:
        return []
    rows = cell_rows(evaluation, _listing(evaluation, crosstab, pair), "cell")
    return [closable_heading(crosstab.describe(pair)), *rows]


def error_browser(evaluation: Evaluation, crosstab: Crosstab) -> list[Block]:
    """Return the table, its most common errors, and the rows of the selected cell or the top error."""
    if not crosstab.pair_of(key := evaluation.settings.get(SELECTED_CELL)):
        key = crosstab.key_of(crosstab.largest_cells[0][0])
    pair = crosstab.pair_of(key)
    assert pair is not None
    chart = crosstab.chart(evaluation.settings.get(heatmap.CELL_NORMALISATION))
    row_codes, column_codes = crosstab.excerpt.rows.tolist(), crosstab.excerpt.columns.tolist()
    if pair[0] in row_codes and pair[1] in column_codes:
        chart = with_outlined_cell(chart, column_codes.index(pair[1]), row_codes.index(pair[0]), 0.48)
    chart = replace(chart, caption=f"Click a cell to list its rows. {chart.caption}")
    choices: dict[str, str] = {}
    lines: list[list[Cell | Button]] = []
    for cell, size, is_error in crosstab.largest_cells:
        if (cell_key := crosstab.key_of(cell)) not in choices:
            name = crosstab.describe(cell)
            choices[cell_key] = f"{name}: {formatting.counted(size)}"
            if is_error and len(lines) < MAX_ERRORS_LISTED:
                lines.append(cell_summary_row(name, size, cell_key, key))
    choices.setdefault(key, crosstab.describe(pair))
    errors_table = Table(["Cell", "Rows", ""], lines, "Most common errors", crosstab.errors_caption)
    return [
        Grid([chart, errors_table] if lines else [chart], min_width=380),
        Select("Show the rows of", choices, key, SELECTED_CELL.apply),
        Heading(crosstab.describe(pair), 3),
        *cell_rows(evaluation, _listing(evaluation, crosstab, pair), "cell"),
    ]
