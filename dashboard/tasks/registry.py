"""What each page shows, as plain blocks. Each task has a module of its name, with its `explore`."""

from importlib import import_module
from typing import Protocol, cast

from dashboard.display.blocks import Block
from dashboard.intake.predictions import Predictions
from dashboard.settings import Settings


class TaskView(Protocol):
    def explore(self, predictions: Predictions, settings: Settings) -> list[Block]: ...


def task_of(predictions: Predictions) -> TaskView:
    return cast(TaskView, import_module(f"dashboard.tasks.{predictions.task}.explore"))
