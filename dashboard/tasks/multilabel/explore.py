"""The multilabel explorer: one threshold for all labels, or one for each."""

from collections.abc import Callable, Sequence
from typing import Any

from dashboard.display import formatting
from dashboard.display.blocks import (
    Block,
    Button,
    Cell,
    Chart,
    Drawn,
    Grid,
    Heading,
    Html,
    Panel,
    Sentence,
    Settled,
    Slot,
    Table,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts import theme
from dashboard.display.live.markup import tag
from dashboard.display.live.stops import Stops
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.common import classes
from dashboard.tasks.common import tiles as common
from dashboard.tasks.common.class_curves import MICRO, class_curve_charts, legend_cell, points_frame
from dashboard.tasks.common.class_tables import (
    average_keys,
    averages_table,
    class_table,
    opened,
    opened_blocks,
)
from dashboard.tasks.common.overall import fixed_value, split_notes
from dashboard.tasks.multilabel import charts as charts
from dashboard.tasks.multilabel import evaluation as multilabel
from dashboard.tasks.multilabel import modes as thresholds
from metrics.catalogue import CATALOGUE
from metrics.class_counts import JACCARD, per_class
from metrics.multilabel import LabelSets
from metrics.undefined import reason_of

Reader = Callable[[str], Any]
"""From a slot's name to the slot itself in a live panel, or else to its value."""
DETAILS = {
    "accuracy": "rows with every label right",
    "hamming_loss": "share of wrong decisions",
    "f1_macro": "each label counts the same",
    "f1_micro": "each decision counts the same",
    "mean_average_precision": "needs no threshold",
}


def explore(predictions: Predictions, settings: Settings) -> list[Block]:
    model = predictions.model(settings.model)
    warnings, notes = split_notes(predictions, model, settings)
    sets = multilabel.sets_of(predictions, model, settings)
    shown = classes.largest_classes(sets.class_counts, opened(predictions, settings))
    chosen = results.chosen(predictions, model, settings)
    moving = tuple(metric.key for metric in chosen if LabelSets in metric.reads)
    way = thresholds.way_switch(predictions, model, settings)
    top: Sequence[Block]
    if thresholds.has_slider(predictions, model, settings):
        held = thresholds.held(predictions, model, settings)
        track = Track(_pooled_scores(predictions, model))
        blocks = [*way, Sentence(Slot("sentence"), "lead"), track]
        blocks += _picture(predictions, model, settings, shown, Slot)
        stops = _stops(predictions, model, shown, moving, held)
        value = multilabel.shared_threshold(predictions, model, settings)
        top = [Panel("labels", stops, value, blocks, on_release=charts.set_shared_threshold(model))]
    else:
        frame = _frame(predictions, sets, shown, moving)
        picture = _picture(predictions, model, settings, shown, frame.__getitem__)
        top = [*way, Sentence(frame["sentence"], "lead"), *picture]
    below = [
        *notes,
        *thresholds.gains(predictions, model, settings),
        *class_table(predictions, settings, _label_values(predictions, model, settings)),
    ]
    return [*warnings, *top, Settled(below), *_opened(predictions, model, settings)]


def _frame(
    predictions: Predictions, sets: LabelSets, shown: Sequence[int], moving: Sequence[str]
) -> dict[str, Any]:
    counts = sets.class_counts
    frame = {
        "sentence": charts.label_sentence(sets),
        "diagnosis": classes.diagnosis(predictions, counts),
        **points_frame([*(counts[i] for i in shown), counts.pooled()]),
        **charts.matrices_frame(sets, shown),
    }
    for key, rate in classes.RATES.items():
        values = per_class(counts, rate)
        frame |= {
            f"{key}_{i}": formatting.number(values[i]).replace(formatting.UNDEFINED, "–") for i in shown
        }
    for key in sorted({*moving, *(key for row in average_keys(predictions.task) for key in row)}):
        value = CATALOGUE[key].reads[LabelSets](sets)
        frame[key] = formatting.number(value)
        if key in moving:
            frame[f"{key}_detail"] = reason_of(value) or DETAILS.get(key, "")
    return frame


@cached
def _stops(
    predictions: Predictions,
    model: Model,
    shown: tuple[int, ...],
    moving: tuple[str, ...],
    held: tuple[tuple[int, float], ...],
) -> Stops:
    return charts.shared_stops(
        predictions, model, lambda sets: _frame(predictions, sets, shown, moving), held
    )


@cached
def _pooled_scores(predictions: Predictions, model: Model) -> Chart:
    return charts.pooled_scores_chart(classes.rankings_of(predictions, model).micro)


def _tiles(predictions: Predictions, model: Model, settings: Settings, at: Reader) -> Tiles:
    metrics = results.chosen(predictions, model, settings)
    tiles = [
        Tile(
            "Subset accuracy" if each.key == "accuracy" else each.name,
            at(each.key),
            at(f"{each.key}_detail"),
            each.key,
        )
        if LabelSets in each.reads
        else common.metric_tile(each, fixed_value(predictions, model, each.key), DETAILS.get(each.key, ""))
        for each in metrics
    ]
    return Tiles(tiles, common.tile_intervals(predictions, model, settings, metrics))


def _picture(
    predictions: Predictions, model: Model, settings: Settings, shown: tuple[int, ...], at: Reader
) -> list[Drawn]:
    """All that the thresholds move."""
    names, tiles = predictions.classes, _tiles(predictions, model, settings, at)
    in_tiles = {tile.key for tile in tiles.tiles}
    averages = averages_table(predictions, lambda key: Cell(at(key), key="" if key in in_tiles else key), "")
    some = (
        f"These are {len(shown)} of {len(names):,} labels, the largest. " if len(shown) < len(names) else ""
    )
    matrices: list[Drawn] = [
        Heading("A confusion matrix for each label", 3),
        charts.label_matrices(names, shown, at),
        Sentence(f"{some}Top row: the label is true. Left column: the model gives it.", "caption"),
    ]
    diagnosis: list[Drawn] = [
        Html(tag("div", "Macro against micro", class_="be-title")),
        Sentence(at("diagnosis")),
    ]
    if model.scores is None:
        return [tiles, *matrices, Grid([averages, diagnosis], least=340)]
    rows = [
        [legend_cell(names[i], place), *(at(f"{key}_{i}") for key in classes.RATES)]
        for place, i in enumerate(shown)
    ]
    rows.append([Cell(MICRO, colour=theme.INK), *(at(f"{key}_micro") for key in classes.RATES)])
    legend = Table(["Label", "Precision", "Recall", "F1"], rows, "Label by label", some)
    curves = class_curve_charts(predictions, model, shown, at)
    return [Grid([legend, *curves], least=250), tiles, *matrices, Grid([averages, diagnosis], least=340)]


def _label_values(predictions: Predictions, model: Model, settings: Settings) -> dict[str, Sequence]:
    counts = multilabel.sets_of(predictions, model, settings).class_counts
    values = {
        **classes.class_values(predictions, model, counts),
        "jaccard": per_class(counts, JACCARD).tolist(),
    }
    if model.scores is not None:
        own = multilabel.own_thresholds(predictions, model, settings)
        cuts, rankings = (
            multilabel.cuts_of(predictions, model, settings),
            classes.rankings_of(predictions, model).rankings,
        )
        values["threshold"] = [
            "as in the file" if cut is None else threshold_text(ranking, cut) + " (by hand)" * (name in own)
            for name, cut, ranking in zip(predictions.classes, cuts, rankings, strict=True)
        ]
    return values


def _opened(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    label, extra = opened(predictions, settings), []
    if label is not None and model.scores is not None:
        name, cut = predictions.classes[label], multilabel.cuts_of(predictions, model, settings)[label]
        if name in multilabel.own_thresholds(predictions, model, settings):
            extra.append(
                Button(
                    "Forget this label's own threshold", lambda s: s.with_threshold(model.name, name, None)
                )
            )
        # Alone, a label might start from another threshold than it has among the rest.
        settings = settings.with_threshold(model.name, name, cut)
    return opened_blocks(predictions, settings, extra)
