"""Filters and groups for an engine. Each needs a column with few values, which the counts then keep."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import reduce
from itertools import pairwise
from operator import and_, or_

import narwhals.stable.v2 as nw
import numpy as np

from breakeven.aliases import alias, column, fetched, schema_of
from breakeven.arrays import as_file
from breakeven.counting import FINENESS, MOST_LINES, Grid, as_number, lines_of
from breakeven.times import has_dates, time_literal, with_plain_times
from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation.groups import MOST_PERIODS, MOST_UNBINNED, bin_edges, crossed_names, has_no_order
from dashboard.intake.loading import header_among
from dashboard.intake.reading import read_files
from dashboard.intake.roles.survey import columns_of
from dashboard.intake.subsets import rows_passing
from dashboard.settings import Filter, Reading, Settings


def sliced(table: nw.LazyFrame, settings: Settings) -> tuple[nw.LazyFrame, Settings, list[str]]:
    """The table with those columns, the settings that use them, and their names."""
    headers, scores = [*schema_of(table)], settings.roles.scores or ()
    grouped = sorted({name for text in settings.by for name in crossed_names(headers, text)})
    if taken := set(grouped).intersection(scores):
        raise InputError(f"'{taken.pop()}' holds scores, which an engine cannot group by as well (--by).")
    given = [
        replace(kept, column=header_among(headers, kept.column))
        for kept in (*settings.filters, settings.tune_on)
        if kept
    ]
    for name in dict.fromkeys([*grouped, *(kept.column for kept in given)]):
        table = with_plain_times(table, name, settings.reading.undone)

    filters = []
    for kept in given:
        binned = schema_of(table)[kept.column].is_numeric() and kept.column in (*grouped, *scores)
        if kept.values and not binned and not has_dates(table, kept.column):
            filters.append(kept)
            continue
        flag = nw.when(_passes(table, kept)).then(nw.lit("true")).otherwise(nw.lit("false"))
        table = table.with_columns(flag.alias(alias(str(kept))))
        filters.append(Filter(str(kept), ("true",)))
    count = len(settings.filters)
    settings = replace(settings, filters=tuple(filters[:count]), tune_on=settings.tune_on and filters[-1])

    for name in grouped:
        if name in columns_of(settings.roles) or has_no_order(name):
            continue
        if has_dates(table, name):
            table = table.with_columns(_days(table, name, settings).alias(alias(name)))
        elif schema_of(table)[name].is_numeric():
            own = [kept for kept in given[:count] if kept.column == name]
            table = table.with_columns(_ranges(table, name, own).alias(alias(name)))
    return table, settings, [*dict.fromkeys([*grouped, *(kept.column for kept in filters)])]


def _passes(table: nw.LazyFrame, kept: Filter) -> nw.Expr:
    name, dated = kept.column, has_dates(table, kept.column)
    if not dated and not schema_of(table)[name].is_numeric():
        raise InputError(f"'{name}' holds text, so it has no range. Cast it in the engine first.")
    missing = (column(name) if dated else as_number(table, name)).is_null()

    def beyond(bound: str, *, is_low: bool) -> nw.Expr:
        try:
            return (_time_beyond if dated else _number_beyond)(table, name, bound, is_low=is_low)
        except ValueError:
            form = "a date such as 2025-03-31" if dated else "a number"
            raise InputError(f"The filter on '{name}' cannot use '{bound}'. Give {form}.") from None

    def within(low: str | None, high: str | None) -> nw.Expr:
        ends = (beyond(bound, is_low=is_low) for bound, is_low in ((low, True), (high, False)) if bound)
        return reduce(and_, ends, ~missing)

    matches = [within(value, value) if value else missing for value in kept.values]
    return reduce(or_, matches) if matches else within(kept.low, kept.high)


def _time_beyond(table: nw.LazyFrame, name: str, bound: str, *, is_low: bool) -> nw.Expr:
    # A last day includes its afternoon.
    moment = (np.datetime64(bound.strip()) + (not is_low)).astype("M8[us]").astype(datetime)
    limit = time_literal(table, moment)
    return column(name) >= limit if is_low else column(name) < limit


def _number_beyond(table: nw.LazyFrame, name: str, bound: str, *, is_low: bool) -> nw.Expr:
    limit: float | Decimal = float(bound)
    values, dtype = as_number(table, name), schema_of(table)[name]
    # From 2^53, a float cannot tell neighbouring ids apart. No engine has a decimal of over 38 digits.
    if not dtype.is_float() and 2**53 <= abs(float(bound)) < 1e38:
        values, limit = column(name), Decimal(bound)
        if dtype.is_integer():
            limit = math.ceil(limit) if is_low else math.floor(limit)
            limit = limit if abs(limit) < 2**63 else Decimal(limit)
    return values >= nw.lit(limit) if is_low else values <= nw.lit(limit)


def _days(table: nw.LazyFrame, name: str, settings: Settings) -> nw.Expr:
    """Return each row's day or, over a long span, one day that stands for its month."""
    day, span = column(name).dt.date(), _reported_span(table, name, settings)
    if not span or span[1] - span[0] < timedelta(weeks=MOST_PERIODS):
        return day
    # The first and last day choose the length of the periods, so they stand for their months.
    (first, last), month = span, column(name).dt.truncate("1mo").dt.date()
    later = nw.when(month >= last.replace(day=1)).then(nw.lit(last)).otherwise(month)
    return nw.when(month <= first).then(nw.lit(first)).otherwise(later)


