"""The Explore page: the task's own view, then what every task has."""

from dashboard.display.blocks import Block, Settled
from dashboard.evaluation.cautions import cautions
from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings
from dashboard.tasks.common.tiles import note_blocks
from dashboard.tasks.registry import task_of
from dashboard.views.downloads import take_away


def explore(predictions: Predictions, settings: Settings) -> list[Block]:
    # These come and go as the threshold moves, so they stand below it, where they cannot shift the handle.
    warnings = note_blocks(cautions(predictions, predictions.model(settings.model), settings))
    view = task_of(predictions).explore(predictions, settings)
    return [*view, Settled(warnings), *take_away(predictions, settings)]
