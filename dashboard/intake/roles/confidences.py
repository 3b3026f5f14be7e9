"""Detect a score that may be the model's confidence in a predicted label that the file lacks."""

import numpy as np

from dashboard.findings import OpenQuestion, Remedy
from dashboard.intake.headers import alphanumeric
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.roles.profiles import TableProfile, assigned_columns
from dashboard.intake.roles.relations import share_classes
from dashboard.intake.roles.tools import are_label_and_confidence
from dashboard.intake.vocabulary import CONFIDENCE_HEADERS
from dashboard.messages import Message, Names
from metrics.ranking import Ranking, roc_auc
from metrics.uncertainty.chance import auc_z_score
from metrics.uncertainty.interval import Z

_MIN_ROWS_IF_NAMED, _MIN_ROWS_OTHERWISE = 10, 50
"""With fewer rows, all the probabilities could exceed 0.5 by chance."""


def ask_about_confidences(profile: TableProfile, predictions: Predictions) -> None:
    """Raise an `OpenQuestion` if a score looks like a confidence, unless the user chose the scores."""
    roles = predictions.roles
    if predictions.task != "binary" or predictions.requested_roles.scores is not None:
        return
    model = next((model for model in predictions.models if _looks_like_confidence(predictions, model)), None)
    if model is None:
        return
    (truth,) = profile.select(roles.truth)
    candidates = [col.name for col in profile.eligible(*assigned_columns(roles)) if share_classes(truth, col)]
    if_labels = "The confidence is converted to a score."
    answers = [
        Remedy(f"The labels are in '{name}'", "--predicted", (name,), if_labels) for name in candidates[:3]
    ]
    if_score = f"A higher value then always means '{predictions.classes[1]}'."
    answers.append(Remedy("It is a score, not a confidence", "--score", roles.scores, if_score))
    question = Message(
        "{model} is never below 50%, so it looks like the confidence in a predicted label, but no predicted "
        "labels were found.",
        model=Names.models(model.name),
    )
    raise OpenQuestion(question, answers, "Add them, or choose their column.", "--with", "--predicted")


def _looks_like_confidence(predictions: Predictions, model: Model) -> bool:
    if (
        model.scores is None
        or model.predicted is not None
        or model.name not in (predictions.roles.scores or ())
    ):
        return False
    scale, scores = 100 if model.percent else 1, model.scores
    if scores.min() < scale / 2 or scores[np.isfinite(scores)].max(initial=0) > scale:
        return False
    matches_tool = are_label_and_confidence(*predictions.roles.truth or (), model.name)
    if alphanumeric(model.name) in CONFIDENCE_HEADERS or (
        matches_tool and len(scores) >= _MIN_ROWS_OTHERWISE
    ):
        return len(scores) >= _MIN_ROWS_IF_NAMED
    if len(scores) < _MIN_ROWS_OTHERWISE or scores.min() == scores.max():
        return False
    # With any other header it may be a similarity, which has an AUC far from 0.5.
    ranking = Ranking.of(predictions.truth, scores, predictions.count)
    return abs(auc_z_score(roc_auc(ranking), ranking.positives, ranking.negatives)) < Z
