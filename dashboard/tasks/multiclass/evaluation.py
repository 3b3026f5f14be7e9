"""One class of several for each row: the decisions, their table, and abstaining where unsure."""

import math
from typing import Any

import numpy as np

from dashboard.display import formatting
from dashboard.display.thresholds import roundest, track_ends
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Summaries
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.settings import Option, Settings
from dashboard.tasks.binary.evaluation import calibration_of, probabilities_of, scores_of
from dashboard.tasks.common import classes
from metrics import rules
from metrics.abstention import Abstention
from metrics.calibration import Calibration
from metrics.class_rankings import ClassRankings
from metrics.class_scores import ClassScores
from metrics.contingency import Contingency
from metrics.probability import Probabilities
from metrics.undefined import reason_of

FIRST_COVERAGE = 0.9


@cached
def _answers(predictions: Predictions, model: Model) -> np.ndarray:
    return scores_of(model).argmax(axis=1) if model.predicted is None else model.predicted


def decisions(predictions: Predictions, model: Model, settings: Settings) -> np.ndarray:
    """Each row's predicted class code: the file's own, else that of the top score.

    A threshold belongs to one class against the rest, and changes none of them.
    """
    return _answers(predictions, model)


@cached
def table_of(predictions: Predictions, model: Model) -> Contingency:
    names, weights = predictions.classes, predictions.sample_weight
    answers = _answers(predictions, model)
    return Contingency.of(predictions.truth, answers, len(names), len(names), weights, names)


@cached
def class_scores_of(predictions: Predictions, model: Model) -> ClassScores:
    return ClassScores.of(predictions.truth, scores_of(model), predictions.sample_weight)


def confidences(predictions: Predictions, model: Model) -> np.ndarray:
    """The score that each row's predicted class got."""
    return scores_of(model)[np.arange(len(predictions)), _answers(predictions, model)]


@cached
def abstention_of(predictions: Predictions, model: Model) -> Abstention:
    right = _answers(predictions, model) == predictions.truth
    return Abstention.of(right, confidences(predictions, model), predictions.sample_weight)


def confidence_for(abstention: Abstention, coverage: float) -> float:
    """A short number at which at least this share of the rows is answered."""
    ranking = abstention.ranking
    at = int(np.searchsorted(abstention.curve()[0], coverage - 1e-12))
    low, high = track_ends(ranking)
    if at + 1 == len(ranking.thresholds):
        return low
    below, score = np.clip(ranking.thresholds[[at + 1, at]], low, high).tolist()
    return roundest(below, score)


def confidence_to_reach(abstention: Abstention, accuracy: float) -> float | None:
    """The lowest confidence at which this share of the answers is right, if there is one."""
    choice = rules.choose(abstention.ranking, rules.parse_rule(f"precision:{accuracy}"))
    return choice.threshold if choice.met and math.isfinite(choice.threshold) else None


@cached
def _first_confidence(predictions: Predictions, model: Model) -> float:
    return confidence_for(abstention_of(predictions, model), FIRST_COVERAGE)


def abstain_below(model: Model) -> Option[float]:
    """The confidence that this model's answers need. Until it is set, `least_confidence` picks one."""
    return Option(f"abstain_below:{model.name}", -math.inf)


def least_confidence(predictions: Predictions, model: Model, settings: Settings) -> float:
    """Where the abstention slider stands."""
    chosen = settings.get(abstain_below(model))
    return chosen if math.isfinite(chosen) else _first_confidence(predictions, model)


def confusions(table: Contingency, most: int) -> list[tuple[int, int, float]]:
    """The fullest cells off the diagonal, as (true, predicted, rows)."""
    wrong = np.flatnonzero(table.rows != table.columns)
    worst = wrong[np.argsort(-table.cells[wrong], kind="stable")[:most]]
    return [(int(table.rows[i]), int(table.columns[i]), table.cells[i].item()) for i in worst]


def most_confused(table: Contingency, most: int) -> np.ndarray:
    """The classes that are true or predicted in some row or, of too many, those in the commonest mistakes."""
    counts = table.class_counts
    present = np.flatnonzero(counts.present)
    if len(present) <= most:
        return present
    mixed_up = [code for true, predicted, _ in confusions(table, most * most) for code in (true, predicted)]
    largest = present[np.argsort(-counts.positives[present], kind="stable")[:most]]
    return np.array(list(dict.fromkeys([*mixed_up, *largest.tolist()]))[:most])


def summaries(predictions: Predictions, model: Model, settings: Settings) -> Summaries:
    made: dict[type, Any] = {Contingency: lambda: table_of(predictions, model)}
    if model.scores is not None:
        made[ClassRankings] = lambda: classes.rankings_of(predictions, model)
        made[ClassScores] = lambda: class_scores_of(predictions, model)
        made[Probabilities] = lambda: probabilities_of(predictions, model)
        made[Calibration] = lambda: calibration_of(predictions, model)
    return made


def details(predictions: Predictions, model: Model, settings: Settings) -> dict[str, Any]:
    return {"classes": classes.class_details(predictions, model, table_of(predictions, model).class_counts)}


@cached
def _score_notes(predictions: Predictions, model: Model) -> list[Note]:
    scores, found = scores_of(model), []
    if reason := reason_of(probabilities_of(predictions, model).log_loss):
        found.append(Note(f"Log loss and the Brier score are undefined: {reason}."))
    given = confidences(predictions, model)
    if model.predicted is None:
        if tied := int(np.sum(np.count_nonzero(scores == given[:, None], axis=1) > 1)):
            text = (
                f"Classes tie for the top score in {formatting.counted(tied)}. The first in order is taken."
            )
            found.append(Note(text))
    elif differing := int(np.sum(given < scores.max(axis=1))):
        text = (
            f"In {formatting.counted(differing)} the predicted class is not the one with the top score. "
            "Accuracy and the confusion matrix use the predicted class; the curves use the scores."
        )
        found.append(Note(text))
    return found


def notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    counts = table_of(predictions, model).class_counts
    found = classes.absent_notes(predictions, counts, model.scores is not None)
    if model.scores is not None:
        found += _score_notes(predictions, model)
    if settings.threshold_for(model.name) is not None:
        found.append(Note("The threshold applies only to one class against the rest, not to these numbers."))
    return found
