"""An engine's times and durations, read as `dashboard.intake.tidy.times` reads those of a file."""

from collections.abc import Collection
from datetime import datetime

import narwhals.stable.v2 as nw

from breakeven.aliases import alias, column, schema_of

_PER_SECOND = {"s": 10**0, "ms": 10**3, "us": 10**6, "ns": 10**9}


def has_dates(table: nw.LazyFrame, name: str) -> bool:
    return isinstance(schema_of(table)[name], nw.Date | nw.Datetime)


def with_plain_times(table: nw.LazyFrame, name: str, undone: Collection[str]) -> nw.LazyFrame:
    """Turn a column of durations into seconds, or one of dates into times without a zone."""
    dtype, values = schema_of(table)[name], column(name)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        if "time-zones" in undone:
            return _in_utc(table, name)
        return table.with_columns(values.dt.replace_time_zone(None).cast(nw.Datetime("us")))
    if has_dates(table, name):
        return table.with_columns(values.cast(nw.Datetime("us")))
    if (ticks := _as_ticks(table, name)) is None:
        return table
    if "durations" in undone:
        return ticks
    # The divisor is a column, because Polars divides by a constant through its reciprocal, inexactly.
    per_second = values.clip(0, 0) + _PER_SECOND[getattr(dtype, "time_unit", "us")]
    return ticks.with_columns(values.cast(nw.Float64) / per_second)


def time_literal(table: nw.LazyFrame, moment: datetime) -> nw.Expr:
    """Return a time without a zone. PySpark would read a `datetime` in the zone of this computer."""
    if table.implementation.is_spark_like():
        return nw.lit(moment.isoformat()).cast(nw.Datetime("us"))
    return nw.lit(moment)


def _in_utc(table: nw.LazyFrame, name: str) -> nw.LazyFrame:
    if table.implementation.is_polars():
        utc = column(name).dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return table.with_columns(utc.cast(nw.Datetime("us")))
    if table.implementation.is_duckdb():
        return _with_sql(table, name, "timezone('UTC', {})")
    return _with_sql(table, name, "convert_timezone('UTC', CAST({} AS TIMESTAMP_NTZ))")


def _as_ticks(table: nw.LazyFrame, name: str) -> nw.LazyFrame | None:
    """Turn durations into whole numbers of their unit, or return None for a column of another type."""
    if table.implementation.is_spark_like():  # Narwhals does not know Spark's intervals.
        if table.to_native().schema[alias(name)].dataType.typeName() != "daytimeinterval":
            return None
        seconds = "CAST(CAST({} AS INTERVAL DAY TO SECOND) AS DECIMAL(25, 6))"
        return _with_sql(table, name, f"CAST({seconds} * 1000000 AS BIGINT)")
    if not isinstance(schema_of(table)[name], nw.Duration):
        return None
    if table.implementation.is_duckdb():
        return _with_sql(table, name, "epoch_us({})")
    return table.with_columns(column(name).cast(nw.Int64))


def _with_sql(table: nw.LazyFrame, name: str, template: str) -> nw.LazyFrame:
    """Replace a column of a DuckDB or Spark table with an SQL expression of it."""
    native, replaced = table.to_native(), alias(name)
    selected = [
        f"{template.format(other)} AS {other}" if other == replaced else other for other in native.columns
    ]
    if table.implementation.is_duckdb():
        return nw.from_native(native.project(", ".join(selected)))
    return nw.from_native(native.selectExpr(*selected))
