"""Filters and groups for an engine. Each needs a column with few values, which the counts then keep."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import reduce
from itertools import pairwise
from operator import and_, or_

import narwhals.stable.v2 as nw
import numpy as np

from breakeven.aliases import alias, column, fetched, schema_of
from breakeven.counting import FINENESS, Grid, as_number, lines_of
from dashboard.display import formatting
from dashboard.errors import InputError
from dashboard.evaluation.groups import MOST_PERIODS, MOST_UNBINNED, bin_edges, crossed_names, has_no_order
from dashboard.intake.loading import header_among
from dashboard.intake.roles.survey import columns_of
from dashboard.settings import Filter, Settings


def sliced(table: nw.LazyFrame, settings: Settings) -> tuple[nw.LazyFrame, Settings, list[str]]:
    """The table with those columns, the settings that use them, and their names."""
    schema, columns = schema_of(table), dict[str, nw.Expr]()
    grouped = {name for text in settings.by for name in crossed_names(schema, text)}
    if taken := grouped.intersection(settings.roles.scores or ()):
        raise InputError(f"'{taken.pop()}' holds scores, which an engine cannot group by as well (--by).")
    for name in sorted(grouped):
        own = [each for each in settings.filters if header_among(schema, each.column) == name]
        columns[name] = column(name) if name in columns_of(settings.roles) else _groups(table, name, own)

    def on_few_values(kept: Filter) -> Filter:
        kept = replace(kept, column=header_among(schema, kept.column))
        kind = schema[kept.column]
        binned = kind.is_numeric() and (
            kept.column in grouped or kept.column in (settings.roles.scores or ())
        )
        if kept.values and not binned and not kind.is_temporal():
            columns.setdefault(kept.column, column(kept.column))
            return kept
        columns[name := str(kept)] = (
            nw.when(_passes(table, kept)).then(nw.lit("true")).otherwise(nw.lit("false"))
        )
        return Filter(name, ("true",))

    filters, tune_on = tuple(map(on_few_values, settings.filters)), settings.tune_on
    settings = replace(settings, filters=filters, tune_on=tune_on and on_few_values(tune_on))
    named = [values.alias(alias(name)) for name, values in columns.items()]
    return table.with_columns(*named) if columns else table, settings, [*columns]


def _moments(name: str, table: nw.LazyFrame) -> nw.Expr:
    """By the clock on the wall, where they have a time zone."""
    zoned = getattr(schema_of(table)[name], "time_zone", None)
    return column(name).dt.replace_time_zone(None) if zoned else column(name).cast(nw.Datetime("us"))


def _passes(table: nw.LazyFrame, kept: Filter) -> nw.Expr:
    dated = schema_of(table)[kept.column].is_temporal()
    if not dated and not schema_of(table)[kept.column].is_numeric():
        raise InputError(f"'{kept.column}' holds text, so it has no range. Cast it in the engine first.")
    values = _moments(kept.column, table) if dated else as_number(table, kept.column)

    def beyond(bound: str, *, is_low: bool) -> nw.Expr:
        try:
            if not dated:
                return values >= float(bound) if is_low else values <= float(bound)
            # A last day includes its afternoon.
            moment = (np.datetime64(bound.strip()) + (not is_low)).astype("M8[us]").astype(datetime)
        except ValueError:
            form = "a date such as 2025-03-31" if dated else "a number"
            raise InputError(f"The filter on '{kept.column}' cannot use '{bound}'. Give {form}.") from None
        return values >= moment if is_low else values < moment

    def within(low: str | None, high: str | None) -> nw.Expr:
        ends = (beyond(bound, is_low=is_low) for bound, is_low in ((low, True), (high, False)) if bound)
        return reduce(and_, ends, ~values.is_null())

    each_value = [within(each, each) if each else values.is_null() for each in kept.values]
    return reduce(or_, each_value) if each_value else within(kept.low, kept.high)


def _groups(table: nw.LazyFrame, name: str, filters: Sequence[Filter]) -> nw.Expr:
    """Dates by the day or the month, and many numbers in ranges, to suit what the column's filters keep."""
    kind = schema_of(table)[name]
    if not (kind.is_temporal() or kind.is_numeric()) or has_no_order(name):
        return column(name)
    kept = reduce(
        nw.LazyFrame.filter, (_passes(table, replace(each, column=name)) for each in filters), table
    )
    if kind.is_temporal():
        moments = _moments(name, table)
        first, last = fetched(kept.select(a=moments.min(), b=moments.max())).to_pylist()[0].values()
        short = first is None or last - first < timedelta(weeks=MOST_PERIODS)
        return moments.dt.truncate("1d" if short else "1mo").dt.date()
    numbers = kept.select(x=as_number(table, name)).filter(nw.col("x").is_finite())
    grid = Grid.of(numbers, "x")
    lines = lines_of(numbers, [], [grid], FINENESS[0])
    if len(lines) <= MOST_UNBINNED and (len(lines) < 2 or not filters):
        return column(name)
    edges = bin_edges(grid.cells(lines)["lower"], lines["rows"].to_numpy())
    value, least = as_number(table, name), min(np.floor(grid.low), *edges)
    ranges: nw.Expr = nw.when(value >= edges[-1]).then(nw.lit(f"{formatting.exact(edges[-1])} and up"))
    for low, high in pairwise([least, *edges]):
        label = f"{formatting.exact(low)} to under {formatting.exact(high)}"
        ranges = nw.when((value >= low) & (value < high)).then(nw.lit(label)).otherwise(ranges)
    return ranges