def _reported_span(table: nw.LazyFrame, name: str, settings: Settings) -> tuple[date, date] | None:
    """Return the first and last day of the rows that are scored, if there are any."""
    tune_on = [settings.tune_on] if settings.tune_on else []
    outputs = (*(settings.roles.scores or ()), *(settings.roles.predicted or ()))
    needed = [*(settings.roles.truth or ()), *(outputs if len(outputs) == 1 else ())]
    present = (
        ~(as_number(table, header) if schema_of(table)[header].is_float() else column(header)).is_null()
        for header in needed
    )
    keys = {alias(kept.column) for kept in (*settings.filters, *tune_on)}
    ends = {"first": nw.col("day").min(), "last": nw.col("day").max()}
    days = table.filter(*present).select(*keys, day=column(name).dt.date())
    spans = fetched((days.group_by(*keys).agg(**ends) if keys else days.select(**ends)).head(MOST_LINES))
    if keys and len(spans):
        # Intake says which values a filter means, as it will for the counts.
        values = read_files([as_file("table", spans)], Reading())
        rows = np.arange(len(spans))
        kept = rows_passing(values, rows, settings.filters)
        spans = spans.filter(kept & ~rows_passing(values, rows, tune_on) if tune_on else kept)
    found = [value for values in spans.columns[-2:] for value in values.drop_null().to_pylist()]
    return (min(found), max(found)) if found else None


def _ranges(table: nw.LazyFrame, name: str, filters: Sequence[Filter]) -> nw.Expr:
    """Return the numbers that the column's own filters keep or, if they are many, the range of each."""
    value = as_number(table, name)
    passes = reduce(and_, (_passes(table, kept) for kept in filters), ~value.is_null())
    numbers = table.filter(passes).select(x=value).filter(nw.col("x").is_finite())
    grid = Grid.of(numbers, "x")
    lines = lines_of(numbers, [], [grid], FINENESS[0])
    if len(lines) <= MOST_UNBINNED:
        return nw.when(passes).then(column(name))
    edges = bin_edges(grid.cells(lines)["lower"], lines["rows"].to_numpy())
    least = min(np.floor(grid.low), *edges)
    ranges: nw.Expr = nw.when(value >= edges[-1]).then(nw.lit(f"{formatting.exact(edges[-1])} and up"))
    for low, high in pairwise([least, *edges]):
        label = f"{formatting.exact(low)} to under {formatting.exact(high)}"
        ranges = nw.when((value >= low) & (value < high)).then(nw.lit(label)).otherwise(ranges)
    return ranges
