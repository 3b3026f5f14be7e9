"""Metrics that compare classes with each other: top-k accuracy and one-vs-one AUC."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from metrics.class_counts import mean
from metrics.counts import NO_ROWS, ONE_TRUE_CLASS


@dataclass(frozen=True, eq=False)
class ClassScores:
    """Each part is worked out when first read."""

    truth: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def of(cls, truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """From class codes and a column of scores for each class."""
        return cls(truth, scores, weights)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.truth, self.weights, minlength=self.scores.shape[1])

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, how many classes score above the true one, and how many (with it) score the same."""
        own = self.scores[np.arange(len(self.truth)), self.truth][:, None]
        return np.count_nonzero(self.scores > own, axis=1), np.count_nonzero(self.scores == own, axis=1)

    @cached_property
    def pair_aucs(self) -> np.ndarray:
        """At [a, b], the AUC of a's scores on the rows of a and b. NaN where a is b, or one has no rows."""
        sizes = self.sizes
        weights = np.ones(len(self.truth)) if self.weights is None else self.weights
        aucs = np.full((len(sizes), len(sizes)), np.nan)
        for a in np.flatnonzero(sizes):
            order = np.argsort(self.scores[:, a])
            column, truth, weight = self.scores[order, a], self.truth[order], weights[order]
            own = truth == a
            below = np.concatenate([[0], np.cumsum(weight[own])])
            under, level = (below[np.searchsorted(column[own], column, side)] for side in ("left", "right"))
            wins = np.bincount(truth, weight * (1 - (under + level) / (2 * below[-1])), minlength=len(sizes))
            np.divide(wins, sizes, out=aucs[a], where=sizes > 0)
        np.fill_diagonal(aucs, np.nan)
        return np.minimum(aucs, 1)


def top_k_accuracy(classes: ClassScores, k: int) -> float:
    """Share of the rows whose true class is among the k best. A tie for the last places shares them."""
    above, tied = classes.places
    return mean(np.clip((k - above) / tied, 0, 1), classes.weights, if_empty=NO_ROWS)


def one_vs_one_auc(classes: ClassScores, *, weighted: bool = False) -> float:
    """Hand and Till's mean AUC over the pairs of true classes; `weighted` by each pair's rows."""
    weights = np.add.outer(classes.sizes, classes.sizes) if weighted else None
    return mean(classes.pair_aucs, weights, if_empty=ONE_TRUE_CLASS)
