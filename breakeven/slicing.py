"""Filters and groups in an engine. Each becomes a column with few values, which the aggregate keeps."""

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
from breakeven.counting import FINENESS, MAX_LINES, Grid, as_number, lines_of
from breakeven.times import has_dates, time_literal, with_plain_times
from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation.groups import (
    MAX_PERIODS,
    MAX_UNBINNED_VALUES,
    bin_edges,
    is_fold_or_id_column,
    parse_by_option,
)
from dashboard.intake import output_columns
from dashboard.intake.loading import resolve_header
from dashboard.intake.reading import read_files
from dashboard.intake.roles.profiles import assigned_columns
from dashboard.intake.subsets import table_filter_mask
from dashboard.messages import Message, Names
from dashboard.settings import Filter, Reading, Settings


def sliced(table: nw.LazyFrame, settings: Settings) -> tuple[nw.LazyFrame, Settings, list[str]]:
    """Return the table with those columns, the settings that use them, and their names."""
    headers, scores = [*schema_of(table)], settings.roles.scores or ()
    grouped = sorted({name for text in settings.by for name in parse_by_option(headers, text)})
    if taken := set(grouped).intersection(scores):
        cause = Message(
            "An engine cannot group by {column}, which holds scores.", column=Names.columns(taken)
        )
        raise InputError(cause, "Choose another column.", "--by")
    given = [
        replace(condition, column=resolve_header(headers, condition.column))
        for condition in (*settings.filters, settings.tune_on)
        if condition
    ]
    for name in dict.fromkeys([*grouped, *(condition.column for condition in given)]):
        table = with_plain_times(table, name, settings.reading.undone)

    filters = []
    for condition in given:
        binned = schema_of(table)[condition.column].is_numeric() and condition.column in (*grouped, *scores)
        if condition.values and not binned and not has_dates(table, condition.column):
            filters.append(condition)
            continue
        flag = nw.when(_passes(table, condition)).then(nw.lit("true")).otherwise(nw.lit("false"))
        table = table.with_columns(flag.alias(alias(str(condition))))
        filters.append(Filter(str(condition), ("true",)))
    count = len(settings.filters)
    settings = replace(settings, filters=tuple(filters[:count]), tune_on=settings.tune_on and filters[-1])

    for name in grouped:
        if name in assigned_columns(settings.roles) or is_fold_or_id_column(name):
            continue
        if has_dates(table, name):
            table = table.with_columns(_days(table, name, settings).alias(alias(name)))
        elif schema_of(table)[name].is_numeric():
            column_filters = [condition for condition in given[:count] if condition.column == name]
            table = table.with_columns(_ranges(table, name, column_filters).alias(alias(name)))
    return table, settings, [*dict.fromkeys([*grouped, *(condition.column for condition in filters)])]


def _passes(table: nw.LazyFrame, condition: Filter) -> nw.Expr:
    name, dated = condition.column, has_dates(table, condition.column)
    if not dated and not schema_of(table)[name].is_numeric():
        cause = Message("Column {column} holds text, so it has no range.", column=Names.columns(name))
        raise InputError(cause, "Cast it in the engine first.")
    missing = (column(name) if dated else as_number(table, name)).is_null()

    def beyond(bound: str, *, is_low: bool) -> nw.Expr:
        try:
            return (_time_beyond if dated else _number_beyond)(table, name, bound, is_low=is_low)
        except ValueError:
            cause = Message(
                "The filter on {column} cannot use '{bound}'.", column=Names.columns(name), bound=bound
            )
            raise InputError(
                cause, "Give a date such as 2025-03-31." if dated else "Give a number."
            ) from None

    def within(low: str | None, high: str | None) -> nw.Expr:
        ends = (beyond(bound, is_low=is_low) for bound, is_low in ((low, True), (high, False)) if bound)
        return reduce(and_, ends, ~missing)

    matches = [within(value, value) if value else missing for value in condition.values]
    return reduce(or_, matches) if matches else within(condition.low, condition.high)


def _time_beyond(table: nw.LazyFrame, name: str, bound: str, *, is_low: bool) -> nw.Expr:
    # The upper bound includes the whole of its day.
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
    day, span = column(name).dt.date(), _scored_span(table, name, settings)
    if not span or span[1] - span[0] < timedelta(weeks=MAX_PERIODS):
        return day
    # The first and last day choose the length of the periods, so they stand for their months.
    (first, last), month = span, column(name).dt.truncate("1mo").dt.date()
    later = nw.when(month >= last.replace(day=1)).then(nw.lit(last)).otherwise(month)
    return nw.when(month <= first).then(nw.lit(first)).otherwise(later)


def _scored_span(table: nw.LazyFrame, name: str, settings: Settings) -> tuple[date, date] | None:
    """Return the first and last day of the rows that are scored, if there are any."""
    tune_on = [settings.tune_on] if settings.tune_on else []
    outputs = output_columns(settings.roles)
    needed = [*(settings.roles.truth or ()), *(outputs if len(outputs) == 1 else ())]
    present = (
        ~(as_number(table, header) if schema_of(table)[header].is_float() else column(header)).is_null()
        for header in needed
    )
    keys = {alias(condition.column) for condition in (*settings.filters, *tune_on)}
    ends = {"first": nw.col("day").min(), "last": nw.col("day").max()}
    days = table.filter(*present).select(*keys, day=column(name).dt.date())
    spans = fetched((days.group_by(*keys).agg(**ends) if keys else days.select(**ends)).head(MAX_LINES))
    if keys and len(spans):
        # Intake says which values a filter means, as it will for the counts.
        values = read_files([as_file("table", spans)], Reading())
        rows = np.arange(len(spans))
        passing = table_filter_mask(values, rows, settings.filters)
        spans = spans.filter(passing & ~table_filter_mask(values, rows, tune_on) if tune_on else passing)
    dates = [value for values in spans.columns[-2:] for value in values.drop_null().to_pylist()]
    return (min(dates), max(dates)) if dates else None


def _ranges(table: nw.LazyFrame, name: str, filters: Sequence[Filter]) -> nw.Expr:
    """Return the numbers that the column's own filters keep or, if they are many, the range of each."""
    value = as_number(table, name)
    passes = reduce(and_, (_passes(table, condition) for condition in filters), ~value.is_null())
    numbers = table.filter(passes).select(x=value).filter(nw.col("x").is_finite())
    grid = Grid.of(numbers, "x")
    lines = lines_of(numbers, [], [grid], FINENESS[0])
    if len(lines) <= MAX_UNBINNED_VALUES:
        return nw.when(passes).then(column(name))
    edges = bin_edges(grid.cells(lines)["lower"], lines["rows"].to_numpy())
    lowest = min(np.floor(grid.low), *edges)
    ranges: nw.Expr = nw.when(value >= edges[-1]).then(nw.lit(f"{formatting.exact(edges[-1])} and up"))
    for low, high in pairwise([lowest, *edges]):
        label = f"{formatting.exact(low)} to under {formatting.exact(high)}"
        ranges = nw.when((value >= low) & (value < high)).then(nw.lit(label)).otherwise(ranges)
    return ranges
