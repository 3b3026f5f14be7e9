"""The texts from worst to best, with one of them opened."""

from dataclasses import replace
from itertools import chain

import numpy as np
from markupsafe import Markup

from dashboard.display import formatting
from dashboard.display.blocks import (
    Bar,
    Block,
    Button,
    Cell,
    Chart,
    Download,
    Drawn,
    Grid,
    Heading,
    Html,
    Number,
    Select,
    Sentence,
    Switch,
    Table,
    Tile,
)
from dashboard.display.export import to_csv
from dashboard.display.live.markup import tag
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Option, Settings
from dashboard.tasks.common import tiles as common
from dashboard.tasks.text import evaluation as text
from dashboard.tasks.text import reasons
from dashboard.tasks.text.charts import along, spread_chart
from metrics.catalogue import Metric
from metrics.text import TextSummary

RANKED_BY = Option("text_ranked_by", "")
ROW = Option("text_row", 0.0)
"""The opened row's number in the file; 0 opens the worst."""
PAGE_ROWS = 8
PREVIEW_CHARACTERS = 80


def ranking_metric(predictions: Predictions, model: Model, settings: Settings) -> Metric | None:
    """The metric that orders the rows, and whose spread is shown."""
    chosen = {metric.key: metric for metric in results.chosen(predictions, model, settings)}
    return chosen.get(settings.get(RANKED_BY), next(iter(chosen.values()), None))


@cached
def _by_row(predictions: Predictions, summary: TextSummary, metric: Metric) -> np.ndarray:
    return summary.by_row(metric.key)


@cached
def _spread_chart(
    predictions: Predictions, metric: Metric, systems: tuple[tuple[Model, TextSummary], ...]
) -> Chart:
    scores = {model.name: _by_row(predictions, summary, metric) for model, summary in systems}
    return spread_chart(
        metric, scores, {model.name: common.model_colour(predictions, model) for model, _ in systems}
    )


def spread(predictions: Predictions, settings: Settings, metric: Metric) -> Chart:
    every = ((model, text.summary_for(predictions, model, settings, metric)) for model in predictions.models)
    systems = tuple((model, summary) for model, summary in every if summary is not None)

    def open_nearest(settings: Settings, point: list[float]) -> Settings:
        model, summary = systems[min(max(round(point[1]), 0), len(systems) - 1)]
        gaps = np.abs(along(metric, _by_row(predictions, summary, metric)) - point[0])
        row = text.row_numbers(predictions)[np.nan_to_num(gaps, nan=np.inf).argmin()]
        return replace(settings, model=model.name).set(ROW, float(row))

    return replace(_spread_chart(predictions, metric, systems), on_click=open_nearest)


@cached
def _worst_first(predictions: Predictions, summary: TextSummary, metric: Metric) -> np.ndarray:
    """Rows without a score come last."""
    return np.argsort(metric.merit(_by_row(predictions, summary, metric)), kind="stable")


def rows_section(predictions: Predictions, model: Model, settings: Settings, metric: Metric) -> list[Block]:
    summary = text.summary_for(predictions, model, settings, metric)
    assert summary is not None
    order = _worst_first(predictions, summary, metric)
    numbers, wanted = text.row_numbers(predictions)[order], settings.get(ROW)
    rank = int(np.argmax(numbers == wanted))
    controls: list[Block] = [
        Select(
            "Order the texts by",
            {each.key: each.name for each in results.chosen(predictions, model, settings)},
            metric.key,
            lambda settings, key: settings.set(RANKED_BY, key).set(ROW, 0.0),
        ),
        Number(
            "Go to row", float(numbers[rank]), lambda settings, number: settings.set(ROW, float(number or 0))
        ),
        Download("Every text's scores", "text-scores.csv", lambda: scores_file(predictions, settings)),
    ]
    row = int(order[rank])
    opened = [
        Heading(f"Row {numbers[rank]}", 3),
        Html(
            tag(
                "p",
                *map(_score, reasons.row_tiles(predictions, model, settings, row)),
                class_="be-inline",
            )
        ),
        *chain.from_iterable(reasons.overlaps(predictions, model, settings, row)),
    ]
    if wanted and wanted != numbers[rank]:
        opened.insert(0, Sentence(f"Row {formatting.exact(wanted)} is not among the scored rows.", "info"))
    return [
        Heading("Why each text got its score"),
        Bar(controls),
        Grid(
            [_page(model, metric, _by_row(predictions, summary, metric), order, numbers, rank), opened],
            least=400,
        ),
        *reasons.by_the_models(predictions, model, settings, row),
    ]


def _score(tile: Tile) -> Markup:
    name = tag("span", f"{tile.label} ", class_="be-quiet")
    return tag("span", name, tag("b", str(tile.value)), title=tile.detail or None)


def _page(
    model: Model, metric: Metric, scores: np.ndarray, order: np.ndarray, numbers: np.ndarray, rank: int
) -> list[Drawn]:
    """The few rows around the opened one, and the way to the others. `numbers` are in ranked order."""

    def opening(settings: Settings, at: int) -> Settings:
        return settings.set(ROW, float(numbers[min(max(at, 0), len(order) - 1)]))

    def line(at: int) -> list[Cell | Button]:
        output = "" if model.predicted is None else " ".join(model.predicted[order[at]].split()) or "(empty)"
        if len(output) > PREVIEW_CHARACTERS:
            output = output[: PREVIEW_CHARACTERS - 1] + "…"
        cells = (str(numbers[at]), output, formatting.metric_value(metric, scores[order[at]]))
        button = (
            Cell("Shown", strong=True)
            if at == rank
            else Button("Explain", lambda settings: opening(settings, at))
        )
        return [*(Cell(each, strong=at == rank) for each in cells), button]

    first = rank - rank % PAGE_ROWS
    last = min(first + PAGE_ROWS, len(order))
    header = ["Row", "" if model.predicted is None else "Output", metric.name, ""]
    table = Table(
        header, list(map(line, range(first, last))), f"{model.name}, from worst to best", words=(0, 1)
    )
    if len(order) <= PAGE_ROWS:
        return [table]
    jumps = {"Worst": 0, "Previous": first - PAGE_ROWS, "Next": last, "Best": len(order) - 1}
    label = f"{first + 1:,} to {last:,} of {len(order):,}"
    return [
        table,
        Switch(label, {name: name for name in jumps}, None, lambda s, name: opening(s, jumps[name])),
    ]


def scores_file(predictions: Predictions, settings: Settings) -> bytes:
    """The file's own columns, then each system's score on each chosen metric."""
    frame = predictions.table.frame(predictions.rows)
    for model in predictions.models:
        for metric in results.chosen(predictions, model, settings):
            if (summary := text.summary_for(predictions, model, settings, metric)) is not None:
                name = f"{model.name} {metric.key}"
                frame.insert(len(frame.columns), name, summary.by_row(metric.key), allow_duplicates=True)
    return to_csv(frame)
