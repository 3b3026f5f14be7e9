"""Can the probabilities be trusted?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Drawn, Fold, Grid, Sentence, Switch, Table, Tiles
from dashboard.display.charts.diagnose import bin_name, reliability_chart
from dashboard.evaluation import calibration
from dashboard.evaluation import core as results
from dashboard.evaluation.calibration import BINS_OF, Verdict
from dashboard.evaluation.cautions import class_shares
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.common import classes
from dashboard.tasks.common import tiles as common
from metrics.catalogue import CATALOGUE
from metrics.uncertainty.reliability import Bin

SMALL_ERROR = 0.02
SMALL_SHARE_OF_SCORES = 0.2
LOOSE = 0.1
"""Where chance alone gives this much, passing the test says little."""
MOST_CLASSES = 50
LEANS = {
    "binary": {1: "run too high", -1: "run too low", 0: "are off both ways"},
    "multiclass": {1: "are too confident", -1: "are too modest", 0: "are off both ways"},
}


@dataclass(frozen=True)
class Section:
    beside: list[Drawn]
    """For the column beside the groups' chart."""
    below: list[Block]


def calibration_section(predictions: Predictions, model: Model, settings: Settings) -> Section:
    """Of one class, of a multiclass model's top choice, or of a multilabel model's worst label."""
    if predictions.task not in ("binary", "multiclass", "multilabel"):
        return Section([], [])
    if model.scores is None:
        return _lacking("these are predicted labels, with no probabilities")
    whole, title, searched = predictions, "Calibration", 1
    if predictions.task == "multilabel":
        errors = calibration.class_errors(whole, model)
        worst = max(range(len(errors)), key=lambda i: -1 if math.isnan(errors[i]) else errors[i])
        predictions, _ = common.opened_class(whole, replace(settings, label=whole.classes[worst]))
        title = f"Calibration of the worst label, {classes.quoted(whole.classes, [worst])}"
        searched = len(errors)
    elif predictions.task == "multiclass":
        title = "Calibration of the top class"
    own = predictions.model(model.name)
    if obstacle := binary.calibration_of(predictions, own).obstacle:
        return _lacking(obstacle)
    bins_of, verdict = settings.get(BINS_OF), calibration.verdict_of(predictions, own, searched)
    bins = calibration.diagram_of(predictions, own, bins_of, searched).bins
    chart = reliability_chart(
        title,
        bins,
        common.model_colour(predictions, own),
        *_axis_names(predictions),
    )

    def details() -> list[Block]:
        by_class = [] if whole.task == "binary" else [_class_table(whole, model)]
        return [Grid([_bin_table(predictions, bins), *by_class], least=380)]

    return Section(
        [
            replace(chart, switch=Switch.of("Bins of equal", BINS_OF, bins_of)),
            Sentence(_verdict_words(predictions, verdict)),
            _tiles(predictions, own, settings, verdict),
        ],
        [Fold("Calibration in numbers", details)],
    )


def _lacking(reason: str) -> Section:
    return Section([], [Sentence(f"Calibration cannot be checked: {reason}.", "info")])


def _axis_names(predictions: Predictions) -> tuple[str, str]:
    if predictions.task == "multiclass":
        return "Confidence in the top class", "Share right"
    return "Predicted probability", "Share positive"


def _verdict_words(predictions: Predictions, verdict: Verdict) -> str:
    if not verdict.beyond_chance:
        if verdict.chance > LOOSE:
            return "There are too few rows to tell whether the probabilities can be trusted."
        return "The probabilities hold up: they stray from what happens no more than chance allows."
    worst, mean = verdict.worst, verdict.mean_score
    # Two points are little beside a chance of a half, but not beside that of a rare event.
    small = verdict.ece < min(SMALL_ERROR, SMALL_SHARE_OF_SCORES * min(mean, 1 - mean))
    lean = "are close, but not exact" if small else LEANS[predictions.task][verdict.lean]
    decimals = int(abs(worst.score - worst.share) < 0.05)
    said, happened = (formatting.percent(each, decimals) for each in (worst.score, worst.share))
    outcome = "right" if predictions.task == "multiclass" else classes.quoted(predictions.classes, [1])
    return f"The probabilities {lean}: of the rows given about {said}, {happened} are {outcome}."


def _tiles(predictions: Predictions, model: Model, settings: Settings, verdict: Verdict) -> Tiles:
    brier = "brier" if predictions.task == "binary" else "brier_multiclass"
    shares = class_shares(predictions)
    unskilled = float(shares @ (1 - shares)) / (2 if predictions.task == "binary" else 1)
    details = {
        "ece": f"chance alone: up to {formatting.number(verdict.chance)}",
        brier: f"with no skill: {formatting.number(unskilled)}",
    }
    found = results.values(predictions, model, settings, details)
    return Tiles([common.metric_tile(CATALOGUE[key], found[key], details[key]) for key in details])


def _bin_table(predictions: Predictions, bins: Sequence[Bin]) -> Table:
    rows = [
        [
            bin_name(each),
            formatting.count(each.rows),
            formatting.number(each.score),
            formatting.number(each.share),
            common.interval_ends(CATALOGUE["prevalence"], each.interval),
        ]
        for each in bins
    ]
    header = ["Scores", "Rows", "Mean score", _axis_names(predictions)[1], "95% interval"]
    caption = "A bin includes its upper end, and the first includes 0. Empty bins are left out."
    return Table(header, rows, "Each bin", caption)


def _class_table(predictions: Predictions, model: Model) -> Table:
    errors, (one, _) = calibration.class_errors(predictions, model), classes.noun(predictions)

    def line(i: int) -> list[str | Button]:
        name = predictions.classes[i]
        opener = Button("Open", lambda settings: replace(settings, label=name), f"Diagnose {name} alone")
        return [phrases.clipped(name, 40), formatting.number(errors[i]), opener]

    worst = sorted(range(len(errors)), key=lambda i: 1 if math.isnan(errors[i]) else -errors[i])
    caption = f"The worst {MOST_CLASSES} of {len(errors):,}." if len(errors) > MOST_CLASSES else ""
    rows = list(map(line, worst[:MOST_CLASSES]))
    return Table([one.capitalize(), "ECE", ""], rows, f"Each {one} against the rest", caption)
