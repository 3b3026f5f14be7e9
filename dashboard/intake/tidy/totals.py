"""Finding the rows that contain no data: horizontal rules, totals, notes and repeated headers."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from dashboard.intake.arrays import escape_pattern, is_text, matches, take, to_numpy
from dashboard.intake.column import Column
from dashboard.intake.parsing import format_cell, is_missing, parse_number
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.header import HORIZONTAL_RULE, is_horizontal_rule

RowKind = Literal["spacing", "header", "note", "total"]

_SUM = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|合计|总计|小计|合計"
_MEAN = r"average|avg|mean|median|overall|all|std|count|min|max|mittelwert|moyenne|平均|平均值|均值"
_SUMMARY = rf"(?i:(?:\S+ )?(?:{_SUM})(?: \S+)?|{_MEAN})[:：]?"
_COMMENT = r"(?:# |// |```).*|\(\d+ rows?.*\)|\[\d+ rows x \d+ columns\]|\x1a"
_FOOTER_ROWS = 30
"""The number of final rows that are checked for notes."""


def _row_texts(table: DataTable, rows: np.ndarray) -> list[list[str]]:
    columns = (take(column.cells, rows).to_pylist() for column in table.columns.values())
    return [[format_cell(cell).strip() for cell in cells] for cells in zip(*columns, strict=True)]


def rows_without_data(table: DataTable, header: list[str], keep: np.ndarray) -> Iterator[tuple[int, RowKind]]:
    """Yield each non-data row with its kind. The caller must clear it in `keep` before taking the next."""
    columns = list(table.columns.values())
    is_candidate = np.zeros(len(table), bool)
    for position, column in enumerate(columns[:2]):
        # Also search the second column if the first may be an index, which such rows leave empty.
        if is_text(column.cells) and (position == 0 or columns[0].cells.null_count):
            repeat = f"|\ufeff?{escape_pattern(header[position][:200])}" if header[position] else ""
            is_non_numeric = ~to_numpy(pc.ascii_is_decimal(column.cells))  # Far cheaper than the pattern.
            cells = column.cells if is_non_numeric.all() else take(column.cells, is_non_numeric)
            is_candidate[is_non_numeric] |= matches(
                cells, rf"\s*(?:{HORIZONTAL_RULE}|{_SUMMARY}|{_COMMENT}{repeat})\s*"
            )
    rows = np.flatnonzero(is_candidate)
    # If many rows match, the word is a class such as "Average", so check only the last rows.
    rows = rows if len(rows) <= 20_000 else rows[-_FOOTER_ROWS:]
    summaries = []
    for row, cells in zip(rows.tolist(), _row_texts(table, rows), strict=True):
        filled = [cell for cell in cells if cell]
        if is_horizontal_rule(cells) and (len(filled) > 1 or len(filled[0]) > 3 or len(cells) == 1):
            yield row, "spacing"
        elif table.has_header and [cell.lstrip("\ufeff") for cell in cells] == header:
            yield row, "header"
        elif (
            len(filled) == 1
            and len(cells) > 1
            and re.fullmatch(_COMMENT, filled[0])
            and not _occurs_often(columns, filled[0])
        ):
            yield row, "spacing" if filled[0] == "\x1a" else "note"
        elif filled and re.fullmatch(_SUMMARY, filled[0]):
            summaries.append((row, cells))
    start = 0
    for row, cells in summaries if len(summaries) <= max(5, min(len(table) // 3, 200)) else ():
        if _is_summary(table, cells, row, start, keep):
            start = row + 1
            yield row, "total"
    yield from _footer_rows(table, keep)


def _occurs_often(columns: Iterable[Column], text: str, times: int = 2) -> bool:
    pattern = rf"\s*(?i:{escape_pattern(text[:200])})\s*"
    texts = (column.cells for column in islice(columns, 20) if is_text(column.cells))
    return sum(int(matches(cells, pattern).sum()) for cells in texts) >= times


def _is_summary(table: DataTable, cells: list[str], row: int, start: int, keep: np.ndarray) -> bool:
    """Return whether a row is a summary. "Total" may be a class name, so more evidence is needed."""
    columns = list(table.columns.values())
    position = next(position for position, cell in enumerate(cells) if cell)
    if columns[position].kind in ("number", "date", "boolean"):
        is_class = _occurs_often(columns[:position] + columns[position + 1 :], cells[position], times=1)
        return not is_class and (
            row >= len(table) - _FOOTER_ROWS // 3 or not re.fullmatch(_MEAN, cells[position].lower())
        )
    if any(
        column.kind == "text" and _is_word(cell, column) and cell != cells[position]
        for column, cell in zip(columns, cells, strict=True)
    ):
        return False
    if _is_sum_or_mean(columns, cells, row, start, keep) or _is_sum_or_mean(columns, cells, row, 0, keep):
        return True
    is_footer_total = row >= len(table) - 5 and re.fullmatch(rf"(?i:{_SUM})[:：]?", cells[position])
    gaps = any(not cell and column.cells.null_count < 5 for column, cell in zip(columns, cells, strict=True))
    return bool(is_footer_total or (gaps and row >= len(table) - 5)) and not _occurs_often(
        columns, cells[position]
    )


def _is_sum_or_mean(columns: list[Column], cells: list[str], row: int, start: int, keep: np.ndarray) -> bool:
    """Return whether each number in the row is the sum or mean of the rows above, to the digits shown."""
    checks = []
    for column, cell in zip(columns[:20], cells, strict=False):
        if column.kind == "number" and (value := parse_number(cell, column.decimal)) is not None:
            above = column.numbers().values[start:row][keep[start:row]]
            above = above[np.abs(above) < 1e300]
            if np.count_nonzero(above) < 2:
                return False
            digits = len(cell.partition(column.decimal)[2])
            tolerance = (0.5 * 10.0**-digits if digits > 1 else 0) + 1e-9 * abs(above.sum())
            is_mean = digits > 1 and abs(value - above.mean()) <= tolerance and value not in above
            checks.append(abs(value - above.sum()) <= tolerance or is_mean)
    return bool(checks) and all(checks)


def _footer_rows(table: DataTable, keep: np.ndarray) -> Iterator[tuple[int, RowKind]]:
    """Yield the notes and unlabelled totals below the table, and the blank rows above them."""
    columns = list(table.columns.values())
    rows = np.arange(max(len(table) - _FOOTER_ROWS, 1), len(table))
    numbers = table.row_numbers(np.arange(rows[0] - 1, len(table))) if len(rows) else rows
    footer = _row_texts(table, rows)
    after_gap = np.logical_or.accumulate(
        (np.diff(numbers) > 1) | np.array([not any(cells) for cells in footer], bool)
    )
    below_is_data = True
    for row, cells, is_after_gap in reversed(list(zip(rows.tolist(), footer, after_gap, strict=True))):
        filled = [(column, cell) for column, cell in zip(columns, cells, strict=True) if cell]
        if not keep[row]:
            below_is_data = False
        elif not filled:
            if not below_is_data:
                yield row, "spacing"
        elif len(filled) == len(columns) and not (is_after_gap and _is_labelled_note(columns, filled)):
            return
        elif _is_labelled_note(columns, filled) or (
            len(filled) == 1 and _is_note(table, *filled[0], is_after_gap)
        ):
            below_is_data = False
            yield row, "note"
        elif not cells[0] and row > 3 and _is_sum_or_mean(columns, cells, row, 0, keep):
            below_is_data = False
            yield row, "total"
        else:
            return


def _is_word(cell: str, column: Column) -> bool:
    return not is_missing(cell) and parse_number(cell, column.decimal) is None


def _is_labelled_note(columns: list[Column], filled: list[tuple[Column, str]]) -> bool:
    """Return whether a row has a word in a numeric column or a decimal in a text one (`Accuracy,0.93`)."""
    column, cell = filled[0]
    has_decimal = any(
        other.kind == "text" and re.fullmatch(r"\d+[.,]\d+%?", text) for other, text in filled[1:2]
    )
    return (
        (column.kind == "number" or has_decimal)
        and _is_word(cell, column)
        and not _occurs_often(columns, cell)
    )


def _is_note(table: DataTable, column: Column, cell: str, after_gap: bool) -> bool:
    """Return whether a row's only cell is a note, rather than a data row whose other cells are missing."""
    if column.kind == "number" or is_missing(cell) or _occurs_often(table.columns.values(), cell):
        return False
    longest = max(len(text.split()) for text in column.take(np.arange(len(column) // 2)[:200]).texts())
    has_more_words = longest < 4 and len(cell.split()) > longest + 1
    return has_more_words or bool(after_gap and re.match(r"\w+( \w+)?[:：]", cell))
