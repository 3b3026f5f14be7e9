"""Whether a model's probabilities can be taken at their word."""

import math
from dataclasses import dataclass

import numpy as np

from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Evaluation, Forecast
from dashboard.settings import Option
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
def diagram_of(evaluation: Evaluation, bins_of: str, searched: int) -> Reliability:
    """For probabilities: of the positive class or, where there is a column for each class, of the top one."""
    predictions, outcomes, scores = evaluation.predictions, evaluation.predictions.truth, evaluation.scores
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


def verdict_of(forecast: Forecast) -> Verdict:
    diagram = diagram_of(forecast.evaluation, "width", forecast.searched)
    ece = forecast.evaluation.value("ece")
    excess = sum(each.weight * (each.score - each.share) for each in diagram.bins)
    worst = max(
        diagram.bins,
        key=lambda each: each.weight * max(each.interval.low - each.score, each.score - each.interval.high),
    )
    mean = sum(each.weight * each.score for each in diagram.bins)
    return Verdict(ece, diagram.chance, mean, int(np.sign(excess)) * (abs(excess) >= ONE_SIDED * ece), worst)


@cached
def class_errors(evaluation: Evaluation) -> dict[str, float]:
    """The ECE of each class or label against the rest, the worst first."""
    truth, weights = evaluation.predictions.truth, evaluation.predictions.sample_weight
    errors = {
        name: expected_calibration_error(
            Calibration.of(truth == i if truth.ndim == 1 else truth[:, i], evaluation.scores[:, i], weights)
        )
        for i, name in enumerate(evaluation.classes)
    }
    return dict(sorted(errors.items(), key=lambda each: 1 if math.isnan(each[1]) else -each[1]))
