"""Rows reduced to their distinct kinds, so that a resample draws a few counts instead of many rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from typing import Any, Self

import numpy as np

# Past this many rows, sorting them costs more than the few merged rows would save.
_MOST_ROWS_TO_SORT = 50_000
# From this many rows, a resample's size may vary a little, which lets each kind be drawn on its own.
_POISSON_FROM = 5_000
# Poisson counts with a whole mean under `_TABLED` are looked up among so many quantiles.
_TABLED, _QUANTILES = 64, 4096

FEWEST_UNITS = 1.9
"""In effect. With fewer, nothing shows how units differ."""
ONE_UNIT = "most of the relevant rows belong to one independent unit"


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a tally's kinds."""

    at: np.ndarray
    mass: np.ndarray
    squares: np.ndarray
    count: float
    rows: float
    units: float
    """The effective rows and units."""


@dataclass(frozen=True, eq=False)
class Tally:
    """`count[i]` rows have the values `column[i]` for each of `columns`, and each weighs `weight[i]`."""

    columns: tuple[np.ndarray, ...]
    count: np.ndarray
    weight: np.ndarray | None = None
    unit: np.ndarray | None = None
    """Rows with the same number belong together, as a patient's visits do. Padding has -1."""
    scale: float = 1.0
    """What the original weights were divided by."""

    @classmethod
    def of(
        cls,
        columns: Sequence[np.ndarray],
        count: np.ndarray | None = None,
        weight: np.ndarray | None = None,
        unit: np.ndarray | None = None,
    ) -> Self:
        """Merge the rows that are alike. A row that counts or weighs nothing is not there."""
        count = np.ones(len(columns[0])) if count is None else np.asarray(count, dtype=np.float64)
        tally = cls(tuple(columns), count, weight, unit)
        if not tally.mass.all():
            tally = tally.take(np.flatnonzero(tally.mass))
        if not len(tally):
            return tally
        if tally.weight is not None:
            # Metrics ignore the scale of weights, and squares of extreme ones would overflow.
            scale = float(tally.weight.max())
            even = tally.weight.min() == scale
            tally = replace(tally, weight=None if even else tally.weight / scale, scale=scale)
        if tally.unit is not None:
            unit = np.unique(tally.unit, return_inverse=True)[1]
            tally = replace(tally, unit=None if unit.max() + 1 == tally.count.sum() else unit)
        kind = _kinds([*tally.columns, *(each for each in (tally.weight, tally.unit) if each is not None)])
        if kind is None:
            return tally
        counts = np.bincount(kind, tally.count)
        example = np.empty(len(counts), dtype=np.intp)
        example[kind] = np.arange(len(kind))
        return replace(tally.take(example), count=counts)

    def __len__(self) -> int:
        return len(self.count)

    @property
    def mass(self) -> np.ndarray:
        """What each kind weighs in a metric."""
        return self.count if self.weight is None else self.count * self.weight

    @property
    def squares(self) -> np.ndarray:
        """Each kind's sum of squared weights."""
        return self.count if self.weight is None else self.count * self.weight**2

    @cached_property
    def classes(self) -> tuple[Part, ...]:
        """The positives and then the negatives, where the first column says which a row is."""

        def part(among: np.ndarray) -> Part:
            at = np.flatnonzero(among)
            mass, sizes = self.mass[at], (self.effective_rows(at), self.effective_units(among))
            squares = mass if self.weight is None else self.squares[at]
            return Part(at, mass, squares, float(self.count[at].sum()), *sizes)

        return part(self.columns[0]), part(~self.columns[0])

    def take(self, kinds: np.ndarray) -> Self:
        weight, unit = (None if each is None else each[kinds] for each in (self.weight, self.unit))
        columns = tuple(column[kinds] for column in self.columns)
        return type(self)(columns, self.count[kinds], weight, unit, self.scale)

    def by_unit(self, values: np.ndarray) -> np.ndarray:
        """For each unit, the sum of a value over its rows, each times its weight."""
        assert self.unit is not None
        return np.bincount(self.unit, self.mass * values)

    def effective_units(self, among: np.ndarray | None = None) -> float:
        """How many units of equal size would say as much. Without units, there is no such limit."""
        if self.unit is None:
            return math.inf
        sizes = self.by_unit(np.ones(len(self)) if among is None else among)
        return float(sizes.sum() ** 2 / (sizes @ sizes)) if sizes.any() else 0.0

    def effective_rows(self, among: np.ndarray | slice = slice(None)) -> float:
        """How many rows of equal weight would say as much (Kish). Without weights, the number of rows."""
        mass = float(self.mass[among].sum())
        return mass if self.weight is None or not mass else mass**2 / float(self.squares[among].sum())

    def padded(self, columns: Sequence[np.ndarray], count: float) -> Self:
        """With a fraction of a row of each further kind.

        A resample cannot draw an outcome that the rows happen to lack, so it would call that one impossible.
        """
        added = len(columns[0])
        weight = self.weight
        if weight is not None:
            weight = np.append(weight, np.full(added, self.squares.sum() / self.mass.sum()))
        joined = tuple(np.concatenate(pair) for pair in zip(self.columns, columns, strict=True))
        unit = None if self.unit is None else np.append(self.unit, np.full(added, -1))
        return type(self)(joined, np.append(self.count, np.full(added, count)), weight, unit, self.scale)

    def resamples(self, how_many: int, seed: int = 0) -> Iterator[np.ndarray]:
        """The `mass` of each resample: as many rows or units again, drawn with replacement."""
        generator = np.random.default_rng(seed)
        draws = (
            _rows(self.count, generator) if self.unit is None else _units(self.count, self.unit, generator)
        )
        for drawn in islice(draws, how_many):
            yield drawn if self.weight is None else drawn * self.weight


