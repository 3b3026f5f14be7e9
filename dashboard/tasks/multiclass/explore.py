"""The multiclass explorer: the confusion matrix, the averages, each class, and abstaining."""

from dataclasses import replace

import numpy as np

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.blocks import (
    Block,
    Cell,
    Download,
    Drawn,
    Fold,
    Grid,
    Heading,
    Later,
    Sentence,
    Switch,
    Table,
)
from dashboard.display.charts import heatmap
from dashboard.display.export import data_frame, to_csv
from dashboard.display.findings import warnings_and_notes
from dashboard.evaluation import Evaluation, cached
from dashboard.settings import Option
from dashboard.tasks.common.class_curves import MICRO, class_curve_charts, legend_cell, zoomed
from dashboard.tasks.common.class_tables import (
    average_keys,
    averages_table,
    class_opener,
    class_table,
    explored_alone,
)
from dashboard.tasks.common.classes import (
    MOST_DRAWN,
    RANKED,
    class_values,
    diagnosis,
    largest_classes,
    ranked_values,
)
from dashboard.tasks.common.crosstab import drawn_table, opened_cell
from dashboard.tasks.common.tiles import metric_row, metric_tiles, value_cell
from dashboard.tasks.multiclass.abstention import abstention_panel
from dashboard.tasks.multiclass.mistakes import confusion_matrix, confusions
from metrics.class_rankings import ClassRankings
from metrics.contingency import Contingency
from metrics.multiclass import accuracy, majority_accuracy
from metrics.ranking import break_even

QUICK = 1_000_000
"""So many scores take no time worth waiting for."""
MOST_CONFUSIONS = 5
ZOOM = Option("curves_zoom", "whole", ("whole", "corner"))

NO_SCORES = (
    "These are predicted labels, with no scores. A column of scores for each class would add the ROC "
    "and precision-recall curves, AUC, log loss and a slider for abstaining."
)


def explore(evaluation: Evaluation) -> list[Block]:
    table, matrix = evaluation.summary(Contingency), confusion_matrix(evaluation)
    warnings, notes = warnings_and_notes(evaluation.findings_on("result"))
    averages = averages_table(
        evaluation,
        lambda key: value_cell(key, evaluation.value(key), named=True),
        "Each row has one class, so micro precision, recall and F1 all equal accuracy.",
    )
    beside: list[Drawn] = [averages, Sentence(diagnosis(evaluation, table.class_counts)), *_confusions(table)]
    details = {
        "accuracy": f"largest class: {formatting.number(majority_accuracy(table))}",
        "balanced_accuracy": f"chance: {formatting.number(1 / np.count_nonzero(table.true_sizes))}",
        "f1_macro": "each class counts the same",
        "f1_weighted": "each class by its size",
        "roc_auc_macro": "one against the rest",
    }
    return [
        *warnings,
        Sentence(headline(table), "lead"),
        metric_tiles(evaluation, details),
        Grid([drawn_table(evaluation, matrix, evaluation.settings.get(heatmap.CELLS_AS)), beside], least=380),
        *opened_cell(evaluation, matrix),
        *_whole_matrix(table),
        *notes,
        Heading("Class by class"),
        *(_by_class(evaluation) if _is_quick(evaluation) else [Later(lambda _: _by_class(evaluation))]),
        abstention_panel(evaluation) if evaluation.has_scores else Sentence(NO_SCORES, "info"),
        *_other_metrics(evaluation),
    ]


def _is_quick(evaluation: Evaluation) -> bool:
    """On a large file, blocks that need every score sorted wait until the rest is on show."""
    return not evaluation.has_scores or evaluation.scores.size <= QUICK


def headline(table: Contingency) -> str:
    size = formatting.counted(table.total)
    worst = confusions(table, 1)
    if not worst:
        return f"Right on every one of {size}."
    true, predicted, rows = worst[0]
    was, taken = (phrases.class_names(table.names, [code]) for code in (true, predicted))
    right = f"Right on {formatting.percent(accuracy(table))} of {size}."
    return f"{right} The commonest mistake is to take {was} for {taken} ({formatting.counted(rows)})."


