"""Any number of labels for each row: each label's threshold, and the decisions that follow."""

import math
from typing import Any

import numpy as np

from dashboard.display import formatting
from dashboard.display.thresholds import threshold_behind, track_ends
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Summaries
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.settings import Settings, read_rule
from dashboard.tasks.binary.evaluation import scores_of, usual_threshold
from dashboard.tasks.common import classes
from metrics import rules
from metrics.class_rankings import ClassRankings
from metrics.multilabel import LabelSets

Cuts = tuple[float | None, ...]
"""A threshold for each label. None keeps the file's own predictions of that label."""


@cached
def _usual(predictions: Predictions, model: Model) -> float:
    return usual_threshold(classes.rankings_of(predictions, model).micro)


@cached
def first_threshold(predictions: Predictions, model: Model) -> float | None:
    """The usual one, or one that reproduces the file's predicted labels; None where none does."""
    scores, flagged, usual = scores_of(model), model.predicted, _usual(predictions, model)
    if flagged is None or np.array_equal(scores >= usual, flagged):
        return usual
    return threshold_behind(flagged, scores, classes.rankings_of(predictions, model).micro)


def shared_threshold(predictions: Predictions, model: Model, settings: Settings) -> float:
    """Where the slider for all labels stands."""
    wanted = settings.threshold_for(model.name)
    if wanted is None or isinstance(wanted, str):
        wanted = first_threshold(predictions, model)
    return _usual(predictions, model) if wanted is None else float(wanted)


def own_thresholds(predictions: Predictions, model: Model, settings: Settings) -> dict[str, float | str]:
    """The numbers and rules that were set for single labels."""
    known = set(predictions.classes)
    mine = (each for each in settings.thresholds if each.model == model.name)
    return {each.label: each.value for each in mine if each.label is not None and each.label in known}


@cached
def choices_of(predictions: Predictions, model: Model, rule: str) -> tuple[rules.Choice, ...]:
    """What the rule picks for each label."""
    parsed = read_rule(rule)
    return tuple(rules.choose(each, parsed) for each in classes.rankings_of(predictions, model).rankings)


@cached
def pooled_choice(predictions: Predictions, model: Model, rule: str) -> float:
    """The one threshold that the rule picks for all labels together."""
    return rules.choose(classes.rankings_of(predictions, model).micro, read_rule(rule)).threshold


def _wanted(predictions: Predictions, model: Model, settings: Settings) -> list[float | str | None]:
    own, shared = own_thresholds(predictions, model, settings), settings.threshold_for(model.name)
    return [own.get(name, shared) for name in predictions.classes]


def cuts_of(predictions: Predictions, model: Model, settings: Settings) -> Cuts:
    if model.scores is None:
        return (None,) * len(predictions.classes)

    def cut(label: int, wanted: float | str | None) -> float | None:
        if not isinstance(wanted, str):
            return first_threshold(predictions, model) if wanted is None else float(wanted)
        chosen = choices_of(predictions, model, wanted)[label].threshold
        if math.isinf(chosen):
            return track_ends(classes.rankings_of(predictions, model).rankings[label])[chosen > 0]
        return _usual(predictions, model) if math.isnan(chosen) else chosen

    return tuple(cut(label, wanted) for label, wanted in enumerate(_wanted(predictions, model, settings)))


def flagged_at(model: Model, cuts: Cuts) -> np.ndarray:
    as_filed = np.array([cut is None for cut in cuts])
    if model.predicted is not None and as_filed.all():
        return model.predicted
    flagged = scores_of(model) >= np.array(cuts, dtype=np.float64)
    return flagged if model.predicted is None else np.where(as_filed, model.predicted, flagged)


def decisions(predictions: Predictions, model: Model, settings: Settings) -> np.ndarray:
    """A column of booleans for each label: the file's own predictions, until a threshold is set."""
    return flagged_at(model, cuts_of(predictions, model, settings))


@cached
def sets_at(predictions: Predictions, model: Model, cuts: Cuts) -> LabelSets:
    return LabelSets.of(predictions.truth, flagged_at(model, cuts), predictions.sample_weight)


def sets_of(predictions: Predictions, model: Model, settings: Settings) -> LabelSets:
    return sets_at(predictions, model, cuts_of(predictions, model, settings))


def summaries(predictions: Predictions, model: Model, settings: Settings) -> Summaries:
    made: dict[type, Any] = {LabelSets: lambda: sets_of(predictions, model, settings)}
    if model.scores is not None:
        made[ClassRankings] = lambda: classes.rankings_of(predictions, model)
    return made


def details(predictions: Predictions, model: Model, settings: Settings) -> dict[str, Any]:
    """Its "threshold" is None unless every label has the same one."""
    cuts = cuts_of(predictions, model, settings)
    labels = classes.class_details(predictions, model, sets_at(predictions, model, cuts).class_counts)
    for values, cut in zip(labels.values(), cuts, strict=True):
        values["threshold"] = cut
    return {"threshold": cuts[0] if len(set(cuts)) == 1 else None, "labels": labels}


def _threshold_notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    wanted, found = _wanted(predictions, model, settings), []
    if model.predicted is not None and None in wanted:
        first = first_threshold(predictions, model)
        if first is None:
            text = "No one threshold reproduces the file's predicted labels. They are used until you set one."
            found.append(Note(text))
        elif first != _usual(predictions, model):
            found.append(
                Note(f"The file's predicted labels amount to a threshold of {formatting.exact(first)}.")
            )
    for rule in sorted({each for each in wanted if isinstance(each, str)}):
        choices = choices_of(predictions, model, rule)
        if unmet := [i for i, each in enumerate(wanted) if each == rule and not choices[i].met]:
            named = classes.quoted(predictions.classes, unmet)
            text = (
                f"No threshold meets the rule '{rule}' exactly for {named}. "
                "The nearest is used, or the usual one where the rule has no meaning."
            )
            found.append(Note(text))
    return found


def notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    sets = sets_of(predictions, model, settings)
    found = classes.absent_notes(predictions, sets.class_counts, model.scores is not None)
    if empty := sets.row_weights[~sets.row_counts.present].sum().item():
        text = (
            f"No label is true or predicted in {formatting.counted(empty)}. "
            "Such a row is right, and scores 1 in the per-sample averages."
        )
        found.append(Note(text))
    return found if model.scores is None else [*found, *_threshold_notes(predictions, model, settings)]
