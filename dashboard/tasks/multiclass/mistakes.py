"""Which class is taken for which."""

import numpy as np

from dashboard.display import theme
from dashboard.display.blocks import Block
from dashboard.display.charts.heatmap import Excerpt, Look, room_for
from dashboard.evaluation import Evaluation, cached
from dashboard.tasks.common.crosstab import Crosstab, cell_by_cell
from dashboard.tasks.multiclass.evaluation import answers
from metrics.contingency import Contingency


def confusions(table: Contingency, most: int) -> list[tuple[int, int, float]]:
    """The fullest cells off the diagonal, as (true, predicted, rows)."""
    wrong = np.flatnonzero(table.rows != table.columns)
    worst = wrong[np.argsort(-table.cells[wrong], kind="stable")[:most]]
    return [(int(table.rows[i]), int(table.columns[i]), table.cells[i].item()) for i in worst]


def most_confused(table: Contingency, most: int) -> np.ndarray:
    """The classes that are true or predicted in some row or, of too many, those in the commonest mistakes."""
    counts = table.class_counts
    present = np.flatnonzero(counts.present)
    if len(present) <= most:
        return present
    mixed_up = [code for true, predicted, _ in confusions(table, most * most) for code in (true, predicted)]
    largest = present[np.argsort(-counts.positives[present], kind="stable")[:most]]
    return np.array(list(dict.fromkeys([*mixed_up, *largest.tolist()]))[:most])


@cached
def confusion_matrix(evaluation: Evaluation) -> Crosstab:
    table = evaluation.summary(Contingency)
    shown = most_confused(table, room_for(int(table.class_counts.present.sum())))
    part = f"These are the {len(shown)} classes in the commonest confusions."
    look = Look("Confusion matrix", "Predicted class", theme.FN, "Off the diagonal is a mistake.", part)
    excerpt = Excerpt.of(table, shown, shown, table.names, len(shown), look)
    return Crosstab(
        table, table.names, answers(evaluation), table.rows != table.columns, excerpt, "predicted"
    )


def mistakes(evaluation: Evaluation) -> list[Block]:
    return cell_by_cell(evaluation, confusion_matrix(evaluation))


def main_mistake(evaluation: Evaluation) -> str:
    return confusion_matrix(evaluation).main_mistake()
