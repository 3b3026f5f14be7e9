"""From rows of text to a table, without the rows and columns that hold no data."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding, undo
from dashboard.intake.arrays import contiguous, from_texts, is_text, matches, take
from dashboard.intake.formats.content import Record, Slab, TextRows
from dashboard.intake.refusals import badly_cut, check_shape, header_only
from dashboard.intake.spelling import text_of
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.decimals import with_decimals
from dashboard.intake.tidy.header import Layout, distinct_names, find_layout
from dashboard.intake.tidy.indexes import column_type
from dashboard.intake.tidy.totals import rows_without_data
from dashboard.phrases import quoted
from dashboard.settings import Reading


@dataclass(eq=False)
class CellGrid:
    """The cells below the header. Short rows are filled with empty cells; long rows are not here."""

    columns: list[pa.Array] = field(default_factory=list)
    numbering: int | np.ndarray = 1
    short: list[int] = field(default_factory=list)
    long: list[int] = field(default_factory=list)
    regular: bool = True
    """Whether every row below the top ones came in a slab."""


def from_rows(rows: TextRows, reading: Reading) -> DataTable:
    layout = Layout(rows.names, True, 0, []) if rows.names else find_layout(rows.top, reading.header)
    top, width = [row for row in rows.top if row.number >= layout.first], len(layout.names)
    ordinary = rows.ordinary and layout.first == 2 and all(len(row.cells) == width for row in rows.top)
    grid = _gather(chain(top, rows.rest), width, rows.top[-1].number if rows.top else 0)
    merged = [(at, span) for at, span in rows.merged if span.start >= layout.first and 0 <= at < width]
    if merged and "merged-cells" not in reading.undone:
        layout.notes.append(_fill(grid, merged, layout.names))
    table = _tidy(grid, layout, rows.delimiter, reading.decimal)
    ordinary = ordinary and grid.regular and all(name in table.columns for name in rows.top[0].cells if name)
    return replace(table, delimiter=rows.delimiter if ordinary else None)


def _gather(rows: Iterable[Record | Slab], width: int, last_of_top: int) -> CellGrid:
    grid, count = CellGrid(), 0
    pieces: list[list[pa.ChunkedArray]] = [[] for _ in range(width)]
    numbers: list[Sequence[int]] = []
    for batch in _batches(rows, width):
        if isinstance(batch, Slab):
            columns = batch.columns
            numbers.append(range(batch.number, batch.number + len(columns[0])))
        else:
            grid.regular &= batch[-1].number <= last_of_top
            grid.short += (row.number for row in batch if len(row.cells) < width)
            grid.long += (row.number for row in batch if "".join(row.cells[width:]).strip())
            kept = [row for row in batch if not "".join(row.cells[width:]).strip()]
            cells = zip(*(row.cells + [""] * (width - len(row.cells)) for row in kept), strict=False)
            columns = [pa.chunked_array([from_texts(each)]) for each in cells]
            numbers += [[row.number for row in kept]] if kept else []
        for piece, column in zip(pieces, columns, strict=False):
            piece.append(column)
        check_shape(count := count + (len(columns[0]) if columns else 0), width)
    if not count:
        raise _uneven(grid.long, width) if grid.long else header_only()
    # Each column's pieces are freed as soon as they are joined.
    grid.columns = [_joined(pieces.pop(0)) for _ in range(width)]
    unbroken = numbers[-1][-1] - numbers[0][0] + 1 == count
    grid.numbering = numbers[0][0] if unbroken else np.fromiter(chain(*numbers), np.int64, count)
    return grid


def _batches(rows: Iterable[Record | Slab], width: int) -> Iterator[Slab | list[Record]]:
    """A few rows at a time, so that few Python strings are alive at once."""

    def fitted(row: Record | Slab) -> Iterable[Record | Slab]:
        if isinstance(row, Record) or len(row.columns) == width:
            return [row]
        cells = zip(*(column.to_pylist() for column in row.columns), strict=True)
        return (Record(number, [*map(text_of, each)]) for number, each in enumerate(cells, row.number))

    for kind, run in groupby(chain.from_iterable(map(fitted, rows)), type):
        while batch := list(islice(run, 1 if kind is Slab else max(200, 4_000 // width))):
            yield (
                batch[0] if isinstance(batch[0], Slab) else [row for row in batch if isinstance(row, Record)]
            )


def _joined(pieces: list[pa.ChunkedArray]) -> pa.Array:
    """In the type of the longest piece, which may hold numbers; as text where another has a word."""
    with suppress(pa.ArrowInvalid):
        kind = max(pieces, key=len).type
        return contiguous(pa.chunked_array([chunk for piece in pieces for chunk in piece.cast(kind).chunks]))
    return contiguous(
        pa.chunked_array([chunk for piece in pieces for chunk in piece.cast(pa.large_string()).chunks])
    )


def _fill(grid: CellGrid, merged: Sequence[tuple[int, range]], names: Sequence[str]) -> Finding:
    """A sheet keeps a merged cell's value in the first of its rows alone."""
    size = len(grid.columns[0])
    numbers = np.arange(size) + grid.numbering if isinstance(grid.numbering, int) else grid.numbering
    sources = {at: np.arange(size) for at, _ in merged}
    for at, span in merged:
        first, end = np.searchsorted(numbers, (span.start, span.stop))
        sources[at][first:end] = first
    for at, rows in sources.items():
        grid.columns[at] = take(grid.columns[at], rows)
    text = f"Each merged cell in {quoted(names[at] for at in sources)} stands for all of its rows."
    return Finding.note("merged-cells", text, undo("merged-cells", "Fill only its first row"))


