"""Aggregating a table in its engine. Scores are binned between short decimals, more finely near 0 and 1."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Self

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa

from breakeven.aliases import column, fetched, schema_of
from dashboard.intake.roles.binary_scores import invert_scores
from dashboard.intake.tidy.aggregates import BIN_FIELDS, ROW_COUNT_HEADER, bin_header
from dashboard.settings import Settings
from metrics.probability import EPSILON

MAX_LINES = 400_000
FEW_ROWS = 50_000
"""Up to this number of rows, scores are not binned."""
FINENESS = (4, 3, 2)
"""Bins are at most 10**-4 of the range wide, or else as narrow as `MAX_LINES` allows."""
_DIGITS = 15
"""The number of decimal digits that a float always preserves."""


class TooManyLines(Exception):
    """The aggregate would have more than `MAX_LINES` rows."""


def as_number(table: nw.LazyFrame, name: str) -> nw.Expr:
    """Cast a column to float64 through text, so that a float32 of 0.9 is 0.9, as in a CSV file."""
    values = column(name).cast(nw.String) if schema_of(table)[name] == nw.Float32 else column(name)
    return values.cast(nw.Float64).fill_nan(None)


@dataclass(frozen=True)
class Grid:
    """The bin edges of one numeric column."""

    name: str
    low: float
    high: float
    """The minimum and maximum of the finite values."""
    stops: tuple[float, ...]
    """Extra edges, at the values where a threshold is or may be."""

    @classmethod
    def of(
        cls, table: nw.LazyFrame, name: str, labels: Sequence[str] = (), wanted: Sequence[float] = ()
    ) -> Self:
        """Make the score range of each predicted label an edge too, so that their threshold can be found."""
        finite, ends = table.filter(nw.col(name).is_finite()), set[float]()
        extremes = {"low": nw.col(name).min(), "high": nw.col(name).max()}
        for query in [finite.group_by(label).agg(**extremes) for label in labels] or [
            finite.select(**extremes)
        ]:
            ends |= {end for side in extremes for end in fetched(query)[side].drop_null().to_pylist()}
        low, high = min(ends, default=0.0), max(ends, default=0.0)
        # Whether the scores are inverted is only decided after they are counted.
        inverted = invert_scores(np.array([low, high, *wanted]))[2:].tolist()
        return cls(name, low, high, tuple(sorted({*ends, *wanted, *inverted})))

    @property
    def _is_probability(self) -> bool:
        return self.low >= 0 and self.high <= 1

    def _decimals(self, fineness: int) -> nw.Expr:
        """Return the decimal places, which grow as a score approaches 0 or a probability approaches 1."""
        score, size = nw.col(self.name), max(-self.low, self.high) or 1.0
        power = math.ceil(math.log10(self.high - self.low or size))
        max_places = min(_DIGITS - math.ceil(math.log10(size)), 22)  # No higher power of ten is a float.
        min_places = max(min(fineness - power, max_places), -22)
        decimals = nw.lit(max_places, nw.Float64)
        for places in reversed(range(min_places, max_places)):
            near = float(f"1e{fineness - 2 - places - (fineness == 2)}")
            far = (score >= near) | (score < -near)
            far = far & (score < round(1 - near, _DIGITS)) if self._is_probability else far
            decimals = nw.when(far).then(nw.lit(places, nw.Float64)).otherwise(decimals)
        return decimals

    def keyed(self, table: nw.LazyFrame, fineness: int) -> tuple[nw.LazyFrame, list[str]]:
        """Add the columns that identify each row's bin, and return the table and their names."""
        score, keys = nw.col(self.name), [f"{self.name}_{part}" for part in ("places", "step", "on", "side")]
        places, step, on, side = keys
        up, down, nearest = (nw.col(f"{self.name}_{part}") for part in ("up", "down", "at"))
        zero = score.clip(0, 0)  # A column: Polars divides by a constant through its reciprocal, inexactly.
        table = table.with_columns(self._decimals(fineness).alias(places)).with_columns(
            (10.0 ** (zero + nw.col(places)).clip(lower_bound=0)).alias(f"{self.name}_up"),
            (10.0 ** (zero - nw.col(places)).clip(lower_bound=0)).alias(f"{self.name}_down"),
        )
        # A product can round across a stop, so the nearest stop is compared with the score itself.
        table = table.with_columns((score * up / down).round().alias(f"{self.name}_at"))
        sides = ((score > stop).cast(nw.Int32) + (score >= stop).cast(nw.Int32) for stop in self.stops)
        return table.with_columns(
            (nearest - (nearest * down / up > score).cast(nw.Float64)).alias(step),
            (nearest * down / up == score).alias(on),
            reduce(add, sides, nw.lit(0)).alias(side),
        ), keys

    def sums(self) -> Iterator[nw.Expr]:
        score = nw.col(self.name)
        parts = {"min": score.min(), "max": score.max(), "mean": score.mean()}
        if self._is_probability:
            for truth, given in enumerate((1 - score, score)):
                parts[f"squared_if_{truth}"] = ((1 - given) * (1 - given)).mean()
                parts[f"log_if_{truth}"] = (0 - given.clip(EPSILON, 1 - EPSILON).log()).mean()
        return (expression.alias(f"{self.name}_{part}") for part, expression in parts.items())

    def cells(self, lines: pa.Table) -> dict[str, np.ndarray]:
        """Return the parts of `BIN_FIELDS` and the "mean" for each aggregated row."""

        def part(name: str) -> np.ndarray:
            header = f"{self.name}_{name}"
            return (
                lines[header].cast(pa.float64()).to_numpy()
                if header in lines.column_names
                else np.zeros(len(lines))
            )

        minimum, maximum, step, places = map(part, ("min", "max", "step", "places"))
        up, down = (10.0 ** np.maximum(exponent, 0) for exponent in (places, -places))
        stops = np.array([-math.inf, *self.stops, math.inf])
        below = stops[np.searchsorted(stops, minimum, "right").clip(1, len(stops)) - 1]
        above = stops[np.searchsorted(stops, maximum).clip(0, len(stops) - 1)]
        ends = {
            "lower": np.maximum(step * down / up, below),
            "upper": np.minimum((step + 1 - part("on")) * down / up, above),
            "mean": np.clip(part("mean"), minimum, maximum),
        }
        return ends | {name: part(name) for name in BIN_FIELDS[2:]}

    def is_lossless(self, lines: pa.Table) -> bool:
        """Return whether each bin holds only one distinct score."""
        minimum, maximum = (lines[f"{self.name}_{end}"].to_numpy() for end in ("min", "max"))
        scores, stops = np.unique([minimum, maximum]), np.unique(self.cells(lines)["lower"])
        return len(scores) == len(stops)


