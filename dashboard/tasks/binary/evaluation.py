"""A model's threshold, the counts there, and its other summaries."""

import math
from typing import Any

import numpy as np

from dashboard import phrases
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
from dashboard.settings import read_rule
from dashboard.tasks.binary import grouped
from metrics.calibration import Calibration
from metrics.counts import Counts
from metrics.floors import FLOORS
from metrics.probability import Probabilities
from metrics.ranking import Ranking, break_even
from metrics.uncertainty import sources


@cached
def _first_point(evaluation: Evaluation) -> OperatingPoint:
    """The default threshold, unless another one reproduces the file's own predicted labels."""
    predictions, ranking, flagged = evaluation.predictions, evaluation.ranking, evaluation.model.predicted
    tuning = None if predictions.tuning is None else lambda: evaluation.tuner.ranking
    usual = default_point(ranking, tuning, percent=evaluation.model.percent)
    if flagged is None:
        return usual
    if not (differing := predictions.size_of((evaluation.scores >= usual.threshold) != flagged)):
        return OperatingPoint(usual.threshold)
    if (cut := closest_cut(flagged, evaluation.scores, predictions.count)).reproduces_labels:
        is_no_closer = differing <= cut.differing
        threshold = usual.threshold if is_no_closer else threshold_behind(cut, ranking)
        return OperatingPoint(threshold, reproduces_labels(threshold, cut.differing))
    text = (
        f"The numbers come from the scores. At {threshold_text(ranking, usual.threshold)}, the file's "
        f"predicted labels differ in {formatting.counted(differing)}."
    )
    return (
        usual
        if usual.finding
        else OperatingPoint(usual.threshold, Finding.note("labels-fit-no-threshold", text))
    )


def operating_point(evaluation: Evaluation) -> OperatingPoint:
    """The user's number, the user's rule, or the first threshold; with any review band."""
    wanted = evaluation.chosen_threshold
    if isinstance(wanted, str):
        return with_band(evaluation, _by_rule(evaluation, wanted))
    return with_band(
        evaluation, _first_point(evaluation) if wanted is None else OperatingPoint(float(wanted))
    )


def _by_rule(evaluation: Evaluation, rule: str) -> OperatingPoint:
    choice, edge = by_rule(evaluation, rule)
    threshold, text = choice.threshold, choice.note
    if math.isnan(threshold):
        threshold, text = _first_point(evaluation).threshold, f"{text} The default threshold is used."
    elif math.isinf(threshold):
        threshold = nearest_finite(evaluation.tuner.ranking, threshold)
        text = "The threshold fell among infinite scores, so the nearest finite one is used."
    if text and evaluation.ranking.reach is not None:
        text += " Scores between the same two stops count as tied."
    if not choice.met and evaluation.settings.confidence and read_rule(rule).kind in FLOORS:
        return OperatingPoint(threshold, Finding.warning("no-safe-threshold", text))
    return OperatingPoint(threshold, Finding.note("threshold-rule", text) if text else None, edge)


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
    if evaluation.model.grouped is not None:
        return _OF_LABELS | grouped.SUMMARIES
    return _OF_SCORES if evaluation.has_scores else _OF_LABELS


def details(evaluation: Evaluation) -> dict[str, Any]:
    found: dict[str, Any] = {"threshold": None}
    if evaluation.has_scores:
        point = break_even(evaluation.ranking)
        where = (
            {"threshold": point.threshold, "exact": point.exact} if math.isfinite(point.threshold) else None
        )
        found = {"threshold": evaluation.threshold, "break_even": where}
        if (edge := evaluation.review_from) is not None:
            rows, positives = band_counts(evaluation.ranking, edge, evaluation.threshold)
            found["review"] = {"from": edge, "rows": whole(rows), "positives": whole(positives)}
    if bill := bill_of(evaluation, only_if_it_matters=False):
        found["cost"] = json_number(bill.total(acting_threshold(evaluation)))
    return found


def forecast(evaluation: Evaluation) -> Forecast:
    shares = class_shares(evaluation.predictions)
    return Forecast(
        evaluation,
        title="Calibration",
        axes=("Predicted probability", "Share positive"),
        subject=f"The probabilities of {phrases.class_names(evaluation.classes, [1])}"
        if evaluation.predictions.label
        else "The probabilities",
        outcome="it happens",
        too_high="run too high",
        too_low="run too low",
        brier="brier",
        brier_without_skill=float(shares @ (1 - shares)) / 2,
    )
