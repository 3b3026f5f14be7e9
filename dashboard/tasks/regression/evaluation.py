"""A regressor's errors, the mean baseline, and the rows that make a metric undefined."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dashboard.evaluation import Evaluation, Summary, cached
from dashboard.evaluation.intervals import LazySource
from dashboard.evaluation.result import json_number
from metrics import regression
from metrics.catalogue import CATALOGUE
from metrics.regression import Errors
from metrics.uncertainty import sources
from metrics.undefined import reason_of

PARTLY_DEFINED = {
    "mape": (regression.rows_without_mape, regression.mape_where_defined),
    "rmsle": (regression.rows_without_rmsle, regression.rmsle_where_defined),
}


@cached
def _errors(evaluation: Evaluation) -> Errors:
    return Errors.of(evaluation.predictions.truth, evaluation.predicted, evaluation.predictions.sample_weight)


def _evidence(evaluation: Evaluation) -> LazySource:
    source = partial(sources.errors, evaluation.predictions.truth, evaluation.predicted)
    return LazySource((evaluation.model, Errors), source)


@cached
def baseline_values(evaluation: Evaluation, keys: tuple[str, ...]) -> dict[str, float]:
    """Return the metrics of a baseline that always predicts the mean of the true values."""
    baseline = _errors(evaluation).baseline()
    # The baseline's bias is exactly 0, but computing it would give a rounding error.
    return {key: 0.0 if key == "bias" else CATALOGUE[key].reads[Errors](baseline) for key in keys}


@dataclass(frozen=True, eq=False)
class UndefinedMetric:
    """A metric that some rows make undefined, and its value on the remaining rows."""

    key: str
    reason: str
    rows: np.ndarray
    """The indices of those rows in the predictions."""
    value_on_rest: float


@cached
def undefined_metrics(evaluation: Evaluation) -> list[UndefinedMetric]:
    errors = _errors(evaluation)
    return [
        UndefinedMetric(key, reason_of(evaluation.value(key)) or "", rows, value_on_rest(errors))
        for key, (undefined_rows, value_on_rest) in PARTLY_DEFINED.items()
        if len(rows := undefined_rows(errors))
    ]


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    return {Errors: Summary(_errors, _evidence, fixed=True)}


def details(evaluation: Evaluation) -> dict[str, Any]:
    baseline = baseline_values(evaluation, ("mse", "rmse", "mae"))
    return {
        "baseline": {key: json_number(value) for key, value in baseline.items()},
        "over_the_other_rows": {
            metric.key: json_number(metric.value_on_rest) for metric in undefined_metrics(evaluation)
        },
    }