def _thresholds(settings: Settings) -> list[float]:
    per_model = (value for saved in settings.thresholds for value in (saved.value, saved.review_from))
    given = (
        settings.threshold,
        settings.review_from,
        *per_model,
        *(scenario.value for scenario in settings.scenarios),
    )
    return [value for value in given if isinstance(value, float)]


def lines_of(table: nw.LazyFrame, keys: Sequence[str], grids: Sequence[Grid], fineness: int) -> pa.Table:
    for grid in grids:
        table, more = grid.keyed(table, fineness)
        keys = [*keys, *more]
    sums = (expression for grid in grids for expression in grid.sums())
    lines = fetched(table.group_by(*keys).agg(nw.len().alias("rows"), *sums).head(MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise TooManyLines
    # An engine returns rows in any order, and the bootstrap must be reproducible.
    plain = [
        cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells
        for cells in lines.columns
    ]
    plain = [
        cells.cast(pa.large_string()) if pa.types.is_string_view(cells.type) else cells for cells in plain
    ]
    return pa.table(plain, lines.column_names).sort_by([(key, "ascending") for key in keys])


def aggregate(table: nw.LazyFrame, settings: Settings, slices: Sequence[str], rows: int) -> pa.Table:
    """Return a row of counts for each combination of values, in the form that `tidy.tallies` reads."""
    roles, scores = settings.roles, settings.roles.scores or ()
    keys = [*(roles.truth or ()), *(roles.predicted or ()), *filter(None, [roles.weight]), *slices]
    # Short names, which `fetched` leaves alone and to which a grid can add suffixes.
    alias = {name: f"c{index}" for index, name in enumerate(dict.fromkeys([*keys, *scores]))}
    table = table.select(
        (as_number(table, name) if name in scores else column(name)).alias(alias[name]) for name in alias
    )
    labels, wanted = [alias[name] for name in roles.predicted or ()], _thresholds(settings)
    grids = {name: Grid.of(table, alias[name], labels, wanted) for name in scores if rows > FEW_ROWS}
    plain = {name: alias[name] for name in alias if name not in grids}
    finenesses = {0: FINENESS[:1], 1: FINENESS}.get(len(grids), FINENESS[1:])
    for fineness in finenesses:
        try:
            lines = lines_of(table, [*plain.values()], [*grids.values()], fineness)
        except TooManyLines:
            continue
        columns = {name: lines[plain[name]] for name in plain}
        exact = all(grid.is_lossless(lines) for grid in grids.values())
        for name, grid in grids.items():
            cells = grid.cells(lines)
            columns[name] = pa.array(cells["mean"], from_pandas=True)
            columns |= {} if exact else {bin_header(name, part): cells[part] for part in BIN_FIELDS}
        return pa.table(columns | {ROW_COUNT_HEADER: lines["rows"].cast(pa.int64())})
    raise TooManyLines
