"""A model's errors, those of always predicting the mean, and the rows that leave a metric undefined."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dashboard.evaluation import Evaluation, Summary, cached
from dashboard.evaluation.intervals import Evidence
from dashboard.evaluation.result import json_number
from metrics import regression
from metrics.catalogue import CATALOGUE
from metrics.regression import Errors
from metrics.uncertainty import sources
from metrics.undefined import reason_of

PARTLY_DEFINED = {
    "mape": (regression.rows_without_mape, regression.mape_of_the_rest),
    "rmsle": (regression.rows_without_rmsle, regression.rmsle_of_the_rest),
}


@cached
def _errors(evaluation: Evaluation) -> Errors:
    return Errors.of(evaluation.predictions.truth, evaluation.predicted, evaluation.predictions.sample_weight)


def _evidence(evaluation: Evaluation) -> Evidence:
    source = partial(sources.errors, evaluation.predictions.truth, evaluation.predicted)
    return Evidence((evaluation.model, Errors), source)


@cached
def baseline_values(evaluation: Evaluation, keys: tuple[str, ...]) -> dict[str, float]:
    """What always predicting the mean of the truth would score."""
    baseline = _errors(evaluation).baseline()
    # Its bias is 0 by construction, and only rounding says otherwise.
    return {key: 0.0 if key == "bias" else CATALOGUE[key].reads[Errors](baseline) for key in keys}


@dataclass(frozen=True, eq=False)
class Obstacle:
    """The rows that leave a metric undefined, and its value over the others."""

    key: str
    reason: str
    rows: np.ndarray
    """Positions in the predictions."""
    of_the_rest: float


@cached
def obstacles(evaluation: Evaluation) -> list[Obstacle]:
    errors = _errors(evaluation)
    return [
        Obstacle(key, reason_of(evaluation.value(key)) or "", rows, of_the_rest(errors))
        for key, (rows_without, of_the_rest) in PARTLY_DEFINED.items()
        if len(rows := rows_without(errors))
    ]


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    return {Errors: Summary(_errors, _evidence, fixed=True)}


def details(evaluation: Evaluation) -> dict[str, Any]:
    baseline = baseline_values(evaluation, ("mse", "rmse", "mae"))
    return {
        "baseline": {key: json_number(value) for key, value in baseline.items()},
        "over_the_other_rows": {each.key: json_number(each.of_the_rest) for each in obstacles(evaluation)},
    }
