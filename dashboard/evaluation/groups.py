"""The rows split by a column, or by two crossed: by value, or in bins for numbers and dates."""

import itertools
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dashboard.display import formatting
from dashboard.display.thresholds import roundest
from dashboard.errors import InputError
from dashboard.evaluation.cache import cached, cached_up_to
from dashboard.intake.column import Column
from dashboard.intake.loading import header_among
from dashboard.intake.predictions import Predictions
from dashboard.settings import Filter

BINS = 5
MOST_UNBINNED = 12
MOST_PERIODS = 14
MOST_GROUPS = 5000
"""Past this many values, the rarest are pooled."""
MOST_OFFERED = 1000
EMPTY, CROSS = "(empty)", " × "
_ID = re.compile(r"(?i:^|[\W_])(?i:id)$|[a-z]I[dD]$")
_FOLD = re.compile(r"(?<![a-z])(k?folds?|cv|resamples?|repeats?)(?![a-z])|折", re.IGNORECASE)
_PERIODS = (("D", 1), ("D", 7), ("M", 1), ("M", 3), *(("Y", years) for years in (1, 5, 10, 100, 1000)))

GroupingKind = Literal["values", "bins", "folds"]
Split = tuple[np.ndarray, list[tuple[str, Filter | None]]]
"""Each row's place in a list of names and filters."""


@dataclass(frozen=True, eq=False)
class Group:
    name: str
    rows: np.ndarray
    """Positions in the predictions."""
    size: float
    """How many rows they stand for."""
    filters: tuple[Filter, ...]
    """Together they keep just this group. The pool of rare values, which is not one group, has none."""


@dataclass(frozen=True, eq=False)
class Grouping:
    columns: tuple[str, ...]
    kind: GroupingKind
    groups: tuple[Group, ...]

    @property
    def column(self) -> str:
        return CROSS.join(self.columns)


def columns_of(predictions: Predictions) -> list[str]:
    """Every column that can split the rows, the likeliest first."""
    others = (name for name, each in predictions.table.columns.items() if each.kind not in ("empty", "list"))
    return list(dict.fromkeys([*predictions.slices, *others]))


def names_folds(column: str) -> bool:
    return bool(_FOLD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column)))


def has_no_order(column: str) -> bool:
    return names_folds(column) or bool(_ID.search(column))


@cached
def can_bin(predictions: Predictions, name: str) -> bool:
    """Whether the column has dates, or more numbers than can each be a group. An id has no order."""
    column = predictions.table.columns[name]
    if column.kind != "number" or has_no_order(name):
        return column.kind == "date"
    values = column.numbers().values
    return any(len(np.unique(some)) > MOST_UNBINNED for some in (values[:1000], values))


@cached_up_to(10)
def grouping(predictions: Predictions, name: str, binned: bool) -> Grouping:
    column, count = predictions.table.columns[name], predictions.count
    kind: GroupingKind
    if binned and can_bin(predictions, name):
        kind, (codes, named) = "bins", _in_bins(column, predictions)
    else:
        kind = "folds" if names_folds(name) else "values"
        codes, named = _by_value(column, predictions.rows, count, MOST_GROUPS)
    return Grouping(
        (name,), kind, _groups(codes, [(label, (kept,) if kept else ()) for label, kept in named], count)
    )


def _groups(
    codes: np.ndarray, named: Sequence[tuple[str, tuple[Filter, ...]]], count: np.ndarray | None
) -> tuple[Group, ...]:
    # Codes this small are sorted by counting, which is many times faster.
    order = np.argsort(codes.astype(np.int16), kind="stable").astype(np.int32)
    parts = np.split(order, np.cumsum(np.bincount(codes, minlength=len(named)))[:-1])
    sizes = np.bincount(codes, count, minlength=len(named)).tolist()
    return tuple(
        Group(label, rows, size, kept)
        for (label, kept), rows, size in zip(named, parts, sizes, strict=True)
        if size
    )


