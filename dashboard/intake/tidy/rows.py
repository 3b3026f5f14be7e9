"""From the rows below a header to a Table, without the rows and columns that hold no data."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.arrays import from_texts, is_text, literal, matches, take, to_numpy, whole
from dashboard.intake.formats.dialect import SAMPLE_ROWS, Record
from dashboard.intake.refusals import check_shape, header_only
from dashboard.intake.spelling import is_missing, parse_number, text_of
from dashboard.intake.table import Column, DataTable
from dashboard.intake.tidy.decimals import with_decimals
from dashboard.intake.tidy.header import RULE, Layout, distinct_names, find_layout, is_ruled
from dashboard.phrases import quoted
from dashboard.settings import Reading

_SUM = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|合计|总计|小计|合計"
_MEAN = r"average|avg|mean|median|overall|all|std|count|min|max|mittelwert|moyenne|平均|平均值|均值"
_SUMMARY = rf"(?i:(?:\S+ )?(?:{_SUM})(?: \S+)?|{_MEAN})[:：]?"
_COMMENT = r"(?:# |// |```).*|\(\d+ rows?.*\)|\[\d+ rows x \d+ columns\]|\x1a"
_FOOT = 30
"""How many of the last rows may be notes."""


@dataclass(frozen=True, eq=False)
class CellGrid:
    """The cells below the header. Short rows are filled with empty cells; long rows are not here."""

    columns: list[pa.Array]
    numbering: int | np.ndarray
    short: list[int] = field(default_factory=list)
    long: list[int] = field(default_factory=list)


def gather(rows: Iterable[Record], width: int, trim: bool = False) -> CellGrid:
    """Turn rows into columns, a batch at a time, so that few Python strings are alive at once."""
    chunks: list[list[pa.Array]] = [[from_texts([])] for _ in range(width)]
    numbers, short, long = [np.empty(0, np.int64)], [], []
    rows, count = iter(rows), 0
    while batch := list(islice(rows, max(200, 4_000 // width))):
        check_shape(count := count + len(batch), width)
        kept = []
        for row in batch:
            if len(row.cells) < width:
                short.append(row.number)
                row.cells.extend([""] * (width - len(row.cells)))
            if len(row.cells) == width or not "".join(row.cells[width:]).strip():
                kept.append(row)
            else:
                long.append(row.number)
        numbers.append(np.array([row.number for row in kept], np.int64))
        for chunk, cells in zip(chunks, zip(*(row.cells for row in kept), strict=False), strict=False):
            chunk.append(from_texts([cell.strip() for cell in cells] if trim else cells))
    return CellGrid(
        [whole(pa.chunked_array(chunk)) for chunk in chunks], np.concatenate(numbers), short, long
    )


def from_rows(rows: list[Record], reading: Reading) -> DataTable:
    """The table in rows that are already cut into cells, as a sheet's are."""
    layout = find_layout(rows[:SAMPLE_ROWS], reading.header)
    check_shape(len(rows), len(layout.names))
    grid = gather((row for row in rows if row.number >= layout.first.number), len(layout.names))
    return tidy(grid, layout, None, reading.decimal)


def tidy(grid: CellGrid, layout: Layout, delimiter: str | None, decimal: str | None) -> DataTable:
    written = [name if layout.has_header else "" for name in layout.names]
    used = [at for at, cells in enumerate(grid.columns) if written[at] or _has_content(cells)]
    if not used or not len(grid.columns[0]):
        raise _uneven(grid.long, len(written)) if grid.long else header_only()
    written = [written[at] for at in used]
    names, renamed = (
        distinct_names(written) if layout.has_header else ([str(n + 1) for n in range(len(used))], [])
    )
    columns = [Column(name, grid.columns[at]) for name, at in zip(names, used, strict=True)]
    columns, marks = with_decimals(columns, delimiter, decimal)
    notes = [*layout.notes, *renamed, *marks]
    table = DataTable(
        "", "", dict(zip(names, columns, strict=True)), layout.has_header, numbering=grid.numbering
    )

    keep = np.ones(len(table), bool)
    skipped: dict[str, list[int]] = {}
    for row, what in _rows_without_data(table, written, keep):
        keep[row] = False
        skipped.setdefault(what, []).append(row)
    for what, rows in skipped.items():
        if what:
            text = f"Rows that hold {what} were skipped: {quoted(table.row_numbers(np.sort(rows)))}."
            notes.append(Finding.note("skipped-rows", text))

    short = np.flatnonzero(np.isin(grid.numbering, grid.short) & keep) if grid.short else np.empty(0, int)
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
    return InputError(
        f"The table has {width} columns, but these rows have another number of cells: {quoted(numbers)}. "
        "Put quotes round cells that hold the delimiter, or choose the right delimiter (--delimiter)."
    )


