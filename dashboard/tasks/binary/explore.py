"""The threshold explorer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from dashboard import phrases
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
    Toggle,
    Track,
)
from dashboard.display.charts.curves import pr_chart, roc_chart
from dashboard.display.charts.matrix import SHARE_OF, counts_table, matrix_chart, matrix_frame
from dashboard.display.charts.scores import distribution_chart, trade_off_chart
from dashboard.display.findings import default_lines, warnings_and_notes
from dashboard.display.live.stops import Stops
from dashboard.evaluation import Evaluation, cached
from dashboard.findings import Finding
from dashboard.settings import Settings
from dashboard.tasks.binary.mistakes import open_cell, opened_outcome
from dashboard.tasks.common import track
from dashboard.tasks.common.tiles import Reader, metric_tiles, moving_keys
from metrics import counts as rates
from metrics.catalogue import CATALOGUE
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


def explore(evaluation: Evaluation) -> list[Block]:
    findings = evaluation.findings_on("result")
    warnings, notes = warnings_and_notes([found for found in findings if not found.is_default])
    rows = opened_outcome(evaluation)
    if not evaluation.has_scores:
        return [*warnings, *_labels_only(evaluation), *rows, *notes]
    if why := track.why_no_bands(evaluation):
        notes.append(Sentence(why, "info"))
    toggle = Toggle("95% bands on the curves", evaluation.settings.get(track.BANDS), track.BANDS.apply)
    flip = _flip_offer(evaluation, findings)
    return [*default_lines(findings), *warnings, *flip, _panel(evaluation), Settled([*rows, *notes]), toggle]


def _flip_offer(evaluation: Evaluation, findings: Sequence[Finding]) -> list[Block]:
    name = evaluation.model.name
    flipped = name in evaluation.settings.roles.flipped
    backwards = any(each.code == "auc-under-half" for each in findings)
    if evaluation.predictions.label is not None or not (flipped or backwards):
        return []

    def flip(settings: Settings) -> Settings:
        roles = replace(settings.roles, flipped=tuple(sorted({*settings.roles.flipped} ^ {name})))
        return evaluation.set_threshold(replace(settings, roles=roles), None)

    label = "Undo the flip" if flipped else "Flip the scores"
    return [Button(label, flip, "Take a low score to mean positive")]


def headline(counts: Counts, positive: str) -> str:
    """The result in plain words."""
    name, total = phrases.clipped(positive, 40), formatting.count(counts.total)
    # A class called 1 or yes does not read as a noun.
    whom = f"the “{name}” rows" if len(name) < 4 or not name.isalpha() or name.lower() == "true" else name
    flags = f"Flags {formatting.count(counts.flagged)} of {total}."
    if not counts.flagged:
        return f"Flags none of {total}, so it catches nothing and raises no false alarm."
    if not counts.positives:
        return f"{flags} No row is truly “{name}”, so every flag is a false alarm."
    caught, wrong = formatting.percent(rates.recall(counts)), formatting.percent(counts.fp / counts.flagged)
    return f"{flags} Catches {caught} of {whom}; {wrong} of the flags are false alarms."


def _frame(counts: Counts, positive: str, moving: Sequence[str], share_of: str) -> dict[str, Any]:
    frame = {**matrix_frame(counts, share_of), "sentence": headline(counts, positive)}
    for key in PER_CLASS:
        frame[f"other_{key}"] = formatting.number(CATALOGUE[key].reads[Counts](counts.swapped()))
    for key in {*moving, *(key + average for key in PER_CLASS for average in ("", "_macro", "_weighted"))}:
        value = CATALOGUE[key].reads[Counts](counts)
        frame[key] = formatting.metric_value(CATALOGUE[key], value)
        if key in moving:
            frame[f"{key}_detail"] = reason_of(value) or _beside(key, counts)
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


def _class_table(classes: Sequence[str], counts: Counts, at: Reader) -> Table:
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


def _ranking_details(evaluation: Evaluation) -> dict[str, str]:
    """The few words under each tile that no threshold changes."""
    area = evaluation.value("roc_auc")
    return {
        "roc_auc": next((f"ranking: {word}" for below, word in AUC_READINGS if area < below), ""),
        "average_precision": f"chance: {formatting.number(evaluation.value('prevalence'))}",
        "bep": "precision = recall",
    }


def _matrix(evaluation: Evaluation, frame: Mapping[str, Any] | None = None) -> list[Drawn]:
    share_of = evaluation.settings.get(SHARE_OF)
    chart = matrix_chart(evaluation.classes, share_of, frame=frame)
    chart = replace(chart, switch=Switch.of("% of", SHARE_OF, share_of), on_click=open_cell)
    return [chart, counts_table(evaluation.classes, frame)]


def _labels_only(evaluation: Evaluation) -> list[Block]:
    counts, classes = evaluation.counts, evaluation.classes
    frame = _frame(counts, classes[1], moving_keys(evaluation), evaluation.settings.get(SHARE_OF))
    lacking = Sentence(
        "These are predicted labels, with no scores. A column of scores or probabilities would add the "
        "threshold slider, the ROC and precision-recall curves, AUC and the break-even point.",
        "info",
    )
    table = _class_table(classes, counts, frame.__getitem__)
    return [
        Sentence(frame["sentence"], "lead"),
        metric_tiles(evaluation, {}, frame.__getitem__),
        Grid([_matrix(evaluation, frame), [table, lacking]], least=320),
    ]


@cached
def _stops(evaluation: Evaluation, moving: tuple[str, ...], share_of: str, spacing: str) -> Stops:
    frame = partial(_frame, positive=evaluation.classes[1], moving=moving, share_of=share_of)
    return track.threshold_stops(
        evaluation, frame, track.scale_of(evaluation, spacing), track.usual_marks(evaluation)
    )


@cached
def _score_charts(evaluation: Evaluation, spacing: str) -> tuple[Chart, Chart]:
    ranking, scale = evaluation.ranking, track.scale_of(evaluation, spacing)
    stops = track.threshold_stops(evaluation, lambda _: {}, scale, track.usual_marks(evaluation))
    return distribution_chart(ranking, scale, evaluation.classes), trade_off_chart(
        ranking, scale, stops.ordered
    )


def _panel(evaluation: Evaluation) -> Panel:
    """Everything that follows the handle."""
    spacing, colour = evaluation.settings.get(track.SPACING), evaluation.colour
    distributions, trade_off = _score_charts(evaluation, spacing)
    curves, (roc_band, pr_band) = track.curves_of(evaluation), track.band_traces(evaluation)
    roc, pr = roc_chart(curves, colour, under=roc_band), pr_chart(curves, colour, under=pr_band)
    blocks: list[Drawn] = [
        Sentence(Slot("sentence"), "lead"),
        Track(distributions, track.spacing_switch(spacing)),
        Grid([_matrix(evaluation), roc, pr], least=250),
        metric_tiles(evaluation, _ranking_details(evaluation), Slot),
        Grid([trade_off, _class_table(evaluation.classes, evaluation.counts, Slot)], least=340),
    ]
    stops = _stops(evaluation, moving_keys(evaluation), evaluation.settings.get(SHARE_OF), spacing)
    return Panel("threshold", stops, evaluation.threshold, blocks, on_release=evaluation.set_threshold)
