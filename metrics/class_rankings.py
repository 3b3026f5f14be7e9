"""One ranking for each class or label against the rest, and the averages over them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from metrics.class_counts import mean
from metrics.ranking import Ranking, average_precision, roc_auc

RankingMetric = Callable[[Ranking], float]

_NO_CLASS_TO_RANK = "no class is true in some rows and false in others"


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


def per_class(classes: ClassRankings, metric: RankingMetric) -> tuple[float, ...]:
    """Each class's value, which carries its reason where it is undefined."""
    return tuple(map(metric, classes.rankings))


def macro(classes: ClassRankings, metric: RankingMetric) -> float:
    return mean(np.array(per_class(classes, metric)), None, if_empty=_NO_CLASS_TO_RANK)


def weighted(classes: ClassRankings, metric: RankingMetric) -> float:
    support = np.array([ranking.positives for ranking in classes.rankings])
    return mean(np.array(per_class(classes, metric)), support, if_empty=_NO_CLASS_TO_RANK)


def roc_auc_macro(classes: ClassRankings) -> float:
    return macro(classes, roc_auc)


def roc_auc_weighted(classes: ClassRankings) -> float:
    return weighted(classes, roc_auc)


def roc_auc_micro(classes: ClassRankings) -> float:
    return roc_auc(classes.micro)


def mean_average_precision(classes: ClassRankings) -> float:
    return macro(classes, average_precision)


def average_precision_micro(classes: ClassRankings) -> float:
    return average_precision(classes.micro)
