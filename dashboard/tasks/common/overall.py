"""Metrics that no slider changes, as tiles and as a table. They are worked out once."""

from collections.abc import Mapping
from functools import partial

from dashboard.display import formatting
from dashboard.display.blocks import Cell, Sentence, Tiles
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.common import tiles as common
from metrics.catalogue import CATALOGUE
from metrics.undefined import reason_of


def _value(predictions: Predictions, model: Model, key: str) -> float:
    return results.values(predictions, model, Settings(), [key])[key]


fixed_value = cached(_value, most=256)


def fixed_tiles(
    predictions: Predictions, model: Model, settings: Settings, details: Mapping[str, str]
) -> Tiles:
    return common.metric_tiles(
        predictions, model, settings, partial(fixed_value, predictions, model), details
    )


def value_cell(key: str, value: float, *, named: bool = False) -> Cell:
    """An undefined value has its reason as a tooltip. `named` puts the key in `data-metric`."""
    text = formatting.metric_value(CATALOGUE[key], value)
    return Cell(text, strong=named, key=key if named else "", hint=reason_of(value) or "")


def metric_row(predictions: Predictions, model: Model, key: str) -> list[Cell]:
    """The metric's name, with its meaning as a tooltip, and its value."""
    metric = CATALOGUE[key]
    return [
        Cell(metric.name, hint=metric.meaning),
        value_cell(key, fixed_value(predictions, model, key), named=True),
    ]


def split_notes(
    predictions: Predictions, model: Model, settings: Settings
) -> tuple[list[Sentence], list[Sentence]]:
    """The model's warnings, and its other notes."""
    blocks = common.note_blocks(results.model_notes(predictions, model, settings))
    return [each for each in blocks if each.tone == "warning"], [
        each for each in blocks if each.tone != "warning"
    ]
