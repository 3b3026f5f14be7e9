"""The regression explorer: the tolerance slider, the metrics beside a baseline, and the worst rows."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Cell,
    Drawn,
    Fold,
    Grid,
    Panel,
    Sentence,
    Slot,
    Switch,
    Table,
    Tile,
    Track,
)
from dashboard.display.findings import warnings_and_notes
from dashboard.evaluation import Evaluation
from dashboard.evaluation.story import Listing
from dashboard.tasks.common.rows import listed_rows
from dashboard.tasks.common.tiles import metric_row, metric_tiles, value_cell
from dashboard.tasks.regression import tolerance
from dashboard.tasks.regression.charts import error_charts
from dashboard.tasks.regression.evaluation import baseline_values, obstacles
from dashboard.tasks.regression.mistakes import worst_of
from metrics.catalogue import CATALOGUE
from metrics.regression import Errors

MOST_LISTED = 10


def explore(evaluation: Evaluation) -> list[Block]:
    warnings, notes = warnings_and_notes(evaluation.findings_on("result"))
    baseline = baseline_values(evaluation, tuple(evaluation.offered))
    folds = [
        Fold(
            f"The rows that leave {CATALOGUE[each.key].name} undefined",
            partial(listed_rows, evaluation, Listing(each.rows), "in the file's order", each.key),
        )
        for each in obstacles(evaluation)
    ]
    if (worst := worst_of(evaluation)).share_of_error > 0:
        listing = partial(listed_rows, evaluation, Listing(worst.rows), "the largest error first")
        folds.insert(0, Fold("The worst 1% of rows, with all their columns", listing))
    tables = Grid([_metrics_table(evaluation, baseline), _worst_rows(evaluation)], least=340)
    return [*warnings, _panel(evaluation, baseline), *notes, tables, *folds]


def headline(mae: float, baseline: float) -> str:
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


def _panel(evaluation: Evaluation, baseline: dict[str, float]) -> Panel:
    kind = evaluation.settings.get(tolerance.TOLERANCE_KIND)
    details = {
        key: f"predicting the mean: {formatting.metric_value(CATALOGUE[key], value)}"
        for key, value in baseline.items()
        if not math.isnan(value)
    }
    tiles = metric_tiles(evaluation, details)
    within = Tile("Within the tolerance", Slot("within"), "share of rows", "within")
    switch = Switch.of("Error", tolerance.TOLERANCE_KIND, kind)
    blocks: list[Drawn] = [
        Sentence(headline(evaluation.value("mae"), baseline["mae"]), "lead"),
        Sentence(Slot("sentence")),
        Track(tolerance.within_chart(evaluation, kind), switch, filled="left"),
        Grid(error_charts(evaluation, kind, evaluation.colour), least=250),
        replace(tiles, tiles=[*tiles.tiles, within]),
    ]
    stops, value = tolerance.tolerance_stops(evaluation, kind), tolerance.tolerance_in(evaluation)
    return Panel("tolerance", stops, value, blocks, tolerance.LABELS[kind], tolerance.set_tolerance(kind))


def _metrics_table(evaluation: Evaluation, baseline: dict[str, float]) -> Table:
    rests = {each.key: each for each in obstacles(evaluation)}
    rows: list[list[Cell]] = []
    for key, value in baseline.items():
        rows.append([*metric_row(evaluation, key), value_cell(key, value)])
        if key in rests and not math.isnan(rest := rests[key].of_the_rest):
            name = f"{CATALOGUE[key].name} without {formatting.counted(len(rests[key].rows))}"
            rows.append([Cell(name, hint=rests[key].reason), value_cell(key, rest), Cell("")])
    caption = "MAPE and WAPE are fractions: 0.1 is 10%."
    return Table(["Metric", "This model", "Predicting the mean"], rows, "Beside a baseline", caption)


def _worst_rows(evaluation: Evaluation) -> list[Drawn]:
    worst, errors = worst_of(evaluation), evaluation.summary(Errors)
    if not worst.share_of_error > 0:
        return []
    listed = worst.rows[:MOST_LISTED]
    at = np.searchsorted(errors.rows, listed)
    numbers = evaluation.row_numbers(listed)
    rows = [
        [str(number), f"{truth:,.7g}", f"{predicted:,.7g}", "+" * (error > 0) + formatting.quantity(error)]
        for number, truth, predicted, error in zip(
            numbers, errors.truth[at], errors.predicted[at], errors.residuals[at].tolist(), strict=True
        )
    ]
    share, carried = formatting.percent(worst.share_of_rows), formatting.percent(worst.share_of_error)
    said = f"The worst {share} of rows ({len(worst.rows):,}) carry {carried} of the squared error."
    if len(worst.rows) == 1 and evaluation.predictions.count is None:
        said = f"The worst row carries {carried} of the squared error."
    caption = f"The first {len(listed)} of them; the rest are below." if len(worst.rows) > len(listed) else ""
    return [Table(["Row", "True", "Predicted", "Error"], rows, said.removesuffix("."), caption)]
