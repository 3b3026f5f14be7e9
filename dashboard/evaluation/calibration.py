"""Whether a model's probabilities can be taken at their word."""

from dataclasses import dataclass

import numpy as np

from dashboard.evaluation.cache import cached
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Option
from dashboard.tasks.binary import evaluation as binary
from metrics.calibration import (
    Calibration,
    even_edges,
    expected_calibration_error,
    quantile_edges,
    top_choice,
)
from metrics.uncertainty.reliability import Bin, Reliability, reliability

BINS_OF = Option("calibration_bins", "width", ("width", "rows"))
"""Bins of equal width, or with as many rows each."""
ONE_SIDED = 0.8
"""The share of the error that must lie one way for the scores to be called too high or too low."""


@cached
def diagram_of(predictions: Predictions, model: Model, bins_of: str, searched: int) -> Reliability:
    """For binary or multiclass scores that are probabilities."""
    outcomes, scores = predictions.truth, binary.scores_of(model)
    if scores.ndim == 2:
        outcomes, scores = top_choice(outcomes, scores)
    edges = even_edges() if bins_of == "width" else quantile_edges(scores, predictions.sample_weight)
    return reliability(outcomes, scores, edges, predictions.count, predictions.weight, searched)


@dataclass(frozen=True)
class Verdict:
    ece: float
    chance: float
    mean_score: float
    lean: int
    """1 where the scores run too high, -1 where too low, and 0 where they err both ways."""
    worst: Bin
    """The bin whose gap counts for most, leaving aside what its interval can explain."""

    @property
    def beyond_chance(self) -> bool:
        return self.ece > self.chance + 1e-12


def verdict_of(predictions: Predictions, model: Model, searched: int = 1) -> Verdict:
    """`searched` is the number of labels of which this is the worst."""
    diagram = diagram_of(predictions, model, "width", searched)
    ece = expected_calibration_error(binary.calibration_of(predictions, model))
    excess = sum(each.weight * (each.score - each.share) for each in diagram.bins)
    worst = max(
        diagram.bins,
        key=lambda each: each.weight * max(each.interval.low - each.score, each.score - each.interval.high),
    )
    mean = sum(each.weight * each.score for each in diagram.bins)
    return Verdict(ece, diagram.chance, mean, int(np.sign(excess)) * (abs(excess) >= ONE_SIDED * ece), worst)


@cached
def class_errors(predictions: Predictions, model: Model) -> list[float]:
    """The ECE of each class or label against the rest."""
    truth, scores, weights = predictions.truth, binary.scores_of(model), predictions.sample_weight
    return [
        expected_calibration_error(
            Calibration.of(truth == i if truth.ndim == 1 else truth[:, i], scores[:, i], weights)
        )
        for i in range(len(predictions.classes))
    ]
