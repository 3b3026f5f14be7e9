"""The threshold, confusion counts and other summaries of a binary classifier."""

import math
from typing import Any

import numpy as np

from dashboard.display import formatting
from dashboard.display.thresholds import threshold_text
from dashboard.evaluation import Evaluation, Forecast, OperatingPoint, Summary, cached
from dashboard.evaluation.cautions import class_shares
from dashboard.evaluation.money import acting_threshold, bill_of
from dashboard.evaluation.result import json_number, whole
from dashboard.evaluation.summaries import CALIBRATION, PROBABILITIES, RANKING, of_decisions
from dashboard.evaluation.thresholds import (
    band_counts,
    by_rule,
    default_point,
    nearest_finite,
    reproduces_labels,
    threshold_behind,
    with_band,
)
from dashboard.findings import Finding
from dashboard.intake.roles.cuts import closest_cut
from dashboard.messages import joined
from dashboard.settings import read_rule
from dashboard.tasks.binary import grouped
from metrics.calibration import Calibration
from metrics.counts import Counts
from metrics.floors import FLOORS
from metrics.probability import Probabilities
from metrics.ranking import Ranking, break_even
from metrics.uncertainty import sources


@cached
def _initial_point(evaluation: Evaluation) -> OperatingPoint:
    """Return the default threshold, unless another one reproduces the predicted labels in the file."""
    predictions, ranking, flagged = evaluation.predictions, evaluation.ranking, evaluation.model.predicted
    tuning = None if predictions.tuning is None else lambda: evaluation.tuner.ranking
    default = default_point(ranking, tuning, percent=evaluation.model.percent)
    if flagged is None:
        return default
    if not (differing := predictions.size_of((evaluation.scores >= default.threshold) != flagged)):
        return OperatingPoint(default.threshold)
    if (cut := closest_cut(flagged, evaluation.scores, predictions.count)).reproduces_labels:
        is_no_closer = differing <= cut.differing
        threshold = default.threshold if is_no_closer else threshold_behind(cut, ranking)
        return OperatingPoint(threshold, reproduces_labels(threshold, cut.differing))
    if default.finding:
        return default
    text = (
        "Metrics are computed from the scores. At a threshold of "
        f"{threshold_text(ranking, default.threshold)}, they disagree with the predicted labels in the file "
        f"on {formatting.counted(differing)}."
    )
    return OperatingPoint(default.threshold, Finding.note("labels-fit-no-threshold", text))


def operating_point(evaluation: Evaluation) -> OperatingPoint:
    """Return the threshold from the user's number or rule, or else the default, with any review band."""
    chosen = evaluation.chosen_threshold
    if isinstance(chosen, str):
        return with_band(evaluation, _point_from_rule(evaluation, chosen))
    return with_band(
        evaluation, _initial_point(evaluation) if chosen is None else OperatingPoint(float(chosen))
    )


def _point_from_rule(evaluation: Evaluation, rule: str) -> OperatingPoint:
    choice, review_from = by_rule(evaluation, rule)
    threshold, text = choice.threshold, choice.note
    if math.isnan(threshold):
        threshold = _initial_point(evaluation).threshold
        text = joined([text, "The default threshold is used."])
    elif math.isinf(threshold):
        threshold = nearest_finite(evaluation.tuner.ranking, threshold)
        text = "The rule selected an infinite threshold, so the nearest finite one is used."
    if text and evaluation.ranking.reach is not None:
        text = joined([text, "Scores in the same bin are treated as tied."])
    if not choice.met and evaluation.settings.confidence and read_rule(rule).kind in FLOORS:
        return OperatingPoint(threshold, Finding.warning("no-safe-threshold", text))
    return OperatingPoint(threshold, Finding.note("threshold-rule", text) if text else None, review_from)


def flagged_rows(evaluation: Evaluation) -> np.ndarray:
    """Return a mask of the rows that are predicted positive."""
    return evaluation.scores >= evaluation.threshold if evaluation.has_scores else evaluation.predicted


@cached
def _counts_of_labels(evaluation: Evaluation) -> Counts:
    return Counts.of(evaluation.predictions.truth, evaluation.predicted, evaluation.predictions.sample_weight)


def _counts(evaluation: Evaluation) -> Counts:
    if evaluation.has_scores:
        return evaluation.ranking.counts_at(evaluation.threshold)
    return _counts_of_labels(evaluation)


_LABEL_SUMMARIES: dict[type, Summary] = {
    Counts: Summary(_counts, of_decisions(sources.decisions, flagged_rows), fixed=False)
}
_SCORE_SUMMARIES = _LABEL_SUMMARIES | {
    Ranking: RANKING,
    Probabilities: PROBABILITIES,
    Calibration: CALIBRATION,
}


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    if evaluation.model.grouped is not None:
        return _LABEL_SUMMARIES | grouped.SUMMARIES
    return _SCORE_SUMMARIES if evaluation.has_scores else _LABEL_SUMMARIES


def details(evaluation: Evaluation) -> dict[str, Any]:
    """Return the threshold, break-even point, review band and cost for the JSON output."""
    json_fields: dict[str, Any] = {"threshold": None}
    if evaluation.has_scores:
        point = break_even(evaluation.ranking)
        bep_fields = (
            {"threshold": point.threshold, "exact": point.exact} if math.isfinite(point.threshold) else None
        )
        json_fields = {"threshold": evaluation.threshold, "break_even": bep_fields}
        if (review_from := evaluation.review_from) is not None:
            rows, positives = band_counts(evaluation.ranking, review_from, evaluation.threshold)
            json_fields["review"] = {"from": review_from, "rows": whole(rows), "positives": whole(positives)}
    if bill := bill_of(evaluation, only_if_it_matters=False):
        json_fields["cost"] = json_number(bill.total(acting_threshold(evaluation)))
    return json_fields


def calibration_data(evaluation: Evaluation) -> Forecast:
    shares = class_shares(evaluation.predictions)
    return Forecast(
        evaluation,
        title="Calibration",
        axes=("Mean predicted probability", "Fraction of positives"),
        brier="brier",
        brier_without_skill=float(shares @ (1 - shares)) / 2,
    )
