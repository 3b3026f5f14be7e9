"""Predicted numbers: their errors, the worst rows, and the share within a tolerance."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Summaries, json_number
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.settings import Option, Settings
from metrics import regression
from metrics.catalogue import CATALOGUE
from metrics.regression import Errors
from metrics.tolerance import Tolerance
from metrics.undefined import Undefined, reason_of

TOLERANCE_KIND = Option("tolerance_kind", "absolute", ("absolute", "relative"))
TOLERANCES = {"absolute": Option("tolerance", -1.0), "relative": Option("tolerance_percent", -1.0)}
"""In the truth's unit, and in percent of the truth. Until one is set, `tolerance_in` picks it."""
FIRST_SHARE = 0.8
WORST_SHARE = 0.01
PARTLY_DEFINED = {
    "mape": (regression.rows_without_mape, regression.mape_of_the_rest),
    "rmsle": (regression.rows_without_rmsle, regression.rmsle_of_the_rest),
}


@cached
def errors_of(predictions: Predictions, model: Model) -> Errors:
    if model.predicted is None:
        raise InputError(f"'{model.name}' has no predicted numbers. Choose its column on the Data page.")
    return Errors.of(predictions.truth, model.predicted, predictions.sample_weight)


@cached
def baseline_values(predictions: Predictions, keys: tuple[str, ...]) -> dict[str, float]:
    """What always predicting the mean of the truth would score."""
    baseline = errors_of(predictions, predictions.models[0]).baseline()
    found = {key: CATALOGUE[key].reads[Errors](baseline) for key in keys}
    # Its bias is 0 by construction, and only rounding says otherwise.
    return {key: 0.0 if key == "bias" else value for key, value in found.items()}


@dataclass(frozen=True, eq=False)
class Obstacle:
    """The rows that leave a metric undefined, and its value over the others."""

    key: str
    reason: str
    rows: np.ndarray
    """Positions in the predictions."""
    of_the_rest: float


@cached
def obstacles(predictions: Predictions, model: Model) -> list[Obstacle]:
    errors = errors_of(predictions, model)
    return [
        Obstacle(key, reason_of(CATALOGUE[key].reads[Errors](errors)) or "", rows, of_the_rest(errors))
        for key, (rows_without, of_the_rest) in PARTLY_DEFINED.items()
        if len(rows := rows_without(errors))
    ]


@dataclass(frozen=True, eq=False)
class Worst:
    """The 1% of rows with the largest errors, rounded up to a whole row."""

    rows: np.ndarray
    """Positions in the predictions, the worst first."""
    share_of_rows: float
    share_of_error: float
    """Of the squared error."""


@cached
def worst_of(predictions: Predictions, model: Model) -> Worst:
    errors = errors_of(predictions, model)
    sizes = np.abs(errors.residuals)
    order = np.argsort(-sizes)
    weights = np.ones(len(order)) if errors.weights is None else errors.weights[order]
    reached = np.cumsum(weights, dtype=np.float64)
    wanted = reached[-1] * WORST_SHARE
    if predictions.weight is None:
        wanted = math.ceil(round(wanted, 9))
    # A row that stands for many may be only partly among the worst.
    taken = np.clip(wanted - (reached - weights), 0, weights)
    if not 0 < sizes.max() < math.inf:
        share: float = Undefined("there is no error to share out")
    else:
        squares = np.square(sizes[order] / sizes.max())
        share = float(squares @ taken / (squares @ weights))
    return Worst(errors.rows[order[taken > 0]], wanted / reached[-1], share)


@cached
def tolerance_of(predictions: Predictions, model: Model, kind: str) -> Tolerance:
    """Relative gaps are in percent. All are shaved by a hair, so that 1.1 is within 0.1 of 1, as on paper."""
    errors = errors_of(predictions, model)
    exact = Tolerance.of(errors.truth, errors.predicted, errors.weights, relative=kind == "relative")
    with np.errstate(over="ignore"):
        gaps = exact.gaps * (100 if kind == "relative" else 1)
    return Tolerance(gaps * (1 - 1e-10), exact.within)


def tolerance_for(tolerance: Tolerance, share: float, digits: int = 3) -> float:
    """A short tolerance that holds at least this share of the rows, or as many as any can."""
    finite = tolerance.gaps[: np.searchsorted(tolerance.gaps, math.inf)]
    needed = min(tolerance.needed_for(share), float(finite[-1]) if len(finite) else 100.0)
    return float(Context(digits, ROUND_CEILING).plus(Decimal(repr(needed))))


def tolerance_in(predictions: Predictions, model: Model, settings: Settings) -> float:
    """Where the tolerance slider stands, in the kind that is chosen."""
    kind = settings.get(TOLERANCE_KIND)
    chosen = settings.get(TOLERANCES[kind])
    return chosen if chosen >= 0 else tolerance_for(tolerance_of(predictions, model, kind), FIRST_SHARE, 2)


def summaries(predictions: Predictions, model: Model, settings: Settings) -> Summaries:
    return {Errors: lambda: errors_of(predictions, model)}


def details(predictions: Predictions, model: Model, settings: Settings) -> dict[str, Any]:
    baseline = baseline_values(predictions, ("mse", "rmse", "mae"))
    return {
        "baseline": {key: json_number(value) for key, value in baseline.items()},
        "over_the_other_rows": {
            each.key: json_number(each.of_the_rest) for each in obstacles(predictions, model)
        },
    }


def _obstacle_note(predictions: Predictions, model: Model, obstacle: Obstacle) -> Note:
    count = len(obstacle.rows)
    numbers = [str(n) for n in results.row_numbers(predictions, model, obstacle.rows[:5])]
    where = phrases.listed(numbers + [f"{count - 5:,} more"] * (count > 5), 6)
    text = f"{CATALOGUE[obstacle.key].name} is undefined: {obstacle.reason}"
    if others := len(errors_of(predictions, model).truth) - count:
        rest = f"Over the other {formatting.counted(others)} it is {formatting.number(obstacle.of_the_rest)}."
        return Note(f"{text} ({'row' if count == 1 else 'rows'} {where}). {rest}")
    return Note(f"{text}, which is all of them.")


@cached
def _notes(predictions: Predictions, model: Model) -> list[Note]:
    found = [_obstacle_note(predictions, model, each) for each in obstacles(predictions, model)]
    fit = regression.r2(errors_of(predictions, model))
    if reason := reason_of(fit):
        found.append(Note(f"R² and the correlations are undefined: {reason}."))
    elif fit < -5e-4:
        text = f"R² is {formatting.number(fit)}, under 0: always predicting the mean would do better."
        found.append(Note(text, "warning"))
    return found


def notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    return _notes(predictions, model)
