"""Tables that a query engine has aggregated, with one row and a count per combination of values."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from dashboard.intake.table import DataTable

ROW_COUNT_HEADER = "rows counted"
BIN_FIELDS = ("lower", "upper", "squared_if_0", "squared_if_1", "log_if_0", "log_if_1")
"""The extra columns of a binned score, whose own column holds the bin's mean. The scores lie strictly between
the two edges, or equal both. The other fields are the mean losses if the true label were 0 or 1."""


def bin_header(score: str, part: str) -> str:
    return f"{score} ({part})"


def as_aggregated(table: DataTable, float32_columns: Collection[str]) -> DataTable:
    columns, cells = dict(table.columns), {}
    for name, column in table.columns.items():
        if (column.header or name) in float32_columns:
            columns[name] = replace(column, was_float32=True)
        if bin_header(name, BIN_FIELDS[0]) in columns:
            parts = [columns.pop(bin_header(name, part)).numbers().values for part in BIN_FIELDS]
            cells[name] = np.array(np.rec.fromarrays(parts, [(part, float) for part in BIN_FIELDS]))
    origins = tuple(replace(origin, columns=tuple(columns)) for origin in table.origins)
    return replace(
        table,
        columns=columns,
        origins=origins,
        row_counts=columns[ROW_COUNT_HEADER].numbers().values,
        score_bins=cells,
    )
