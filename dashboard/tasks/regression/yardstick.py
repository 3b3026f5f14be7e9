"""The model beside always guessing the same number."""

from dataclasses import replace

import numpy as np

from dashboard.display.formatting import amount
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.verdicts import Yardstick
from dashboard.evaluation.yardstick import against_a_rival
from metrics.uncertainty import sources

GUESSES = {
    "mae": ("median", "misses by {} on average"),
    "rmse": ("mean", "misses by {}, with large misses counting extra"),
}
"""By metric: the one guess that does best by it, and the words for its value."""


@cached
def guess_for(evaluation: Evaluation, key: str) -> float:
    truth, weights = evaluation.predictions.truth, evaluation.predictions.sample_weight
    if key == "rmse":
        return float(np.average(truth, weights=weights))
    order = np.argsort(truth)
    reached = np.arange(1, len(truth) + 1) if weights is None else np.cumsum(weights[order])
    return float(truth[order[np.searchsorted(reached, reached[-1] / 2)]])


@cached
def _against(evaluation: Evaluation, key: str) -> tuple[Yardstick, float]:
    truth = evaluation.predictions.truth
    rival = sources.errors(truth, np.full(len(truth), guess_for(evaluation, key)))
    return against_a_rival(evaluation, key, rival, f"always guessing the {GUESSES[key][0]}")


def yardstick(evaluation: Evaluation) -> Yardstick:
    """Where most values are 0, a model that aims at the mean rightly loses on MAE. Either may do."""
    key = next((key for key in GUESSES if _against(evaluation, key)[0].interval.low > 0), "mae")
    (found, baseline), (name, misses) = _against(evaluation, key), GUESSES[key]
    values = (guess_for(evaluation, key), baseline, evaluation.value(key))
    guess, theirs, ours = (amount(each, evaluation.wording.affixes) for each in values)
    figures = f"Always guessing the {name}, {guess}, {misses.format(theirs)}. The model misses by {ours}."
    but = "That is on large misses: on the average miss, it is not shown to beat guessing the median."
    return replace(found, figures=figures, but=but * (key == "rmse"))
