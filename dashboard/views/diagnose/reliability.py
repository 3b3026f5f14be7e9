"""Can the probabilities be trusted?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.blocks import Block, Button, Drawn, Fold, Grid, Sentence, Switch, Table, Tile, Tiles
from dashboard.evaluation import Evaluation, Forecast, calibration
from dashboard.tasks.common.classes import open_class
from dashboard.tasks.common.tiles import interval_ends, metric_tile
from dashboard.views.diagnose.charts import bin_name, reliability_chart
from metrics.catalogue import CATALOGUE
from metrics.uncertainty.reliability import Bin
from metrics.undefined import reason_of

BIN_NAMES = {"fitted": "to fit", "width": "equal width", "rows": "equal rows"}
MOST_CLASSES = 50


@dataclass(frozen=True)
class Section:
    answer: str
    beside: list[Drawn]
    """For the column beside the groups' chart."""
    below: list[Block]


def calibration_section(evaluation: Evaluation) -> Section:
    if isinstance(forecast := calibration.forecast_of(evaluation), str):
        return Section(
            "", [], [Sentence(f"Calibration cannot be checked: {forecast}.", "info")] if forecast else []
        )
    bins_of, verdict = evaluation.settings.get(calibration.BINS_OF), calibration.verdict_of(forecast)
    bins = calibration.diagram_of(forecast.evaluation, bins_of, forecast.searched).bins
    chart = reliability_chart(forecast.title, bins, evaluation.colour, *forecast.axes)
    chart = replace(chart, switch=Switch("Bins", BIN_NAMES, bins_of, calibration.BINS_OF.apply))

    def details() -> list[Block]:
        by_class = [_class_table(evaluation, rest.one)] if (rest := evaluation.task.one_vs_rest) else []
        return [_line_tiles(forecast), Grid([_bin_table(forecast, bins), *by_class], least=380)]

    beside: list[Drawn] = [chart, Sentence(verdict.numbers), _tiles(forecast)]
    return Section(verdict.headline, beside, [Fold("Calibration in numbers", details)])


def _tiles(forecast: Forecast) -> Tiles:
    chance = calibration.diagram_of(forecast.evaluation, "width", forecast.searched).chance
    details = {
        "ece": f"ten equal bins; chance gives up to {formatting.number(chance)}",
        forecast.brier: f"with no skill: {formatting.number(forecast.brier_without_skill)}",
    }
    found = forecast.evaluation.values(details)
    return Tiles([metric_tile(CATALOGUE[key], found[key], details[key]) for key in details])


def _line_tiles(forecast: Forecast) -> Tiles:
    slope, intercept = calibration.line_of(forecast.evaluation)
    meanings = {
        "Slope": (slope, "1 is right; under 1 is too extreme, and over 1 too flat"),
        "Intercept": (intercept, "0 is right; under 0 is too high, and over 0 too low"),
    }
    tiles = [
        Tile(name, formatting.number(value), reason_of(value) or said)
        for name, (value, said) in meanings.items()
    ]
    p = Tile(
        "p",
        formatting.p_value(calibration.p_of(forecast)),
        "of gaps so large by chance, if the probabilities are right",
    )
    return Tiles([*tiles, p], wide=True)


def _bin_table(forecast: Forecast, bins: Sequence[Bin]) -> Table:
    rows = [
        [
            bin_name(each),
            formatting.count(each.rows),
            formatting.number(each.score),
            formatting.number(each.share),
            interval_ends(CATALOGUE["prevalence"], each.interval) if each.interval else "none",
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
