"""Distinct rows with their counts, so that a resample draws a few counts instead of many rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

# Above this many rows, sorting costs more than merging the few duplicates saves.
_MAX_ROWS_TO_SORT = 50_000
# From this many rows upwards, use the Poisson bootstrap, which draws each count independently.
_POISSON_FROM = 5_000
# Poisson counts with an integer mean below `_TABLE_MEANS` are drawn from a table of quantiles.
_TABLE_MEANS, _QUANTILES = 64, 4096

MIN_EFFECTIVE_UNITS = 1.9
"""With no more effective units than this, the variance between units cannot be estimated."""
ONE_UNIT = "most of the relevant rows belong to one independent unit"


@dataclass(frozen=True, eq=False)
class ClassSubset:
    """The rows of a tally that belong to one class."""

    indices: np.ndarray
    mass: np.ndarray
    squares: np.ndarray
    count: float
    rows: float
    units: float
    """`rows` and `units` are effective sample sizes."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Distinct rows: row i of `columns` occurs `count[i]` times, each with sample weight `weight[i]`."""

    columns: tuple[np.ndarray, ...]
    count: np.ndarray
    weight: np.ndarray | None = None
    unit: np.ndarray | None = None
    """Cluster codes, such as one per patient. Pseudocount rows have -1."""
    scale: float = 1.0
    """The factor by which the original weights were divided."""

    @classmethod
    def of(
        cls,
        columns: Sequence[np.ndarray],
        count: np.ndarray | None = None,
        weight: np.ndarray | None = None,
        unit: np.ndarray | None = None,
    ) -> Self:
        """Merge identical rows, and drop the rows with a count or weight of zero."""
        count = np.ones(len(columns[0])) if count is None else np.asarray(count, dtype=np.float64)
        tally = cls(tuple(columns), count, weight, unit)
        if not tally.total_weight.all():
            tally = tally.take(np.flatnonzero(tally.total_weight))
        if not len(tally):
            return tally
        if tally.weight is not None:
            # Metrics ignore the scale of weights, and squares of extreme ones would overflow.
            scale = float(tally.weight.max())
            uniform = tally.weight.min() == scale
            tally = replace(tally, weight=None if uniform else tally.weight / scale, scale=scale)
        if tally.unit is not None:
            unit = np.unique(tally.unit, return_inverse=True)[1]
            tally = replace(tally, unit=None if unit.max() + 1 == tally.count.sum() else unit)
        codes = _distinct_row_codes(
            [*tally.columns, *(values for values in (tally.weight, tally.unit) if values is not None)]
        )
        if codes is None:
            return tally
        counts = np.bincount(codes, tally.count)
        representative = np.empty(len(counts), dtype=np.intp)
        representative[codes] = np.arange(len(codes))
        return replace(tally.take(representative), count=counts)

    def __len__(self) -> int:
        return len(self.count)

    @property
    def total_weight(self) -> np.ndarray:
        """The total weight of each distinct row: its count times its sample weight."""
        return self.count if self.weight is None else self.count * self.weight

    @property
    def squares(self) -> np.ndarray:
        """The sum of squared weights of each distinct row."""
        return self.count if self.weight is None else self.count * self.weight**2

    @cached_property
    def classes(self) -> tuple[ClassSubset, ...]:
        """The positive and negative subsets, assuming that the first column is the label."""

        def subset(mask: np.ndarray) -> ClassSubset:
            indices = np.flatnonzero(mask)
            weights, sizes = (
                self.total_weight[indices],
                (self.effective_rows(indices), self.effective_units(mask)),
            )
            squares = weights if self.weight is None else self.squares[indices]
            return ClassSubset(indices, weights, squares, float(self.count[indices].sum()), *sizes)

        return subset(self.columns[0]), subset(~self.columns[0])

    def take(self, indices: np.ndarray) -> Self:
        weight, unit = (None if values is None else values[indices] for values in (self.weight, self.unit))
        columns = tuple(column[indices] for column in self.columns)
        return type(self)(columns, self.count[indices], weight, unit, self.scale)

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        """Return the weighted sum of `values` within each unit."""
        assert self.unit is not None
        return np.bincount(self.unit, self.total_weight * values)

    def effective_units(self, mask: np.ndarray | None = None) -> float:
        """Return the effective number of independent units, or infinity if the data is not clustered."""
        if self.unit is None:
            return math.inf
        sizes = self.by_unit(np.ones(len(self)) if mask is None else mask)
        return float(sizes.sum() ** 2 / (sizes @ sizes)) if sizes.any() else 0.0

    def effective_rows(self, mask: np.ndarray | slice = slice(None)) -> float:
        """Return Kish's effective sample size, which without weights is the number of rows."""
        total = float(self.total_weight[mask].sum())
        return total if self.weight is None or not total else total**2 / float(self.squares[mask].sum())

    def padded(self, columns: Sequence[np.ndarray], count: float) -> Self:
        """Return the tally with extra rows, each with the pseudocount `count`.

        Without them, the bootstrap would treat an outcome that is absent from the sample as impossible.
        """
        added = len(columns[0])
        weight = self.weight
        if weight is not None:
            weight = np.append(weight, np.full(added, self.squares.sum() / self.total_weight.sum()))
        joined = tuple(np.concatenate(pair) for pair in zip(self.columns, columns, strict=True))
        unit = None if self.unit is None else np.append(self.unit, np.full(added, -1))
        return type(self)(joined, np.append(self.count, np.full(added, count)), weight, unit, self.scale)

    def resamples(self, n_resamples: int, seed: int = 0) -> Iterator[np.ndarray]:
        """Yield the total weights of each bootstrap resample of the rows, or of the units if clustered."""
        generator = np.random.default_rng(seed)
        draws = (
            _resample_rows(self.count, generator)
            if self.unit is None
            else _resample_units(self.count, self.unit, generator)
        )
        for drawn in islice(draws, n_resamples):
            yield drawn if self.weight is None else drawn * self.weight


