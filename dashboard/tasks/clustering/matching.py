"""Which cluster is which class, for drawing their table."""

import numpy as np

from metrics.contingency import Contingency


def matched_order(table: Contingency, most: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The largest classes and clusters in an order that puts matches on the diagonal, and how many match.

    A match is one to one, and the matches hold as many rows as any could.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and the command line never needs it.

    def largest(sizes: np.ndarray) -> np.ndarray:
        order = np.argsort(-sizes, kind="stable")[:most]
        return np.sort(order[sizes[order] > 0])

    rows = largest(table.true_sizes)
    # Clusters are picked by what they hold of those classes, or two large sides might never meet.
    shown = np.isin(table.rows, rows)
    columns = largest(np.bincount(table.columns[shown], table.cells[shown], minlength=table.shape[1]))
    cells = cells_among(table, rows, columns)[:-1, :-1]
    down, across = linear_sum_assignment(cells, maximize=True)
    real = cells[down, across] > 0
    down, across = down[real], across[real]
    spare_rows, spare_columns = (
        np.delete(np.arange(len(rows)), down),
        np.delete(np.arange(len(columns)), across),
    )
    spare_columns = spare_columns[np.argsort(-table.predicted_sizes[columns[spare_columns]], kind="stable")]
    return rows[np.append(down, spare_rows)], columns[np.append(across, spare_columns)], len(down)


def cells_among(table: Contingency, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """These rows and columns as a dense table, in their order, and then one of each for all the others."""
    down, across = np.full(table.shape[0], len(rows)), np.full(table.shape[1], len(columns))
    down[rows], across[columns] = np.arange(len(rows)), np.arange(len(columns))
    cells = np.zeros((len(rows) + 1, len(columns) + 1), dtype=table.cells.dtype)
    np.add.at(cells, (down[table.rows], across[table.columns]), table.cells)
    return cells
