"""Intake converts files to validated `Predictions`.

`reading` parses files with `formats` and cleans them into one table with `tidy`. `loading` detects the
columns with `choosing` and reads them with `roles`.
"""

from dashboard.intake.loading import load, possible_causes, with_new_source
from dashboard.intake.predictions import LeftOut, Model, Predictions, Reason
from dashboard.intake.roles.context import column_roles, has_several_truths
from dashboard.intake.roles.detected import Unsure
from dashboard.intake.roles.experiment import pooled_columns
from dashboard.intake.roles.second_truths import TruthsDiffer
from dashboard.intake.roles.splits import tuning_offer
from dashboard.intake.roles.survey import outputs_of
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
    "outputs_of",
    "passing",
    "pooled_columns",
    "possible_causes",
    "set_aside",
    "tuning_offer",
    "with_new_source",
]
