"""Bytes to checked `Predictions`, in one direction.

`reading` takes files through `formats` (cells) and `tidy` (one table). `loading` takes that through `roles`.
"""

from dashboard.intake.loading import load, possible_causes, with_new_source
from dashboard.intake.predictions import LeftOut, Model, Predictions, Reason
from dashboard.intake.roles.context import column_roles, has_several_truths
from dashboard.intake.roles.detected import Unsure
from dashboard.intake.roles.experiment import pooled_columns
from dashboard.intake.roles.second_truths import TruthsDiffer
from dashboard.intake.roles.splits import tuning_offer
from dashboard.intake.subsets import against_rest, keep, passing, set_aside

__all__ = [
    "LeftOut",
    "Model",
    "Predictions",
    "Reason",
    "TruthsDiffer",
    "Unsure",
    "against_rest",
    "column_roles",
    "has_several_truths",
    "keep",
    "load",
    "passing",
    "pooled_columns",
    "possible_causes",
    "set_aside",
    "tuning_offer",
    "with_new_source",
]
