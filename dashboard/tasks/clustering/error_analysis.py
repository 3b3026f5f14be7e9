"""The contingency table, in which an error is a row outside the majority class of its cluster."""

import numpy as np

from dashboard.display import theme
from dashboard.display.blocks import Block
from dashboard.display.charts.heatmap import HeatmapData, HeatmapStyle, dense_subtable, max_classes_shown
from dashboard.evaluation import Evaluation, cached
from dashboard.tasks.clustering.noise import NOISE_LABEL
from dashboard.tasks.common.crosstab import Crosstab, error_browser
from metrics.clustering import group_counts
from metrics.contingency import Contingency

CAPTION = "Matched classes and clusters are on the diagonal."
LOOK = HeatmapStyle(
    "Contingency table",
    "Cluster",
    theme.FP,
    CAPTION,
    f"{CAPTION} The smaller ones are summed under “others”.",
)


def matched_order(table: Contingency, limit: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Order the largest classes and clusters so that matched pairs are on the diagonal.

    The matching is one-to-one and maximises the number of matched rows. Return the class codes, the cluster
    codes and the number of matched pairs.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and the command line never needs it.

    def largest(sizes: np.ndarray) -> np.ndarray:
        order = np.argsort(-sizes, kind="stable")[:limit]
        return np.sort(order[sizes[order] > 0])

    rows = largest(table.true_sizes)
    # Rank clusters by their overlap with those classes, since the largest of each might not overlap at all.
    shown = np.isin(table.rows, rows)
    columns = largest(np.bincount(table.columns[shown], table.cells[shown], minlength=table.shape[1]))
    cells = dense_subtable(table, rows, columns)[:-1, :-1]
    matched_rows, matched_columns = linear_sum_assignment(cells, maximize=True)
    is_nonempty = cells[matched_rows, matched_columns] > 0
    matched_rows, matched_columns = matched_rows[is_nonempty], matched_columns[is_nonempty]
    other_rows = np.delete(np.arange(len(rows)), matched_rows)
    other_columns = np.delete(np.arange(len(columns)), matched_columns)
    other_columns = other_columns[np.argsort(-table.predicted_sizes[columns[other_columns]], kind="stable")]
    return (
        rows[np.append(matched_rows, other_rows)],
        columns[np.append(matched_columns, other_columns)],
        len(matched_rows),
    )


@cached
def contingency_table(evaluation: Evaluation) -> Crosstab:
    table, clusters = evaluation.summary(Contingency), evaluation.model.clusters
    rows, columns, matches = matched_order(table, max_classes_shown(max(group_counts(table))))
    if clusters.count(NOISE_LABEL) > 1:
        # One summed column is easier to read than a column for each noise singleton.
        columns = columns[
            [position < matches or clusters[code] != NOISE_LABEL for position, code in enumerate(columns)]
        ]
    excerpt = HeatmapData.of(table, rows, columns, clusters, matches, LOOK)
    order = np.lexsort((-table.cells, table.columns))
    is_error = np.ones(len(order), dtype=bool)
    is_error[order[np.unique(table.columns[order], return_index=True)[1]]] = False
    return Crosstab(
        table,
        clusters,
        evaluation.predicted,
        is_error,
        excerpt,
        cell_template="True class {true}, cluster {predicted}",
        top_error_template="The most common error is class {true} in cluster {predicted} ({rows}).",
        errors_caption="An error is a row outside the majority class of its cluster.",
    )


def error_blocks(evaluation: Evaluation) -> list[Block]:
    return error_browser(evaluation, contingency_table(evaluation))


def error_summary(evaluation: Evaluation) -> str:
    return contingency_table(evaluation).error_summary()
