"""How well two partitions of the same rows agree, whatever their groups are called."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from metrics.contingency import Contingency
from metrics.counts import NO_ROWS
from metrics.shuffled import expected_information
from metrics.undefined import Undefined, ratio

NORMALISERS: dict[str, Callable[[float, float], float]] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: math.sqrt(a * b),
    "min": min,
    "max": max,
}
"""The ways to make one entropy out of two."""

_SINGLETONS = "every row is in its own class or its own cluster"
FRACTIONAL_WEIGHTS = "it requires integer sample weights"


def entropy(sizes: np.ndarray) -> float:
    """Entropy in nats of groups of these sizes."""
    if not sizes.any():
        return Undefined(NO_ROWS)
    sizes = sizes[sizes > 0]
    return float(np.sum(sizes / sizes.sum() * np.log(sizes.sum() / sizes)))


def entropy_true(table: Contingency) -> float:
    return entropy(table.true_sizes)


def entropy_predicted(table: Contingency) -> float:
    return entropy(table.predicted_sizes)


def mi(table: Contingency) -> float:
    """Mutual information in nats: what knowing a row's cluster tells of its class."""
    if not table.total:
        return Undefined(NO_ROWS)
    if min(group_counts(table)) == 1:
        return 0.0
    lift = table.cells / table.true_sizes[table.rows] * (table.total / table.predicted_sizes[table.columns])
    return max(float(np.sum(table.cells * np.log(lift))) / table.total, 0.0)


def expected_mi(table: Contingency) -> float:
    """The mean MI of shuffled labels."""
    if not _whole(table):
        return Undefined(FRACTIONAL_WEIGHTS)
    return expected_information(table.true_sizes, table.predicted_sizes)


def group_counts(table: Contingency) -> tuple[int, int]:
    """How many classes and how many clusters have rows."""
    return int(np.count_nonzero(table.true_sizes)), int(np.count_nonzero(table.predicted_sizes))


def _whole(table: Contingency) -> bool:
    return table.cells.dtype.kind != "f" or bool(np.all(table.cells == np.rint(table.cells)))


def _by_convention(table: Contingency) -> float | None:
    """Identical partitions score 1, and a single group against anything else 0."""
    if not table.total:
        return Undefined(NO_ROWS)
    if min(group_counts(table)) == len(table.cells):
        return 1.0
    return 0.0 if min(group_counts(table)) == 1 else None


def normaliser(table: Contingency, average: str = "arithmetic") -> float:
    """The entropy that NMI and AMI measure MI against."""
    return NORMALISERS[average](entropy_true(table), entropy_predicted(table))


def nmi(table: Contingency, average: str = "arithmetic") -> float:
    """MI as a share of the partitions' entropy."""
    if (settled := _by_convention(table)) is not None:
        return settled
    return min(mi(table) / normaliser(table, average), 1.0)


def ami(table: Contingency, average: str = "arithmetic") -> float:
    """MI above that of shuffled labels, as a share of the most that is possible."""
    if (settled := _by_convention(table)) is not None:
        return settled
    if not _whole(table):
        return Undefined(FRACTIONAL_WEIGHTS)
    if max(group_counts(table)) == table.total:
        # Every shuffle has the same MI, the smaller entropy. Rounding must not turn that 0/0 into a score.
        return Undefined(_SINGLETONS) if average == "min" else 0.0
    chance = expected_mi(table)
    return min((mi(table) - chance) / (normaliser(table, average) - chance), 1.0)


def _share_explained(table: Contingency, uncertainty: float) -> float:
    if not table.total:
        return Undefined(NO_ROWS)
    return min(mi(table) / uncertainty, 1.0) if uncertainty else 1.0


def homogeneity(table: Contingency) -> float:
    """1 where each cluster holds a single class."""
    return _share_explained(table, entropy_true(table))


def completeness(table: Contingency) -> float:
    """1 where each class lies in a single cluster."""
    return _share_explained(table, entropy_predicted(table))


def v_measure(table: Contingency, beta: float = 1.0) -> float:
    """Harmonic mean of homogeneity and completeness, where the second weighs `beta` times the first."""
    if not table.total:
        return Undefined(NO_ROWS)
    pure, complete = homogeneity(table), completeness(table)
    whole = beta * pure + complete
    return min((1 + beta) * pure * complete / whole, 1.0) if whole else 0.0


def purity(table: Contingency) -> float:
    """Share of the rows that are of their cluster's commonest class."""
    largest = np.zeros(table.shape[1], dtype=table.cells.dtype)
    np.maximum.at(largest, table.columns, table.cells)
    return ratio(largest.sum(), table.predicted_sizes.sum(), if_empty=NO_ROWS)


class Pairs(NamedTuple):
    """Counts of pairs of rows. They are Python integers, so their products cannot overflow."""

    both: int
    """Pairs in the same class and the same cluster."""
    true: int
    """Pairs in the same class."""
    predicted: int
    """Pairs in the same cluster."""
    total: int

    @property
    def neither(self) -> int:
        return self.total - self.true - self.predicted + self.both

    @property
    def expected(self) -> float:
        """The mean of `both` for shuffled labels."""
        return ratio(self.true * self.predicted, self.total, if_empty="there are fewer than two rows")

    @property
    def maximum(self) -> float:
        """What ARI takes for the most that `both` can be."""
        return (self.true + self.predicted) / 2


def pairs(table: Contingency) -> Pairs | None:
    """The pair sums behind the Rand index, or None where fractional weights leave no pairs to count."""
    if not _whole(table):
        return None
    total = round(table.total)

    def within(sizes: np.ndarray) -> int:
        exact = sizes.astype(np.int64).astype(np.int64 if total < 2**31 else object)
        return int(np.sum(exact * (exact - 1))) // 2

    sums = map(within, (table.cells, table.true_sizes, table.predicted_sizes))
    return Pairs._make((*sums, total * (total - 1) // 2))


def rand(table: Contingency) -> float:
    """Share of the pairs of rows that both partitions put together, or both keep apart."""
    if (counted := pairs(table)) is None:
        return Undefined(FRACTIONAL_WEIGHTS)
    if not counted.total:
        return 1.0 if table.total else Undefined(NO_ROWS)
    return (counted.both + counted.neither) / counted.total


def ari(table: Contingency) -> float:
    """The Rand index above that of shuffled labels, as a share of the most that is possible."""
    if (settled := _by_convention(table)) is not None:
        return settled
    if (counted := pairs(table)) is None:
        return Undefined(FRACTIONAL_WEIGHTS)
    both, true, predicted, total = counted
    return 2 * (both * total - true * predicted) / ((true + predicted) * total - 2 * true * predicted)


def fowlkes_mallows(table: Contingency) -> float:
    """Geometric mean of precision and recall over the pairs of rows."""
    if (counted := pairs(table)) is None:
        return Undefined(FRACTIONAL_WEIGHTS)
    if not counted.true or not counted.predicted:
        return Undefined(_SINGLETONS)
    return math.sqrt(counted.both**2 / (counted.true * counted.predicted))
