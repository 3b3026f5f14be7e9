"""The expected mutual information of two partitions under random permutation.

The overlap of a class and a cluster is then hypergeometric. Three things keep the sum over all overlaps fast.
Groups of equal size are computed once, and n rows have at most √(2n) distinct sizes. Each distribution is
summed outwards from its mode only until the terms are negligible. For a wide distribution, a series in its
moments replaces the sum.
"""

import numpy as np

_BATCH = 2**15
"""The approximate number of values held in memory at once."""
_NEGLIGIBLE = 1e-18
_SERIES_FROM = 1000
"""From this mean overlap upwards, the series has an error below 1e-12 in the MI."""


def expected_mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    """Return the expected MI in nats, given the integer group sizes of both partitions."""
    total = float(first.sum())
    sizes_a, repeats_a = np.unique(first[first > 0].astype(np.float64), return_counts=True)
    sizes_b, repeats_b = np.unique(second[second > 0].astype(np.float64), return_counts=True)
    pairs, result = len(sizes_a) * len(sizes_b), 0.0
    for start in range(0, pairs, _BATCH):
        i, j = np.divmod(np.arange(start, min(start + _BATCH, pairs)), len(sizes_b))
        result += float(np.sum(repeats_a[i] * repeats_b[j] * _mean_term(sizes_a[i], sizes_b[j], total)))
    return max(result / total, 0.0) if total else 0.0


def _mean_term(a: np.ndarray, b: np.ndarray, total: float) -> np.ndarray:
    """Return E[k ln(k / E[k])], where k is the overlap of random groups of `a` and `b` rows."""
    wide = a * b >= _SERIES_FROM * total
    terms = np.empty(len(a))
    terms[wide], terms[~wide] = _by_series(a[wide], b[wide], total), _by_summation(a[~wide], b[~wide], total)
    return terms


def _by_series(a: np.ndarray, b: np.ndarray, total: float) -> np.ndarray:
    """Approximate the expectation by a Taylor series about the mean, using the hypergeometric cumulants."""
    p, q, mean = a / total, b / total, a * b / total
    variance = mean * (1 - p) * (1 - q) * total / (total - 1)
    third = variance * (1 - 2 * p) * (1 - 2 * q) * total / (total - 2)
    fourth = variance * ((1 - 6 * p * (1 - p)) * (1 - 6 * q * (1 - q)) - 6 * p * (1 - p) * q * (1 - q))
    moments = (variance, third, 3 * variance**2 + fourth, 10 * variance * third, 15 * variance**3)
    return np.sum(
        [moment / (-mean) ** (n - 1) / (n * (1 - n)) for n, moment in enumerate(moments, 2)], axis=0
    )


def _by_summation(a: np.ndarray, b: np.ndarray, total: float) -> np.ndarray:
    mode, mean = np.floor((a + 1) * (b + 1) / (total + 2)), a * b / total
    mode = np.clip(mode, a + b - total, np.minimum(a, b))
    # Probabilities are relative to the mode's and are normalised at the end, so no factorial is needed.
    total_probability, terms = np.ones(len(a)), _term(mode, mean)
    for step in (1, -1):
        active, overlap, probability, max_stride = np.arange(len(a)), mode, np.ones(len(a)), 16
        while len(active):
            strides = np.arange(1, min(max(_BATCH // len(active), 2), max_stride) + 1)
            k = overlap + step * strides[:, None]
            probabilities = probability * np.cumprod(_pmf_ratio(k, a[active], b[active], total, step), axis=0)
            total_probability[active] += probabilities.sum(axis=0)
            terms[active] += (probabilities * _term(k, mean[active])).sum(axis=0)
            unfinished = probabilities[-1] > _NEGLIGIBLE
            active, overlap, probability, max_stride = (
                active[unfinished],
                k[-1, unfinished],
                probabilities[-1, unfinished],
                2 * max_stride,
            )
    return terms / total_probability


def _term(k: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return k * np.log(np.maximum(k, 1) / mean)


def _pmf_ratio(k: np.ndarray, a: np.ndarray, b: np.ndarray, total: float, step: int) -> np.ndarray:
    """Return P(k) / P(k - step). It is 0 at the first impossible overlap, which ends the summation."""
    neither = total - a - b + k
    if step > 0:
        return (a - k + 1) * (b - k + 1) / (k * neither)
    return (k + 1) * (neither + 1) / ((a - k) * (b - k))
