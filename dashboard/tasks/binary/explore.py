"""The threshold explorer."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Button,
    Chart,
    Drawn,
    Grid,
    Panel,
    Sentence,
    Settled,
    Slot,
    Switch,
    Table,
    Tile,
    Tiles,
    Toggle,
    Track,
)
from dashboard.display.charts.curves import pr_chart, roc_chart
from dashboard.display.charts.matrix import SHARE_OF, counts_table, matrix_chart, matrix_frame
from dashboard.display.charts.scores import distribution_chart, trade_off_chart
from dashboard.display.live.stops import Stops
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.evaluation.intervals import bands_of
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.common import tiles as common
from dashboard.tasks.common import track as threshold
from dashboard.tasks.common.bands import BANDS, bands
from dashboard.tasks.common.overall import fixed_value, split_notes
from dashboard.tasks.common.rows import cell_rows, open_cell
from metrics import counts as rates
from metrics.catalogue import CATALOGUE, Metric
from metrics.counts import Counts
from metrics.undefined import reason_of

PER_CLASS = ("precision", "recall", "f1")
AVERAGES = {"macro": "Macro average", "weighted": "Weighted average"}
AUC_READINGS = (
    (0.45, "worse than chance"),
    (0.55, "about chance"),
    (0.7, "weak"),
    (0.8, "fair"),
    (0.9, "good"),
    (math.inf, "excellent"),
)


def explore(predictions: Predictions, settings: Settings) -> list[Block]:
    model = predictions.model(settings.model)
    warnings, others = split_notes(predictions, model, settings)
    rows = cell_rows(predictions, model, settings)
    if model.scores is None:
        return [*warnings, *_labels_only(predictions, model, settings), *rows, *others]
    flip = _flip_offer(predictions, model, settings)
    toggle = Toggle("95% bands on the curves", settings.get(BANDS), BANDS.apply)
    if settings.get(BANDS) and isinstance(why := bands_of(predictions, model), str):
        others.append(Sentence(f"There are no bands: {why}.", "info"))
    panel = threshold_panel(predictions, model, settings)
    return [*warnings, *flip, panel, Settled([*rows, *others]), toggle]


def _flip_offer(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    flipped = model.name in settings.roles.flipped
    if predictions.label is not None or not (flipped or binary.auc_of(predictions, model) < 0.5):
        return []

    def flip(settings: Settings) -> Settings:
        roles = replace(settings.roles, flipped=tuple(sorted({*settings.roles.flipped} ^ {model.name})))
        return replace(settings, roles=roles).with_threshold(model.name, None, None)

    return [
        Button("Undo the flip" if flipped else "Flip the scores", flip, "Take a low score to mean positive")
    ]


def _frame(counts: Counts, positive: str, moving: Sequence[Metric], share_of: str) -> dict[str, Any]:
    frame = {**matrix_frame(counts, share_of), "sentence": threshold.flag_sentence(counts, positive)}
    for key in PER_CLASS:
        frame[f"other_{key}"] = formatting.number(CATALOGUE[key].reads[Counts](counts.swapped()))
    in_table = (CATALOGUE[key + average] for key in PER_CLASS for average in ("", "_macro", "_weighted"))
    for metric in {*moving, *in_table}:
        value = metric.reads[Counts](counts)
        frame[metric.key] = formatting.metric_value(metric, value)
        if metric in moving:
            frame[f"{metric.key}_detail"] = reason_of(value) or _beside(metric.key, counts)
    return dict(sorted(frame.items()))


def _beside(key: str, counts: Counts) -> str:
    """The few words under a moving tile."""
    if key == "accuracy":
        return f"larger class: {formatting.number(rates.majority_accuracy(counts))}"
    if key == "precision":
        return f"{formatting.count(counts.tp)} of {formatting.count(counts.flagged)} flags"
    if key == "recall":
        return f"{formatting.count(counts.tp)} of {formatting.count(counts.positives)}"
    return ""


def _still_tile(predictions: Predictions, model: Model, key: str) -> Tile:
    """A metric of the scores themselves, which no threshold changes."""
    value = fixed_value(predictions, model, key)
    ranking = binary.ranking_of(predictions, model)
    details = {
        "roc_auc": next((f"ranking: {word}" for below, word in AUC_READINGS if value < below), ""),
        "average_precision": f"chance: {formatting.number(rates.prevalence(ranking.counts_at(0)))}",
        "bep": "precision = recall",
    }
    return common.metric_tile(CATALOGUE[key], value, details.get(key, ""))


def _tiles(predictions: Predictions, model: Model, settings: Settings, at: Callable[[str], Any]) -> Tiles:
    metrics = results.chosen(predictions, model, settings)
    tiles = [
        Tile(metric.name, at(metric.key), at(f"{metric.key}_detail"), metric.key)
        if Counts in metric.reads
        else _still_tile(predictions, model, metric.key)
        for metric in metrics
    ]
    return Tiles(tiles, common.tile_intervals(predictions, model, settings, metrics))


def _moving(predictions: Predictions, model: Model, settings: Settings) -> tuple[Metric, ...]:
    return tuple(metric for metric in results.chosen(predictions, model, settings) if Counts in metric.reads)


def _class_table(classes: Sequence[str], counts: Counts, at: Callable[[str], Any]) -> Table:
    negative, positive = classes
    rows = [
        [positive, *map(at, PER_CLASS), formatting.count(counts.positives)],
        [negative, *(at(f"other_{key}") for key in PER_CLASS), formatting.count(counts.negatives)],
        *(
            [name, *(at(f"{key}_{average}") for key in PER_CLASS), formatting.count(counts.total)]
            for average, name in AVERAGES.items()
        ),
    ]
    caption = "Macro counts the two classes equally, and weighted counts each by its rows."
    return Table(
        ["Class", "Precision", "Recall", "F1", "Rows"], rows, "Each class in turn as the positive", caption
    )


def _matrix(
    predictions: Predictions, settings: Settings, frame: Mapping[str, Any] | None = None
) -> list[Drawn]:
    share_of = settings.get(SHARE_OF)
    chart = replace(
        matrix_chart(predictions.classes, share_of, frame=frame),
        switch=Switch.of("% of", SHARE_OF, share_of),
        on_click=open_cell,
    )
    return [chart, counts_table(predictions.classes, frame)]


def _labels_only(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    counts = binary.counts_of(predictions, model, settings)
    frame = _frame(
        counts, predictions.classes[1], _moving(predictions, model, settings), settings.get(SHARE_OF)
    )
    lacking = Sentence(
        "These are predicted labels, with no scores. A column of scores or probabilities would add the "
        "threshold slider, the ROC and precision-recall curves, AUC and the break-even point.",
        "info",
    )
    table = _class_table(predictions.classes, counts, frame.__getitem__)
    return [
        Sentence(frame["sentence"], "lead"),
        _tiles(predictions, model, settings, frame.__getitem__),
        Grid([_matrix(predictions, settings, frame), [table, lacking]], least=320),
    ]


@cached
def _stops(
    predictions: Predictions, model: Model, moving: tuple[Metric, ...], share_of: str, spacing: str
) -> Stops:
    positive = predictions.classes[1]
    scale = threshold.scale_of(predictions, model, spacing)
    return threshold.threshold_stops(
        predictions, model, lambda counts: _frame(counts, positive, moving, share_of), scale=scale
    )


@cached
def _score_charts(predictions: Predictions, model: Model, spacing: str) -> tuple[Chart, Chart]:
    ranking, scale = binary.ranking_of(predictions, model), threshold.scale_of(predictions, model, spacing)
    thresholds = threshold.threshold_stops(predictions, model, lambda _: {}).ordered
    return distribution_chart(ranking, scale, predictions.classes), trade_off_chart(
        ranking, scale, thresholds
    )


def threshold_panel(predictions: Predictions, model: Model, settings: Settings) -> Panel:
    """Everything that follows the handle, for a binary problem with scores."""
    spacing, colour = settings.get(threshold.SPACING), common.model_colour(predictions, model)
    distributions, trade_off = _score_charts(predictions, model, spacing)
    curves = threshold.curves_of(predictions, model)
    counts = binary.counts_of(predictions, model, settings)
    roc_band, pr_band = bands(predictions, model, colour) if settings.get(BANDS) else ([], [])
    roc, pr = roc_chart(curves, colour, under=roc_band), pr_chart(curves, colour, under=pr_band)
    blocks: list[Drawn] = [
        Sentence(Slot("sentence"), "lead"),
        Track(distributions, threshold.spacing_switch(spacing)),
        Grid([_matrix(predictions, settings), roc, pr], least=250),
        _tiles(predictions, model, settings, Slot),
        Grid([trade_off, _class_table(predictions.classes, counts, Slot)], least=340),
    ]
    stops = _stops(predictions, model, _moving(predictions, model, settings), settings.get(SHARE_OF), spacing)
    value = binary.cut_of(predictions, model, settings).threshold
    return Panel("threshold", stops, value, blocks, on_release=threshold.set_threshold(predictions, model))
