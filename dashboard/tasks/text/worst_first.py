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
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.group_scores import group_judge
from dashboard.evaluation.story import Listing
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Option, Settings
from dashboard.tasks.common.rows import listed_rows, rows_where, worst_first
from dashboard.tasks.text import reasons
from dashboard.tasks.text.charts import along, spread_chart
from dashboard.tasks.text.evaluation import row_numbers, summary_for
from metrics.catalogue import Metric
from metrics.text import TextSummary

RANKED_BY = Option("text_ranked_by", "")
ROW = Option("text_row", 0.0)
"""The opened row's number in the file; 0 opens the worst."""
PAGE_ROWS = 8
PREVIEW_CHARACTERS = 80


def ranking_metric(evaluation: Evaluation) -> Metric | None:
    """The metric that orders the rows, and whose spread is shown."""
    chosen = evaluation.chosen
    return chosen.get(evaluation.settings.get(RANKED_BY), next(iter(chosen.values()), None))


def _scores_by_row(evaluation: Evaluation, metric: Metric) -> np.ndarray:
    return _by_row(evaluation.predictions, summary_for(evaluation, metric), metric)


@cached
def _by_row(predictions: Predictions, summary: TextSummary, metric: Metric) -> np.ndarray:
    return summary.by_row(metric.key)


def spread(evaluation: Evaluation, metric: Metric) -> Chart:
    systems = {each.model.name: each for each in evaluation.for_each_model() if each.kind_of(metric)}
    scores = {name: _scores_by_row(each, metric) for name, each in systems.items()}

    def open_nearest(settings: Settings, point: list[float]) -> Settings:
        name = list(systems)[min(max(round(point[1]), 0), len(systems) - 1)]
        gaps = np.abs(along(metric, scores[name]) - point[0])
        row = row_numbers(evaluation.predictions)[np.nan_to_num(gaps, nan=np.inf).argmin()]
        return replace(settings, model=name).set(ROW, float(row))

    chart = spread_chart(metric, scores, {name: each.colour for name, each in systems.items()})
    return replace(chart, on_click=open_nearest)


def worst_texts(evaluation: Evaluation, metric: Metric | None) -> Listing:
    if metric is None:
        return Listing(np.zeros(0, dtype=np.intp))
    scores = _scores_by_row(evaluation, metric)
    rows = rows_where(evaluation, ~np.isnan(scores))
    listing = worst_first(rows, -metric.merit(scores[rows]), {metric.name: scores[rows]})
    return replace(listing, columns_as_filed=True)


def mistakes(evaluation: Evaluation) -> list[Block]:
    return listed_rows(evaluation, worst_texts(evaluation, group_judge(evaluation)), "the worst first")


def rows_section(evaluation: Evaluation, metric: Metric) -> list[Block]:
    scores, wanted = _scores_by_row(evaluation, metric), evaluation.settings.get(ROW)
    order = np.argsort(metric.merit(scores), kind="stable")  # Rows without a score come last.
    numbers = row_numbers(evaluation.predictions)[order]
    rank = int(np.argmax(numbers == wanted))
    controls: list[Block] = [
        Select(
            "Order the texts by",
            {key: each.name for key, each in evaluation.chosen.items()},
            metric.key,
            lambda settings, key: settings.set(RANKED_BY, key).set(ROW, 0.0),
        ),
        Number("Go to row", float(numbers[rank]), lambda settings, number: ROW.apply(settings, number or 0)),
        Download("Every text's scores", "text-scores.csv", lambda: scores_file(evaluation)),
    ]
    row = int(order[rank])
    opened = [
        Heading(f"Row {numbers[rank]}", 3),
        Html(tag("p", *map(_score, reasons.row_tiles(evaluation, row)), class_="be-inline")),
        *chain.from_iterable(reasons.overlaps(evaluation, row)),
    ]
    if wanted and wanted != numbers[rank]:
        opened.insert(0, Sentence(f"Row {formatting.exact(wanted)} is not among the scored rows.", "info"))
    return [
        Heading("Why each text got its score"),
        Bar(controls),
        Grid([_page(evaluation.model, metric, scores, order, numbers, rank), opened], least=400),
        *reasons.by_the_models(evaluation, row),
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


def scores_file(evaluation: Evaluation) -> bytes:
    """The file's own columns, then each system's score on each chosen metric."""
    frame = evaluation.predictions.table.frame(evaluation.predictions.rows)
    for each in evaluation.for_each_model():
        for key, metric in each.chosen.items():
            scores = summary_for(each, metric).by_row(key)
            frame.insert(len(frame.columns), f"{each.model.name} {key}", scores, allow_duplicates=True)
    return to_csv(frame)
