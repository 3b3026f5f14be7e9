"""Short warnings where a number would mislead. What makes one undefined is in each task's own `notes`."""

import math

import numpy as np

from dashboard.display import formatting
from dashboard.evaluation import core as results
from dashboard.evaluation.cache import cached
from dashboard.evaluation.intervals import FEW_OF_A_CLASS
from dashboard.intake.predictions import Model, Note, Predictions
from dashboard.settings import Settings
from dashboard.tasks.common import classes
from metrics.catalogue import CATALOGUE

FEW_ROWS = 30
FEW_OF_ONE_AMONG_MANY = 10
HANDFUL = 10
TOO_GOOD = {
    "binary": ("roc_auc", "balanced_accuracy"),
    "multiclass": ("balanced_accuracy",),
    "multilabel": ("f1_micro",),
    "regression": ("r2",),
    "clustering": ("nmi",),
    "text": ("exact_match",),
}
"""The first of these that a model has is suspect from `NEAR_PERFECT` up."""
NEAR_PERFECT = 0.999


def cautions(predictions: Predictions, model: Model, settings: Settings) -> list[Note]:
    texts = (
        _too_good(predictions, model, settings),
        _no_better_than_a_guess(predictions, model, settings),
        _few_rows(predictions),
        _few_values(predictions, model),
    )
    return [Note(text, "warning") for text in texts if text]


@cached
def _class_sizes(predictions: Predictions) -> np.ndarray:
    """In rows, whatever they weigh."""
    truth, count = predictions.truth, predictions.count
    if truth.ndim == 2:
        return truth.sum(axis=0) if count is None else count @ truth
    return np.bincount(truth, count, minlength=len(predictions.classes))


def _is_varied(predictions: Predictions) -> bool:
    """With one true class there is nothing to tell apart, and the task's notes say so."""
    single = predictions.task in ("binary", "multiclass", "clustering")
    return not single or int(np.count_nonzero(_class_sizes(predictions))) > 1


def _too_good(predictions: Predictions, model: Model, settings: Settings) -> str:
    offered = {metric.key for metric in results.offered(predictions, model, settings)}
    key = next((key for key in TOO_GOOD.get(predictions.task, ()) if key in offered), None)
    if key is None or results.size_of(predictions) < FEW_ROWS or not _is_varied(predictions):
        return ""
    value = results.values(predictions, model, settings, [key])[key]
    if not value >= NEAR_PERFECT:
        return ""
    return (
        f"{CATALOGUE[key].name} is {formatting.number(value)}, which is suspiciously good. "
        "Check that the model was not trained on these rows, and that no input gives the answer away."
    )


def _no_better_than_a_guess(predictions: Predictions, model: Model, settings: Settings) -> str:
    shown = {metric.key for metric in results.chosen(predictions, model, settings)}
    if "hamming_loss" in shown:
        loss = results.values(predictions, model, settings, ["hamming_loss"])["hamming_loss"]
        blank = float(class_shares(predictions).mean())
        if blank and (loss > blank or math.isclose(loss, blank)):
            return (
                f"Hamming loss ({formatting.number(loss)}) is no better than "
                f"predicting no label at all ({formatting.number(blank)})."
            )
    if predictions.task == "multilabel" or "accuracy" not in shown or not _is_varied(predictions):
        return ""
    accuracy, shares = results.values(predictions, model, settings, ["accuracy"]), class_shares(predictions)
    if accuracy["accuracy"] > shares.max() + 1e-12:
        return ""
    largest = classes.quoted(predictions.classes, [int(shares.argmax())])
    return (
        f"Accuracy ({formatting.number(accuracy['accuracy'])}) is no better than always answering {largest} "
        f"({formatting.number(shares.max())}). Judge by what is caught and missed instead."
    )


@cached
def class_shares(predictions: Predictions) -> np.ndarray:
    """Each class's share of all the weight."""
    truth, weights = predictions.truth, predictions.sample_weight
    if truth.ndim == 2:
        return np.average(truth, axis=0, weights=weights)
    sums = np.bincount(truth, weights, minlength=len(predictions.classes))
    return sums / sums.sum()


def _few_rows(predictions: Predictions) -> str:
    if predictions.task == "binary":
        sizes = _class_sizes(predictions)
        positive = bool(sizes[1] <= sizes[0])
        fewest = float(sizes[int(positive)])
        if not 0 < fewest < FEW_OF_A_CLASS:
            return ""
        side, rate = ("positive", "recall") if positive else ("negative", "specificity")
        return (
            f"With only {formatting.counted(fewest, f'{side} row')}, these numbers and their intervals are "
            f"rough: one row moves {rate} by about {1 / fewest:.2f}."
        )
    if results.size_of(predictions) < FEW_ROWS:
        return f"With only {formatting.counted(results.size_of(predictions))}, these numbers are rough."
    if predictions.task not in ("multiclass", "multilabel"):
        return ""
    sizes = _class_sizes(predictions)
    if not len(rare := np.flatnonzero((sizes > 0) & (sizes < FEW_OF_ONE_AMONG_MANY))):
        return ""
    return (
        f"Fewer than {FEW_OF_ONE_AMONG_MANY} rows are truly {classes.quoted(predictions.classes, rare, 3)}. "
        "One such row can move a macro average a long way."
    )


def _handful(values: np.ndarray) -> int:
    """How many distinct values there are, or 0 for more than a handful."""
    # The first rows nearly always settle it, without a sort of them all.
    for some in (values[:1000], values):
        if (distinct := len(np.unique(some))) > HANDFUL:
            return 0
    return distinct


@cached
def _few_values(predictions: Predictions, model: Model) -> str:
    numbers = predictions.task == "regression"
    values = model.predicted if numbers else model.scores
    if values is None or not (distinct := _handful(values)):
        return ""
    if distinct == 1 and results.size_of(predictions) > 1:
        return (
            f"Every row has the same {'prediction' if numbers else 'score'}, so the model tells none apart."
        )
    if results.size_of(predictions) < 3 * distinct or (numbers and _handful(predictions.truth)):
        return ""
    if numbers:
        return f"The predictions take only {distinct} distinct values. Check that they were not rounded."
    return (
        f"The scores take only {distinct} distinct values, so the curves have few real points and most "
        "thresholds give the same result. If they are labels or were rounded, use the raw scores."
    )
