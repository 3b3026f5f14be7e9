"""A lone score that may be the confidence in a predicted class which the file does not have."""

import numpy as np

from dashboard.findings import OpenQuestion, Remedy
from dashboard.intake.headers import bare
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.roles.relations import share_classes
from dashboard.intake.roles.survey import Survey, columns_of
from dashboard.intake.vocabulary import CONFIDENCE_HEADERS
from metrics.ranking import Ranking, roc_auc
from metrics.uncertainty.chance import auc_z_score
from metrics.uncertainty.interval import Z

_FEWEST_IF_NAMED, _FEWEST_OTHERWISE = 10, 50
"""With fewer rows, probabilities may all be over one half by chance."""


def ask_about_confidences(survey: Survey, predictions: Predictions) -> None:
    """Raise an `OpenQuestion` unless the user has chosen the scores."""
    roles = predictions.roles
    if predictions.task != "binary" or predictions.asked.scores is not None:
        return
    if (
        model := next((m for m in predictions.models if _looks_like_a_confidence(predictions, m)), None)
    ) is None:
        return
    (truth,) = survey.of(roles.truth)
    candidates = [column.name for column in survey.free(*columns_of(roles)) if share_classes(truth, column)]
    as_labels = (
        Remedy(
            f"The labels are in '{name}'", "--predicted", (name,), "The confidence is converted to a score."
        )
        for name in candidates[:3]
    )
    preview = f"A higher value then means '{predictions.classes[1]}' in every row."
    raise OpenQuestion(
        f"'{model.name}' is never under 50%, so it looks like the confidence in a predicted class, but the "
        "predicted labels are absent. Add them, or name their column (--with, --predicted).",
        [*as_labels, Remedy("It is a score, not a confidence", "--score", roles.scores, preview)],
    )


def _looks_like_a_confidence(predictions: Predictions, model: Model) -> bool:
    if (
        model.scores is None
        or model.predicted is not None
        or model.name not in (predictions.roles.scores or ())
    ):
        return False
    whole, scores = 100 if model.percent else 1, model.scores
    if scores.min() < whole / 2 or scores[np.isfinite(scores)].max(initial=0) > whole:
        return False
    is_a_pipelines = (predictions.roles.truth, model.name) == (("label",), "score")  # As Hugging Face writes.
    if bare(model.name) in CONFIDENCE_HEADERS or (is_a_pipelines and len(scores) >= _FEWEST_OTHERWISE):
        return len(scores) >= _FEWEST_IF_NAMED
    if len(scores) < _FEWEST_OTHERWISE or scores.min() == scores.max():
        return False
    # Under another header it may be a similarity, which ranks the rows as a confidence does not.
    ranking = Ranking.of(predictions.truth, scores, predictions.count)
    return abs(auc_z_score(roc_auc(ranking), ranking.positives, ranking.negatives)) < Z
