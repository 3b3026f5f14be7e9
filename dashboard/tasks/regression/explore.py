"""The regression explorer: the tolerance slider, the metrics beside a baseline, and the worst rows."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Cell,
    Chart,
    Download,
    Drawn,
    Fold,
    Grid,
    Panel,
    Rows,
    Sentence,
    Slot,
    Switch,
    Table,
    Tile,
    Track,
)
from dashboard.display.export import to_csv
from dashboard.display.live.stops import Frame, Stops
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.common import tiles as common
from dashboard.tasks.common.overall import fixed_tiles, fixed_value, metric_row, split_notes, value_cell
from dashboard.tasks.regression import evaluation as regression
from dashboard.tasks.regression import tolerance
from dashboard.tasks.regression.charts import error_charts
from metrics.catalogue import CATALOGUE

MOST_LISTED = 10
MOST_IN_ROWS = 1000


def explore(predictions: Predictions, settings: Settings) -> list[Block]:
    model = predictions.model(settings.model)
    warnings, notes = split_notes(predictions, model, settings)
    keys = tuple(metric.key for metric in results.offered(predictions, model, settings))
    baseline = regression.baseline_values(predictions, keys)
    worst = regression.worst_of(predictions, model)
    folds = [
        Fold(
            f"The rows that leave {CATALOGUE[each.key].name} undefined",
            partial(_listing, predictions.on_rows_of(model), each.rows, each.key),
        )
        for each in regression.obstacles(predictions, model)
    ]
    if worst.share_of_error > 0:
        folds.insert(
            0,
            Fold(
                "The worst 1% of rows, with all their columns",
                partial(_listing, predictions.on_rows_of(model), worst.rows, "worst"),
            ),
        )
    return [
        *warnings,
        _panel(predictions, model, settings, baseline),
        *notes,
        Grid([_metrics_table(predictions, model, baseline), _worst_rows(predictions, model)], least=340),
        *folds,
    ]


def finding(mae: float, baseline: float) -> str:
    """From the mean absolute errors of the model and of predicting the mean."""
    if not mae:
        return "Every prediction is exact."
    misses = f"Misses by {formatting.quantity(mae)} on average"
    if not 0 < baseline < math.inf:
        return f"{misses}."
    ratio = mae / baseline
    if abs(ratio - 1) < 0.005:
        return f"{misses}, no better than always predicting the mean."
    if ratio >= 2:
        return f"{misses}, {ratio:,.1f} times as much as always predicting the mean."
    change = f"{formatting.percent(abs(ratio - 1))} {'less' if ratio < 1 else 'more'}"
    return f"{misses}, {change} than always predicting the mean."


def _frame(within: tolerance.Within) -> Frame:
    return {"sentence": tolerance.within_sentence(within), "within": formatting.number(within.share)}


@cached
def _slider(predictions: Predictions, model: Model, kind: str) -> tuple[Stops, Chart]:
    misses = regression.tolerance_of(predictions, model, kind)
    return tolerance.tolerance_stops(predictions, model, _frame, kind), tolerance.within_chart(misses)


def _panel(predictions: Predictions, model: Model, settings: Settings, baseline: dict[str, float]) -> Panel:
    kind = settings.get(regression.TOLERANCE_KIND)
    stops, curve = _slider(predictions, model, kind)
    details = {
        key: f"predicting the mean: {formatting.metric_value(CATALOGUE[key], value)}"
        for key, value in baseline.items()
        if not math.isnan(value)
    }
    tiles = fixed_tiles(predictions, model, settings, details)
    within = Tile("Within the tolerance", Slot("within"), "share of rows", "within")
    blocks: list[Drawn] = [
        Sentence(finding(fixed_value(predictions, model, "mae"), baseline["mae"]), "lead"),
        Sentence(Slot("sentence")),
        Track(curve, Switch.of("Error", regression.TOLERANCE_KIND, kind)),
        Grid(error_charts(predictions, model, kind, common.model_colour(predictions, model)), least=250),
        replace(tiles, tiles=[*tiles.tiles, within]),
    ]
    value = regression.tolerance_in(predictions, model, settings)
    return Panel("tolerance", stops, value, blocks, tolerance.LABELS[kind], tolerance.set_tolerance(kind))


def _metrics_table(predictions: Predictions, model: Model, baseline: dict[str, float]) -> Table:
    rests = {each.key: each for each in regression.obstacles(predictions, model)}
    rows: list[list[Cell]] = []
    for key, value in baseline.items():
        rows.append([*metric_row(predictions, model, key), value_cell(key, value)])
        if key in rests and not math.isnan(rest := rests[key].of_the_rest):
            name = f"{CATALOGUE[key].name} without {formatting.counted(len(rests[key].rows))}"
            rows.append([Cell(name, hint=rests[key].reason), value_cell(key, rest), Cell("")])
    caption = "MAPE and WAPE are fractions: 0.1 is 10%."
    return Table(["Metric", "This model", "Predicting the mean"], rows, "Beside a baseline", caption)


def _worst_rows(predictions: Predictions, model: Model) -> list[Drawn]:
    worst, errors = regression.worst_of(predictions, model), regression.errors_of(predictions, model)
    if not worst.share_of_error > 0:
        return []
    listed = worst.rows[:MOST_LISTED]
    at = np.searchsorted(errors.rows, listed)
    numbers = results.row_numbers(predictions, model, listed)
    rows = [
        [str(number), f"{truth:,.7g}", f"{predicted:,.7g}", "+" * (error > 0) + formatting.quantity(error)]
        for number, truth, predicted, error in zip(
            numbers, errors.truth[at], errors.predicted[at], errors.residuals[at].tolist(), strict=True
        )
    ]
    share, carried = formatting.percent(worst.share_of_rows), formatting.percent(worst.share_of_error)
    said = f"The worst {share} of rows ({len(worst.rows):,}) carry {carried} of the squared error."
    if len(worst.rows) == 1 and predictions.count is None:
        said = f"The worst row carries {carried} of the squared error."
    caption = f"The first {len(listed)} of them; the rest are below." if len(worst.rows) > len(listed) else ""
    return [Table(["Row", "True", "Predicted", "Error"], rows, said.removesuffix("."), caption)]


def _listing(predictions: Predictions, rows: np.ndarray, name: str) -> list[Block]:
    """`rows` are positions in the predictions."""
    table, in_table = predictions.table, predictions.rows[rows]
    return [
        Rows(table.frame(in_table[:MOST_IN_ROWS])),
        Download(
            f"Download {formatting.counted(len(rows))}",
            f"{name}-rows.csv",
            lambda: to_csv(table.frame(in_table)),
        ),
    ]
