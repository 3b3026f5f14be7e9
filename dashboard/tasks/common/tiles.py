"""A model's metrics as tiles, and as cells of a table."""

from collections.abc import Callable, Mapping
from typing import Any

from dashboard.display import formatting
from dashboard.display.blocks import Cell, Tile, Tiles
from dashboard.display.formatting import apart
from dashboard.evaluation import Evaluation
from dashboard.evaluation.folds import fold_spreads
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress
from metrics.catalogue import CATALOGUE, Metric
from metrics.uncertainty import Interval
from metrics.undefined import reason_of

Reader = Callable[[str], Any]
"""From a slot's name to the slot itself in a live panel, or else to its value."""


def metric_tile(metric: Metric, value: float, detail: str = "") -> Tile:
    """An undefined value shows its reason in place of the detail."""
    return Tile(metric.name, formatting.metric_value(metric, value), reason_of(value) or detail, metric.key)


def metric_tiles(evaluation: Evaluation, details: Mapping[str, str], moving: Reader | None = None) -> Tiles:
    """The chosen metrics with their intervals, and by key a few words under each.

    `moving` gives the slots `KEY` and `KEY_detail` of those that a threshold changes.
    """
    chosen, live = evaluation.chosen, moving_keys(evaluation)

    def intervals(progress: Progress) -> dict[str, tuple[str, str]]:
        found = evaluation.intervals(chosen, progress)
        texts = {key: _interval_text(chosen[key], found[key], evaluation.predictions) for key in chosen}
        for key, spread in fold_spreads(evaluation, [*chosen]).items():
            mean, sd = (formatting.metric_value(chosen[key], value) for value in spread)
            text, hint = texts[key]
            texts[key] = f"{text}\nfolds: {mean} ± {sd}", f"{hint} Below it: the mean ± SD over the folds."
        return texts

    tiles = [
        Tile(metric.name, moving(key), moving(f"{key}_detail"), key)
        if moving and key in live
        else metric_tile(metric, evaluation.value(key), details.get(key, ""))
        for key, metric in chosen.items()
    ]
    return Tiles(tiles, intervals)


def moving_keys(evaluation: Evaluation) -> tuple[str, ...]:
    return tuple(key for key, metric in evaluation.chosen.items() if evaluation.follows_settings(metric))


def interval_ends(metric: Metric, interval: Interval) -> str:
    return " to ".join(apart(metric, interval.low, interval.high))


def _interval_text(metric: Metric, interval: Interval, predictions: Predictions) -> tuple[str, str]:
    if not interval:
        return "no interval", f"There is no interval: {interval.reason}."
    if doubt := predictions.finding("maybe-a-unit"):
        return f"{interval_ends(metric, interval)}, too narrow?", f"The 95% interval. {doubt.text}"
    return f"95%: {interval_ends(metric, interval)}", f"The 95% interval. Method: {interval.method}."


def value_cell(key: str, value: float, *, named: bool = False) -> Cell:
    """An undefined value has its reason as a tooltip. `named` puts the key in `data-metric`."""
    text = formatting.metric_value(CATALOGUE[key], value)
    return Cell(text, strong=named, key=key if named else "", hint=reason_of(value) or "")


def metric_row(evaluation: Evaluation, key: str) -> list[Cell]:
    """The metric's name, with its meaning as a tooltip, and its value."""
    metric = CATALOGUE[key]
    return [Cell(metric.name, hint=metric.meaning), value_cell(key, evaluation.value(key), named=True)]
