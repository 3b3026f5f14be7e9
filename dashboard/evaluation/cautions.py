"""Short warnings where a number would mislead. Each task lists those that apply to it."""

from collections.abc import Iterator

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Evaluation
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from metrics.catalogue import CATALOGUE
from metrics.uncertainty.chance import auc_z_score
from metrics.uncertainty.interval import Z

FEW_ROWS = 30
FEW_OF_A_CLASS = 50
HANDFUL = 10
NEAR_PERFECT = 0.999


@cached
def class_sizes(predictions: Predictions) -> np.ndarray:
    """In rows, whatever they weigh."""
    truth, count = predictions.truth, predictions.count
    if truth.ndim == 2:
        return truth.sum(axis=0) if count is None else count @ truth
    return np.bincount(truth, count, minlength=len(predictions.classes))


@cached
def class_shares(predictions: Predictions) -> np.ndarray:
    """Each class's share of all the weight."""
    truth, weights = predictions.truth, predictions.sample_weight
    if truth.ndim == 2:
        return np.average(truth, axis=0, weights=weights)
    sums = np.bincount(truth, weights, minlength=len(predictions.classes))
    return sums / sums.sum()


def auc_z(evaluation: Evaluation) -> float:
    """Return how many standard errors the AUC lies over that of random scores."""
    negatives, positives = class_sizes(evaluation.predictions).tolist()
    return auc_z_score(evaluation.value("roc_auc"), positives, negatives)


def auc_is_like_chance(evaluation: Evaluation) -> bool:
    return abs(auc_z(evaluation)) < Z


def is_varied(evaluation: Evaluation) -> bool:
    """With one true class there is nothing to tell apart, and the task's other findings say so."""
    return int(np.count_nonzero(class_sizes(evaluation.predictions))) > 1


def too_good(evaluation: Evaluation, key: str) -> Iterator[Finding]:
    if evaluation.predictions.size >= FEW_ROWS and (value := evaluation.value(key)) >= NEAR_PERFECT:
        text = (
            f"{CATALOGUE[key].name} is {formatting.number(value)}, which is suspiciously good. "
            "Check that the model was not trained on these rows, and that no input gives the answer away."
        )
        yield Finding.warning("too-good", text)


def no_better_than_the_largest_class(evaluation: Evaluation) -> Iterator[Finding]:
    if "accuracy" not in evaluation.chosen:
        return
    accuracy, shares = evaluation.value("accuracy"), class_shares(evaluation.predictions)
    if not accuracy > shares.max() + 1e-12:
        largest = phrases.class_names(evaluation.classes, [int(shares.argmax())])
        text = (
            f"Accuracy ({formatting.number(accuracy)}) is no better than always answering {largest} "
            f"({formatting.number(shares.max())}). Judge by what is caught and missed instead."
        )
        yield Finding.warning("no-better-than-a-guess", text)


def few_rows(evaluation: Evaluation) -> Iterator[Finding]:
    if (size := evaluation.predictions.size) < FEW_ROWS:
        yield Finding.warning("few-rows", f"With only {formatting.counted(size)}, these numbers are rough.")


def handful(values: np.ndarray) -> int:
    """How many distinct values there are, or 0 for more than a handful."""
    # The first rows nearly always settle it, without a sort of them all.
    for some in (values[:1000], values):
        if (distinct := len(np.unique(some))) > HANDFUL:
            return 0
    return distinct


@cached
def few_scores(evaluation: Evaluation) -> list[Finding]:
    distinct, size = handful(evaluation.scores) if evaluation.has_scores else 0, evaluation.predictions.size
    if distinct == 1 and size > 1:
        text = "Every row has the same score, so the model tells none apart."
        return [Finding.warning("constant-output", text)]
    text = (
        f"The scores take only {distinct} distinct values, so the curves have few real points and most "
        "thresholds give the same result. If they are labels or were rounded, use the raw scores."
    )
    return [Finding.warning("few-values", text)] if 0 < 3 * distinct <= size else []
