"""Opening a cell of a confusion matrix to see its rows."""

from collections.abc import Sequence

import pandas as pd

from dashboard.display import formatting
from dashboard.display.blocks import Apply, Block, Button, Download, Heading, Inline, Rows, Sentence
from dashboard.display.charts.matrix import CELLS
from dashboard.display.export import to_csv
from dashboard.evaluation import core as results
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.common import cells
from dashboard.tasks.common.cells import OPENED, Listing
from dashboard.tasks.common.classes import quoted

MOST_SHOWN = 500
OUTCOME_NAMES = {"fn": "Missed", "fp": "False alarms", "tp": "Caught", "tn": "Cleared"}


def open_cell(settings: Settings, point: Sequence[float]) -> Settings:
    """The `on_click` of a two-by-two matrix."""
    outcome = {place: outcome for outcome, place in CELLS.items()}.get((round(point[0]), round(point[1])))
    return settings.set(OPENED, outcome) if outcome else settings


def open_pair(predictions: Predictions) -> Apply:
    """For the `on_click` of a multiclass or clustering table, which gives (true code, predicted code)."""

    def apply(settings: Settings, pair: Sequence[int]) -> Settings:
        return settings.set(OPENED, cells.pair_key(predictions, predictions.model(settings.model), *pair))

    return apply


def is_cell(predictions: Predictions, model: Model, key: str) -> bool:
    if predictions.task == "binary":
        return key in cells.OUTCOMES
    return predictions.task in ("multiclass", "clustering") and bool(cells.pair_of(predictions, model, key))


def cell_rows(predictions: Predictions, model: Model, settings: Settings) -> list[Block]:
    """Nothing until a cell is opened; then its rows, and the way to close it."""
    key = settings.get(OPENED)
    if not is_cell(predictions, model, key):
        return []
    close = Button("Close", lambda settings: settings.set(OPENED, ""), "Hide these rows")
    title, blocks = opened(predictions, model, settings, key)
    return [Inline([Heading(title, 3, reveal=True), close]), *blocks]


def pair_words(predictions: Predictions, model: Model, true: int, predicted: int) -> str:
    given = quoted(cells.predicted_names(predictions, model), [predicted])
    verb = "in cluster" if predictions.task == "clustering" else "predicted"
    return f"{quoted(predictions.classes, [true])}, {verb} {given}"


def opened(predictions: Predictions, model: Model, settings: Settings, key: str) -> tuple[str, list[Block]]:
    """The title and the rows of the cell with this key, which `is_cell` must accept."""
    if predictions.task == "binary":
        listing = cells.outcome_rows(predictions, model, settings, key)
        true, predicted = map(int, cells.OUTCOMES[key])
        title = f"{OUTCOME_NAMES[key]}: truly {pair_words(predictions, model, true, predicted)}"
        name = OUTCOME_NAMES[key].lower().replace(" ", "-")
    else:
        pair = cells.pair_of(predictions, model, key)
        assert pair is not None
        listing = cells.pair_rows(predictions, model, *pair)
        title, name = f"Truly {pair_words(predictions, model, *pair)}", "cell"
    order = "in the file's order" if model.scores is None else "the most confident first"
    return title, listed_rows(predictions.on_rows_of(model), listing, order, f"{name}-rows.csv")


def frame_of(predictions: Predictions, listing: Listing, most: int | None = None) -> pd.DataFrame:
    """What was worked out, then the truth, the file's other columns, and last the models' own."""
    frame = predictions.table.frame(predictions.rows[listing.rows[:most]])
    roles = predictions.roles
    outputs = {*(roles.predicted or ()), *(roles.scores or ())}
    if predictions.task != "text":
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


def listed_rows(predictions: Predictions, listing: Listing, order: str, file_name: str) -> list[Block]:
    """`order` completes "12 rows, "."""
    if not (size := len(listing.rows)):
        return [Sentence("There are no such rows.", "caption")]
    text = f"{formatting.counted(size)}, {order}."
    if predictions.count is not None:
        stood_for = formatting.counted(results.size_of(predictions, listing.rows))
        text = f"{formatting.counted(size, 'line')} for {stood_for}, {order}."
    if size > MOST_SHOWN:
        text += f" The first {MOST_SHOWN} are shown, and the download has them all."

    return [
        Sentence(text, "caption"),
        Rows(frame_of(predictions, listing, MOST_SHOWN)),
        Download("Download these rows", file_name, lambda: to_csv(frame_of(predictions, listing))),
    ]
