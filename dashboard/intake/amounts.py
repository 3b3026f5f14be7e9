"""Reading the columns that costs refer to."""

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.loading import resolve_column
from dashboard.intake.table import DataTable
from dashboard.messages import Flag, Message, Names
from dashboard.phrases import quoted


def read_amounts(
    table: DataTable, header: str, rows: np.ndarray, needed: np.ndarray | bool = True
) -> np.ndarray:
    """Return a cost column's values in these rows of the table, with 0 wherever the value is not `needed`."""
    column = table.columns[name := resolve_column(table, header)]
    values = column.numbers().values[rows]
    if len(invalid := rows[needed & ~((values >= 0) & np.isfinite(values))]):
        cell = column.take(invalid[:1]).texts()[0]
        cause = Message(
            "The cost column {column} must contain numbers of 0 or more, but row {row} contains {value} "
            "(invalid rows: {count:,}).",
            column=Names.columns(name),
            row=table.row_numbers(invalid[:1])[0],
            value=quoted([cell]) if cell else "no value",
            count=len(invalid),
        )
        raise InputError(cause, "Fix the file, or filter out those rows.", Flag("--where", f"{name}=0.."))
    return np.where(needed, values, 0.0)
