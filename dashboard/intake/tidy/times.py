"""Normalising times: timestamps to local time, durations to seconds, and pandas periods to dates."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.findings import Finding, undo
from dashboard.intake.arrays import from_numpy, is_text, matches, sample_evenly, to_numpy
from dashboard.intake.column import Column
from dashboard.intake.dates import UTC_OFFSET
from dashboard.intake.table import DataTable
from dashboard.messages import Message, Names

_DURATION = r"-?\d+ days?,? \+?\d+:\d\d:\d\d(?:\.\d+)?|-?P(?:\d+D)?T(?:[\d.]+[HMS])+"
_ZONED = rf"\d{{4}}-\d\d-\d\d[ T][\d:.]+{UTC_OFFSET}"
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def with_times(table: DataTable, periods: Mapping[str, str], undone: Collection[str]) -> DataTable:
    """Normalise the table's time columns. `periods` gives the frequency of each pandas period column."""
    changed, zoned, durations, period_columns = {}, [], [], []
    for name, column in table.columns.items():
        cells = column.cells
        if name in periods and "periods" not in undone:
            changed[name] = _to_start_dates(cells, periods[name])
            period_columns.append(name)
        elif pa.types.is_duration(cells.type) or _all_match(cells, _DURATION):
            changed[name] = _as_stored(cells) if "durations" in undone else _to_seconds(cells)
            if "durations" not in undone:
                durations.append(name)
        elif getattr(cells.type, "tz", None) not in (None, "UTC") or _all_match(cells, _ZONED):
            changed[name] = _to_utc(cells) if "time-zones" in undone else _to_local_time(cells)
            if "time-zones" not in undone and not _all_match(cells, r".*(?:Z|\+00:?00)"):
                zoned.append(name)
    notes = []
    if zoned:
        text = Message(
            "The timestamps in {columns} were read in local time, not UTC.", columns=Names.columns(zoned)
        )
        notes.append(Finding.note("time-zones", text, undo("time-zones", "Use UTC")))
    if durations:
        text = Message(
            "The durations in {columns} were converted to seconds.", columns=Names.columns(durations)
        )
        notes.append(Finding.note("durations", text, undo("durations", "Keep durations as stored")))
    if period_columns:
        text = Message(
            "The periods in {columns} were converted to their start dates.",
            columns=Names.columns(period_columns),
        )
        notes.append(Finding.note("periods", text, undo("periods", "Keep periods as numbers")))
    table = table.with_columns(Column(name, cells) for name, cells in changed.items())
    return replace(table, findings=(*table.findings, *notes))


def _all_match(cells: pa.Array, pattern: str) -> bool:
    first = cells[:50].drop_null()[:5].to_pylist() if is_text(cells) else []
    if not any(re.fullmatch(pattern, text) for text in first):
        return False
    return bool(matches(sample_evenly(cells, 200), f"{pattern}|NaT").all())


def _as_stored(cells: pa.Array) -> pa.Array:
    return cells if is_text(cells) else cells.cast(pa.int64())


def _to_seconds(cells: pa.Array) -> pa.Array:
    if is_text(cells):
        import pandas as pd

        return pa.array(pd.to_timedelta(cells.to_pandas(), errors="coerce").dt.total_seconds())
    return from_numpy(
        to_numpy(cells.cast(pa.int64())) / _PER_SECOND[cells.type.unit], to_numpy(cells.is_valid())
    )


def _to_local_time(cells: pa.Array) -> pa.Array:
    """Convert timestamps to local time. Text is unchanged, because `Column.dates` ignores UTC offsets."""
    return cells if is_text(cells) else pc.local_timestamp(cells)


def _to_utc(cells: pa.Array) -> pa.Array:
    import pandas as pd

    return pa.array(pd.to_datetime(cells.to_pandas(), utc=True, errors="coerce").dt.tz_localize(None))


def _to_start_dates(cells: pa.Array, frequency: str) -> pa.Array:
    import pandas as pd

    ordinals = to_numpy(cells, np.iinfo(np.int64).min)
    return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())
