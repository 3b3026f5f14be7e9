"""The multiclass confusion matrix and its most common errors."""

import numpy as np

from dashboard.display import theme
from dashboard.display.blocks import Block
from dashboard.display.charts.heatmap import HeatmapData, HeatmapStyle, max_classes_shown
from dashboard.evaluation import Evaluation, cached
from dashboard.tasks.common.crosstab import Crosstab, error_browser
from dashboard.tasks.multiclass.evaluation import predicted_codes
from metrics.contingency import Contingency


def confusions(table: Contingency, limit: int) -> list[tuple[int, int, float]]:
    """Return the largest off-diagonal cells, as (true class, predicted class, count)."""
    errors = np.flatnonzero(table.rows != table.columns)
    largest = errors[np.argsort(-table.cells[errors], kind="stable")[:limit]]
    return [(int(table.rows[i]), int(table.columns[i]), table.cells[i].item()) for i in largest]


def most_confused(table: Contingency, limit: int) -> np.ndarray:
    """Return the classes that occur in the data or, if there are too many, the most confused ones."""
    counts = table.class_counts
    present = np.flatnonzero(counts.present)
    if len(present) <= limit:
        return present
    confused = [code for true, predicted, _ in confusions(table, limit * limit) for code in (true, predicted)]
    largest = present[np.argsort(-counts.positives[present], kind="stable")[:limit]]
    return np.array(list(dict.fromkeys([*confused, *largest.tolist()]))[:limit])


@cached
def confusion_matrix(evaluation: Evaluation) -> Crosstab:
    table = evaluation.summary(Contingency)
    shown = most_confused(table, max_classes_shown(int(table.class_counts.present.sum())))
    excerpt_caption = f"Only the {len(shown)} most confused classes are shown."
    look = HeatmapStyle(
        "Confusion matrix", "Predicted class", theme.FN, "Off-diagonal cells are errors.", excerpt_caption
    )
    excerpt = HeatmapData.of(table, shown, shown, table.names, len(shown), look)
    return Crosstab(
        table,
        table.names,
        predicted_codes(evaluation),
        table.rows != table.columns,
        excerpt,
        cell_template="True class {true}, predicted {predicted}",
        top_error_template="The most common error is {true} predicted as {predicted} ({rows}).",
    )


def error_blocks(evaluation: Evaluation) -> list[Block]:
    return error_browser(evaluation, confusion_matrix(evaluation))


def error_summary(evaluation: Evaluation) -> str:
    return confusion_matrix(evaluation).error_summary()
