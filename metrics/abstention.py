"""Selective prediction: the accuracy and coverage of a classifier that abstains when it is not confident."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from metrics.counts import flag_rate
from metrics.ranking import Ranking
from metrics.undefined import ratio


class SelectiveResult(NamedTuple):
    coverage: float
    """The fraction of rows on which the model does not abstain."""
    accuracy: float
    """The accuracy on those rows."""
    correct: float
    incorrect: float
    abstained: float


@dataclass(frozen=True, eq=False)
class Abstention:
    """Rows ranked by confidence, with correct predictions as the positive class."""

    ranking: Ranking

    @classmethod
    def of(cls, correct: np.ndarray, confidence: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Build the summary from whether each prediction is correct and the model's confidence in it."""
        return cls(Ranking.of(correct, confidence, weights))

    def at(self, threshold: float) -> SelectiveResult:
        """Return the result of predicting only where `confidence >= threshold`."""
        counts = self.ranking.counts_at(threshold)
        accuracy = ratio(counts.tp, counts.flagged, if_empty="the model abstains on every row")
        return SelectiveResult(flag_rate(counts), accuracy, counts.tp, counts.fp, counts.fn + counts.tn)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the coverage and accuracy at each of `ranking.thresholds`."""
        answered = self.ranking.flagged
        return answered / answered[-1:], self.ranking.tp / answered
