"""Readers for Parquet, Arrow (Feather) and ORC files."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from dashboard.intake.formats.content import ReportProgress, TypedColumns
from dashboard.intake.formats.typed import from_arrow
from dashboard.intake.read_errors import (
    check_shape,
    check_uncompressed_size,
    header_only_error,
    report_corrupt,
)


def read_parquet(source: pa.NativeFile, report_progress: ReportProgress) -> TypedColumns:
    """Read one column at a time, so that peak memory is little more than the size of the table."""
    from pyarrow import parquet

    with report_corrupt("Parquet file"):
        file = parquet.ParquetFile(source)
        metadata, schema = file.metadata, file.schema_arrow
        if not metadata.num_rows or not metadata.num_row_groups:
            raise header_only_error()
        check_shape(metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        check_uncompressed_size(sum(group.total_byte_size for group in groups))
        # Text that takes only a few bytes per row is categorical, so keep it dictionary-encoded.
        chunks = map(groups[0].column, range(metadata.num_columns))
        small = {
            chunk.path_in_schema for chunk in chunks if chunk.total_uncompressed_size < 3 * chunk.num_values
        }
        categorical = [
            field.name
            for field in schema
            if field.name in small and field.type in (pa.string(), pa.large_string())
        ]
        file = parquet.ParquetFile(source, metadata=metadata, read_dictionary=categorical, pre_buffer=False)

        def columns() -> Iterator[pa.ChunkedArray]:
            for index in range(len(schema)):
                report_progress(index / len(schema))
                yield file.reader.read_column(index)

        return _validated_columns(schema, columns(), metadata.num_rows)


def read_arrow(data: bytes) -> TypedColumns:
    """Read an Arrow IPC file, or an IPC stream as saved by Hugging Face datasets."""
    with report_corrupt("Arrow file"):
        table = (pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream)(data).read_all()
        check_uncompressed_size(table.get_total_buffer_size())
        return _validated_columns(table.schema, table.columns, table.num_rows)


def read_orc(data: bytes) -> TypedColumns:
    from pyarrow import orc

    with report_corrupt("ORC file"):
        file = orc.ORCFile(pa.BufferReader(data))
        check_shape(file.nrows, len(file.schema))
        return _validated_columns(file.schema, file.read().columns, file.nrows)


def _validated_columns(schema: pa.Schema, columns: Iterable[pa.ChunkedArray], rows: int) -> TypedColumns:
    def checked(cells: pa.ChunkedArray) -> pa.ChunkedArray:
        cells.validate(full=True)
        if len(cells) != rows:
            raise ValueError("A column is truncated.")
        return cells

    periods = {field.name: frequency for field in schema if (frequency := _period_frequency(field))}
    return replace(from_arrow(zip(schema.names, map(checked, columns), strict=True)), periods=periods)


def _period_frequency(field: pa.Field) -> str | None:
    """Return the frequency of a pandas period column. Arrow knows that type only if pandas registered it."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return getattr(field.type, "freq", None)
