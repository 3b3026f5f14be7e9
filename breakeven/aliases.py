"""Safe column names for an engine's table.

Spark parses dots and backticks in a name and ignores its case, and Polars and DuckDB expand `*`. So the table
is renamed once with `aliased`, queries name its columns with `column` or `alias`, and `fetched` restores the
headers.
"""

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
from narwhals.dtypes import DType

from dashboard.intake.headers import unique_name

_PREFIX = "header_"


def alias(header: str) -> str:
    return _PREFIX + header.encode().hex()


def _header(name: str) -> str:
    return bytes.fromhex(name.removeprefix(_PREFIX)).decode() if name.startswith(_PREFIX) else name


def aliased(table: nw.LazyFrame) -> nw.LazyFrame:
    """Rename every column to its alias."""
    if not table.implementation.is_spark_like():
        return table.rename({header: alias(header) for header in table.collect_schema()})
    # Only a rename by position keeps Spark from parsing the old names. A join may have left one twice.
    native, headers = table.to_native(), dict[str, None]()
    for header in native.columns:
        headers[unique_name(header, headers)] = None
    return nw.from_native(native.toDF(*map(alias, headers)))


def column(*headers: str) -> nw.Expr:
    """Select columns of an aliased table by their headers."""
    return nw.col(*map(alias, headers))


def schema_of(table: nw.LazyFrame) -> dict[str, DType]:
    """Return the type of each column of an aliased table, by its header."""
    return {_header(name): dtype for name, dtype in table.collect_schema().items()}


def fetched(table: nw.LazyFrame) -> pa.Table:
    """Run the query, and return its rows under their original headers."""
    rows = table.collect(backend="pyarrow").to_native()
    return pa.table([*map(_with_durations, rows.columns)], [*map(_header, rows.column_names)])


def _with_durations(cells: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Convert DuckDB's intervals of months, days and nanoseconds. Its month has 30 days."""
    if cells.type != pa.month_day_nano_interval():
        return cells
    whole = cells.combine_chunks()
    parts = np.frombuffer(whole.buffers()[1], "i4,i4,i8", len(whole), whole.offset * 16)
    days = parts["f0"].astype(np.int64) * 30 + parts["f1"]
    microseconds = days * 86_400_000_000 + parts["f2"] // 1000
    return pa.array(microseconds, pa.duration("us"), mask=np.asarray(whole.is_null()))