@cached_up_to(4)
def crossed(predictions: Predictions, first: Grouping, second: Grouping) -> Grouping:
    """A group for each pair of theirs that has rows."""
    if (pairs := len(first.groups) * len(second.groups)) > MOST_GROUPS:
        raise InputError(
            f"Crossing '{first.column}' with '{second.column}' makes {pairs:,} groups, and the limit is "
            f"{MOST_GROUPS:,}. Choose columns with fewer values."
        )
    codes = np.zeros(len(predictions), np.intp)
    for split, step in ((first, len(second.groups)), (second, 1)):
        for place, group in enumerate(split.groups):
            codes[group.rows] += place * step
    named = [
        (a.name + CROSS + b.name, a.filters and b.filters and a.filters + b.filters)
        for a, b in itertools.product(first.groups, second.groups)
    ]
    return Grouping(first.columns + second.columns, "values", _groups(codes, named, predictions.count))


def crossed_names(headers: Collection[str], text: str) -> tuple[str, ...]:
    """What `--by` names: a column, or two to cross."""
    parts = [text] if text in headers else re.split(r"\s*[,*×]\s*", text)
    if len(parts) > 2:
        raise InputError(f"'{text}' names {len(parts)} columns, and only two can be crossed (--by).")
    return tuple(dict.fromkeys(header_among(headers, part) for part in parts))


def columns_in(predictions: Predictions, text: str) -> tuple[str, ...]:
    columns = crossed_names(predictions.table.columns, text)
    of_runs = predictions.experiment.columns if predictions.experiment else ()
    for name in columns:
        if name not in columns_of(predictions) or (name in predictions.stacked_by and name not in of_runs):
            raise InputError(f"'{name}' cannot split the rows into groups. Choose another column (--by).")
    return columns


def _natural(name: str) -> tuple[int, float, list[str]]:
    """Numbers by size, then text with "fold 2" before "fold 10", then the empty cell."""
    try:
        if math.isfinite(number := float(name)):
            return 0, number, []
    except ValueError:
        pass
    return (
        1 + (not name),
        0,
        [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)],
    )


def _by_value(column: Column, rows: np.ndarray | slice, count: np.ndarray | None, most: int) -> Split:
    labels = column.labels()
    codes = labels.codes[rows] + 1
    names = ("", *labels.names)
    sizes = np.bincount(codes, count, minlength=len(names))
    present = np.flatnonzero(sizes)
    largest = present[np.argsort(-sizes[present], kind="stable")[:most]]
    kept = sorted(largest.tolist(), key=lambda code: _natural(names[code]))
    places = np.full(len(names), len(kept))
    places[kept] = np.arange(len(kept))
    named: list[tuple[str, Filter | None]] = [
        (names[code] or EMPTY, Filter(column.name, (names[code],))) for code in kept
    ]
    pooled = f"({formatting.counted(len(present) - len(kept), 'rarer value')})"
    return places[codes], [*named, (pooled, None)]


def _in_bins(column: Column, predictions: Predictions) -> Split:
    dated = column.kind == "date"
    values = (column.dates() if dated else column.numbers().values)[predictions.rows]
    known = ~np.isnan(values)
    count = None if predictions.count is None else predictions.count[known]
    codes = np.zeros(len(values), dtype=np.intp)
    named: list[tuple[str, Filter | None]] = []
    if known.any():
        split = _periods(column.name, values[known]) if dated else _ranges(column.name, values[known], count)
        codes[known], named = split
    codes[~known] = len(named)
    others = column.take(predictions.rows[~known]).labels()
    spellings = (*others.names, *[""] * bool((others.codes < 0).any()))
    label = f"(no {'date' if dated else 'number'})" if others.names else EMPTY
    return codes, [*named, (label, Filter(column.name, spellings))]


