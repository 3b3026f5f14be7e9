"""The rows with the largest errors."""

import math
from dataclasses import dataclass

import numpy as np

from dashboard.display.blocks import Block
from dashboard.evaluation import Evaluation, cached, cached_latest
from dashboard.evaluation.story import RowSelection
from dashboard.tasks.common.rows import row_list_blocks, worst_first
from metrics.regression import Errors
from metrics.undefined import Undefined

WORST_SHARE = 0.01
ERROR_ORDER = "Sorted by absolute error, largest first."


@dataclass(frozen=True, eq=False)
class LargestErrors:
    """The 1% of rows with the largest errors, rounded up to a whole row."""

    rows: np.ndarray
    """Indices into the predictions, largest error first."""
    share_of_rows: float
    share_of_error: float
    """Their share of the total squared error."""


@cached
def largest_errors_of(evaluation: Evaluation) -> LargestErrors:
    errors = evaluation.summary(Errors)
    absolute_errors = np.abs(errors.residuals)
    order = np.argsort(-absolute_errors)
    weights = np.ones(len(order)) if errors.weights is None else errors.weights[order]
    cumulative = np.cumsum(weights, dtype=np.float64)
    target = cumulative[-1] * WORST_SHARE
    if evaluation.predictions.weight is None:
        target = math.ceil(round(target, 9))
    # An aggregated or weighted row may fall only partly within the top 1%.
    included = np.clip(target - (cumulative - weights), 0, weights)
    if not 0 < absolute_errors.max() < math.inf:
        share: float = Undefined("the total error is zero or infinite")
    else:
        squares = np.square(absolute_errors[order] / absolute_errors.max())
        share = float(squares @ included / (squares @ weights))
    return LargestErrors(errors.rows[order[included > 0]], target / cumulative[-1], share)


@cached_latest
def rows_by_error(evaluation: Evaluation) -> RowSelection:
    errors = evaluation.summary(Errors)
    return worst_first(errors.rows, np.abs(errors.residuals), {"predicted − true": errors.residuals})


def error_blocks(evaluation: Evaluation) -> list[Block]:
    return row_list_blocks(evaluation, rows_by_error(evaluation), ERROR_ORDER)
