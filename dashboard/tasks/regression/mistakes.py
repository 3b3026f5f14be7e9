"""The rows with the largest errors."""

import math
from dataclasses import dataclass

import numpy as np

from dashboard.display.blocks import Block
from dashboard.evaluation import Evaluation, cached, cached_latest
from dashboard.evaluation.story import Listing
from dashboard.tasks.common.rows import listed_rows, worst_first
from metrics.regression import Errors
from metrics.undefined import Undefined

WORST_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Worst:
    """The 1% of rows with the largest errors, rounded up to a whole row."""

    rows: np.ndarray
    """Positions in the predictions, the worst first."""
    share_of_rows: float
    share_of_error: float
    """Of the squared error."""


@cached
def worst_of(evaluation: Evaluation) -> Worst:
    errors = evaluation.summary(Errors)
    sizes = np.abs(errors.residuals)
    order = np.argsort(-sizes)
    weights = np.ones(len(order)) if errors.weights is None else errors.weights[order]
    reached = np.cumsum(weights, dtype=np.float64)
    wanted = reached[-1] * WORST_SHARE
    if evaluation.predictions.weight is None:
        wanted = math.ceil(round(wanted, 9))
    # A row that stands for many may be only partly among the worst.
    taken = np.clip(wanted - (reached - weights), 0, weights)
    if not 0 < sizes.max() < math.inf:
        share: float = Undefined("there is no error to share out")
    else:
        squares = np.square(sizes[order] / sizes.max())
        share = float(squares @ taken / (squares @ weights))
    return Worst(errors.rows[order[taken > 0]], wanted / reached[-1], share)


@cached_latest
def rows_by_error(evaluation: Evaluation) -> Listing:
    errors = evaluation.summary(Errors)
    return worst_first(errors.rows, np.abs(errors.residuals), {"predicted − true": errors.residuals})


def mistakes(evaluation: Evaluation) -> list[Block]:
    return listed_rows(evaluation, rows_by_error(evaluation), "the largest error first")
