"""The multiclass explorer: the confusion matrix, the averages, each class, and abstaining."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Cell,
    Chart,
    Download,
    Drawn,
    Fold,
    Grid,
    Heading,
    Panel,
    Sentence,
    Slot,
    Switch,
    Table,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts import heatmap, theme
from dashboard.display.export import to_csv
from dashboard.display.live.stops import Frame, Stops
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Option, Settings
from dashboard.tasks.common import classes
from dashboard.tasks.common import tiles as common
from dashboard.tasks.common.class_curves import MICRO, class_curve_charts, legend_cell, zoomed
from dashboard.tasks.common.class_tables import (
    average_keys,
    averages_table,
    class_table,
    is_quick,
    opened,
    opened_blocks,
    when_ready,
)
from dashboard.tasks.common.overall import fixed_tiles, fixed_value, metric_row, split_notes, value_cell
from dashboard.tasks.common.rows import cell_rows, open_pair
from dashboard.tasks.multiclass import abstention as charts
from dashboard.tasks.multiclass import evaluation as multiclass
from metrics.abstention import Answered
from metrics.contingency import Contingency
from metrics.multiclass import accuracy, majority_accuracy
from metrics.ranking import break_even

MOST_CONFUSIONS = 5
ZOOM = Option("curves_zoom", "whole", ("whole", "corner"))


def explore(predictions: Predictions, settings: Settings) -> list[Block]:
    model = predictions.model(settings.model)
    table = multiclass.table_of(predictions, model)
    warnings, notes = split_notes(predictions, model, settings)
    averages = averages_table(
        predictions,
        lambda key: value_cell(key, fixed_value(predictions, model, key), named=True),
        "Each row has one class, so micro precision, recall and F1 all equal accuracy.",
    )
    diagnosis = Sentence(classes.diagnosis(predictions, table.class_counts))
    beside: list[Drawn] = [averages, diagnosis, *_confusions(table)]
    details = {
        "accuracy": f"largest class: {formatting.number(majority_accuracy(table))}",
        "balanced_accuracy": f"chance: {formatting.number(1 / np.count_nonzero(table.true_sizes))}",
        "f1_macro": "each class counts the same",
        "f1_weighted": "each class by its size",
        "roc_auc_macro": "one against the rest",
    }
    return [
        *warnings,
        Sentence(finding(table), "lead"),
        fixed_tiles(predictions, model, settings, details),
        Grid([_matrix(predictions, model, settings.get(heatmap.CELLS_AS)), beside], least=380),
        *cell_rows(predictions, model, settings),
        *_whole_matrix(table),
        *notes,
        Heading("Class by class"),
        *when_ready(model, lambda: _by_class(predictions, model, settings)),
        *_abstention(predictions, model, settings),
        *_other_metrics(predictions, model, settings),
    ]


def finding(table: Contingency) -> str:
    size = formatting.counted(table.total)
    worst = multiclass.confusions(table, 1)
    if not worst:
        return f"Right on every one of {size}."
    true, predicted, rows = worst[0]
    was, taken = (classes.quoted(table.names, [code]) for code in (true, predicted))
    right = f"Right on {formatting.percent(accuracy(table))} of {size}."
    return f"{right} The commonest mistake is to take {was} for {taken} ({formatting.counted(rows)})."


@cached
def _matrix(predictions: Predictions, model: Model, cells_as: str) -> list[Drawn]:
    table = multiclass.table_of(predictions, model)
    chart = heatmap.confusion_chart(table, cells_as, on_click=open_pair(predictions))
    chart = replace(chart, caption=f"{chart.caption} Click a cell for its rows.")
    return [chart, heatmap.excerpt_table(heatmap.confusion_excerpt(table))]


def _whole_matrix(table: Contingency) -> list[Block]:
    if table.class_counts.present.sum() <= heatmap.MOST_A_SIDE:
        return []

    def make() -> bytes:
        names = np.array(table.names, dtype=object)
        cells = {"true": names[table.rows], "predicted": names[table.columns], "count": table.cells}
        return to_csv(pd.DataFrame(cells))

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
        for true, predicted, size in multiclass.confusions(table, MOST_CONFUSIONS)
    ]
    header = ["True", "Taken for", "Rows", "Of its class", "Of all mistakes"]
    return [Table(header, rows, "Most frequent confusions", words=(0, 1))] if rows else []


@cached
def _curves(predictions: Predictions, model: Model, shown: tuple[int, ...], zoom: str) -> Grid:
    ranked = classes.ranked_values(predictions, model)
    micro = [fixed_value(predictions, model, f"{key}_micro") for key in ("roc_auc", "average_precision")]
    micro.append(break_even(classes.rankings_of(predictions, model).micro).value)
    rows: list[list[Cell]] = [
        [legend_cell(predictions.classes[i], place), *(value_cell(key, ranked[key][i]) for key in ranked)]
        for place, i in enumerate(shown)
    ]
    rows.append([Cell(MICRO, colour=theme.INK), *map(value_cell, ranked, micro)])
    some = len(shown) < len(predictions.classes)
    caption = "AP is average precision." + " These are the largest classes; open another to add it." * some
    legend = Table(["Class", "AUC", "AP", "BEP"], rows, "How well each is ranked", caption)
    roc, pr = class_curve_charts(predictions, model, shown)
    if zoom == "corner":
        roc, pr = zoomed(roc, pr, min(ranked["bep"][i] for i in shown if ranked["bep"][i] >= 0))
    return Grid([replace(roc, switch=Switch.of("Show", ZOOM, zoom)), pr, legend], least=250)


def _by_class(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    counts = multiclass.table_of(predictions, model).class_counts
    values, curves = classes.class_values(predictions, model, counts), []
    if model.scores is not None:
        shown = classes.largest_classes(counts, opened(predictions, settings))
        curves.append(_curves(predictions, model, shown, settings.get(ZOOM)))
        if len(counts) <= classes.MOST_DRAWN:
            # The table beside the curves has these already.
            values = {key: column for key, column in values.items() if key not in classes.RANKED}
    return [*curves, *class_table(predictions, settings, values), *opened_blocks(predictions, settings)]


def _frame(answered: Answered) -> Frame:
    return {
        "sentence": charts.abstention_sentence(answered),
        "coverage": formatting.number(answered.coverage),
        "answered_accuracy": formatting.number(answered.accuracy),
        "wrong_answers": formatting.count(answered.wrong),
        "abstained": formatting.count(answered.abstained),
    }


@cached
def _abstention_parts(predictions: Predictions, model: Model) -> tuple[Stops, Chart, Chart]:
    abstention = multiclass.abstention_of(predictions, model)
    return (
        charts.abstention_stops(predictions, model, _frame),
        charts.confidence_chart(abstention),
        charts.coverage_chart(abstention, common.model_colour(predictions, model)),
    )


def _abstention(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    if model.scores is None:
        lacking = (
            "These are predicted labels, with no scores. A column of scores for each class would add the ROC "
            "and precision-recall curves, AUC, log loss and a slider for abstaining."
        )
        return [Sentence(lacking, "info")]
    stops, confidence, coverage = _abstention_parts(predictions, model)
    mistakes = formatting.count(multiclass.abstention_of(predictions, model).ranking.negatives)

    def tiles(*parts: tuple[str, str, str]) -> Tiles:
        return Tiles([Tile(label, Slot(key), detail, key) for key, label, detail in parts])

    numbers: list[Drawn] = [
        tiles(
            ("coverage", "Coverage", "share of rows answered"),
            ("answered_accuracy", "Accuracy of the answers", "share of those that are right"),
        ),
        tiles(
            ("wrong_answers", "Wrong answers", f"{mistakes} if it answers all"),
            ("abstained", "Abstentions", "rows left for a person"),
        ),
        Sentence("A row's confidence is the score of its predicted class.", "caption"),
    ]
    blocks: list[Drawn] = [
        Heading("Abstain where unsure"),
        Sentence(Slot("sentence"), "lead"),
        Track(confidence),
        Grid([coverage, numbers], least=340),
    ]
    value = multiclass.least_confidence(predictions, model, settings)
    return [Panel("abstention", stops, value, blocks, "Confidence", charts.set_confidence(model))]


def _other_metrics(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    above = {key for row in average_keys(predictions.task) for key in row}
    above |= {metric.key for metric in results.chosen(predictions, model, settings)}
    keys = [metric.key for metric in results.offered(predictions, model, settings) if metric.key not in above]
    if not keys:
        return []

    def build() -> list[Block]:
        rows = [metric_row(predictions, model, key) for key in keys]
        third = -(-len(rows) // 3)
        return [
            Grid([Table(["Metric", "Value"], rows[i : i + third]) for i in range(0, len(rows), third)], 250)
        ]

    return [Heading("More metrics"), *build()] if is_quick(model) else [Fold("More metrics", build)]
