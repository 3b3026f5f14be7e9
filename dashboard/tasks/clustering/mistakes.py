"""Which cluster is which class, and the rows that are outside their cluster's largest class."""

import numpy as np

from dashboard.display import theme
from dashboard.display.blocks import Block
from dashboard.display.charts.heatmap import Excerpt, Look, cells_among, room_for
from dashboard.evaluation import Evaluation, cached
from dashboard.tasks.clustering.noise import NOISE_LABEL
from dashboard.tasks.common.crosstab import Crosstab, cell_by_cell
from metrics.clustering import group_counts
from metrics.contingency import Contingency

MATCHES = "Matches lie on the diagonal."
LOOK = Look(
    "Contingency table", "Cluster", theme.FP, MATCHES, f"{MATCHES} The smaller groups are summed as others."
)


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


@cached
def contingency_table(evaluation: Evaluation) -> Crosstab:
    table, clusters = evaluation.summary(Contingency), evaluation.model.clusters
    rows, columns, matches = matched_order(table, room_for(max(group_counts(table))))
    if clusters.count(NOISE_LABEL) > 1:
        # Singletons of noise say more as one sum than as a column each.
        columns = columns[[at < matches or clusters[code] != NOISE_LABEL for at, code in enumerate(columns)]]
    excerpt = Excerpt.of(table, rows, columns, clusters, matches, LOOK)
    order = np.lexsort((-table.cells, table.columns))
    wrong = np.ones(len(order), dtype=bool)
    wrong[order[np.unique(table.columns[order], return_index=True)[1]]] = False
    about = "Rows outside their cluster's largest class."
    return Crosstab(table, clusters, evaluation.predicted, wrong, excerpt, "in cluster", about)


def mistakes(evaluation: Evaluation) -> list[Block]:
    return cell_by_cell(evaluation, contingency_table(evaluation))


def main_mistake(evaluation: Evaluation) -> str:
    return contingency_table(evaluation).main_mistake()
