"""Metrics that compare classes with each other: top-k accuracy and one-vs-one AUC."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from metrics.class_counts import mean
from metrics.counts import NO_ROWS, ONE_TRUE_CLASS


@dataclass(frozen=True, eq=False)
class ClassScores:
    """True class codes and a score matrix. Derived arrays are computed on first use."""

    truth: np.ndarray
    scores: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def of(cls, truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Build the summary from class codes and one score column per class."""
        return cls(truth, scores, weights)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.truth, self.weights, minlength=self.scores.shape[1])

    @cached_property
    def true_class_ranks(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the number of classes scored above the true class and tied with it (including it)."""
        true_score = self.scores[np.arange(len(self.truth)), self.truth][:, None]
        return np.count_nonzero(self.scores > true_score, axis=1), np.count_nonzero(
            self.scores == true_score, axis=1
        )

    @cached_property
    def pair_aucs(self) -> np.ndarray:
        """The AUC of class a's scores for a vs b, at [a, b]. It is NaN if a is b or either has no rows."""
        sizes = self.sizes
        weights = np.ones(len(self.truth)) if self.weights is None else self.weights
        aucs = np.full((len(sizes), len(sizes)), np.nan)
        for a in np.flatnonzero(sizes):
            order = np.argsort(self.scores[:, a])
            column, truth, weight = self.scores[order, a], self.truth[order], weights[order]
            is_a = truth == a
            below = np.concatenate([[0], np.cumsum(weight[is_a])])
            strictly_below, below_or_tied = (
                below[np.searchsorted(column[is_a], column, side)] for side in ("left", "right")
            )
            wins = np.bincount(
                truth, weight * (1 - (strictly_below + below_or_tied) / (2 * below[-1])), minlength=len(sizes)
            )
            np.divide(wins, sizes, out=aucs[a], where=sizes > 0)
        np.fill_diagonal(aucs, np.nan)
        return np.minimum(aucs, 1)


def top_k_accuracy(classes: ClassScores, k: int) -> float:
    """Return the fraction of rows whose true class is in the top k. Ties at rank k get partial credit."""
    above, tied = classes.true_class_ranks
    return mean(np.clip((k - above) / tied, 0, 1), classes.weights, if_empty=NO_ROWS)


def one_vs_one_auc(classes: ClassScores, *, weighted: bool = False) -> float:
    """Return Hand and Till's mean AUC over pairs of classes, optionally weighted by each pair's size."""
    weights = np.add.outer(classes.sizes, classes.sizes) if weighted else None
    return mean(classes.pair_aucs, weights, if_empty=ONE_TRUE_CLASS)