def _tidy(grid: CellGrid, layout: Layout, delimiter: str | None, decimal: str | None) -> DataTable:
    written = [name if layout.has_header else "" for name in layout.names]
    used = [at for at, cells in enumerate(grid.columns) if written[at] or _has_content(cells)]
    if not used:
        raise header_only()
    written = [written[at] for at in used]
    names, renamed = (
        distinct_names(written) if layout.has_header else ([str(n + 1) for n in range(len(used))], [])
    )
    types = [column_type(layout.names[at], position) for position, at in enumerate(used)]
    columns = [make(name, grid.columns[at]) for make, name, at in zip(types, names, used, strict=True)]
    columns, marks = with_decimals(columns, delimiter, decimal)
    notes = [*layout.notes, *renamed, *marks]
    table = DataTable(dict(zip(names, columns, strict=True)), layout.has_header, numbering=grid.numbering)

    keep = np.ones(len(table), bool)
    skipped: dict[str, list[int]] = {}
    for row, what in rows_without_data(table, written, keep):
        keep[row] = False
        skipped.setdefault(what, []).append(row)
    for what, rows in skipped.items():
        if what:
            text = f"Rows that hold {what} were skipped: {quoted(table.row_numbers(np.sort(rows)))}."
            notes.append(Finding.note("skipped-rows", text))

    short = (
        np.flatnonzero(keep)[np.isin(table.row_numbers(keep), grid.short)] if grid.short else np.empty(0, int)
    )
    shifted = _shifted(table, short)
    keep[shifted] = False
    uneven = sorted([*grid.long, *table.row_numbers(shifted).tolist()])
    if len(uneven) > max(1, len(table) // 10):
        raise _uneven(uneven, len(layout.names))
    warnings = []
    if uneven:
        text = (
            f"Rows with too many or too few cells were left out ({len(uneven):,} in all): {quoted(uneven)}. "
            "Check them for a missing cell, or for a delimiter that is not in quotes."
        )
        warnings.append(Finding.warning("uneven-rows", text, audience="analyst"))
    if len(padded := np.setdiff1d(short, shifted)):
        text = (
            f"Rows that end early were read with their last cells empty ({len(padded):,} in all): "
            f"{quoted(table.row_numbers(padded))}."
        )
        warnings.append(Finding.warning("short-rows", text, audience="analyst"))
    if not keep.any():
        raise header_only()
    if not keep.all():
        table = table.take(keep)
        # A frame or a note in the margin leaves an unnamed column with nothing in it.
        named = zip(table.columns.items(), written, strict=True)
        left = {name: column for (name, column), header in named if header or _has_content(column.cells)}
        table = replace(table, columns=left or table.columns)
    return replace(table, findings=(*notes, *warnings), dropped=len(uneven))


def _uneven(numbers: list[int], width: int) -> InputError:
    return badly_cut(
        f"The table has {width} columns, but these rows have another number of cells: {quoted(numbers)}."
    )


def _has_content(cells: pa.Array) -> bool:
    if cells.null_count == len(cells) or not is_text(cells):
        return cells.null_count < len(cells)
    return (
        any(matches(part, r"(?s).*[^\s+|-].*").any() for part in (cells[:50], cells)) or cells.null_count == 0
    )


def _shifted(table: DataTable, short: np.ndarray) -> np.ndarray:
    """The short rows whose cells do not suit their columns, so that the gap is not at the end."""
    wrong = np.zeros(len(short), bool)
    for column in table.columns.values() if len(short) else ():
        numbers = column.take(short).numbers()
        if column.kind != "number":
            wrong |= ~np.isnan(numbers.values)
            continue
        wrong[numbers.text_rows] = True
        fractions = np.floor(numbers.values) < numbers.values
        if (np.nan_to_num(column.numbers().values, posinf=0, neginf=0) % 1 > 0).sum() == np.sum(fractions):
            wrong |= fractions
    return short[wrong]
