"""The engine's GROUP BY. Scores are grouped between stops that are short decimals, finer near 0 and 1."""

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
from dashboard.intake.roles.sides import invert_scores
from dashboard.intake.tidy.tallies import CELL, TALLY, cell_header
from dashboard.settings import Settings
from metrics.probability import EPSILON

MOST_LINES = 400_000
FEW_ROWS = 50_000
"""Up to so many, each distinct score is its own stop."""
FINENESS = (4, 3, 2)
"""The stops are at most a ten-thousandth of the range apart, or else as close as `MOST_LINES` allows."""
_DIGITS = 15
"""What a float holds without fail."""


class TooManyLines(Exception):
    pass


def as_number(table: nw.LazyFrame, name: str) -> nw.Expr:
    """As in a CSV file, where a float32 of 0.9 is 0.9."""
    values = column(name).cast(nw.String) if schema_of(table)[name] == nw.Float32 else column(name)
    return values.cast(nw.Float64).fill_nan(None)


@dataclass(frozen=True)
class Grid:
    """The stops of one column of numbers."""

    name: str
    low: float
    high: float
    """The least and the greatest of those that are finite."""
    stops: tuple[float, ...]
    """Beside the short decimals: where a threshold stands, or might."""

    @classmethod
    def of(
        cls, table: nw.LazyFrame, name: str, labels: Sequence[str] = (), wanted: Sequence[float] = ()
    ) -> Self:
        """The ends of the scores with each predicted label are stops, to find the threshold behind those."""
        finite, ends = table.filter(nw.col(name).is_finite()), set[float]()
        extremes = {"low": nw.col(name).min(), "high": nw.col(name).max()}
        for query in [finite.group_by(each).agg(**extremes) for each in labels] or [
            finite.select(**extremes)
        ]:
            ends |= {end for each in extremes for end in fetched(query)[each].drop_null().to_pylist()}
        low, high = min(ends, default=0.0), max(ends, default=0.0)
        # Which way up the scores are read is settled only once they are counted.
        upside_down = invert_scores(np.array([low, high, *wanted]))[2:].tolist()
        return cls(name, low, high, tuple(sorted({*ends, *wanted, *upside_down})))

    @property
    def _is_probability(self) -> bool:
        return self.low >= 0 and self.high <= 1

    def _decimals(self, fineness: int) -> nw.Expr:
        """One more for each power of ten that a score is nearer to 0, or a probability to 1."""
        score, size = nw.col(self.name), max(-self.low, self.high) or 1.0
        power = math.ceil(math.log10(self.high - self.low or size))
        most = min(_DIGITS - math.ceil(math.log10(size)), 22)  # No higher power of ten is a float.
        least = max(min(fineness - power, most), -22)
        decimals = nw.lit(most, nw.Float64)
        for places in reversed(range(least, most)):
            near = float(f"1e{fineness - 2 - places - (fineness == 2)}")
            far = (score >= near) | (score < -near)
            far = far & (score < round(1 - near, _DIGITS)) if self._is_probability else far
            decimals = nw.when(far).then(nw.lit(places, nw.Float64)).otherwise(decimals)
        return decimals

    def keyed(self, table: nw.LazyFrame, fineness: int) -> tuple[nw.LazyFrame, list[str]]:
        """With columns that tell a row's group, and their names."""
        score, keys = nw.col(self.name), [f"{self.name}_{part}" for part in ("places", "step", "on", "side")]
        places, step, on, side = keys
        up, down, at = (nw.col(f"{self.name}_{part}") for part in ("up", "down", "at"))
        zero = score.clip(0, 0)  # A column: Polars divides by a constant through its reciprocal, inexactly.
        table = table.with_columns(self._decimals(fineness).alias(places)).with_columns(
            (10.0 ** (zero + nw.col(places)).clip(lower_bound=0)).alias(f"{self.name}_up"),
            (10.0 ** (zero - nw.col(places)).clip(lower_bound=0)).alias(f"{self.name}_down"),
        )
        # A product can round across a stop, so the nearest stop is compared with the score itself.
        table = table.with_columns((score * up / down).round().alias(f"{self.name}_at"))
        sides = ((score > stop).cast(nw.Int32) + (score >= stop).cast(nw.Int32) for stop in self.stops)
        return table.with_columns(
            (at - (at * down / up > score).cast(nw.Float64)).alias(step),
            (at * down / up == score).alias(on),
            reduce(add, sides, nw.lit(0)).alias(side),
        ), keys

    def sums(self) -> Iterator[nw.Expr]:
        score = nw.col(self.name)
        parts = {"min": score.min(), "max": score.max(), "mean": score.mean()}
        if self._is_probability:
            for truth, given in enumerate((1 - score, score)):
                parts[f"squared_if_{truth}"] = ((1 - given) * (1 - given)).mean()
                parts[f"log_if_{truth}"] = (0 - given.clip(EPSILON, 1 - EPSILON).log()).mean()
        return (each.alias(f"{self.name}_{part}") for part, each in parts.items())

    def cells(self, lines: pa.Table) -> dict[str, np.ndarray]:
        """For each line, the parts of `CELL` and the "mean"."""

        def part(name: str) -> np.ndarray:
            header = f"{self.name}_{name}"
            return (
                lines[header].cast(pa.float64()).to_numpy()
                if header in lines.column_names
                else np.zeros(len(lines))
            )

        least, greatest, step, places = map(part, ("min", "max", "step", "places"))
        up, down = (10.0 ** np.maximum(each, 0) for each in (places, -places))
        stops = np.array([-math.inf, *self.stops, math.inf])
        below = stops[np.searchsorted(stops, least, "right").clip(1, len(stops)) - 1]
        above = stops[np.searchsorted(stops, greatest).clip(0, len(stops) - 1)]
        ends = {
            "lower": np.maximum(step * down / up, below),
            "upper": np.minimum((step + 1 - part("on")) * down / up, above),
            "mean": np.clip(part("mean"), least, greatest),
        }
        return ends | {name: part(name) for name in CELL[2:]}

    def loses_nothing(self, lines: pa.Table) -> bool:
        """Whether each group holds just one score."""
        least, greatest = (lines[f"{self.name}_{end}"].to_numpy() for end in ("min", "max"))
        scores, stops = np.unique([least, greatest]), np.unique(self.cells(lines)["lower"])
        return len(scores) == len(stops)


