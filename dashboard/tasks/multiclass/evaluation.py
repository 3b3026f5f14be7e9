"""A model's answers, their table, and its other summaries."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from dashboard.evaluation import Evaluation, Forecast, Summary, cached
from dashboard.evaluation.cautions import class_shares
from dashboard.evaluation.intervals import Evidence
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
def answers(evaluation: Evaluation) -> np.ndarray:
    """Each row's predicted class code: the file's own, else that of the top score.

    A threshold belongs to one class against the rest, and changes none of them.
    """
    if evaluation.model.predicted is not None:
        return evaluation.model.predicted
    # The scores lie column by column, so argmax on them would first copy them all.
    return (evaluation.scores == evaluation.scores.max(axis=1, keepdims=True)).argmax(axis=1)


def confidences(evaluation: Evaluation) -> np.ndarray:
    """The score that each row's predicted class got."""
    return evaluation.scores[np.arange(len(evaluation.predictions)), answers(evaluation)]


@cached
def _table(evaluation: Evaluation) -> Contingency:
    predictions, names = evaluation.predictions, evaluation.classes
    truth, size = predictions.truth, len(names)
    return Contingency.of(
        truth, answers(evaluation), size, size, predictions.sample_weight, names, predictions.no_answer
    )


def _evidence(evaluation: Evaluation) -> Evidence:
    return of_decisions(_source(evaluation.predictions.no_answer), answers)(evaluation)


@cache
def _source(no_answer: int | None) -> Callable[[np.ndarray, np.ndarray], Source]:
    """Return the same function each time, since results are kept by it."""
    return partial(sources.contingency, no_answer=no_answer)


_OF_LABELS: dict[type, Summary] = {Contingency: Summary(_table, _evidence, fixed=True)}
_OF_SCORES = _OF_LABELS | {
    ClassRankings: CLASS_RANKINGS,
    ClassScores: of_scores(ClassScores, sources.class_scores),
    Probabilities: PROBABILITIES,
    Calibration: CALIBRATION,
}


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    return _OF_SCORES if evaluation.has_scores else _OF_LABELS


def details(evaluation: Evaluation) -> dict[str, Any]:
    return {"classes": class_details(evaluation, _table(evaluation).class_counts)}


def forecast(evaluation: Evaluation) -> Forecast:
    shares = class_shares(evaluation.predictions)
    return Forecast(
        evaluation,
        title="Calibration of the top class",
        axes=("Confidence in the top class", "Share right"),
        subject="The probabilities of the top class",
        outcome="it is right",
        too_high="are too confident",
        too_low="are too modest",
        brier="brier_multiclass",
        brier_without_skill=float(shares @ (1 - shares)),
    )
