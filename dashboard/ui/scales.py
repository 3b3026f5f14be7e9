"""The scale of a score column, which determines whether a threshold can be reused on another file."""

import math
from typing import NamedTuple

import numpy as np

from dashboard.intake.table import DataTable


class ScoreScale(NamedTuple):
    """A summary that is coarse enough to store in the browser: it reveals no value from the file."""

    column: str
    kind: str
    magnitude: int
    """The base-2 logarithm of the 95th percentile of the absolute scores, rounded. 0 for probabilities."""

    def matches(self, other: "ScoreScale") -> bool:
        return self.kind == other.kind and abs(self.magnitude - other.magnitude) <= 1


def score_scale(table: DataTable, column: str) -> ScoreScale:
    values = table.columns[column].numbers().values
    values = values[np.isfinite(values)]
    if not values.size:
        return ScoreScale(column, "not numeric", 0)
    low, high = values.min(), values.max()
    if low >= 0 and high <= 1:
        return ScoreScale(column, "probability", 0)
    kind = "positive" if low >= 0 else "negative" if high <= 0 else "signed"
    typical = np.quantile(np.abs(values), 0.95, method="higher") or max(-low, high)
    return ScoreScale(column, kind, round(math.log2(typical)))
