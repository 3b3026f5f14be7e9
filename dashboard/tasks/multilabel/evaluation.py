"""The per-label thresholds, predicted labels and other summaries of a multilabel classifier."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.evaluation import CalibrationData, Evaluation, OperatingPoint, Summary, cached
from dashboard.evaluation.calibration import ece_by_class
from dashboard.evaluation.summaries import CLASS_RANKINGS, of_decisions
from dashboard.evaluation.thresholds import (
    choose_by_rule,
    initial_operating_point,
    nearest_finite,
    threshold_for_cut,
)
from dashboard.intake.roles.label_thresholds import fit_threshold_to_labels
from dashboard.settings import read_rule
from dashboard.tasks.common.classes import class_details
from metrics import rules
from metrics.class_rankings import ClassRankings
from metrics.multilabel import LabelSets
from metrics.ranking import Ranking
from metrics.uncertainty import sources

LabelThresholds = tuple[float | None, ...]
"""One threshold for each label. None means that the label's predictions come from the file."""


def micro_ranking(evaluation: Evaluation) -> Ranking:
    """Return the ranking of the scores of all labels together, as used for micro averages."""
    return evaluation.summary(ClassRankings).micro


@cached
def default_operating_point(evaluation: Evaluation) -> OperatingPoint:
    tuning = (
        None
        if evaluation.predictions.validation is None
        else lambda: micro_ranking(evaluation.tuning_evaluation)
    )
    return initial_operating_point(micro_ranking(evaluation), tuning, percent=evaluation.model.percent)


def default_threshold(evaluation: Evaluation) -> float:
    return default_operating_point(evaluation).threshold


@cached
def initial_threshold(evaluation: Evaluation) -> float | None:
    """Return the default threshold or, if the file has predicted labels, one that reproduces them.

    Return None if no single threshold reproduces them.
    """
    scores, flagged, default = evaluation.scores, evaluation.model.predicted, default_threshold(evaluation)
    if flagged is None or np.array_equal(scores >= default, flagged):
        return default
    cut = fit_threshold_to_labels(flagged.ravel(), scores.ravel(), None)
    return None if cut.disagreements else threshold_for_cut(cut, micro_ranking(evaluation))


def shared_threshold(evaluation: Evaluation) -> float:
    """Return the value of the slider that sets one threshold for all labels."""
    setting = evaluation.chosen_threshold
    if setting is None or isinstance(setting, str):
        setting = initial_threshold(evaluation)
    return default_threshold(evaluation) if setting is None else float(setting)


def threshold_setting(evaluation: Evaluation, label: int) -> float | str | None:
    """Return the number or rule that the user set for a label, if any."""
    return evaluation.settings.threshold_for(evaluation.model.name, evaluation.classes[label])


def labels_with_own_threshold(evaluation: Evaluation) -> set[str | None]:
    """Return the labels that have their own threshold or rule."""
    return {
        threshold.label
        for threshold in evaluation.settings.thresholds
        if threshold.model == evaluation.model.name
    }


@cached
def _choices(evaluation: Evaluation, rule: str) -> tuple[rules.Choice, ...]:
    """Apply the rule to each label."""
    parsed = read_rule(rule)
    return tuple(rules.choose(ranking, parsed) for ranking in evaluation.summary(ClassRankings).rankings)


def choice_for(evaluation: Evaluation, label: int, rule: str) -> rules.Choice:
    """Apply the rule to one label, on the validation set if there is one."""
    if evaluation.settings.confidence or read_rule(rule).costs:  # These need the rows, not just the ranking.
        return choose_by_rule(evaluation.for_class(evaluation.classes[label]), rule)[0]
    return _choices(evaluation.tuning_evaluation, rule)[label]


def threshold_of(evaluation: Evaluation, label: int) -> float | None:
    if not evaluation.has_scores:
        return None
    if not isinstance(setting := threshold_setting(evaluation, label), str):
        return initial_threshold(evaluation) if setting is None else float(setting)
    if math.isnan(chosen := choice_for(evaluation, label, setting).threshold):
        return default_threshold(evaluation)
    return nearest_finite(evaluation.tuning_evaluation.summary(ClassRankings).rankings[label], chosen)


def thresholds_of(evaluation: Evaluation) -> LabelThresholds:
    return tuple(threshold_of(evaluation, label) for label in range(len(evaluation.classes)))


def predictions_at(evaluation: Evaluation, thresholds: LabelThresholds) -> np.ndarray:
    """Return the predicted label indicator matrix at these thresholds."""
    from_file = np.array([threshold is None for threshold in thresholds])
    if from_file.all():
        return evaluation.predicted
    flagged = evaluation.scores >= np.array(thresholds, dtype=np.float64)
    return np.where(from_file, evaluation.predicted, flagged) if from_file.any() else flagged


@cached
def label_sets_at(evaluation: Evaluation, thresholds: LabelThresholds) -> LabelSets:
    predictions = evaluation.predictions
    return LabelSets.of(predictions.truth, predictions_at(evaluation, thresholds), predictions.sample_weight)


_SETS = Summary(
    lambda evaluation: label_sets_at(evaluation, thresholds_of(evaluation)),
    of_decisions(
        sources.label_sets, lambda evaluation: predictions_at(evaluation, thresholds_of(evaluation))
    ),
    fixed=False,
)


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    return {LabelSets: _SETS, ClassRankings: CLASS_RANKINGS} if evaluation.has_scores else {LabelSets: _SETS}


def details(evaluation: Evaluation) -> dict[str, Any]:
    """Return the per-label metrics for the JSON output. "threshold" is None unless all labels share one."""
    thresholds = thresholds_of(evaluation)
    labels = class_details(evaluation, label_sets_at(evaluation, thresholds).class_counts)
    for values, threshold in zip(labels.values(), thresholds, strict=True):
        values["threshold"] = threshold
    return {"threshold": thresholds[0] if len(set(thresholds)) == 1 else None, "labels": labels}


def calibration_data(evaluation: Evaluation) -> CalibrationData:
    """Return the calibration data of the label with the largest calibration error."""
    worst = next(iter(ece_by_class(evaluation)))
    binary = evaluation.for_class(worst)
    assert binary.task.calibration is not None
    title = f"Worst-calibrated label: {phrases.class_names([worst], [0])}"
    return replace(binary.task.calibration(binary), title=title, searched=len(evaluation.classes))