def bin_edges(values: np.ndarray, count: np.ndarray | None) -> list[float]:
    """Round numbers near the quantiles. Each starts a bin."""
    ordered = np.sort(values)
    # An edge may lie anywhere within a tenth of a bin of its quantile.
    shares = (np.arange(1, BINS)[:, None] + [-0.1, 0.1]) / BINS
    if count is None:
        places = (shares * len(values)).astype(int)
    else:
        reached = np.cumsum(count[np.argsort(values)])
        places = np.searchsorted(reached, shares * reached[-1])
    edges = set()
    for low, high in ordered[places].tolist():
        if high == ordered[0]:  # A value that fills a bin by itself, such as 0, must not swallow the rest.
            high = float(ordered[min(np.searchsorted(ordered, high, "right"), len(ordered) - 1)])
        if math.isfinite(high):
            edges.add(0.0 if low < 0 <= high else roundest(low, high))
    return sorted(edges)


def _ranges(column: str, values: np.ndarray, count: np.ndarray | None) -> Split:
    edges = bin_edges(values, count)
    codes = np.searchsorted(edges, values, "right")
    whole = bool((values == np.rint(values)).all())
    named: list[tuple[str, Filter | None]] = []
    for code, (start, stop) in enumerate(zip([None, *edges], [*edges, None], strict=True)):
        inside = values[codes == code]
        least, most = (float(inside.min()), float(inside.max())) if len(inside) else (0.0, 0.0)
        if whole or least == most or not edges:
            ends = [formatting.exact(least), formatting.exact(most)]
            named.append((" to ".join(dict.fromkeys(ends)), Filter(column, (), *ends)))
            continue
        low, under = (None if edge is None else formatting.exact(edge) for edge in (start, stop))
        label = f"{low} to under {under}" if low and under else f"under {under}" if under else f"{low} and up"
        # A filter includes both ends, so it stops at a short number that is under the next edge.
        high = None if stop is None else formatting.exact(-roundest(-stop, -most))
        named.append((label, Filter(column, (), low, high)))
    return codes, named


def _periods(column: str, dates: np.ndarray) -> Split:
    """Days, weeks from Monday, months, quarters or years: the shortest that makes few enough groups."""
    for unit, step in _PERIODS:
        shift = {("D", 7): 3, ("Y", step): 1970}.get((unit, step), 0)
        ends = np.array([dates.min(), dates.max()]).astype(f"M8[{unit}]").astype(np.int64)
        first, last = ((ends + shift) // step).tolist()
        if last - first < MOST_PERIODS:
            break
    starts = (np.arange(first, last + 1) * step - shift).astype(f"M8[{unit}]")
    codes = np.searchsorted(starts[1:].astype(dates.dtype), dates, "right")
    spans = [(str(start), str(start + step - 1)) for start in starts]
    return codes, [(_period_name(unit, step, span), Filter(column, (), *span)) for span in spans]


def _period_name(unit: str, step: int, span: Sequence[str]) -> str:
    if step == 1:
        return span[0]
    if unit == "M":
        return f"{span[1][:-3]} Q{int(span[1][-2:]) // 3}"
    return f"week of {span[0]}" if unit == "D" else " to ".join(span)


@cached
def values_of(predictions: Predictions, name: str) -> list[str]:
    """The commonest values of the whole file, so that a filter can be widened again. "" is an empty cell."""
    _, named = _by_value(predictions.table.columns[name], slice(None), None, MOST_OFFERED)
    return [kept.values[0] for _, kept in named if kept]


@cached
def range_of(predictions: Predictions, name: str) -> tuple[str, str] | None:
    """The first and last of the whole file's dates or numbers; None where values suit the column better."""
    column = predictions.table.columns[name]
    if not can_bin(predictions, name):
        return None
    values = column.dates() if column.kind == "date" else column.numbers().values
    if not len(values := values[~np.isnan(values)]):
        return None
    written = (lambda date: str(date.astype("M8[D]"))) if column.kind == "date" else formatting.exact
    return written(values.min()), written(values.max())
