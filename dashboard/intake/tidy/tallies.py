"""A table in which an engine has counted the rows: a line for each combination of values."""

from dataclasses import replace

import numpy as np

from dashboard.intake.table import DataTable

TALLY = "rows counted"
CELL = ("lower", "upper", "squared_if_0", "squared_if_1", "log_if_0", "log_if_1")
"""Where scores are grouped, a line has their mean. Beside it stand the two stops that they lie strictly
between, or one stop twice; and the mean of each loss, were the truth 0 or 1."""


def cell_header(score: str, part: str) -> str:
    return f"{score} ({part})"


def as_tallies(table: DataTable) -> DataTable:
    columns, cells = dict(table.columns), {}
    for name in table.columns:
        if cell_header(name, CELL[0]) in columns:
            parts = [columns.pop(cell_header(name, part)).numbers().values for part in CELL]
            cells[name] = np.array(np.rec.fromarrays(parts, [(part, float) for part in CELL]))
    origins = tuple(replace(each, columns=tuple(columns)) for each in table.origins)
    return replace(
        table, columns=columns, origins=origins, tally=columns[TALLY].numbers().values, cells=cells
    )
