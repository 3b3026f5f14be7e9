"""Listing some of the file's rows: those of an opened cell, or the worst."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Block, Button, Cell, Chart, Download, Heading, Inline, Rows, Sentence
from dashboard.display.export import to_csv
from dashboard.evaluation import Evaluation
from dashboard.evaluation.story import Listing
from dashboard.settings import Option

if TYPE_CHECKING:
    import pandas as pd


OPENED = Option("cell", "")
"""An outcome such as "fn", or a true and a predicted name as a JSON list. One that is not there is closed."""
MOST_SHOWN = 500


def worst_first(rows: np.ndarray, badness: np.ndarray, added: Mapping[str, np.ndarray]) -> Listing:
    """`badness` and `added` run along `rows`."""
    order = np.argsort(-badness, kind="stable")
    return Listing(rows[order], {name: values[order] for name, values in added.items()})


def rows_where(evaluation: Evaluation, among: np.ndarray) -> np.ndarray:
    """Their positions, less those with a count of 0."""
    count = evaluation.predictions.count
    return np.flatnonzero(among if count is None else among & (count > 0))


def _frame(evaluation: Evaluation, listing: Listing, most: int | None = None) -> "pd.DataFrame":
    """What was worked out, and then the file's own columns."""
    frame = evaluation.predictions.table.frame(evaluation.table_rows[listing.rows[:most]])
    roles = evaluation.predictions.roles
    outputs = {*(roles.predicted or ()), *(roles.scores or ())}
    if not listing.columns_as_filed:
        frame = frame[sorted(frame, key=lambda name: (name in outputs, name not in (roles.truth or ())))]
    for place, (name, values) in enumerate(listing.added.items()):
        if name in frame and frame[name].tolist() == values[:most].tolist():
            frame.insert(place, name, frame.pop(name))
            continue
        while name in frame:
            name += " (used)"
        frame.insert(place, name, values[:most])
    while frame.index.name in frame:
        frame.index.name = f"file {frame.index.name}"
    return frame


def listed_rows(evaluation: Evaluation, listing: Listing, order: str, name: str = "worst") -> list[Block]:
    """`order` completes "12 rows, ", and `name` starts that of the download."""
    if not (size := len(listing.rows)):
        return [Sentence("There are no such rows.", "caption")]
    text = f"{formatting.counted(size)}, {order}."
    if evaluation.predictions.count is not None:
        stood_for = formatting.counted(evaluation.predictions.size_of(listing.rows))
        text = f"{formatting.counted(size, 'line')} for {stood_for}, {order}."
    if size > MOST_SHOWN:
        text += f" The first {MOST_SHOWN} are shown, and the download has them all."
    return [
        Sentence(text, "caption"),
        Rows(_frame(evaluation, listing, MOST_SHOWN)),
        Download("Download these rows", f"{name}-rows.csv", lambda: to_csv(_frame(evaluation, listing))),
    ]


def cell_rows(evaluation: Evaluation, listing: Listing, name: str) -> list[Block]:
    order = "the most confident first" if evaluation.has_scores else "in the file's order"
    return listed_rows(evaluation, listing, order, name)


def closable(title: str) -> Inline:
    """The heading of a cell that a click has opened."""
    close = Button("Close", lambda settings: settings.set(OPENED, ""), "Hide these rows")
    return Inline([Heading(title, 3, reveal=True), close])


def outlined(chart: Chart, x: float, y: float, half: float) -> Chart:
    xs, ys = (
        [x + half * side for side in (-1, 1, 1, -1, -1)],
        [y + half * side for side in (-1, -1, 1, 1, -1)],
    )
    return replace(chart, data=[*chart.data, theme.line(xs, ys, theme.INK, width=2, cliponaxis=False)])


def cell_line(name: str, size: float, key: str, opened: str) -> list[Cell | Button]:
    """A cell of the matrix as a line of a table, which the keyboard can reach."""
    shown = key == opened
    button = Button("List", lambda settings: settings.set(OPENED, key), f"List these rows: {name}")
    return [Cell(name, shown), Cell(formatting.count(size), shown), Cell("Listed", True) if shown else button]
