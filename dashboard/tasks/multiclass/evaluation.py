"""The predicted labels, confusion matrix and other summaries of a multiclass classifier."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from dashboard.evaluation import CalibrationData, Evaluation, Summary, cached
from dashboard.evaluation.cautions import class_prevalences
from dashboard.evaluation.intervals import LazySource
from dashboard.evaluation.summaries import CALIBRATION, CLASS_RANKINGS, PROBABILITIES, of_decisions, of_scores
from dashboard.tasks.common.classes import class_details
from metrics.calibration import Calibration
from metrics.class_rankings import ClassRankings
from metrics.class_scores import ClassScores
from metrics.contingency import Contingency
from metrics.probability import Probabilities
from metrics.uncertainty import sources
from metrics.uncertainty.sources import Source


@cached
def predicted_codes(evaluation: Evaluation) -> np.ndarray:
    """Return each row's predicted class: the label in the file, or else the class with the highest score.

    A threshold applies only to one-vs-rest evaluation, and does not change these.
    """
    if evaluation.model.predicted is not None:
        return evaluation.model.predicted
    # The scores are stored in column-major order, so calling argmax on them directly would copy them.
    return (evaluation.scores == evaluation.scores.max(axis=1, keepdims=True)).argmax(axis=1)


def confidences(evaluation: Evaluation) -> np.ndarray:
    """Return the score of each row's predicted class."""
    return evaluation.scores[np.arange(len(evaluation.predictions)), predicted_codes(evaluation)]


@cached
def _table(evaluation: Evaluation) -> Contingency:
    predictions, names, predicted = evaluation.predictions, evaluation.classes, predicted_codes(evaluation)
    shape, weights = (len(names), len(names)), predictions.sample_weight
    return Contingency.of(
        predictions.truth, predicted, *shape, weights, names, predictions.missing_class_code
    )


def _evidence(evaluation: Evaluation) -> LazySource:
    return of_decisions(_source(evaluation.predictions.missing_class_code), predicted_codes)(evaluation)


@cache
def _source(no_answer: int | None) -> Callable[[np.ndarray, np.ndarray], Source]:
    """Return the same function object on every call, because it is used as a cache key."""
    return partial(sources.contingency, no_answer=no_answer)


_LABEL_SUMMARIES: dict[type, Summary] = {Contingency: Summary(_table, _evidence, fixed=True)}
_SCORE_SUMMARIES = _LABEL_SUMMARIES | {
    ClassRankings: CLASS_RANKINGS,
    ClassScores: of_scores(ClassScores, sources.class_scores),
    Probabilities: PROBABILITIES,
    Calibration: CALIBRATION,
}


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    return _SCORE_SUMMARIES if evaluation.has_scores else _LABEL_SUMMARIES


def details(evaluation: Evaluation) -> dict[str, Any]:
    return {"classes": class_details(evaluation, _table(evaluation).class_counts)}


def calibration_data(evaluation: Evaluation) -> CalibrationData:
    shares = class_prevalences(evaluation.predictions)
    return CalibrationData(
        evaluation,
        title="Top-label calibration",
        axes=("Mean confidence", "Accuracy"),
        brier="brier_multiclass",
        baseline_brier=float(shares @ (1 - shares)),
    )