def _whole_matrix(table: Contingency) -> list[Block]:
    if table.class_counts.present.sum() <= heatmap.MOST_A_SIDE:
        return []

    def make() -> bytes:
        names = np.array(table.names, dtype=object)
        cells = {"true": names[table.rows], "predicted": names[table.columns], "count": table.cells}
        return to_csv(data_frame(cells))

    return [Download("Download the whole matrix", "confusion-matrix.csv", make)]


def _confusions(table: Contingency) -> list[Table]:
    mistakes = table.class_counts.fn.sum()
    rows: list[list[Cell | str]] = [
        [
            *(Cell(phrases.clipped(table.names[i], 16), hint=table.names[i]) for i in (true, predicted)),
            formatting.count(size),
            formatting.percent(size / table.true_sizes[true]),
            formatting.percent(size / mistakes),
        ]
        for true, predicted, size in confusions(table, MOST_CONFUSIONS)
    ]
    header = ["True", "Taken for", "Rows", "Of its class", "Of all mistakes"]
    return [Table(header, rows, "Most frequent confusions", words=(0, 1))] if rows else []


@cached
def _curves(evaluation: Evaluation, shown: tuple[int, ...], zoom: str) -> Grid:
    ranked = ranked_values(evaluation)
    micro = [evaluation.value(f"{key}_micro") for key in ("roc_auc", "average_precision")]
    micro.append(break_even(evaluation.summary(ClassRankings).micro_outline).value)
    rows: list[list[Cell]] = [
        [legend_cell(evaluation.classes[i], place), *(value_cell(key, ranked[key][i]) for key in ranked)]
        for place, i in enumerate(shown)
    ]
    rows.append([Cell(MICRO, colour=theme.INK), *map(value_cell, ranked, micro)])
    some = len(shown) < len(evaluation.classes)
    caption = "AP is average precision." + " These are the largest classes; open another to add it." * some
    legend = Table(["Class", "AUC", "AP", "BEP"], rows, "How well each is ranked", caption)
    roc, pr = class_curve_charts(evaluation, shown)
    if zoom == "corner":
        roc, pr = zoomed(roc, pr, min(ranked["bep"][i] for i in shown if ranked["bep"][i] >= 0))
    return Grid([replace(roc, switch=Switch.of("Show", ZOOM, zoom)), pr, legend], least=250)


def _by_class(evaluation: Evaluation) -> list[Block]:
    counts, opened = evaluation.summary(Contingency).class_counts, evaluation.opened_class
    values = class_values(evaluation, counts)
    blocks: list[Block] = []
    if evaluation.has_scores:
        shown = largest_classes(evaluation, counts, opened)
        blocks.append(_curves(evaluation, shown, evaluation.settings.get(ZOOM)))
        if len(counts) <= MOST_DRAWN:
            # The table beside the curves has these already.
            values = {key: column for key, column in values.items() if key not in RANKED}
    blocks += [*class_table(evaluation, values), class_opener(evaluation, "Open one class against the rest")]
    if opened is None:
        return blocks
    heading = Heading(f"“{phrases.clipped(opened, 60)}” against the rest", 3, reveal=True)
    return [*blocks, heading, *explored_alone(evaluation.for_class(opened))]


def _other_metrics(evaluation: Evaluation) -> list[Block]:
    above = {*evaluation.chosen, *(key for row in average_keys(evaluation.task.name) for key in row)}
    if not (keys := [key for key in evaluation.offered if key not in above]):
        return []

    def build() -> list[Block]:
        rows = [metric_row(evaluation, key) for key in keys]
        third = -(-len(rows) // 3)
        tables = [Table(["Metric", "Value"], rows[i : i + third]) for i in range(0, len(rows), third)]
        return [Grid(tables, least=250)]

    return [Heading("More metrics"), *build()] if _is_quick(evaluation) else [Fold("More metrics", build)]