def unit_freedom(effective_units: Any) -> Any:
    """For a spread between units. The large ones rule it, so it has fewer degrees of freedom than units."""
    return np.maximum(effective_units / 2, 1)


def _rows(count: np.ndarray, generator: np.random.Generator) -> Iterator[np.ndarray]:
    return (_poisson if count.sum() >= _POISSON_FROM else _multinomial)(count, generator)


def _units(count: np.ndarray, unit: np.ndarray, generator: np.random.Generator) -> Iterator[np.ndarray]:
    padding = np.flatnonzero(unit < 0)
    for times in _rows(np.ones(unit.max() + 1), generator):
        drawn = times[unit] * count
        drawn[padding] = generator.poisson(count[padding])
        yield drawn


def _multinomial(count: np.ndarray, generator: np.random.Generator) -> Iterator[np.ndarray]:
    rows, shares = round(count.sum()), count / count.sum()
    while True:
        yield generator.multinomial(rows, shares).astype(np.float64)


def _poisson(count: np.ndarray, generator: np.random.Generator) -> Iterator[np.ndarray]:
    untabled = np.flatnonzero((count >= _TABLED) | (count % 1 > 0))
    starts = np.minimum(count, _TABLED - 1).astype(np.intp) * _QUANTILES
    while True:
        bits = generator.bit_generator.random_raw(len(count) // 4 + 1).view(np.uint16)[: len(count)]
        drawn = _poisson_quantiles().take(starts + (bits & (_QUANTILES - 1)))
        drawn[untabled] = generator.poisson(count[untabled])
        yield drawn


@cache
def _poisson_quantiles() -> np.ndarray:
    """Evenly spaced quantiles for each mean in turn. Picking one is much faster than drawing a count."""
    means, values = np.arange(_TABLED)[:, None], np.arange(1, 3 * _TABLED)
    chances = np.exp(-means) * np.cumprod(np.hstack([np.ones((_TABLED, 1)), means / values]), axis=1)
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    return np.concatenate([np.searchsorted(row, levels) for row in chances.cumsum(axis=1)], dtype=np.float64)


def _kinds(columns: Sequence[np.ndarray]) -> np.ndarray | None:
    """A number from 0 for each distinct row, in sorted order; None where that is not worth finding."""
    rows = len(columns[0])
    if rows > _MOST_ROWS_TO_SORT and any(column.dtype.kind == "f" for column in columns):
        return None
    kind, span = np.zeros(rows, dtype=np.int64), 1
    for column in (each for block in columns for each in block.reshape(rows, -1).T):
        if column.dtype.kind == "f":
            column = np.unique(column, return_inverse=True)[1]
        codes = column.astype(np.int64) - int(column.min())
        width = int(codes.max()) + 1
        if rows > _MOST_ROWS_TO_SORT and width > 2 and span * width > 4 * rows:
            return None
        if span * width >= 2**62:
            kind = _renumbered(kind, span)
            span = int(kind.max()) + 1
            if span == rows:
                return kind
        kind, span = kind * width + codes, span * width
    return _renumbered(kind, span)


def _renumbered(codes: np.ndarray, span: int) -> np.ndarray:
    if span > 4 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
