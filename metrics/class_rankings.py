"""One ranking for each class or label against the rest, and the averages over them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from metrics.class_counts import mean
from metrics.ranking import Ranking, average_precision, roc_auc

RankingMetric = Callable[[Ranking], float]

_NO_CLASS_TO_RANK = "no class has both positive and negative rows"
_BLOCK = 2_000_000
"""How many scores are sorted at once."""


@dataclass(frozen=True, eq=False)
class ClassRankings:
    """The rankings are sorted when first read, so asking for only one kind does not pay for the other."""

    truth: np.ndarray
    """Booleans, with a column for each class."""
    scores: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def of(cls, truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From class codes or a boolean table, and a column of scores for each class."""
        classes = np.arange(scores.shape[1])
        table = truth if truth.ndim == 2 else truth[:, None] == classes
        return cls(table, scores, weights)

    @cached_property
    def rankings(self) -> tuple[Ranking, ...]:
        return tuple(
            Ranking.of(truth, np.ascontiguousarray(scores), self.weights)
            for truth, scores in zip(self.truth.T, self.scores.T, strict=True)
        )

    @cached_property
    def micro(self) -> Ranking:
        """Every pair of a row and a class, in one ranking."""
        weights = None if self.weights is None else np.repeat(self.weights, self.scores.shape[1])
        return Ranking.of(self.truth.ravel(), self.scores.ravel(), weights)

    @cached_property
    def outlines(self) -> tuple[Ranking, ...]:
        """The same curves and areas as `rankings`, in far less memory for a large table. See `_outline`."""
        if self.scores.size <= _BLOCK:
            return self.rankings
        columns = (slice(at, at + 1) for at in range(self.scores.shape[1]))
        return tuple(_outline(self.truth[:, at], self.scores[:, at], self.weights) for at in columns)

    @cached_property
    def micro_outline(self) -> Ranking:
        return self.micro if self.scores.size <= _BLOCK else _outline(self.truth, self.scores, self.weights)


def _outline(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> Ranking:
    """A table's cells in one ranking, where negatives with no positive between them are one step.

    No curve can tell those apart, but a threshold can: its counts are right only at a positive's score.
    """
    marks = np.unique(scores[truth]).astype(np.float64)[::-1]
    tp, fp = np.zeros((2, 2 * len(marks) + 1), dtype=np.int64 if weights is None else np.float64)
    for start in range(0, len(scores), step := max(_BLOCK // scores.shape[1], 1)):
        rows = slice(start, start + step)
        part = ClassRankings(
            truth[rows], np.ascontiguousarray(scores[rows]), None if weights is None else weights[rows]
        ).micro
        over_and_at = [np.searchsorted(-part.thresholds, -marks, side) for side in ("left", "right")]
        reached = np.append(np.column_stack(over_and_at), len(part.thresholds))
        tp += np.append(0, part.tp)[reached]
        fp += np.append(0, part.fp)[reached]
    thresholds = np.append(np.column_stack([np.nextafter(marks, np.inf), marks]), -np.inf)
    moves = (np.diff(tp, prepend=0) > 0) | (np.diff(fp, prepend=0) > 0)
    return Ranking(thresholds[moves], tp[moves], fp[moves])


def per_class(classes: ClassRankings, metric: RankingMetric) -> tuple[float, ...]:
    """Each class's value, which carries its reason where it is undefined."""
    return tuple(map(metric, classes.outlines))


def macro(classes: ClassRankings, metric: RankingMetric) -> float:
    return mean(np.array(per_class(classes, metric)), None, if_empty=_NO_CLASS_TO_RANK)


def weighted(classes: ClassRankings, metric: RankingMetric) -> float:
    support = np.array([ranking.positives for ranking in classes.outlines])
    return mean(np.array(per_class(classes, metric)), support, if_empty=_NO_CLASS_TO_RANK)


def roc_auc_macro(classes: ClassRankings) -> float:
    return macro(classes, roc_auc)


def roc_auc_weighted(classes: ClassRankings) -> float:
    return weighted(classes, roc_auc)


def roc_auc_micro(classes: ClassRankings) -> float:
    return roc_auc(classes.micro_outline)


def mean_average_precision(classes: ClassRankings) -> float:
    return macro(classes, average_precision)


def average_precision_micro(classes: ClassRankings) -> float:
    return average_precision(classes.micro_outline)