def cluster_df(effective_units: Any) -> Any:
    """Return the degrees of freedom of a between-unit variance, halved because large units dominate it."""
    return np.maximum(effective_units / 2, 1)


def _resample_rows(count: np.ndarray, generator: np.random.Generator) -> Iterator[np.ndarray]:
    return (_poisson if count.sum() >= _POISSON_FROM else _multinomial)(count, generator)


def _resample_units(
    count: np.ndarray, unit: np.ndarray, generator: np.random.Generator
) -> Iterator[np.ndarray]:
    padding = np.flatnonzero(unit < 0)
    for repeats in _resample_rows(np.ones(unit.max() + 1), generator):
        drawn = repeats[unit] * count
        drawn[padding] = generator.poisson(count[padding])
        yield drawn


def _multinomial(count: np.ndarray, generator: np.random.Generator) -> Iterator[np.ndarray]:
    rows, probabilities = round(count.sum()), count / count.sum()
    while True:
        yield generator.multinomial(rows, probabilities).astype(np.float64)


def _poisson(count: np.ndarray, generator: np.random.Generator) -> Iterator[np.ndarray]:
    not_in_table = np.flatnonzero((count >= _TABLE_MEANS) | (count % 1 > 0))
    starts = np.minimum(count, _TABLE_MEANS - 1).astype(np.intp) * _QUANTILES
    while True:
        bits = generator.bit_generator.random_raw(len(count) // 4 + 1).view(np.uint16)[: len(count)]
        drawn = _poisson_quantiles().take(starts + (bits & (_QUANTILES - 1)))
        drawn[not_in_table] = generator.poisson(count[not_in_table])
        yield drawn


@cache
def _poisson_quantiles() -> np.ndarray:
    """Return evenly spaced Poisson quantiles for each mean. A lookup is much faster than sampling."""
    means, values = np.arange(_TABLE_MEANS)[:, None], np.arange(1, 3 * _TABLE_MEANS)
    pmf = np.exp(-means) * np.cumprod(np.hstack([np.ones((_TABLE_MEANS, 1)), means / values]), axis=1)
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return np.concatenate([np.searchsorted(row, levels) for row in pmf.cumsum(axis=1)], dtype=np.float64)


def _distinct_row_codes(columns: Sequence[np.ndarray]) -> np.ndarray | None:
    """Return a code for each row, numbering distinct rows in sorted order, or None if that is too costly."""
    rows = len(columns[0])
    if rows > _MAX_ROWS_TO_SORT and any(column.dtype.kind == "f" for column in columns):
        return None
    row_codes, span = np.zeros(rows, dtype=np.int64), 1
    for column in (values for block in columns for values in block.reshape(rows, -1).T):
        if column.dtype.kind == "f":
            column = np.unique(column, return_inverse=True)[1]
        codes = column.astype(np.int64) - int(column.min())
        width = int(codes.max()) + 1
        if rows > _MAX_ROWS_TO_SORT and width > 2 and span * width > 4 * rows:
            return None
        if span * width >= 2**62:
            row_codes = _renumbered(row_codes, span)
            span = int(row_codes.max()) + 1
            if span == rows:
                return row_codes
        row_codes, span = row_codes * width + codes, span * width
    return _renumbered(row_codes, span)


def _renumbered(codes: np.ndarray, span: int) -> np.ndarray:
    if span > 4 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
