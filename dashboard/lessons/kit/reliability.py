"""Predicted probabilities: how to distort them, and a reliability diagram that follows the change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dashboard.display import theme
from dashboard.display.theme import Figure
from dashboard.evaluation import Evaluation
from dashboard.lessons.kit.drawing import label
from dashboard.lessons.kit.lesson import DataRequirement
from dashboard.lessons.kit.scored import BINARY_SCORES, ScoredRows
from metrics.calibration import bin_indices, quantile_edges
from metrics.probability import why_not_probabilities

AXES = ("Mean predicted probability", "Fraction of positives")


def transform_odds(scores: np.ndarray, exponent: float = 1, factor: float = 1) -> np.ndarray:
    """Raise the odds to `exponent` and multiply them by `factor`. This preserves the scores' order."""
    if exponent == 1 and factor == 1:
        return scores
    numerator = factor * scores**exponent
    return numerator / (numerator + (1 - scores) ** exponent)


@dataclass(frozen=True, eq=False)
class ReliabilityDiagram:
    """The rows keep the bins of their original scores, so new scores only move each dot sideways."""

    truth: np.ndarray
    scores: np.ndarray
    weights: np.ndarray

    @cached_property
    def _bins(self) -> np.ndarray:
        n_bins = int(np.clip(self.weights.sum() // 30, 2, 10))
        return bin_indices(self.scores, quantile_edges(self.scores, self.weights, n_bins))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self._bins, self.weights)

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._bins, values * self.weights) / self.sizes

    @cached_property
    def observed(self) -> np.ndarray:
        return self.means(self.truth)

    @cached_property
    def _limit(self) -> float:
        """The end of both axes. They zoom in when positives are rare, or the dots would share one corner."""
        return min(4 * max(self.observed.max(), self.means(self.scores).max()), 1.0)

    def x(self, probabilities: np.ndarray) -> np.ndarray:
        """Return each bin's mean probability, kept within the axis."""
        return np.minimum(self.means(probabilities), 1.02 * self._limit)

    @cached_property
    def layout(self) -> Figure:
        ends = [-0.02 * self._limit, 1.02 * self._limit]
        return theme.layout(*(theme.axis(name, range=ends) for name in AXES))

    @cached_property
    def guides(self) -> list[Figure]:
        limit = self._limit
        return [
            theme.reference_line([0, limit], [0, limit], theme.INK),
            label(0.02 * limit, 0.96 * limit, "predicted too low", "middle right", theme.MUTED),
            label(0.98 * limit, 0.04 * limit, "predicted too high", "middle left", theme.MUTED),
        ]


def _read_probabilities(evaluation: Evaluation) -> ScoredRows | None:
    scored = BINARY_SCORES.read(evaluation)
    if (
        not scored
        or scored.ranking.upper_bounds is not None
        or why_not_probabilities(scored.ranking.thresholds)
    ):
        return None
    return scored


PROBABILITIES = DataRequirement(
    "This step needs binary labels, with both classes present, and scores from 0 to 1.",
    "churn",
    _read_probabilities,
)
