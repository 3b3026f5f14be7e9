"""The stops of a threshold slider, for any panel that has one."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Apply, Switch
from dashboard.display.charts.curves import Curves
from dashboard.display.charts.scores import Scale
from dashboard.display.live.stops import Frame, Mark, Stops
from dashboard.display.thresholds import stop_values, threshold_text
from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Option
from dashboard.tasks.binary import evaluation as binary
from metrics import counts as rates
from metrics.counts import Counts

SPACING = Option("track_spacing", "score", ("score", "rank"))
JUMPS = {
    "bep": ("BEP", "The break-even point, where precision equals recall"),
    "f1": ("Best F1", "The threshold with the highest F1"),
    "youden": ("Youden's J", "The threshold furthest above the ROC curve's chance line"),
}


@cached
def curves_of(predictions: Predictions, model: Model) -> Curves:
    return Curves.of(binary.ranking_of(predictions, model))


def scale_of(predictions: Predictions, model: Model, spacing: str = "score") -> Scale:
    if spacing == "rank":
        return Scale(*binary.ranks(predictions, model))
    return Scale.of(binary.ranking_of(predictions, model))


def spacing_switch(spacing: str) -> Switch:
    return Switch.of("Space the track by", SPACING, spacing)


def usual_marks(predictions: Predictions, model: Model) -> list[Mark]:
    chosen = {rule: binary.choice_of(predictions, model, rule).threshold for rule in JUMPS}
    return [
        Mark(label, chosen[rule], pinned=rule == "bep", hint=hint)
        for rule, (label, hint) in JUMPS.items()
        if math.isfinite(chosen[rule])
    ]


def point_frame(counts: Counts) -> dict[str, Any]:
    """The slots that place the moving point on the curves."""
    places = {"fpr": rates.fpr, "recall": rates.recall, "precision": rates.precision, "f1": rates.f1}
    return {f"x_{key}": round(metric(counts), 5) for key, metric in places.items()}


def threshold_stops(
    predictions: Predictions,
    model: Model,
    frame: Callable[[Counts], Frame],
    *,
    scale: Scale | None = None,
    marks: Sequence[Mark] | None = None,
) -> Stops:
    """A stop's frame is `frame` of the exact counts there, with the slots of `point_frame` added."""
    ranking = binary.ranking_of(predictions, model)

    def frame_at(threshold: float) -> Frame:
        counts = ranking.counts_at(threshold)
        return {**point_frame(counts), **frame(counts)}

    return Stops(
        stop_values(ranking, special=[binary.first_cut(predictions, model).threshold]),
        frame_at,
        lambda threshold: threshold_text(ranking, threshold),
        (scale or Scale.of(ranking)).place,
        usual_marks(predictions, model) if marks is None else marks,
    )


def set_threshold(predictions: Predictions, model: Model) -> Apply:
    """What releasing the slider does."""
    label, name = predictions.label, model.name
    return lambda settings, value: settings.with_threshold(name, label, float(value))


def flag_sentence(counts: Counts, positive: str) -> str:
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
