"""Building a table from rows of text, dropping the rows and columns that contain no data."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding, undo
from dashboard.intake.arrays import contiguous, from_texts, is_text, matches, take
from dashboard.intake.formats.content import RowBlock, TextRow, TextRows
from dashboard.intake.parsing import format_cell
from dashboard.intake.read_errors import cell_count_error, check_shape, header_only_error
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.decimals import with_decimals
from dashboard.intake.tidy.header import TableLayout, find_layout, unique_headers, with_written_headers
from dashboard.intake.tidy.indexes import column_type
from dashboard.intake.tidy.totals import RowKind, rows_without_data
from dashboard.messages import Message, Names
from dashboard.phrases import quoted
from dashboard.settings import Reading

_SKIPPED_ROWS: dict[RowKind, str] = {
    "header": "Rows that repeat the header were skipped: {rows}.",
    "note": "Rows that contain notes were skipped: {rows}.",
    "total": "Rows that contain totals were skipped: {rows}.",
}


@dataclass(eq=False)
class CellGrid:
    """The cells below the header. Short rows are padded with empty cells, and long rows are omitted."""

    columns: list[pa.Array] = field(default_factory=list)
    numbering: int | np.ndarray = 1
    short: list[int] = field(default_factory=list)
    long: list[int] = field(default_factory=list)
    regular: bool = True
    """Whether Arrow parsed every row below the top rows."""


def from_rows(rows: TextRows, reading: Reading) -> DataTable:
    layout = TableLayout(rows.names, True, 0, []) if rows.names else find_layout(rows.top, reading.header)
    top, width = [row for row in rows.top if row.number >= layout.first], len(layout.names)
    is_standard_csv = (
        rows.is_standard_csv and layout.first == 2 and all(len(row.cells) == width for row in rows.top)
    )
    grid = _build_grid(chain(top, rows.rest), width, rows.top[-1].number if rows.top else 0)
    merged = [
        (index, span) for index, span in rows.merged if span.start >= layout.first and 0 <= index < width
    ]
    if merged and "merged-cells" not in reading.undone:
        layout.notes.append(_fill_merged_cells(grid, merged, layout.names))
    table = _clean_grid(grid, layout, rows.delimiter, reading.decimal)
    is_standard_csv = (
        is_standard_csv and grid.regular and all(name in table.columns for name in rows.top[0].cells if name)
    )
    return replace(table, delimiter=rows.delimiter if is_standard_csv else None)


def _build_grid(rows: Iterable[TextRow | RowBlock], width: int, last_top_row: int) -> CellGrid:
    grid, count = CellGrid(), 0
    pieces: list[list[pa.ChunkedArray]] = [[] for _ in range(width)]
    numbers: list[Sequence[int]] = []
    for batch in _batches(rows, width):
        if isinstance(batch, RowBlock):
            columns = batch.columns
            numbers.append(range(batch.number, batch.number + len(columns[0])))
        else:
            grid.regular &= batch[-1].number <= last_top_row
            grid.short += (row.number for row in batch if len(row.cells) < width)
            grid.long += (row.number for row in batch if "".join(row.cells[width:]).strip())
            valid = [row for row in batch if not "".join(row.cells[width:]).strip()]
            cells = zip(*(row.cells + [""] * (width - len(row.cells)) for row in valid), strict=False)
            columns = [pa.chunked_array([from_texts(column_cells)]) for column_cells in cells]
            numbers += [[row.number for row in valid]] if valid else []
        for piece, column in zip(pieces, columns, strict=False):
            piece.append(column)
        check_shape(count := count + (len(columns[0]) if columns else 0), width)
    if not count:
        raise _wrong_width_error(grid.long, width) if grid.long else header_only_error()
    # Each column's pieces are freed as soon as they are joined.
    grid.columns = [_concatenate(pieces.pop(0)) for _ in range(width)]
    is_consecutive = numbers[-1][-1] - numbers[0][0] + 1 == count
    grid.numbering = numbers[0][0] if is_consecutive else np.fromiter(chain(*numbers), np.int64, count)
    return grid


def _batches(rows: Iterable[TextRow | RowBlock], width: int) -> Iterator[RowBlock | list[TextRow]]:
    """Yield small batches of rows, to limit the number of Python strings in memory."""

    def as_rows_if_wrong_width(row: TextRow | RowBlock) -> Iterable[TextRow | RowBlock]:
        if isinstance(row, TextRow) or len(row.columns) == width:
            return [row]
        cells = zip(*(column.to_pylist() for column in row.columns), strict=True)
        return (
            TextRow(number, [*map(format_cell, row_cells)])
            for number, row_cells in enumerate(cells, row.number)
        )

    for kind, group in groupby(chain.from_iterable(map(as_rows_if_wrong_width, rows)), type):
        while batch := list(islice(group, 1 if kind is RowBlock else max(200, 4_000 // width))):
            yield (
                batch[0]
                if isinstance(batch[0], RowBlock)
                else [row for row in batch if isinstance(row, TextRow)]
            )


def _concatenate(pieces: list[pa.ChunkedArray]) -> pa.Array:
    """Concatenate the pieces in the type of the longest, or as text if any cannot be cast to it."""
    with suppress(pa.ArrowInvalid):
        dtype = max(pieces, key=len).type
        return contiguous(pa.chunked_array([chunk for piece in pieces for chunk in piece.cast(dtype).chunks]))
    return contiguous(
        pa.chunked_array([chunk for piece in pieces for chunk in piece.cast(pa.large_string()).chunks])
    )


def _fill_merged_cells(grid: CellGrid, merged: Sequence[tuple[int, range]], names: Sequence[str]) -> Finding:
    """Copy each merged cell's value, which a sheet stores only in its first row, to all its rows."""
    size = len(grid.columns[0])
    numbers = np.arange(size) + grid.numbering if isinstance(grid.numbering, int) else grid.numbering
    sources = {index: np.arange(size) for index, _ in merged}
    for index, span in merged:
        first, end = np.searchsorted(numbers, (span.start, span.stop))
        sources[index][first:end] = first
    for index, rows in sources.items():
        grid.columns[index] = take(grid.columns[index], rows)
    columns = Names.columns(names[index] for index in sources)
    text = Message(
        "Each merged cell in {columns} was applied to all the rows that it spans.", columns=columns
    )
    return Finding.note("merged-cells", text, undo("merged-cells", "Fill only its first row"))


