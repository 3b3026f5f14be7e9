"""Times as their writer meant them: a day in its own zone, a duration in seconds, a period as a date."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.findings import Finding, undo
from dashboard.intake.arrays import from_numpy, is_text, matches, spread, to_numpy
from dashboard.intake.column import Column
from dashboard.intake.dates import OFFSET
from dashboard.intake.table import DataTable
from dashboard.phrases import quoted

_DURATION = r"-?\d+ days?,? \+?\d+:\d\d:\d\d(?:\.\d+)?|-?P(?:\d+D)?T(?:[\d.]+[HMS])+"
_ZONED = rf"\d{{4}}-\d\d-\d\d[ T][\d:.]+{OFFSET}"
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def with_times(table: DataTable, periods: Mapping[str, str], undone: Collection[str]) -> DataTable:
    """`periods` has the frequency of each column that counts them."""
    changed, zoned, lengths, spans = {}, [], [], []
    for name, column in table.columns.items():
        cells = column.cells
        if name in periods and "periods" not in undone:
            changed[name] = _first_days(cells, periods[name])
            spans.append(name)
        elif pa.types.is_duration(cells.type) or _all_like(cells, _DURATION):
            changed[name] = _as_stored(cells) if "durations" in undone else _seconds(cells)
            lengths += [name] * ("durations" not in undone)
        elif getattr(cells.type, "tz", None) not in (None, "UTC") or _all_like(cells, _ZONED):
            changed[name] = _in_utc(cells) if "time-zones" in undone else _local(cells)
            zoned += [name] * ("time-zones" not in undone and not _all_like(cells, r".*(?:Z|\+00:?00)"))
    notes = []
    if zoned:
        text = f"The times in {quoted(zoned)} belong to the day of their own time zone."
        notes.append(Finding.note("time-zones", text, undo("time-zones", "Use UTC")))
    if lengths:
        text = f"The durations in {quoted(lengths)} were read as seconds."
        notes.append(Finding.note("durations", text, undo("durations", "Keep durations as stored")))
    if spans:
        text = f"The periods in {quoted(spans)} were read as dates, each as its first day."
        notes.append(Finding.note("periods", text, undo("periods", "Keep periods as numbers")))
    table = table.with_columns(Column(name, cells) for name, cells in changed.items())
    return replace(table, findings=(*table.findings, *notes))


def _all_like(cells: pa.Array, pattern: str) -> bool:
    first = cells[:50].drop_null()[:5].to_pylist() if is_text(cells) else []
    if not any(re.fullmatch(pattern, text) for text in first):
        return False
    return bool(matches(spread(cells, 200), f"{pattern}|NaT").all())


def _as_stored(cells: pa.Array) -> pa.Array:
    return cells if is_text(cells) else cells.cast(pa.int64())


def _seconds(cells: pa.Array) -> pa.Array:
    if is_text(cells):
        import pandas as pd

        return pa.array(pd.to_timedelta(cells.to_pandas(), errors="coerce").dt.total_seconds())
    return from_numpy(
        to_numpy(cells.cast(pa.int64())) / _PER_SECOND[cells.type.unit], to_numpy(cells.is_valid())
    )


def _local(cells: pa.Array) -> pa.Array:
    """Text keeps its offsets, which `Column.dates` passes over."""
    return cells if is_text(cells) else pc.local_timestamp(cells)


def _in_utc(cells: pa.Array) -> pa.Array:
    import pandas as pd

    return pa.array(pd.to_datetime(cells.to_pandas(), utc=True, errors="coerce").dt.tz_localize(None))


def _first_days(cells: pa.Array, frequency: str) -> pa.Array:
    import pandas as pd

    ordinals = to_numpy(cells, np.iinfo(np.int64).min)
    return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())
