"""Parquet, Arrow (Feather) and ORC files, which pyarrow reads."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from dashboard.intake.formats.content import Advance, Typed
from dashboard.intake.formats.typed import from_arrow
from dashboard.intake.refusals import check_shape, check_unpacked, header_only, refused_if_damaged


def read_parquet(source: pa.NativeFile, advance: Advance) -> Typed:
    """One column at a time, so that the peak of memory is little more than the table itself."""
    from pyarrow import parquet

    with refused_if_damaged("Parquet file"):
        file = parquet.ParquetFile(source)
        about, schema = file.metadata, file.schema_arrow
        if not about.num_rows or not about.num_row_groups:
            raise header_only()
        check_shape(about.num_rows, about.num_columns)
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        check_unpacked(sum(group.total_byte_size for group in groups))
        # Text that takes under a few bytes a row is a handful of classes: keep it as codes.
        chunks = map(groups[0].column, range(about.num_columns))
        small = {each.path_in_schema for each in chunks if each.total_uncompressed_size < 3 * each.num_values}
        coded = [f.name for f in schema if f.name in small and f.type in (pa.string(), pa.large_string())]
        file = parquet.ParquetFile(source, metadata=about, read_dictionary=coded, pre_buffer=False)

        def columns() -> Iterator[pa.ChunkedArray]:
            for at in range(len(schema)):
                advance(at / len(schema))
                yield file.reader.read_column(at)

        return _typed(schema, columns(), about.num_rows)


def read_arrow(data: bytes) -> Typed:
    """A file, or a stream as Hugging Face datasets saves it."""
    with refused_if_damaged("Arrow file"):
        read = (pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream)(data).read_all()
        check_unpacked(read.get_total_buffer_size())
        return _typed(read.schema, read.columns, read.num_rows)


def read_orc(data: bytes) -> Typed:
    from pyarrow import orc

    with refused_if_damaged("ORC file"):
        file = orc.ORCFile(pa.BufferReader(data))
        check_shape(file.nrows, len(file.schema))
        return _typed(file.schema, file.read().columns, file.nrows)


def _typed(schema: pa.Schema, columns: Iterable[pa.ChunkedArray], rows: int) -> Typed:
    def checked(cells: pa.ChunkedArray) -> pa.ChunkedArray:
        cells.validate(full=True)
        if len(cells) != rows:
            raise ValueError("A column is cut short.")
        return cells

    periods = {field.name: frequency for field in schema if (frequency := _frequency(field))}
    return replace(from_arrow(zip(schema.names, map(checked, columns), strict=True)), periods=periods)


def _frequency(field: pa.Field) -> str | None:
    """Of a column of pandas periods. Arrow knows their type only once pandas has been at work."""
    about = field.metadata or {}
    if about.get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(about[b"ARROW:extension:metadata"])["freq"]
    return getattr(field.type, "freq", None)
