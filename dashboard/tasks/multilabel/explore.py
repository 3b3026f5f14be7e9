"""The multilabel explorer: one threshold for all labels, or one for each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dashboard import phrases
from dashboard.display import formatting, theme
from dashboard.display.blocks import (
    Block,
    Button,
    Cell,
    Drawn,
    Grid,
    Heading,
    Html,
    Panel,
    Sentence,
    Settled,
    Slot,
    Table,
    Tiles,
    Track,
)
from dashboard.display.findings import warnings_and_notes
from dashboard.display.live.markup import tag
from dashboard.display.live.stops import Frame, Stops
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import Evaluation, cached
from dashboard.tasks.common import classes
from dashboard.tasks.common.class_curves import MICRO, class_curve_charts, legend_cell, points_frame
from dashboard.tasks.common.class_tables import (
    average_keys,
    averages_table,
    class_opener,
    class_table,
    explored_alone,
)
from dashboard.tasks.common.tiles import Reader, metric_tiles, moving_keys
from dashboard.tasks.multilabel import charts, modes
from dashboard.tasks.multilabel.evaluation import set_by_hand, shared_threshold, threshold_of, thresholds_of
from metrics import counts as rates
from metrics.catalogue import CATALOGUE
from metrics.class_counts import JACCARD, per_class
from metrics.class_rankings import ClassRankings
from metrics.multilabel import LabelSets, subset_accuracy
from metrics.undefined import reason_of

DETAILS = {
    "accuracy": "rows with every label right",
    "hamming_loss": "share of wrong decisions",
    "f1_macro": "each label counts the same",
    "f1_micro": "each decision counts the same",
    "mean_average_precision": "needs no threshold",
}


def explore(evaluation: Evaluation) -> list[Block]:
    warnings, notes = warnings_and_notes(evaluation.findings_on("result"))
    sets = evaluation.summary(LabelSets)
    shown, moving = (
        classes.largest_classes(evaluation, sets.class_counts, evaluation.opened_class),
        moving_keys(evaluation),
    )
    top: Sequence[Block]
    if modes.has_slider(evaluation):
        track = Track(charts.pooled_scores_chart(evaluation))
        blocks = [Sentence(Slot("sentence"), "lead"), track, *_picture(evaluation, shown, Slot)]
        stops, value = _stops(evaluation, shown, moving, modes.held(evaluation)), shared_threshold(evaluation)
        top = [Panel("labels", stops, value, blocks, on_release=evaluation.set_threshold)]
    else:
        frame = _frame(evaluation, shown, moving, sets)
        top = [Sentence(frame["sentence"], "lead"), *_picture(evaluation, shown, frame.__getitem__)]
    below = [*notes, *modes.modes_compared(evaluation), *class_table(evaluation, _label_values(evaluation))]
    picker = class_opener(evaluation, "Open one label, and set its threshold")
    return [*warnings, *top, Settled(below), picker, *_opened(evaluation)]


def headline(sets: LabelSets) -> str:
    """The result in plain words."""
    pooled = sets.class_counts.pooled()
    exact = f"{formatting.percent(subset_accuracy(sets))} of rows are exactly right."
    if not pooled.flagged:
        return f"Gives no label to any row; {exact}"
    if not pooled.positives:
        return f"No label is true, so every label given is wrong; {exact}"
    found, wrong = formatting.percent(rates.recall(pooled)), formatting.percent(pooled.fp / pooled.flagged)
    return f"Finds {found} of the true labels, and {wrong} of those it gives are wrong; {exact}"


def _frame(evaluation: Evaluation, shown: Sequence[int], moving: Sequence[str], sets: LabelSets) -> Frame:
    counts = sets.class_counts
    frame = {
        "sentence": headline(sets),
        "diagnosis": classes.diagnosis(evaluation, counts),
        **points_frame([*(counts[i] for i in shown), counts.pooled()]),
        **charts.matrices_frame(sets, shown),
    }
    for key, rate in classes.RATES.items():
        values = per_class(counts, rate)
        frame |= {f"{key}_{i}": "–" if np.isnan(values[i]) else formatting.number(values[i]) for i in shown}
    for key in sorted({*moving, *(key for row in average_keys(evaluation.task.name) for key in row)}):
        value = CATALOGUE[key].reads[LabelSets](sets)
        frame[key] = formatting.number(value)
        if key in moving:
            frame[f"{key}_detail"] = reason_of(value) or DETAILS.get(key, "")
    return frame


@cached
def _stops(
    evaluation: Evaluation, shown: tuple[int, ...], moving: tuple[str, ...], held: modes.Held
) -> Stops:
    return charts.shared_stops(evaluation, partial(_frame, evaluation, shown, moving), held)


def _tiles(evaluation: Evaluation, at: Reader) -> Tiles:
    made = metric_tiles(evaluation, DETAILS, at)
    named = (
        replace(tile, label="Subset accuracy") if tile.key == "accuracy" else tile for tile in made.tiles
    )
    return replace(made, tiles=list(named))


def _picture(evaluation: Evaluation, shown: tuple[int, ...], at: Reader) -> list[Drawn]:
    """All that the thresholds move."""
    names, tiles = evaluation.classes, _tiles(evaluation, at)
    in_tiles = {tile.key for tile in tiles.tiles}
    averages = averages_table(evaluation, lambda key: Cell(at(key), key="" if key in in_tiles else key), "")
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
    if not evaluation.has_scores:
        return [tiles, *matrices, Grid([averages, diagnosis], least=340)]
    rows = [
        [legend_cell(names[i], place), *(at(f"{key}_{i}") for key in classes.RATES)]
        for place, i in enumerate(shown)
    ]
    rows.append([Cell(MICRO, colour=theme.INK), *(at(f"{key}_micro") for key in classes.RATES)])
    legend = Table(["Label", "Precision", "Recall", "F1"], rows, "Label by label", some)
    curves = class_curve_charts(evaluation, shown, at)
    switch = modes.mode_switch(evaluation)
    return [
        Grid([legend, *curves], least=250),
        tiles,
        switch,
        *matrices,
        Grid([averages, diagnosis], least=340),
    ]


def _label_values(evaluation: Evaluation) -> dict[str, Sequence]:
    counts = evaluation.summary(LabelSets).class_counts
    values = {**classes.class_values(evaluation, counts), "jaccard": per_class(counts, JACCARD).tolist()}
    if evaluation.has_scores:
        own, rankings = set_by_hand(evaluation), evaluation.summary(ClassRankings).rankings
        values["threshold"] = [
            "as in the file"
            if value is None
            else threshold_text(ranking, value) + " (by hand)" * (name in own)
            for name, value, ranking in zip(
                evaluation.classes, thresholds_of(evaluation), rankings, strict=True
            )
        ]
    return values


def _opened(evaluation: Evaluation) -> list[Block]:
    if (name := evaluation.opened_class) is None:
        return []
    # Its rule has been applied among the rest, and the findings above say how that went.
    alone = evaluation.for_class(name).with_threshold(
        threshold_of(evaluation, evaluation.classes.index(name))
    )
    forget = Button("Forget this label's own threshold", partial(alone.set_threshold, value=None))
    return [
        Heading(f"The label “{phrases.clipped(name, 60)}”", 3, reveal=True),
        *([forget] if evaluation.has_scores and name in set_by_hand(evaluation) else []),
        *explored_alone(alone),
    ]
