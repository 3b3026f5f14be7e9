"""For each kind of summary, the columns that it is made from and how to remake it under other weights."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from metrics.calibration import Calibration
from metrics.class_rankings import ClassRankings
from metrics.class_scores import ClassScores
from metrics.contingency import Contingency
from metrics.counts import Counts
from metrics.multilabel import LabelSets
from metrics.probability import Probabilities, losses, why_not_probabilities
from metrics.ranking import Ranking
from metrics.regression import Errors
from metrics.text.summary import TextSummary
from metrics.uncertainty.steps import coarse_ranker, ranker, steps_of

Summarise = Callable[[np.ndarray], Any]
Share = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From the two columns: which rows are hits, and which rows the share is taken among."""


@dataclass(frozen=True, eq=False)
class Source:
    """One model's rows, as far as one kind of summary reads them."""

    kind: type
    columns: tuple[np.ndarray, ...]
    summariser: Callable[..., Summarise]
    """Given the columns, or some rows of them, a function from those rows' weights to the summary."""
    shares: Mapping[str, Share] = field(default_factory=dict)
    """By catalogue key, the metrics that are a plain share of rows."""
    cost: float = 1.0
    """How many times over a resample reads as many numbers as the columns hold."""
    resampler: Callable[..., Summarise] | None = None
    """A quicker `summariser` that is close enough for the spread of a metric, but not for its value."""
    needs_scale: bool = False
    """Whether the summariser needs the weights on their original scale, to tell them from counts."""

    @property
    def binary(self) -> bool:
        truth = self.columns[0]
        return truth.dtype == bool and truth.ndim == 1


def _of_all(hits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return hits, np.ones(len(hits), dtype=bool)


def _agreement(truth: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _of_all((truth == predicted).reshape(len(truth), -1).all(axis=1))


_BINARY_SHARES: dict[str, Share] = {
    "accuracy": _agreement,
    "precision": lambda truth, flagged: (truth, flagged),
    "recall": lambda truth, flagged: (flagged, truth),
    "specificity": lambda truth, flagged: (~flagged, ~truth),
    "fpr": lambda truth, flagged: (flagged, ~truth),
    "fnr": lambda truth, flagged: (~flagged, truth),
    "npv": lambda truth, flagged: (~truth, ~flagged),
    "jaccard": lambda truth, flagged: (truth & flagged, truth | flagged),
    "flag_rate": lambda truth, flagged: _of_all(flagged),
    "prevalence": lambda truth, flagged: _of_all(truth),
    "recall_weighted": _agreement,
}
# With one class a row, all of these are the accuracy.
_CLASS_SHARES = dict.fromkeys(
    ("accuracy", "precision_micro", "recall_micro", "f1_micro", "recall_weighted"), _agreement
)


def _plain(kind: Any, *columns: np.ndarray, shares: Mapping[str, Share] | None = None) -> Source:
    return Source(kind, columns, lambda *rows: partial(kind.of, *rows), shares or {})


def decisions(truth: np.ndarray, flagged: np.ndarray) -> Source:
    return _plain(Counts, truth, flagged, shares=_BINARY_SHARES)


def ranking(truth: np.ndarray, scores: np.ndarray) -> Source:
    return Source(Ranking, (truth, steps_of(truth, scores)), ranker, resampler=coarse_ranker)


def probabilities(truth: np.ndarray, scores: np.ndarray) -> Source:
    def summariser(truth: np.ndarray, scores: np.ndarray) -> Summarise:
        if why_not_probabilities(scores):
            return partial(Probabilities.of, truth, scores)
        return partial(Probabilities.of_losses, losses(truth, np.asarray(scores, dtype=np.float64)))

    return Source(Probabilities, (truth, scores), summariser)


def calibration(truth: np.ndarray, scores: np.ndarray) -> Source:
    return _plain(Calibration, truth, scores)


def contingency(truth: np.ndarray, predicted: np.ndarray, no_answer: int | None = None) -> Source:
    """For classes and for clusters."""

    def summariser(truth: np.ndarray, predicted: np.ndarray) -> Summarise:
        shape = int(truth.max()) + 1, int(predicted.max()) + 1
        return partial(Contingency.of, truth, predicted, *shape, no_answer=no_answer)

    return Source(Contingency, (truth, predicted), summariser, _CLASS_SHARES)


def label_sets(truth: np.ndarray, predicted: np.ndarray) -> Source:
    return _plain(LabelSets, truth, predicted, shares={"accuracy": _agreement})


def class_scores(truth: np.ndarray, scores: np.ndarray) -> Source:
    return _plain(ClassScores, truth, scores)


def errors(truth: np.ndarray, predicted: np.ndarray) -> Source:
    def summariser(truth: np.ndarray, predicted: np.ndarray) -> Summarise:
        whole = replace(Errors.of(truth, predicted), memo={})
        return lambda mass: replace(whole, weights=mass)

    return Source(Errors, (truth, predicted), summariser, cost=2.5)


def texts(summary: TextSummary) -> Source:
    shares: dict[str, Share] = {}
    columns: list[np.ndarray] = [np.arange(len(summary))]
    if "exact_match" in summary.columns:
        columns.append(summary.columns["exact_match"] > 0)
        shares["exact_match"] = lambda _, matches: _of_all(matches)
    cost = sum(math.prod(column.shape[1:]) for column in summary.columns.values())
    return Source(
        type(summary),
        tuple(columns),
        lambda rows, *_: summary.take(rows).resampled,
        shares,
        cost,
        needs_scale=summary.sample_weight is not None,
    )


def class_rankings(truth: np.ndarray, scores: np.ndarray) -> Source:
    return Source(ClassRankings, (truth, scores), _class_ranker)


def _class_ranker(truth: np.ndarray, scores: np.ndarray) -> Summarise:
    whole = ClassRankings.of(truth, scores)

    @cache
    def rank(column: int | None) -> Callable[[np.ndarray], Ranking]:
        hits, values = (each.ravel() if column is None else each[:, column] for each in (whole.truth, scores))
        return ranker(hits, steps_of(hits, values))

    class Presorted(ClassRankings):
        """Shares one sort of each class between all resamples."""

        weights: np.ndarray

        @cached_property
        def outlines(self) -> tuple[Ranking, ...]:
            return tuple(rank(column)(self.weights) for column in range(scores.shape[1]))

        @cached_property
        def micro_outline(self) -> Ranking:
            return rank(None)(np.repeat(self.weights, scores.shape[1]))

    return lambda mass: Presorted(whole.truth, scores, mass)
