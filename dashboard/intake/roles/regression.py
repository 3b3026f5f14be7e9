"""Read a regression task: the true values and each model's predictions."""

import numpy as np

from dashboard.intake.predictions import Model
from dashboard.intake.roles.draft import PredictionsDraft
from dashboard.intake.roles.profiles import output_columns


def read(draft: PredictionsDraft) -> None:
    def finite(column: str, value_name: str) -> np.ndarray:
        values = draft.numbers(column, value_name)
        draft.record_missing(f"finite {value_name}", [column], np.isinf(values))
        return values

    draft.truth = finite(draft.truth_column, "truth")
    columns = output_columns(draft.roles)
    draft.models = [Model(col, finite(col, "prediction")) for col in columns]
