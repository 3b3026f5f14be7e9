"""Each label's threshold, the decisions that follow, and the model's other summaries."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from dashboard import phrases
from dashboard.evaluation import Evaluation, Forecast, OperatingPoint, Summary, cached
from dashboard.evaluation.calibration import class_errors
from dashboard.evaluation.summaries import CLASS_RANKINGS, of_decisions
from dashboard.evaluation.thresholds import by_rule, default_point, nearest_finite, threshold_behind
from dashboard.intake.roles.cuts import closest_cut
from dashboard.settings import read_rule
from dashboard.tasks.common.classes import class_details
from metrics import rules
from metrics.class_rankings import ClassRankings
from metrics.multilabel import LabelSets
from metrics.ranking import Ranking
from metrics.uncertainty import sources

LabelThresholds = tuple[float | None, ...]
"""One for each label. None keeps the file's own predictions of that label."""


def pooled(evaluation: Evaluation) -> Ranking:
    """The scores of all labels together."""
    return evaluation.summary(ClassRankings).micro


@cached
def default_start(evaluation: Evaluation) -> OperatingPoint:
    tuning = None if evaluation.predictions.tuning is None else lambda: pooled(evaluation.tuner)
    return default_point(pooled(evaluation), tuning, percent=evaluation.model.percent)


def default_for_all(evaluation: Evaluation) -> float:
    return default_start(evaluation).threshold


@cached
def first_threshold(evaluation: Evaluation) -> float | None:
    """The default, or one that reproduces the file's predicted labels; None where none does."""
    scores, flagged, usual = evaluation.scores, evaluation.model.predicted, default_for_all(evaluation)
    if flagged is None or np.array_equal(scores >= usual, flagged):
        return usual
    cut = closest_cut(flagged.ravel(), scores.ravel(), None)
    return None if cut.differing else threshold_behind(cut, pooled(evaluation))


def shared_threshold(evaluation: Evaluation) -> float:
    """Where the slider for all labels stands."""
    wanted = evaluation.chosen_threshold
    if wanted is None or isinstance(wanted, str):
        wanted = first_threshold(evaluation)
    return default_for_all(evaluation) if wanted is None else float(wanted)


def wanted_for(evaluation: Evaluation, label: int) -> float | str | None:
    return evaluation.settings.threshold_for(evaluation.model.name, evaluation.classes[label])


def set_by_hand(evaluation: Evaluation) -> set[str | None]:
    """The labels that have a number or a rule of their own."""
    return {each.label for each in evaluation.settings.thresholds if each.model == evaluation.model.name}


@cached
def _choices(evaluation: Evaluation, rule: str) -> tuple[rules.Choice, ...]:
    """What the rule picks for each label."""
    parsed = read_rule(rule)
    return tuple(rules.choose(each, parsed) for each in evaluation.summary(ClassRankings).rankings)


def choice_for(evaluation: Evaluation, label: int, rule: str) -> rules.Choice:
    """On the tuning rows. A rule that needs more than the ranking sees its label against the rest."""
    if evaluation.settings.confidence or read_rule(rule).costs:
        return by_rule(evaluation.for_class(evaluation.classes[label]), rule)[0]
    return _choices(evaluation.tuner, rule)[label]


def threshold_of(evaluation: Evaluation, label: int) -> float | None:
    if not evaluation.has_scores:
        return None
    if not isinstance(wanted := wanted_for(evaluation, label), str):
        return first_threshold(evaluation) if wanted is None else float(wanted)
    if math.isnan(chosen := choice_for(evaluation, label, wanted).threshold):
        return default_for_all(evaluation)
    return nearest_finite(evaluation.tuner.summary(ClassRankings).rankings[label], chosen)


def thresholds_of(evaluation: Evaluation) -> LabelThresholds:
    return tuple(threshold_of(evaluation, label) for label in range(len(evaluation.classes)))


def flagged_at(evaluation: Evaluation, thresholds: LabelThresholds) -> np.ndarray:
    """A column of booleans for each label."""
    as_filed = np.array([each is None for each in thresholds])
    if as_filed.all():
        return evaluation.predicted
    flagged = evaluation.scores >= np.array(thresholds, dtype=np.float64)
    return np.where(as_filed, evaluation.predicted, flagged) if as_filed.any() else flagged


@cached
def sets_at(evaluation: Evaluation, thresholds: LabelThresholds) -> LabelSets:
    predictions = evaluation.predictions
    return LabelSets.of(predictions.truth, flagged_at(evaluation, thresholds), predictions.sample_weight)


_SETS = Summary(
    lambda evaluation: sets_at(evaluation, thresholds_of(evaluation)),
    of_decisions(sources.label_sets, lambda evaluation: flagged_at(evaluation, thresholds_of(evaluation))),
    fixed=False,
)


def summaries(evaluation: Evaluation) -> dict[type, Summary]:
    return {LabelSets: _SETS, ClassRankings: CLASS_RANKINGS} if evaluation.has_scores else {LabelSets: _SETS}


def details(evaluation: Evaluation) -> dict[str, Any]:
    """Its "threshold" is None unless every label has the same one."""
    thresholds = thresholds_of(evaluation)
    labels = class_details(evaluation, sets_at(evaluation, thresholds).class_counts)
    for values, threshold in zip(labels.values(), thresholds, strict=True):
        values["threshold"] = threshold
    return {"threshold": thresholds[0] if len(set(thresholds)) == 1 else None, "labels": labels}


def forecast(evaluation: Evaluation) -> Forecast:
    """That of the label whose probabilities are furthest off."""
    worst = next(iter(class_errors(evaluation)))
    alone = evaluation.for_class(worst)
    assert alone.task.calibration is not None
    title = f"Calibration of the worst label, {phrases.class_names([worst], [0])}"
    return replace(alone.task.calibration(alone), title=title, searched=len(evaluation.classes))
