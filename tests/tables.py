"""Build a table directly from values, without a file."""

from dataclasses import replace

import numpy as np

from dashboard.intake.formats.typed import from_arrow, from_python
from dashboard.intake.tidy.tables import tables_in
from dashboard.settings import Reading


def from_columns(name, columns, **reading):
    """Build a table from a mapping of header to cells. None is an empty cell."""
    typed = from_arrow([(header, from_python(plain(cells))) for header, cells in columns.items()])
    (table,) = tables_in(typed, name, Reading(**reading))
    return replace(table, name=name)


def plain(cells):
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        return cells
    return [plain(cell) if isinstance(cell, list | tuple) else value_of(cell) for cell in cells]


def value_of(cell):
    if isinstance(cell, np.float32):
        return float(str(cell))
    return cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell
