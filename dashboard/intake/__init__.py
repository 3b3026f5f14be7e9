"""Bytes -> a table (`reading`) -> column roles (`finding`) -> checked `Predictions` (`loading`)."""

from dashboard.intake.context import amount_columns, column_roles
from dashboard.intake.loading import load
from dashboard.intake.phrases import without_options
from dashboard.intake.predictions import LeftOut, Model, Note, Predictions, Reason
from dashboard.intake.subsets import against_rest, keep
from dashboard.intake.survey import Unsure

__all__ = [
    "LeftOut",
    "Model",
    "Note",
    "Predictions",
    "Reason",
    "Unsure",
    "against_rest",
    "amount_columns",
    "column_roles",
    "keep",
    "load",
    "without_options",
]
