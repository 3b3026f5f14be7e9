"""Can the probabilities be trusted?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Drawn, Fold, Grid, Sentence, Switch, Table, Tiles
from dashboard.evaluation import Evaluation, Forecast, calibration
from dashboard.evaluation.calibration import Verdict
from dashboard.tasks.common.classes import open_class
from dashboard.tasks.common.tiles import interval_ends, metric_tile
from dashboard.views.diagnose.charts import bin_name, reliability_chart
from metrics.calibration import Calibration
from metrics.catalogue import CATALOGUE
from metrics.uncertainty.reliability import Bin

SMALL_ERROR = 0.02
SMALL_SHARE_OF_SCORES = 0.2
LOOSE = 0.1
"""Where chance alone gives this much, passing the test says little."""
MOST_CLASSES = 50


@dataclass(frozen=True)
class Section:
    beside: list[Drawn]
    """For the column beside the groups' chart."""
    below: list[Block]


def calibration_section(evaluation: Evaluation) -> Section:
    if evaluation.task.calibration is None:
        return Section([], [])
    if not evaluation.has_scores:
        return _lacking("these are predicted labels, with no probabilities")
    forecast = evaluation.task.calibration(evaluation)
    if obstacle := forecast.evaluation.summary(Calibration).obstacle:
        return _lacking(obstacle)
    bins_of, verdict = evaluation.settings.get(calibration.BINS_OF), calibration.verdict_of(forecast)
    bins = calibration.diagram_of(forecast.evaluation, bins_of, forecast.searched).bins
    chart = reliability_chart(forecast.title, bins, evaluation.colour, *forecast.axes)
    chart = replace(chart, switch=Switch.of("Bins of equal", calibration.BINS_OF, bins_of))

    def details() -> list[Block]:
        by_class = [_class_table(evaluation, rest.one)] if (rest := evaluation.task.one_vs_rest) else []
        return [Grid([_bin_table(forecast, bins), *by_class], least=380)]

    beside: list[Drawn] = [chart, Sentence(_verdict_words(forecast, verdict)), _tiles(forecast, verdict)]
    return Section(beside, [Fold("Calibration in numbers", details)])


def _lacking(reason: str) -> Section:
    return Section([], [Sentence(f"Calibration cannot be checked: {reason}.", "info")])


def _verdict_words(forecast: Forecast, verdict: Verdict) -> str:
    if not verdict.beyond_chance:
        if verdict.chance > LOOSE:
            return "There are too few rows to tell whether the probabilities can be trusted."
        return "The probabilities hold up: they stray from what happens no more than chance allows."
    worst, mean = verdict.worst, verdict.mean_score
    # Two points are little beside a chance of a half, but not beside that of a rare event.
    small = verdict.ece < min(SMALL_ERROR, SMALL_SHARE_OF_SCORES * min(mean, 1 - mean))
    leans = {1: forecast.too_high, -1: forecast.too_low, 0: "are off both ways"}
    lean = "are close, but not exact" if small else leans[verdict.lean]
    decimals = int(abs(worst.score - worst.share) < 0.05)
    said, happened = (formatting.percent(each, decimals) for each in (worst.score, worst.share))
    return f"The probabilities {lean}: of the rows given about {said}, {happened} are {forecast.outcome}."


def _tiles(forecast: Forecast, verdict: Verdict) -> Tiles:
    details = {
        "ece": f"chance alone: up to {formatting.number(verdict.chance)}",
        forecast.brier: f"with no skill: {formatting.number(forecast.brier_without_skill)}",
    }
    found = forecast.evaluation.values(details)
    return Tiles([metric_tile(CATALOGUE[key], found[key], details[key]) for key in details])


def _bin_table(forecast: Forecast, bins: Sequence[Bin]) -> Table:
    rows = [
        [
            bin_name(each),
            formatting.count(each.rows),
            formatting.number(each.score),
            formatting.number(each.share),
            interval_ends(CATALOGUE["prevalence"], each.interval),
        ]
        for each in bins
    ]
    header = ["Scores", "Rows", "Mean score", forecast.axes[1], "95% interval"]
    caption = "A bin includes its upper end, and the first includes 0. Empty bins are left out."
    return Table(header, rows, "Each bin", caption)


def _class_table(evaluation: Evaluation, noun: str) -> Table:
    errors = calibration.class_errors(evaluation)

    def line(name: str) -> list[str | Button]:
        opener = Button("Open", partial(open_class, name=name), f"Diagnose {name} alone")
        return [phrases.clipped(name, 40), formatting.number(errors[name]), opener]

    caption = f"The worst {MOST_CLASSES} of {len(errors):,}." if len(errors) > MOST_CLASSES else ""
    rows = [line(name) for name in list(errors)[:MOST_CLASSES]]
    return Table([noun.capitalize(), "ECE", ""], rows, f"Each {noun} against the rest", caption)
