"""What a classifier gains by answering only where it is confident."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from metrics.counts import flag_rate
from metrics.ranking import Ranking
from metrics.undefined import ratio


class Answered(NamedTuple):
    coverage: float
    """Share of the rows that get an answer."""
    accuracy: float
    """Share of those answers that are right."""
    right: float
    wrong: float
    abstained: float


@dataclass(frozen=True, eq=False)
class Abstention:
    """The rows ranked by confidence, with a right answer as the positive class."""

    ranking: Ranking

    @classmethod
    def of(cls, correct: np.ndarray, confidence: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From whether each row's answer is right, and the score that the model gave that answer."""
        return cls(Ranking.of(correct, confidence, weights))

    def at(self, threshold: float) -> Answered:
        """The result of answering where `confidence >= threshold`."""
        counts = self.ranking.counts_at(threshold)
        accuracy = ratio(counts.tp, counts.flagged, if_empty="the model abstains on every row")
        return Answered(flag_rate(counts), accuracy, counts.tp, counts.fp, counts.fn + counts.tn)

    def curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Coverage and accuracy at each of `ranking.thresholds`."""
        answered = self.ranking.flagged
        return answered / answered[-1:], self.ranking.tp / answered
