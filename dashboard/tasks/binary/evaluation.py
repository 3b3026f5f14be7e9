"""A model's threshold, the counts there, and its other summaries."""

import math
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import Evaluation, Forecast, OperatingPoint, Summary, cached
from dashboard.evaluation.cautions import class_shares
from dashboard.evaluation.result import json_number
from dashboard.evaluation.rules import with_implied_costs
from dashboard.evaluation.summaries import CALIBRATION, PROBABILITIES, RANKING, of_decisions
from dashboard.evaluation.thresholds import (
    choice_of,
    nearest_finite,
    reproduces_labels,
    threshold_behind,
    usual_threshold,
)
from dashboard.findings import Finding
from metrics.calibration import Calibration
from metrics.counts import Counts
from metrics.money import total_cost
from metrics.probability import Probabilities
from metrics.ranking import Ranking, break_even
from metrics.uncertainty import sources


@cached
def _first_point(evaluation: Evaluation) -> OperatingPoint:
    """The usual threshold, unless another one reproduces the file's own predicted labels."""
    ranking, scores, flagged = evaluation.ranking, evaluation.scores, evaluation.model.predicted
    usual = usual_threshold(ranking)
    if flagged is None or not (differing := int(np.count_nonzero((scores >= usual) != flagged))):
        return OperatingPoint(usual)
    if (threshold := threshold_behind(flagged, scores, ranking)) is not None:
        return OperatingPoint(threshold, reproduces_labels(threshold))
    text = (
        f"No threshold reproduces the file's predicted labels: at {threshold_text(ranking, usual)} they "
        f"differ in {formatting.counted(differing)}. The numbers shown come from the scores."
    )
    return OperatingPoint(usual, Finding.note("labels-fit-no-threshold", text))


def operating_point(evaluation: Evaluation) -> OperatingPoint:
    """The user's number, the user's rule, or the first threshold."""
    wanted = evaluation.chosen_threshold
    if wanted is None:
        return _first_point(evaluation)
    if not isinstance(wanted, str):
        return OperatingPoint(float(wanted))
    choice = choice_of(evaluation, wanted)
    threshold, text = choice.threshold, choice.note
    if math.isnan(threshold):
        threshold, text = _first_point(evaluation).threshold, f"{text} The usual threshold is used."
    elif math.isinf(threshold):
        threshold = nearest_finite(evaluation.ranking, threshold)
        text = "The threshold fell among infinite scores, so the nearest finite one is used."
    return OperatingPoint(threshold, Finding.note("threshold-rule", text) if text else None)


def flagged_rows(evaluation: Evaluation) -> np.ndarray:
    return evaluation.scores >= evaluation.threshold if evaluation.has_scores else evaluation.predicted


@cached
def _counts_of_labels(evaluation: Evaluation) -> Counts:
    return Counts.of(evaluation.predictions.truth, evaluation.predicted, evaluation.predictions.sample_weight)


def _counts(evaluation: Evaluation) -> Counts:
    if evaluation.has_scores:
        return evaluation.ranking.counts_at(evaluation.threshold)
    return _counts_of_labels(evaluation)


_OF_LABELS: dict[type, Summary] = {
    Counts: Summary(_counts, of_decisions(sources.decisions, flagged_rows), fixed=False)
}
_OF_SCORES = _OF_LABELS | {Ranking: RANKING, Probabilities: PROBABILITIES, Calibration: CALIBRATION}


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    return _OF_SCORES if evaluation.has_scores else _OF_LABELS


def details(evaluation: Evaluation) -> dict[str, Any]:
    found: dict[str, Any] = {"threshold": None}
    if evaluation.has_scores:
        point = break_even(evaluation.ranking)
        where = (
            {"threshold": point.threshold, "exact": point.exact} if math.isfinite(point.threshold) else None
        )
        found = {"threshold": evaluation.threshold, "break_even": where}
    if costs := with_implied_costs(evaluation).settings.costs:
        found["cost"] = json_number(total_cost(evaluation.counts, costs))
    return found


def forecast(evaluation: Evaluation) -> Forecast:
    shares = class_shares(evaluation.predictions)
    return Forecast(
        evaluation,
        title="Calibration",
        axes=("Predicted probability", "Share positive"),
        outcome=phrases.class_names(evaluation.classes, [1]),
        too_high="run too high",
        too_low="run too low",
        brier="brier",
        brier_without_skill=float(shares @ (1 - shares)) / 2,
    )