def _clean_grid(grid: CellGrid, layout: TableLayout, delimiter: str | None, decimal: str | None) -> DataTable:
    headers = [name if layout.has_header else "" for name in layout.names]
    used = [index for index, cells in enumerate(grid.columns) if headers[index] or _has_content(cells)]
    if not used:
        raise header_only_error()
    headers = [headers[index] for index in used]
    names, name_notes = (
        unique_headers(headers) if layout.has_header else ([str(n + 1) for n in range(len(used))], [])
    )
    types = [column_type(layout.names[index], position) for position, index in enumerate(used)]
    columns = [
        column_class(name, grid.columns[index])
        for column_class, name, index in zip(types, names, used, strict=True)
    ]
    if layout.written:
        columns = with_written_headers(columns, [layout.written[index] for index in used])
    columns, decimal_notes = with_decimals(columns, delimiter, decimal)
    notes = [*layout.notes, *name_notes, *decimal_notes]
    table = DataTable(dict(zip(names, columns, strict=True)), layout.has_header, numbering=grid.numbering)

    keep = np.ones(len(table), bool)
    skipped: dict[RowKind, list[int]] = {}
    for row, kind in rows_without_data(table, headers, keep):
        keep[row] = False
        skipped.setdefault(kind, []).append(row)
    for kind, rows in skipped.items():
        if kind != "spacing":
            text = _SKIPPED_ROWS[kind].format(rows=quoted(table.row_numbers(np.sort(rows))))
            notes.append(Finding.note("skipped-rows", text))

    short = (
        np.flatnonzero(keep)[np.isin(table.row_numbers(keep), grid.short)] if grid.short else np.empty(0, int)
    )
    misaligned = _misaligned_rows(table, short)
    keep[misaligned] = False
    malformed = sorted([*grid.long, *table.row_numbers(misaligned).tolist()])
    if len(malformed) > max(1, len(table) // 10):
        raise _wrong_width_error(malformed, len(layout.names))
    warnings = []
    if malformed:
        text = (
            f"Rows with too many or too few cells were excluded ({len(malformed):,} in total): "
            f"{quoted(malformed)}. Check them for a missing cell or an unquoted delimiter."
        )
        warnings.append(Finding.warning("uneven-rows", text, audience="analyst"))
    if len(padded := np.setdiff1d(short, misaligned)):
        text = (
            f"Rows with too few cells were padded with empty cells ({len(padded):,} in total): "
            f"{quoted(table.row_numbers(padded))}."
        )
        warnings.append(Finding.warning("short-rows", text, audience="analyst"))
    if not keep.any():
        raise header_only_error()
    if not keep.all():
        table = table.take(keep)
        # Removing a border or a marginal note can leave an unnamed column empty.
        named = zip(table.columns.items(), headers, strict=True)
        remaining = {name: column for (name, column), header in named if header or _has_content(column.cells)}
        table = replace(table, columns=remaining or table.columns)
    return replace(table, findings=(*notes, *warnings), dropped=len(malformed))


def _wrong_width_error(numbers: list[int], width: int) -> InputError:
    return cell_count_error(
        f"The table has {width} columns, but these rows have a different number of cells: {quoted(numbers)}."
    )


def _has_content(cells: pa.Array) -> bool:
    if cells.null_count == len(cells) or not is_text(cells):
        return cells.null_count < len(cells)
    return (
        any(matches(part, r"(?s).*[^\s+|-].*").any() for part in (cells[:50], cells)) or cells.null_count == 0
    )


def _misaligned_rows(table: DataTable, short: np.ndarray) -> np.ndarray:
    """Return the short rows whose values do not fit their columns, so that an earlier cell is missing."""
    is_misaligned = np.zeros(len(short), bool)
    for column in table.columns.values() if len(short) else ():
        numbers = column.take(short).numbers()
        if column.kind != "number":
            is_misaligned |= ~np.isnan(numbers.values)
            continue
        is_misaligned[numbers.text_rows] = True
        has_decimals = np.floor(numbers.values) < numbers.values
        if (np.nan_to_num(column.numbers().values, posinf=0, neginf=0) % 1 > 0).sum() == np.sum(has_decimals):
            is_misaligned |= has_decimals
    return short[is_misaligned]
