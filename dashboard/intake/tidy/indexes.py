"""Recognising the unnamed index that pandas and R write, which may be an id or just a row number."""

import re

import numpy as np

from dashboard.intake.column import Column

_PLACEHOLDER = re.compile(r"Unnamed: 0(?:\.\d+)?|__index_level_0__")
"""The names that pandas gives an unnamed index after a CSV round trip, and in Parquet."""


class UnnamedIndex(Column):
    """A column that had no header in the file. One that is really named `index` is a plain `Column`."""


def column_type(header: str, position: int) -> type[Column]:
    """Return the class for a column with this header, as it is written in the file."""
    is_index = _PLACEHOLDER.fullmatch(header.strip()) or (position == 0 and not header.strip())
    return UnnamedIndex if is_index else Column


def is_row_number(column: Column) -> bool:
    return isinstance(column, UnnamedIndex) and is_row_sequence(column)


def is_row_sequence(column: Column, *, in_any_order: bool = False) -> bool:
    """Return whether the values are 0..n-1, or 1..n as in R."""
    if column.kind != "number":
        return False
    values = np.sort(column.numbers().values) if in_any_order else column.numbers().values
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())
