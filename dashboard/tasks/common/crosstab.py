"""The rows that a model gets wrong: by cell where there is a confusion matrix, else the worst first."""

from dataclasses import replace

from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Cell, Chart, Grid, Heading, Select, Table
from dashboard.display.charts import heatmap, matrix, theme
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import group_scores as slices
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.common import cells
from dashboard.tasks.common import rows as opening
from dashboard.tasks.common.cells import OPENED, OUTCOMES

MOST_CELLS_LISTED = 300
MOST_MISTAKES = 8
ORDERS = {
    "multilabel": "those with the most wrong labels first",
    "regression": "the largest error first",
    "text": "the worst first",
}


def mistakes(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    if predictions.task in ORDERS:
        metric = slices.judge_of(predictions, model, settings)
        listing = cells.worst_rows(predictions, model, settings, metric)
        own = predictions.on_rows_of(model)
        return opening.listed_rows(own, listing, ORDERS[predictions.task], "worst-rows.csv")
    key = settings.get(OPENED)
    if not opening.is_cell(predictions, model, key):
        key = commonest_mistake(predictions, model, settings)
    top = (_outcomes if predictions.task == "binary" else _pairs)(predictions, model, settings, key)
    title, rows = opening.opened(predictions, model, settings, key)
    return [*top, Heading(title, 3), *rows]


def commonest_mistake(predictions: Predictions, model: Model, settings: Settings) -> str:
    """Its cell's key; that of the fullest cell where there is no mistake."""
    if predictions.task == "binary":
        counts = binary.counts_of(predictions, model, settings)
        return max(
            ("fn", "fp") if counts.fn + counts.fp else ("tp", "tn"), key=lambda key: getattr(counts, key)
        )
    true, predicted, *_ = cells.fullest_pairs(predictions, model, MOST_CELLS_LISTED)[0]
    return cells.pair_key(predictions, model, true, predicted)


def _outlined(chart: Chart, x: float, y: float, half: float) -> Chart:
    xs, ys = (
        [x + half * side for side in (-1, 1, 1, -1, -1)],
        [y + half * side for side in (-1, -1, 1, 1, -1)],
    )
    return replace(chart, data=[*chart.data, theme.line(xs, ys, theme.INK, width=2, cliponaxis=False)])


def _line(name: str, size: float, key: str, opened: str) -> list[Cell | Button]:
    """A cell of the matrix as a line of a table, which the keyboard can reach."""
    shown = key == opened
    button = Button("List", lambda settings: settings.set(OPENED, key), f"List these rows: {name}")
    return [Cell(name, shown), Cell(formatting.count(size), shown), Cell("Listed", True) if shown else button]


def _outcomes(predictions: Predictions, model: Model, settings: Settings, key: str) -> list[Block]:
    counts = binary.counts_of(predictions, model, settings)
    chart = replace(
        matrix.matrix_chart(predictions.classes, frame=matrix.matrix_frame(counts)),
        caption="Click a cell to list its rows. The shares are of each true class.",
        height=290,
        on_click=opening.open_cell,
    )
    lines = [_line(opening.OUTCOME_NAMES[each], getattr(counts, each), each, key) for each in OUTCOMES]
    title, caption = "Outcomes", ""
    if model.scores is not None:
        threshold = binary.cut_of(predictions, model, settings).threshold
        title = (
            f"Outcomes at a threshold of {threshold_text(binary.ranking_of(predictions, model), threshold)}"
        )
        caption = "A very confident mistake is often a wrong label, so read the first rows."
    table = Table(["Outcome", "Rows", ""], lines, title, caption)
    return [Grid([_outlined(chart, *matrix.CELLS[key], matrix.HALF), table], least=320)]


def _pairs(predictions: Predictions, model: Model, settings: Settings, key: str) -> list[Block]:
    table, on_click = cells.table_of(predictions, model), opening.open_pair(predictions)
    cells_as, pair = settings.get(heatmap.CELLS_AS), cells.pair_of(predictions, model, key)
    assert pair is not None
    if predictions.task == "clustering":
        chart = heatmap.contingency_chart(table, model.clusters, cells_as, on_click=on_click)
        drawn = heatmap.cluster_excerpt(table, model.clusters)
    else:
        chart = heatmap.confusion_chart(table, cells_as, on_click=on_click)
        drawn = heatmap.confusion_excerpt(table)
    down, across = drawn.rows.tolist(), drawn.columns.tolist()
    if pair[0] in down and pair[1] in across:
        chart = _outlined(chart, across.index(pair[1]), down.index(pair[0]), 0.48)
    chart = replace(chart, caption=f"Click a cell to list its rows. {chart.caption}")
    choices: dict[str, str] = {}
    lines: list[list[Cell | Button]] = []
    for true, predicted, size, wrong in cells.fullest_pairs(predictions, model, MOST_CELLS_LISTED):
        name = f"Truly {opening.pair_words(predictions, model, true, predicted)}"
        if (own := cells.pair_key(predictions, model, true, predicted)) not in choices:
            choices[own] = f"{name}: {formatting.counted(size)}"
            if wrong and len(lines) < MOST_MISTAKES:
                lines.append(_line(name, size, own, key))
    choices.setdefault(key, f"Truly {opening.pair_words(predictions, model, *pair)}")
    caption = "Rows outside their cluster's largest class." if predictions.task == "clustering" else ""
    commonest = Table(["Cell", "Rows", ""], lines, "The commonest mistakes", caption)
    return [
        Grid([chart, commonest] if lines else [chart], least=380),
        Select("Cell to list", choices, key, OPENED.apply),
    ]