def _has_content(cells: pa.Array) -> bool:
    if cells.null_count == len(cells) or not is_text(cells):
        return cells.null_count < len(cells)
    return (
        any(matches(part, r"(?s).*[^\s+|-].*").any() for part in (cells[:50], cells)) or cells.null_count == 0
    )


def _cells(table: DataTable, rows: np.ndarray) -> list[list[str]]:
    columns = (take(column.cells, rows).to_pylist() for column in table.columns.values())
    return [[text_of(cell).strip() for cell in cells] for cells in zip(*columns, strict=True)]


def _shifted(table: DataTable, short: np.ndarray) -> np.ndarray:
    """The short rows whose cells do not suit their columns, so that the gap is not at the end."""
    wrong = np.zeros(len(short), bool)
    for column in table.columns.values() if len(short) else ():
        numbers = column.take(short).numbers()
        if column.kind != "number":
            wrong |= ~np.isnan(numbers.values)
            continue
        wrong[numbers.text_rows] = True
        fractions = numbers.values % 1 > 0 if np.isfinite(numbers.values).any() else False
        if (np.nan_to_num(column.numbers().values, posinf=0, neginf=0) % 1 > 0).sum() == np.sum(fractions):
            wrong |= fractions
    return short[wrong]


def _rows_without_data(table: DataTable, header: list[str], keep: np.ndarray) -> Iterator[tuple[int, str]]:
    """Each such row and what it holds. The caller clears it in `keep` before the next is judged."""
    columns = list(table.columns.values())
    marked = np.zeros(len(table), bool)
    for at, column in enumerate(columns[:2]):
        # The second column is searched too where the first may be an index, which such rows leave empty.
        if is_text(column.cells) and (at == 0 or columns[0].cells.null_count):
            repeat = f"|\ufeff?{literal(header[at][:200])}" if header[at] else ""
            worded = ~to_numpy(pc.ascii_is_decimal(column.cells))  # Far cheaper than the pattern.
            cells = column.cells if worded.all() else take(column.cells, worded)
            marked[worded] |= matches(cells, rf"\s*(?:{RULE}|{_SUMMARY}|{_COMMENT}{repeat})\s*")
    rows = np.flatnonzero(marked)
    # Where many rows are marked, the word is a class such as "Average", and only the foot is looked at.
    rows = rows if len(rows) <= 20_000 else rows[-_FOOT:]
    summaries = []
    for row, cells in zip(rows.tolist(), _cells(table, rows), strict=True):
        filled = [cell for cell in cells if cell]
        if is_ruled(cells) and (len(filled) > 1 or len(filled[0]) > 3 or len(cells) == 1):
            yield row, ""
        elif table.has_header and [cell.lstrip("\ufeff") for cell in cells] == header:
            yield row, "the header again"
        elif (
            len(filled) == 1 < len(cells)
            and re.fullmatch(_COMMENT, filled[0])
            and not _recurs(columns, filled[0])
        ):
            yield row, "" if filled[0] == "\x1a" else "notes"
        elif filled and re.fullmatch(_SUMMARY, filled[0]):
            summaries.append((row, cells))
    since = 0
    for row, cells in summaries if len(summaries) <= max(5, min(len(table) // 3, 200)) else ():
        if _is_summary(table, cells, row, since, keep):
            since = row + 1
            yield row, "totals"
    yield from _foot(table, keep)


def _recurs(columns: Iterable[Column], text: str, times: int = 2) -> bool:
    pattern = rf"\s*(?i:{literal(text[:200])})\s*"
    texts = (column.cells for column in islice(columns, 20) if is_text(column.cells))
    return sum(int(matches(cells, pattern).sum()) for cells in texts) >= times


def _is_summary(table: DataTable, cells: list[str], row: int, since: int, keep: np.ndarray) -> bool:
    """A word such as "Total" may be a class, so it takes a second sign."""
    columns = list(table.columns.values())
    at = next(at for at, cell in enumerate(cells) if cell)
    if columns[at].kind in ("number", "date", "boolean"):
        is_class = _recurs(columns[:at] + columns[at + 1 :], cells[at], times=1)
        return not is_class and (row >= len(table) - _FOOT // 3 or not re.fullmatch(_MEAN, cells[at].lower()))
    if any(
        column.kind == "text" and _is_word(cell, column) and cell != cells[at]
        for column, cell in zip(columns, cells, strict=True)
    ):
        return False
    if _adds_up(columns, cells, row, since, keep) or _adds_up(columns, cells, row, 0, keep):
        return True
    at_foot = row >= len(table) - 5 and re.fullmatch(rf"(?i:{_SUM})[:：]?", cells[at])
    gaps = any(not cell and column.cells.null_count < 5 for column, cell in zip(columns, cells, strict=True))
    return bool(at_foot or (gaps and row >= len(table) - 5)) and not _recurs(columns, cells[at])


def _adds_up(columns: list[Column], cells: list[str], row: int, since: int, keep: np.ndarray) -> bool:
    """Whether each number in the row is the sum or the mean of the rows above, to the digits shown."""
    checks = []
    for column, cell in zip(columns[:20], cells, strict=False):
        if column.kind == "number" and (value := parse_number(cell, column.decimal)) is not None:
            above = column.numbers().values[since:row][keep[since:row]]
            above = above[np.abs(above) < 1e300]
            if np.count_nonzero(above) < 2:
                return False
            digits = len(cell.partition(column.decimal)[2])
            slack = (0.5 * 10.0**-digits if digits > 1 else 0) + 1e-9 * abs(above.sum())
            is_mean = digits > 1 and abs(value - above.mean()) <= slack and value not in above
            checks.append(abs(value - above.sum()) <= slack or is_mean)
    return bool(checks) and all(checks)


def _foot(table: DataTable, keep: np.ndarray) -> Iterator[tuple[int, str]]:
    """Notes and unnamed totals under the table, and the empty rows that set them apart."""
    columns = list(table.columns.values())
    rows = np.arange(max(len(table) - _FOOT, 1), len(table))
    numbers = table.row_numbers(np.arange(rows[0] - 1, len(table))) if len(rows) else rows
    foot = _cells(table, rows)
    apart = np.logical_or.accumulate(
        (np.diff(numbers) > 1) | np.array([not any(cells) for cells in foot], bool)
    )
    below_is_data = True
    for row, cells, is_apart in reversed(list(zip(rows.tolist(), foot, apart, strict=True))):
        filled = [(column, cell) for column, cell in zip(columns, cells, strict=True) if cell]
        if not keep[row]:
            below_is_data = False
        elif not filled:
            if not below_is_data:
                yield row, ""
        elif len(filled) == len(columns) and not (is_apart and _is_remark(columns, filled)):
            return
        elif _is_remark(columns, filled) or (len(filled) == 1 and _is_note(table, *filled[0], is_apart)):
            below_is_data = False
            yield row, "notes"
        elif not cells[0] and row > 3 and _adds_up(columns, cells, row, 0, keep):
            below_is_data = False
            yield row, "totals"
        else:
            return


def _is_word(cell: str, column: Column) -> bool:
    return not is_missing(cell) and parse_number(cell, column.decimal) is None


def _is_remark(columns: list[Column], filled: list[tuple[Column, str]]) -> bool:
    """Words where numbers belong, or a fraction where words do, as in `Accuracy,0.93`."""
    column, cell = filled[0]
    fraction = any(each.kind == "text" and re.fullmatch(r"\d+[.,]\d+%?", text) for each, text in filled[1:2])
    return (column.kind == "number" or fraction) and _is_word(cell, column) and not _recurs(columns, cell)


def _is_note(table: DataTable, column: Column, cell: str, apart: bool) -> bool:
    """A lone text is a note if it is unlike its column; else it is a row that lacks its other cells."""
    if column.kind == "number" or is_missing(cell) or _recurs(table.columns.values(), cell):
        return False
    longest = max(len(text.split()) for text in column.take(np.arange(len(column) // 2)[:200]).texts())
    wordier = longest < 4 and len(cell.split()) > longest + 1
    return wordier or bool(apart and re.match(r"\w+( \w+)?[:：]", cell))
