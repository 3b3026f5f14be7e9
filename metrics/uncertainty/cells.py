"""The four cells of a confusion matrix at many thresholds, with all that the intervals of its rates need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from metrics.uncertainty.distributions import fisher_p_value
from metrics.uncertainty.methods import Sampling
from metrics.uncertainty.shares import ShareSums

_TP, _FP, _FN, _TN = np.eye(4)
RATES = {
    "flag_rate": (_TP + _FP, _FN + _TN),
    "fpr": (_FP, _TN),
    "fnr": (_FN, _TP),
    "precision": (_TP, _FP),
    "prevalence": (_TP + _FN, _FP + _TN),
}
"""By catalogue key, the cells that are its hits and those that are its misses."""


@dataclass(frozen=True, eq=False)
class Cells:
    """The last axis is TP, FP, FN and TN."""

    mass: np.ndarray
    squares: np.ndarray
    """The sums of squared weights."""
    products: np.ndarray | None
    """With units, a further axis: each pair of a unit's cells multiplied, and summed over the units."""

    @classmethod
    def of(cls, truth: np.ndarray, scores: np.ndarray, thresholds: np.ndarray, sampling: Sampling) -> Self:
        """A line for each of `thresholds`, which go from high to low."""
        steps, size = np.searchsorted(-thresholds, -scores), len(thresholds)
        count = sampling.counts(len(truth))
        mass = count if sampling.weight is None else count * sampling.weight

        def running(values: np.ndarray) -> np.ndarray:
            at = np.bincount(2 * steps + ~truth, values, 2 * size + 2).reshape(-1, 2)
            return np.hstack([at.cumsum(axis=0)[:-1], at[::-1].cumsum(axis=0)[::-1][1:]])

        sums = running(mass)
        squares = sums if sampling.weight is None else running(mass * sampling.weight)
        return cls(
            sums,
            squares,
            None if sampling.unit is None else _products(truth, steps, size, mass, sampling.unit),
        )

    @classmethod
    def stacked(cls, several: Sequence[Self]) -> Self:
        """With a new first axis."""
        products = [each.products for each in several if each.products is not None]
        mass, squares = np.stack([(each.mass, each.squares) for each in several], axis=1)
        return cls(mass, squares, np.stack(products) if products else None)

    def without(self, part: Self) -> Self:
        """For rows that have no units. What is left of a sum by rounding alone counts as nothing."""
        mass, squares = (
            np.where(whole - some > 1e-12 * whole, whole - some, 0)
            for whole, some in ((self.mass, part.mass), (self.squares, part.squares))
        )
        return type(self)(mass, squares, None)

    def rate(self, key: str) -> ShareSums:
        hits, misses = RATES[key]
        pairs = ((hits, hits), (hits, misses), (misses, misses))
        by_unit = None if self.products is None else tuple(self.products @ a @ b for a, b in pairs)
        return ShareSums(
            self.mass @ hits, self.mass @ misses, (self.squares @ hits, self.squares @ misses), by_unit
        )


def _products(
    truth: np.ndarray, steps: np.ndarray, size: int, mass: np.ndarray, unit: np.ndarray
) -> np.ndarray:
    """As the threshold falls, each row in turn moves between two of its unit's cells."""
    order = np.lexsort((steps, unit))
    truth, steps, mass = truth[order], steps[order], mass[order]
    _, firsts, unit = np.unique(unit[order], return_index=True, return_inverse=True)
    own = np.column_stack([mass * truth, mass * ~truth])
    totals, reached = np.add.reduceat(own, firsts), own.cumsum(axis=0)
    flagged = reached - (reached - own)[firsts][unit]
    after, before = (np.hstack([each, totals[unit] - each]).T for each in (flagged, flagged - own))
    products = np.zeros((size, 4, 4))
    products[:, 2:, 2:] = totals.T @ totals
    for i, j in zip(*np.triu_indices(4), strict=True):
        products[:, i, j] += np.bincount(
            steps, after[i] * after[j] - before[i] * before[j], size + 1
        ).cumsum()[:-1]
        products[:, j, i] = products[:, i, j]
    return products


def newcombe_upper(own: ShareSums, other: ShareSums) -> Any:
    """The upper end of the 95% interval of one share minus another (Newcombe)."""
    return own.share - other.share + np.hypot(own.ends[1] - own.share, other.share - other.ends[0])


def fisher_p(own: ShareSums, other: ShareSums) -> float:
    """The chance that one share lies so far over the other: Fisher's test, on the effective rows."""
    return fisher_p_value(
        *(float(each.rows * part) for each in (own, other) for part in (each.share, 1 - each.share))
    )
