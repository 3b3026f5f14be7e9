"""Bytes -> a table (`reading`) -> column roles (`roles`) -> checked `Predictions` (`loading`)."""

from dashboard.intake.loading import load
from dashboard.intake.predictions import LeftOut, Model, Predictions, Reason
from dashboard.intake.roles.context import amount_columns, column_roles
from dashboard.intake.roles.detection import has_several_truths
from dashboard.intake.roles.survey import Unsure
from dashboard.intake.subsets import against_rest, keep

__all__ = [
    "LeftOut",
    "Model",
    "Predictions",
    "Reason",
    "Unsure",
    "against_rest",
    "amount_columns",
    "column_roles",
    "has_several_truths",
    "keep",
    "load",
]
