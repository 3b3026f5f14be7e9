"""Two classes: each model's ranking, its threshold, and the counts there."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard.display import formatting
from dashboard.display.thresholds import finite_scores, threshold_behind, threshold_text, track_ends
from dashboard.errors import InputError
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Summaries
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.settings import Settings, read_rule
from metrics import rules
from metrics.calibration import Calibration
from metrics.counts import Counts
from metrics.probability import Probabilities
from metrics.ranking import Ranking, break_even, roc_auc


@dataclass(frozen=True)
class Cut:
    """A finite threshold, and anything that must be said about how it came about."""

    threshold: float
    note: str = ""


def scores_of(model: Model) -> np.ndarray:
    if model.scores is None:
        raise InputError(f"'{model.name}' has predicted labels but no scores, so it has no threshold.")
    return model.scores


@cached
def ranking_of(predictions: Predictions, model: Model) -> Ranking:
    return Ranking.of(predictions.truth, scores_of(model), predictions.sample_weight)


@cached
def probabilities_of(predictions: Predictions, model: Model) -> Probabilities:
    return Probabilities.of(predictions.truth, scores_of(model), predictions.sample_weight)


@cached
def calibration_of(predictions: Predictions, model: Model) -> Calibration:
    return Calibration.of(predictions.truth, scores_of(model), predictions.sample_weight)


@cached
def auc_of(predictions: Predictions, model: Model) -> float:
    return roc_auc(ranking_of(predictions, model))


def _finite(ranking: Ranking, threshold: float, note: str = "") -> Cut:
    if math.isfinite(threshold):
        return Cut(threshold, note)
    low, high = track_ends(ranking)
    note = "The threshold fell among infinite scores, so the nearest finite one is used."
    return Cut(high if threshold > 0 else low, note)


def usual_threshold(ranking: Ranking) -> float:
    """0.5 for probabilities, 0 for scores on both sides of zero, the BEP's for anything else."""
    low, high = ranking.thresholds[-1], ranking.thresholds[0]
    if low >= 0 and high <= 1:
        return 0.5
    if low < 0 < high:
        return 0.0
    if not ranking.positives:
        return track_ends(ranking)[1]
    return _finite(ranking, break_even(ranking).threshold).threshold


@cached
def first_cut(predictions: Predictions, model: Model) -> Cut:
    """The usual threshold, unless another one reproduces the file's own predicted labels."""
    ranking, scores, flagged = ranking_of(predictions, model), scores_of(model), model.predicted
    usual = usual_threshold(ranking)
    if flagged is None or not (differing := int(np.count_nonzero((scores >= usual) != flagged))):
        return Cut(usual)
    if (threshold := threshold_behind(flagged, scores, ranking)) is not None:
        return Cut(
            threshold, f"The file's predicted labels amount to a threshold of {formatting.exact(threshold)}."
        )
    return Cut(
        usual,
        f"No threshold reproduces the file's predicted labels: at {threshold_text(ranking, usual)} they "
        f"differ in {formatting.counted(differing)}. The numbers shown come from the scores.",
    )


@cached
def choice_of(predictions: Predictions, model: Model, rule: str) -> rules.Choice:
    return rules.choose(ranking_of(predictions, model), read_rule(rule))


def cut_of(predictions: Predictions, model: Model, settings: Settings) -> Cut:
    """The threshold of a model with scores: the user's number, the user's rule, or the first one."""
    wanted = settings.threshold_for(model.name, predictions.label)
    if wanted is None:
        return first_cut(predictions, model)
    if not isinstance(wanted, str):
        return Cut(float(wanted))
    choice = choice_of(predictions, model, wanted)
    if math.isnan(choice.threshold):
        return Cut(first_cut(predictions, model).threshold, f"{choice.note} The usual threshold is used.")
    return _finite(ranking_of(predictions, model), choice.threshold, choice.note)


def counts_of(predictions: Predictions, model: Model, settings: Settings) -> Counts:
    if model.scores is None and model.predicted is not None:
        return Counts.of(predictions.truth, model.predicted, predictions.sample_weight)
    return ranking_of(predictions, model).counts_at(cut_of(predictions, model, settings).threshold)


def flagged_rows(predictions: Predictions, model: Model, settings: Settings) -> np.ndarray:
    """Which rows the model flags at its threshold."""
    if model.scores is None and model.predicted is not None:
        return model.predicted
    return scores_of(model) >= cut_of(predictions, model, settings).threshold


def summaries(predictions: Predictions, model: Model, settings: Settings) -> Summaries:
    made: dict[type, Any] = {Counts: lambda: counts_of(predictions, model, settings)}
    if model.scores is not None:
        made[Ranking] = lambda: ranking_of(predictions, model)
        made[Probabilities] = lambda: probabilities_of(predictions, model)
        made[Calibration] = lambda: calibration_of(predictions, model)
    return made


def details(predictions: Predictions, model: Model, settings: Settings) -> dict[str, Any]:
    if model.scores is None:
        return {"threshold": None}
    point = break_even(ranking_of(predictions, model))
    where = {"threshold": point.threshold, "exact": point.exact} if math.isfinite(point.threshold) else None
    return {"threshold": cut_of(predictions, model, settings).threshold, "break_even": where}


def _absent_class(predictions: Predictions, counts: Counts, has_scores: bool) -> list[Note]:
    negative, positive = predictions.classes
    if not counts.positives:
        lost = "recall, AUC, average precision and the BEP are" if has_scores else "recall is"
        text = f"There are no positive rows ('{positive}'), so {lost} undefined."
        if not has_scores and not counts.flagged:
            text += " No row is predicted positive either, so neither is precision defined."
    elif not counts.negatives:
        lost = "specificity and AUC are" if has_scores else "specificity is"
        text = f"There are no negative rows ('{negative}'), so {lost} undefined."
    else:
        return []
    return [Note(text, "warning")]


def notes(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    found = _absent_class(predictions, counts_of(predictions, model, settings), model.scores is not None)
    if model.scores is None:
        return found
    ranking = ranking_of(predictions, model)
    cut_note = cut_of(predictions, model, settings).note
    if cut_note:
        found.append(Note(cut_note))
    if (area := auc_of(predictions, model)) < 0.5:
        text = (
            f"AUC is {formatting.number(area)}, under 0.5: rows of '{predictions.classes[1]}' tend to score "
            "lower than the others. The scores may be the other class's, or the wrong class may be positive."
        )
        found.append(Note(text, "warning"))
    point = break_even(ranking)
    if (
        ranking.positives
        and not point.exact
        and settings.threshold_for(model.name, predictions.label) != "bep"
    ):
        tied = formatting.exact(point.threshold).replace("inf", "∞")
        text = f"No threshold reaches the BEP: it lies among scores tied at {tied}, and is interpolated."
        found.append(Note(text))
    return found


@cached
def ranks(predictions: Predictions, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Some scores, ascending, and their places from 0 to 1 on a track that is spaced by rank."""
    ranking = ranking_of(predictions, model)
    scores = finite_scores(ranking)
    picked = np.unique(np.linspace(0, len(scores) - 1, 4000).round().astype(int))
    return np.append(scores[picked], track_ends(ranking)[1]), np.append(picked, len(scores)) / len(scores)
