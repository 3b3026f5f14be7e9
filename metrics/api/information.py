"""Clustering metrics based on entropy and mutual information."""

import math

import numpy as np
from numpy.typing import ArrayLike

from metrics import clustering
from metrics.api.clustering import partition_table
from metrics.api.inputs import as_numbers, as_weights, check_option
from metrics.api.labels import encode
from metrics.contingency import Contingency
from metrics.undefined import replace_undefined


def entropy(labels: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Compute the entropy of a labelling.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        Class or cluster labels.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.

    Returns
    -------
    float
        The entropy in nats.

    Examples
    --------
    >>> from metrics import entropy
    >>> round(entropy(["cat", "cat", "dog", "dog"]), 3)
    0.693
    """
    codes = encode(labels, "labels").codes
    return clustering.entropy(np.bincount(codes, as_weights(sample_weight, codes)))


def mutual_info_score(
    labels_true: ArrayLike | None,
    labels_pred: ArrayLike | None,
    *,
    contingency: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the mutual information (MI) between true classes and clusters.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        True class labels.
    labels_pred : array-like of shape (n_samples,)
        Predicted cluster labels. They need not match the class labels in name or type.
    contingency : array-like of shape (n_classes, n_clusters), default=None
        A precomputed contingency matrix. If given, the labels and weights are ignored.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.

    Returns
    -------
    float
        The mutual information in nats.

    Examples
    --------
    >>> from metrics import mutual_info_score
    >>> round(mutual_info_score(["cat", "cat", "dog", "dog"], [9, 9, 7, 7]), 3)
    0.693
    """
    if contingency is None:
        return clustering.mi(partition_table(labels_true, labels_pred, sample_weight))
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
    """Compute the mutual information divided by the average entropy of the two partitions (NMI).

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        True class labels.
    labels_pred : array-like of shape (n_samples,)
        Predicted cluster labels. They need not match the class labels in name or type.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How to average the two entropies in the denominator.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.

    Returns
    -------
    float
        A score from 0 to 1. It is not adjusted for chance.

    Examples
    --------
    >>> from metrics import normalized_mutual_info_score
    >>> round(normalized_mutual_info_score(["cat", "cat", "dog", "dog"], [1, 2, 3, 4]), 3)
    0.667
    """
    check_option(average_method, clustering.NORMALISERS, "average_method")
    return clustering.nmi(partition_table(labels_true, labels_pred, sample_weight), average_method)


def adjusted_mutual_info_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    average_method: str = "arithmetic",
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Compute the mutual information adjusted for chance (AMI).

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        True class labels.
    labels_pred : array-like of shape (n_samples,)
        Predicted cluster labels. They need not match the class labels in name or type.
    average_method : {"arithmetic", "geometric", "min", "max"}, default="arithmetic"
        How to average the two entropies in the denominator.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        A score of at most 1, where random labels score about 0. It is undefined if the weights give
        fractional counts.

    Examples
    --------
    >>> from metrics import adjusted_mutual_info_score
    >>> adjusted_mutual_info_score(["cat", "cat", "dog", "dog"], [1, 2, 3, 4])
    0.0
    """
    check_option(average_method, clustering.NORMALISERS, "average_method")
    table = partition_table(labels_true, labels_pred, sample_weight)
    return replace_undefined(clustering.ami(table, average_method), replace_undefined_by)


def homogeneity_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Measure the extent to which each cluster contains only one class.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        True class labels.
    labels_pred : array-like of shape (n_samples,)
        Predicted cluster labels. They need not match the class labels in name or type.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        The mutual information divided by the entropy of the classes, from 0 to 1.

    Examples
    --------
    >>> from metrics import homogeneity_score
    >>> round(homogeneity_score(["cat", "cat", "dog", "dog"], [1, 2, 3, 4]), 3)
    1.0
    """
    table = partition_table(labels_true, labels_pred, sample_weight)
    return replace_undefined(clustering.homogeneity(table), replace_undefined_by)


def completeness_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Measure the extent to which all samples of a class are in the same cluster.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        True class labels.
    labels_pred : array-like of shape (n_samples,)
        Predicted cluster labels. They need not match the class labels in name or type.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.
    replace_undefined_by : float, default=nan
        The value to return if the result is undefined. By default it is an `Undefined` NaN.

    Returns
    -------
    float
        The mutual information divided by the entropy of the clusters, from 0 to 1.

    Examples
    --------
    >>> from metrics import completeness_score
    >>> round(completeness_score(["cat", "cat", "dog", "dog"], [1, 2, 3, 4]), 3)
    0.5
    """
    table = partition_table(labels_true, labels_pred, sample_weight)
    return replace_undefined(clustering.completeness(table), replace_undefined_by)


def homogeneity_completeness_v_measure(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    beta: float = 1.0,
    sample_weight: ArrayLike | None = None,
) -> tuple[float, float, float]:
    """Compute homogeneity, completeness and the V-measure together.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        True class labels.
    labels_pred : array-like of shape (n_samples,)
        Predicted cluster labels. They need not match the class labels in name or type.
    beta : float, default=1.0
        The weight of completeness relative to homogeneity.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.

    Returns
    -------
    homogeneity : float
        The extent to which each cluster contains only one class.
    completeness : float
        The extent to which each class is in only one cluster.
    v_measure : float
        Their weighted harmonic mean.

    Examples
    --------
    >>> from metrics import homogeneity_completeness_v_measure
    >>> scores = homogeneity_completeness_v_measure(["cat", "cat", "dog", "dog"], [1, 2, 3, 4])
    >>> [round(score, 3) for score in scores]
    [1.0, 0.5, 0.667]
    """
    if not 0 <= beta < np.inf:
        raise ValueError(f"beta must be a finite, non-negative number, not {beta!r}.")
    table = partition_table(labels_true, labels_pred, sample_weight)
    return clustering.homogeneity(table), clustering.completeness(table), clustering.v_measure(table, beta)


def v_measure_score(
    labels_true: ArrayLike,
    labels_pred: ArrayLike,
    *,
    beta: float = 1.0,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the V-measure: the harmonic mean of homogeneity and completeness.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        True class labels.
    labels_pred : array-like of shape (n_samples,)
        Predicted cluster labels. They need not match the class labels in name or type.
    beta : float, default=1.0
        The weight of completeness relative to homogeneity.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights.

    Returns
    -------
    float
        A score from 0 to 1. With `beta=1` it equals the normalised mutual information.

    Examples
    --------
    >>> from metrics import v_measure_score
    >>> round(v_measure_score(["cat", "cat", "dog", "dog"], [1, 2, 3, 4]), 3)
    0.667
    """
    return homogeneity_completeness_v_measure(
        labels_true, labels_pred, beta=beta, sample_weight=sample_weight
    )[2]
