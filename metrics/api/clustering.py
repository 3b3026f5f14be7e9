"""Clustering metrics. The true and predicted labels do not need to share names or a type."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from metrics import clustering
from metrics.api.inputs import as_numbers, as_weights, check_option, check_same_length
from metrics.api.labels import encode
from metrics.contingency import Contingency
from metrics.undefined import replace_undefined


def _no_rows(*arrays: Any) -> bool:
    return all(
        not array if isinstance(array, list | tuple) else getattr(array, "shape", ()) == (0,)
        for array in arrays
    )


def _table(labels_true: Any, labels_pred: Any, sample_weight: ArrayLike | None) -> Contingency:
    if _no_rows(labels_true, labels_pred):
        # Zero rows, like one row, can be partitioned in only one way, so the partitions are identical.
        return _table([0], [0], None)
    truth, predicted = encode(labels_true, "labels_true"), encode(labels_pred, "labels_pred")
    check_same_length(truth.codes, predicted.codes, "labels_true", "labels_pred")
    weights = as_weights(sample_weight, truth.codes)
    return Contingency.of(truth.codes, predicted.codes, len(truth.classes), len(predicted.classes), weights)


class AgreementFunction(Protocol):
    """The signature of a clustering metric, declared so that type checkers see its keywords."""

    def __call__(
        self,
        labels_true: ArrayLike,
        labels_pred: ArrayLike,
        *,
        sample_weight: ArrayLike | None = ...,
        replace_undefined_by: float = ...,
    ) -> float: ...


def _public(name: str, read: Callable[[Contingency], float], summary: str) -> AgreementFunction:
    """The function for a metric that has no keyword of its own."""

    def score(
        labels_true: ArrayLike,
        labels_pred: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        replace_undefined_by: float = math.nan,
    ) -> float:
        return replace_undefined(read(_table(labels_true, labels_pred, sample_weight)), replace_undefined_by)

    score.__name__ = score.__qualname__ = name
    score.__doc__ = summary
    return score


rand_score = _public("rand_score", clustering.rand, "Share of the pairs of rows on which both sides agree.")
adjusted_rand_score = _public("adjusted_rand_score", clustering.ari, "The Rand index, with chance at 0.")
fowlkes_mallows_score = _public(
    "fowlkes_mallows_score", clustering.fowlkes_mallows, "Geometric mean of pairwise precision and recall."
)
homogeneity_score = _public("homogeneity_score", clustering.homogeneity, "1 where no cluster mixes classes.")
completeness_score = _public("completeness_score", clustering.completeness, "1 where no class is split.")
purity_score = _public("purity_score", clustering.purity, "Share of rows in their cluster's commonest class.")


def contingency_matrix(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    eps: float | None = None,
    sparse: bool = False,
    dtype: DTypeLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> np.ndarray:
    """Classes down, clusters across, with `eps` added to every cell."""
    if sparse:
        raise ValueError(
            "sparse=True is not supported. Pass the result to scipy.sparse.csr_array, "
            "or use metrics.contingency.Contingency, which stores only the non-zero cells."
        )
    table = _table(labels_true, labels_pred, sample_weight).dense()
    if _no_rows(labels_true):
        table = table[:0, :0]
    return np.asarray(table, dtype=dtype) if eps is None else table + float(eps)


def pair_confusion_matrix(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> np.ndarray:
    """Ordered pairs of rows: apart or together in truth (down) and prediction (across)."""
    if (pairs := clustering.pairs(_table(labels_true, labels_pred, sample_weight))) is None:
        raise ValueError("sample_weight must contain whole numbers to count pairs of rows.")
    return 2 * np.array(
        [[pairs.neither, pairs.predicted - pairs.both], [pairs.true - pairs.both, pairs.both]]
    )


def entropy(labels: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Entropy of the labels, in nats."""
    codes = encode(labels, "labels").codes
    return clustering.entropy(np.bincount(codes, as_weights(sample_weight, codes)))


def mutual_info_score(
    labels_true: ArrayLike | None,
    labels_pred: ArrayLike | None,
    *,
    contingency: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Mutual information in nats, of the labels or else of a `contingency` table."""
    if contingency is None:
        return clustering.mi(_table(labels_true, labels_pred, sample_weight))
    cells = np.atleast_2d(as_numbers(contingency, "contingency", table=True))
    if cells.min() < 0:
        raise ValueError("contingency contains a negative count. Pass counts of 0 or more.")
    rows, columns = np.nonzero(cells)
    return clustering.mi(Contingency(rows, columns, cells[rows, columns], (len(cells), cells.shape[1])))


def normalized_mutual_info_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    average_method: str = "arithmetic",
    sample_weight: ArrayLike | None = None,
) -> float:
    """MI over the arithmetic or geometric mean, the min or the max of the two entropies."""
    check_option(average_method, clustering.NORMALISERS, "average_method")
    return clustering.nmi(_table(labels_true, labels_pred, sample_weight), average_method)


def adjusted_mutual_info_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    average_method: str = "arithmetic",
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Normalised MI, with chance at 0."""
    check_option(average_method, clustering.NORMALISERS, "average_method")
    table = _table(labels_true, labels_pred, sample_weight)
    return replace_undefined(clustering.ami(table, average_method), replace_undefined_by)


def homogeneity_completeness_v_measure(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    beta: float = 1.0,
    sample_weight: ArrayLike | None = None,
) -> tuple[float, float, float]:
    """All three from one table. A `beta` above 1 favours completeness."""
    if not 0 <= beta < np.inf:
        raise ValueError(f"beta must be a finite, non-negative number, not {beta!r}.")
    table = _table(labels_true, labels_pred, sample_weight)
    return clustering.homogeneity(table), clustering.completeness(table), clustering.v_measure(table, beta)


def v_measure_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    beta: float = 1.0,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Harmonic mean of homogeneity and completeness."""
    return homogeneity_completeness_v_measure(
        labels_true, labels_pred, beta=beta, sample_weight=sample_weight
    )[2]