def _thresholds(settings: Settings) -> list[float]:
    own = (value for each in settings.thresholds for value in (each.value, each.review_from))
    given = (settings.threshold, settings.review_from, *own, *(each.value for each in settings.scenarios))
    return [each for each in given if isinstance(each, float)]


def lines_of(table: nw.LazyFrame, keys: Sequence[str], grids: Sequence[Grid], fineness: int) -> pa.Table:
    for grid in grids:
        table, more = grid.keyed(table, fineness)
        keys = [*keys, *more]
    sums = (each for grid in grids for each in grid.sums())
    lines = fetched(table.group_by(*keys).agg(nw.len().alias("rows"), *sums).head(MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        raise TooManyLines
    # An engine gives them in any order, and a resample must come out the same each time.
    plain = [
        each.cast(each.type.value_type) if pa.types.is_dictionary(each.type) else each
        for each in lines.columns
    ]
    plain = [each.cast(pa.large_string()) if pa.types.is_string_view(each.type) else each for each in plain]
    return pa.table(plain, lines.column_names).sort_by([(key, "ascending") for key in keys])


def counted(table: nw.LazyFrame, settings: Settings, slices: Sequence[str], rows: int) -> pa.Table:
    """A line for each combination of values, as `tidy.tallies` reads it."""
    roles, scores = settings.roles, settings.roles.scores or ()
    keys = [*(roles.truth or ()), *(roles.predicted or ()), *filter(None, [roles.weight]), *slices]
    # Short names, which `fetched` leaves alone and to which a grid can add suffixes.
    alias = {name: f"c{at}" for at, name in enumerate(dict.fromkeys([*keys, *scores]))}
    table = table.select(
        (as_number(table, name) if name in scores else column(name)).alias(alias[name]) for name in alias
    )
    labels, wanted = [alias[name] for name in roles.predicted or ()], _thresholds(settings)
    grids = {name: Grid.of(table, alias[name], labels, wanted) for name in scores if rows > FEW_ROWS}
    plain = {name: alias[name] for name in alias if name not in grids}
    for fineness in FINENESS[len(grids) > 1 :] if grids else FINENESS[:1]:
        try:
            lines = lines_of(table, [*plain.values()], [*grids.values()], fineness)
        except TooManyLines:
            continue
        columns = {name: lines[plain[name]] for name in plain}
        exact = all(grid.loses_nothing(lines) for grid in grids.values())
        for name, grid in grids.items():
            cells = grid.cells(lines)
            columns[name] = pa.array(cells["mean"], from_pandas=True)
            columns |= {} if exact else {cell_header(name, part): cells[part] for part in CELL}
        return pa.table(columns | {TALLY: lines["rows"].cast(pa.int64())})
    raise TooManyLines
