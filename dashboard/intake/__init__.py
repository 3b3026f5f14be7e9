"""Intake converts files to validated `Predictions`.

`reading` parses files with `formats` and cleans them into one table with `tidy`. `loading` detects the
columns with `choosing` and reads them with `roles`.
"""

from dashboard.intake.loading import load, possible_error_causes, with_new_source
from dashboard.intake.predictions import ExcludedRows, Model, Predictions, RoleReason
from dashboard.intake.roles.ambiguity import AmbiguousRolesError
from dashboard.intake.roles.experiment import separating_columns
from dashboard.intake.roles.profiles import output_columns
from dashboard.intake.roles.splits import validation_filter
from dashboard.intake.roles.supporting_columns import allows_several_truths, column_roles
from dashboard.intake.roles.truth_consistency import ConflictingTruthError
from dashboard.intake.subsets import apply_filter, filter_mask, split_off_validation, to_one_vs_rest

__all__ = [
    "AmbiguousRolesError",
    "ConflictingTruthError",
    "ExcludedRows",
    "Model",
    "Predictions",
    "RoleReason",
    "allows_several_truths",
    "apply_filter",
    "column_roles",
    "filter_mask",
    "load",
    "output_columns",
    "possible_error_causes",
    "separating_columns",
    "split_off_validation",
    "to_one_vs_rest",
    "validation_filter",
    "with_new_source",
]
