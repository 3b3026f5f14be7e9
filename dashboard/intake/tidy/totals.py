"""The rows of a table that hold no data: rules, totals, notes, and the header again."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow.compute as pc

from dashboard.intake.arrays import is_text, literal, matches, take, to_numpy
from dashboard.intake.column import Column
from dashboard.intake.spelling import is_missing, parse_number, text_of
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.header import RULE, is_ruled

_SUM = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|合计|总计|小计|合計"
_MEAN = r"average|avg|mean|median|overall|all|std|count|min|max|mittelwert|moyenne|平均|平均值|均值"
_SUMMARY = rf"(?i:(?:\S+ )?(?:{_SUM})(?: \S+)?|{_MEAN})[:：]?"
_COMMENT = r"(?:# |// |```).*|\(\d+ rows?.*\)|\[\d+ rows x \d+ columns\]|\x1a"
_FOOT = 30
"""How many of the last rows may be notes."""


def _cells(table: DataTable, rows: np.ndarray) -> list[list[str]]:
    columns = (take(column.cells, rows).to_pylist() for column in table.columns.values())
    return [[text_of(cell).strip() for cell in cells] for cells in zip(*columns, strict=True)]


def rows_without_data(table: DataTable, header: list[str], keep: np.ndarray) -> Iterator[tuple[int, str]]:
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
