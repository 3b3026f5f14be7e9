"""CSV, TSV and the like. Arrow reads a regular file; a slower loop reads one with odd rows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from dashboard.intake import limits
from dashboard.intake.arrays import matches, whole
from dashboard.intake.formats.decoding import Bytes, as_one_cell
from dashboard.intake.formats.dialect import SAMPLE_ROWS, SPACES, Dialect, Record, find_dialect, records
from dashboard.intake.refusals import check_shape, empty_file
from dashboard.intake.spelling import PLAIN_NUMBER
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.header import find_layout
from dashboard.intake.tidy.rows import CellGrid, gather, tidy
from dashboard.settings import Reading

_SEP_LINE = re.compile(r'\s*"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_ROW_END = re.compile(rb"[!-~](?:\r\n?|\n)")
_BLOCK = 2**18
_ARROW_BLOCK = 2**20
_PIECE = 2**24
"""Progress is told after about this many bytes."""
_LARGE = 2 * 1024**2
"""From this many bytes, columns of long fractions are not also kept as text."""


def read_delimited(
    data: Bytes, reading: Reading, advance: Callable[[float], None] = lambda _: None
) -> DataTable:
    if b"\r\r\n" in data[:4096]:  # What Python's csv module writes on Windows into a file opened as text.
        data = data[:].replace(b"\r\r\n", b"\r\n")
    head, complete = _head(data)
    delimiter = reading.delimiter
    if declared := _SEP_LINE.match(head):
        delimiter = delimiter or declared[1]
        head = (
            "\n" * declared[0].count("\n")
            + " " * (declared.end() - declared[0].count("\n"))
            + head[declared.end() :]
        )
    if not head.strip():
        raise empty_file()
    dialect = find_dialect(head, delimiter)
    if _quotes_are_text(data, dialect):
        dialect = replace(dialect, quotes="")
    rows = list(islice(records(head, dialect), SAMPLE_ROWS))
    rows = rows if complete or len(rows) < 3 else rows[:-1]
    check_shape(0, min(len(row.cells) for row in rows[-3:]))
    layout = find_layout(rows, reading.header)
    width, first = len(layout.names), layout.first
    check_shape(0, width)

    sample = [row for row in rows if row.number >= first.number and len(row.cells) == width]
    padded = width > 1 and bool(sample) and all(cell[:1] in " " for row in sample for cell in row.cells[1:])
    padded = padded and any(cell for row in sample for cell in row.cells[1:])
    end = len(data)
    while end and data[end - 1] in b"\r\n":
        end -= 1
    body = memoryview(data)[len(head[: first.start].encode()) : end]
    if len(body) > limits.MAX_ROWS:  # Counting lines is quick, and refuses before any memory is spent.
        text = np.frombuffer(body, np.uint8)
        check_shape(
            sum(int(np.count_nonzero(text[at : at + _BLOCK] == 10)) for at in range(0, len(text), _BLOCK)),
            width,
        )
    grid = None
    if (
        not padded
        and len(dialect.delimiter.encode()) == 1
        and dialect.delimiter not in (SPACES, '"', "\n", "\r")
    ):
        fractions = _fraction_columns(sample) if len(body) > _LARGE and reading.decimal != "," else []
        grid = _read_regular(body, dialect, first.number, width, fractions, advance)
        if grid is None and len(body) > _LARGE and not dialect.backslash and dialect.quotes != "'":
            grid = _read_in_blocks(body, dialect, first.number, width, advance)
    ordinary = grid is not None and dialect == Dialect(dialect.delimiter) and first.number == 2
    grid = grid or gather(records(str(body, "utf-8"), dialect, first.number), width, trim=padded)
    table = tidy(grid, layout, dialect.delimiter, reading.decimal)
    ordinary = ordinary and all(name in table.columns for name in rows[0].cells if name)
    return replace(table, delimiter=dialect.delimiter if ordinary else None)


def _head(data: Bytes) -> tuple[str, bool]:
    """Enough whole lines to judge the file by, and whether they are all of it."""
    for size in (2**16, 2**18, 2**20, 2**23):
        head = data[:size]
        if len(data) <= size:
            return head.decode(), True
        if max(head.count(b"\n"), head.count(b"\r")) > 60:
            break
    return head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1 or size].decode(errors="ignore"), False


def _is_well_quoted(data: Bytes | memoryview, dialect: Dialect) -> bool:
    """Whether every cell that opens with a quote closes with one, which Arrow takes on trust."""
    ends = rf"\x{ord(dialect.delimiter):02x}\r\n"
    if dialect.backslash:
        cell = rf'(?:"(?:[^"\\]|\\["\\])*"|[^"\\{ends}]*)'
    else:
        cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {ends}][^{ends}]*)?)'
    return bool(matches(as_one_cell(data, pa.large_binary()), rf"{cell}(?:[{ends}]{cell})*")[0])


def _quotes_are_text(data: Bytes, dialect: Dialect) -> bool:
    """Tab-separated prose is often written with no quoting at all, so its quotes belong to the sentences."""
    if dialect.delimiter != "\t" or dialect.backslash or data.find(b'"') < 0:
        return False
    tabs = data[: 2**20].lstrip(b"\r\n").splitlines()[0].count(b"\t")
    line = rf"(?:[^\t\r\n]*(?:\t[^\t\r\n]*){{{min(tabs, 999)}}})?"
    text = as_one_cell(data, pa.large_binary())
    if not tabs or not matches(text, rf"{line}(?:[\r\n]{line})*")[0]:
        return False
    cell = r'(?:"(?:[^"\t\r\n]|"")*"|(?:[^"\t\r\n][^\t\r\n]*)?)'
    return not matches(text, rf"{cell}(?:[\t\r\n]{cell})*")[0]


def _fraction_columns(sample: list[Record]) -> list[int]:
    """The columns that are plainly measurements, which no one will want to see as labels."""
    plain, long = re.compile(f"(?:{PLAIN_NUMBER})?"), re.compile(r"\.\d{4}|\de-\d")
    columns = enumerate(zip(*(row.cells for row in sample), strict=True))
    return [at for at, cells in columns if any(map(long.search, cells)) and all(map(plain.fullmatch, cells))]


def _read_in_blocks(
    body: memoryview, dialect: Dialect, number: int, width: int, advance: Callable[[float], None]
) -> CellGrid | None:
    """So that a few odd rows in a large file slow down only the rows around them."""
    if dialect.quotes and not _is_well_quoted(body, dialect):
        return None
    grids, numbers, first = [], [], number
    for block in _blocks(body, bool(dialect.quotes), _BLOCK, advance):
        if grid := _read_regular(block, dialect, number, width, []):
            numbers.append(number + np.arange(len(grid.columns[0])))
            number += len(grid.columns[0])
        elif rows := list(records(str(block, "utf-8"), dialect, number)):
            grid = gather(rows, width)
            numbers.append(np.asarray(grid.numbering))
            number = rows[-1].number + 1
        grids += [grid] if grid else []
        check_shape(number - first, width)
    columns = ([grid.columns[at].cast(pa.large_string()) for grid in grids] for at in range(width))
    return CellGrid(
        [whole(pa.chunked_array(pieces)) for pieces in columns],
        np.concatenate(numbers),
        [row for grid in grids for row in grid.short],
        [row for grid in grids for row in grid.long],
    )


def _blocks(
    body: memoryview, quoted: bool, size: int, advance: Callable[[float], None]
) -> Iterator[memoryview]:
    """Pieces that each end with a row that is not blank, and never inside quotes."""
    start = 0
    while start < len(body):
        end, counted, quotes = len(body), start, 0
        for cut in _ROW_END.finditer(body, start + size):
            quotes += quoted and body[counted : cut.end()].tobytes().count(b'"')
            counted = cut.end()
            if quotes % 2 == 0:
                end = cut.end()
                break
        yield body[start:end]
        start = end
        advance(end / len(body))


def _read_regular(
    body: memoryview,
    dialect: Dialect,
    number: int,
    width: int,
    fractions: list[int],
    advance: Callable[[float], None] = lambda _: None,
) -> CellGrid | None:
    """None unless every row has the same number of cells and no line is blank."""
    quoted = bool(dialect.quotes) and re.search(dialect.quotes.encode(), body) is not None
    if quoted and dialect.quotes != '"':
        return None
    names = [str(at) for at in range(width)]
    types = dict.fromkeys(names, pa.string()) | {str(at): pa.float64() for at in fractions}
    block_size = int(_ARROW_BLOCK * max(1, width / 64))
    options = (
        csv.ReadOptions(column_names=names, block_size=block_size),
        csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char=quoted and '"',
            escape_char=quoted and dialect.backslash and "\\",
            newlines_in_values=quoted,
            ignore_empty_lines=False,
        ),
        csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False),
    )
    # Counting quotes cannot find the end of a row where they are escaped with a backslash.
    size = len(body) if quoted and dialect.backslash else max(_PIECE, 4 * block_size)
    pieces = []
    for piece in _blocks(body, quoted, size, advance):
        if quoted and not _is_well_quoted(piece, dialect):
            return None
        try:
            pieces.append(csv.read_csv(pa.BufferReader(pa.py_buffer(piece)), *options))
        except pa.ArrowInvalid as error:
            retry = fractions and "conversion" in str(error)
            return _read_regular(body, dialect, number, width, [], advance) if retry else None
    if not pieces:
        return None
    chunked = pa.concat_tables(pieces).columns[::-1]
    del pieces  # So that each column's pieces are freed as soon as they are joined.
    check_shape(len(chunked[0]), width)
    if all(cells.null_count for cells in chunked) and re.search(rb"\n[\r\n]|\r\r", body):
        return None
    return CellGrid([whole(chunked.pop()) for _ in names], number)
