"""A quantity and its predictions."""

import numpy as np

from dashboard.intake.predictions import Model
from dashboard.intake.roles.draft import Draft
from dashboard.intake.roles.survey import outputs_of


def read(draft: Draft) -> None:
    def finite(column: str, what: str) -> np.ndarray:
        values = draft.numbers(column, what)
        draft.lacks(f"finite {what}", [column], np.isinf(values))
        return values

    draft.truth = finite(draft.truth_column, "truth")
    columns = outputs_of(draft.roles)
    draft.models = [Model(column, finite(column, "prediction")) for column in columns]
