"""The mutual information that two partitions share by chance alone.

When rows are shuffled, the overlap of a class and a cluster is hypergeometric. Three things keep the sum over
all overlaps quick. Groups of equal size are worked out once, and n rows have at most √(2n) distinct sizes.
Each distribution is followed outwards from its mode only until its tail is too thin to change a float. And
a wide one is not followed at all, since its moments give the mean as closely.
"""

import numpy as np

_BATCH = 2**15
"""About how many numbers are held at once."""
_NEGLIGIBLE = 1e-18
_SERIES_FROM = 1000
"""From this mean overlap, the series leaves an error in the MI of under 1e-12."""


def expected_information(first: np.ndarray, second: np.ndarray) -> float:
    """Mean MI in nats over all shuffles, from the whole-number group sizes of both partitions."""
    total = float(first.sum())
    sizes_a, times_a = np.unique(first[first > 0].astype(np.float64), return_counts=True)
    sizes_b, times_b = np.unique(second[second > 0].astype(np.float64), return_counts=True)
    pairs, result = len(sizes_a) * len(sizes_b), 0.0
    for start in range(0, pairs, _BATCH):
        i, j = np.divmod(np.arange(start, min(start + _BATCH, pairs)), len(sizes_b))
        result += float(np.sum(times_a[i] * times_b[j] * _mean_term(sizes_a[i], sizes_b[j], total)))
    return max(result / total, 0.0) if total else 0.0


def _mean_term(a: np.ndarray, b: np.ndarray, total: float) -> np.ndarray:
    """The mean of k·ln(k / its mean), where k is the overlap of random groups of `a` and `b` rows."""
    wide = a * b >= _SERIES_FROM * total
    terms = np.empty(len(a))
    terms[wide], terms[~wide] = _by_series(a[wide], b[wide], total), _by_walking(a[~wide], b[~wide], total)
    return terms


def _by_series(a: np.ndarray, b: np.ndarray, total: float) -> np.ndarray:
    """Taylor's series about the mean, with the hypergeometric cumulants."""
    p, q, mean = a / total, b / total, a * b / total
    variance = mean * (1 - p) * (1 - q) * total / (total - 1)
    third = variance * (1 - 2 * p) * (1 - 2 * q) * total / (total - 2)
    fourth = variance * ((1 - 6 * p * (1 - p)) * (1 - 6 * q * (1 - q)) - 6 * p * (1 - p) * q * (1 - q))
    moments = (variance, third, 3 * variance**2 + fourth, 10 * variance * third, 15 * variance**3)
    return np.sum(
        [moment / (-mean) ** (n - 1) / (n * (1 - n)) for n, moment in enumerate(moments, 2)], axis=0
    )


def _by_walking(a: np.ndarray, b: np.ndarray, total: float) -> np.ndarray:
    mode, mean = np.floor((a + 1) * (b + 1) / (total + 2)), a * b / total
    mode = np.clip(mode, a + b - total, np.minimum(a, b))
    # Chances are relative to the mode's and are normalised at the end, so no factorial is needed.
    mass, terms = np.ones(len(a)), _term(mode, mean)
    for step in (1, -1):
        live, overlap, chance, reach = np.arange(len(a)), mode, np.ones(len(a)), 16
        while len(live):
            strides = np.arange(1, min(max(_BATCH // len(live), 2), reach) + 1)
            k = overlap + step * strides[:, None]
            chances = chance * np.cumprod(_odds(k, a[live], b[live], total, step), axis=0)
            mass[live] += chances.sum(axis=0)
            terms[live] += (chances * _term(k, mean[live])).sum(axis=0)
            going = chances[-1] > _NEGLIGIBLE
            live, overlap, chance, reach = live[going], k[-1, going], chances[-1, going], 2 * reach
    return terms / mass


def _term(k: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return k * np.log(np.maximum(k, 1) / mean)


def _odds(k: np.ndarray, a: np.ndarray, b: np.ndarray, total: float, step: int) -> np.ndarray:
    """P(k) / P(k - step). It is 0 at the first overlap that cannot occur, which ends the walk."""
    neither = total - a - b + k
    if step > 0:
        return (a - k + 1) * (b - k + 1) / (k * neither)
    return (k + 1) * (neither + 1) / ((a - k) * (b - k))
