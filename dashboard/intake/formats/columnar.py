"""Parquet and Arrow (Feather) files."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from dashboard.errors import InputError
from dashboard.intake.formats.typed import from_arrow
from dashboard.intake.refusals import check_shape, check_unpacked, damaged, header_only
from dashboard.intake.table import DataTable

# Arrow reports a broken file in all of these ways.
_FAULTS = (pa.ArrowException, OSError, ValueError, IndexError, KeyError, OverflowError)


def read_parquet(source: pa.NativeFile, advance: Callable[[float], None]) -> DataTable:
    try:
        return from_arrow(_parquet_columns(source, advance))
    except InputError:
        raise
    except _FAULTS as error:
        raise damaged("Parquet file") from error


def _parquet_columns(source: pa.NativeFile, advance: Callable[[float], None]) -> Iterator[tuple[str, Any]]:
    """One column at a time, so that the peak of memory is little more than the table itself."""
    from pyarrow import parquet

    file = parquet.ParquetFile(source)
    about = file.metadata
    if not about.num_rows or not about.num_row_groups:
        raise header_only()
    check_shape(about.num_rows, about.num_columns)
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    check_unpacked(sum(group.total_byte_size for group in groups))
    # Text that takes under a few bytes a row is a handful of classes: keep it as codes.
    chunks = [groups[0].column(at) for at in range(about.num_columns)]
    classes = {
        chunk.path_in_schema for chunk in chunks if chunk.total_uncompressed_size < 3 * chunk.num_values
    }
    fields = file.schema_arrow
    coded = [
        field.name
        for field in fields
        if field.name in classes and field.type in (pa.string(), pa.large_string())
    ]
    file = parquet.ParquetFile(source, metadata=about, read_dictionary=coded, pre_buffer=False)
    for at, name in enumerate(fields.names):
        advance(at / len(fields))
        cells = file.reader.read_column(at)
        if len(cells) != about.num_rows:
            raise damaged("Parquet file")
        cells.validate(full=True)
        yield name, cells


def read_arrow(source: pa.NativeFile) -> DataTable:
    try:
        read = pa.ipc.open_file(source).read_all()
        read.validate(full=True)
        check_unpacked(read.nbytes)
        return from_arrow(zip(read.column_names, read.columns, strict=True))
    except InputError:
        raise
    except _FAULTS as error:
        raise damaged("Arrow file") from error
