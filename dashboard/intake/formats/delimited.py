"""Reader for CSV, TSV and similar files. Arrow parses regular blocks, and the `csv` module the other rows."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv

from dashboard.intake.arrays import matches
from dashboard.intake.formats.content import ReportProgress, RowBlock, TextRow, TextRows, modal_width
from dashboard.intake.formats.dialect import (
    NO_DELIMITER,
    Dialect,
    detect_dialect,
    find_delimiter,
    parse_rows,
    top_rows,
)
from dashboard.intake.limits import MAX_CELLS, MAX_ROWS
from dashboard.intake.parsing import PLAIN_NUMBER
from dashboard.intake.read_errors import check_shape, empty_file_error
from dashboard.settings import Reading

_SEP_LINE = re.compile(rb'(\s*)"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_HEAD = re.compile(rb"(?:[^\r\n]*+[\r\n]*+){200}")
_LINE_END = re.compile(rb"\r\n?|\n|\Z")
_MIN_BLOCK_BYTES, _MAX_BLOCK_BYTES = 2**18, 2**24
"""Blocks shrink near an irregular row, so that only its neighbours take the slow path."""
_LARGE_FILE_BYTES = 2**21
"""Above this size, columns of long decimals are parsed directly as floats instead of being kept as text."""


def read_delimited(
    data: bytes, reading: Reading, report_progress: ReportProgress = lambda _: None
) -> TextRows:
    text, dialect = _normalise(
        data, _DELIMITER_NAMES.get((reading.delimiter or "").lower(), reading.delimiter)
    )
    top = top_rows(text, dialect)
    width = modal_width(top)
    # Each cell takes at least one byte, so only a long text can exceed the limits.
    check_shape(text.count(b"\n") - 1 if len(text) > min(MAX_ROWS * width, MAX_CELLS) else 0, width)
    float_columns = (
        _find_float_columns(top, width) if len(text) > _LARGE_FILE_BYTES and reading.decimal != "," else []
    )
    is_standard_csv = (
        text is data
        and dialect == Dialect(dialect.delimiter)
        and _arrow_can_parse(text[: top[-1].end], dialect)
    )
    rest = _remaining_rows(text, dialect, top[-1], width, float_columns, report_progress)
    return TextRows(top, rest, delimiter=dialect.delimiter, is_standard_csv=is_standard_csv)


def _normalise(data: bytes, delimiter: str | None) -> tuple[bytes, Dialect]:
    """Remove non-standard conventions, such as a `sep=` line, and return the text with its dialect."""
    if b"\r\r\n" in data[:4096]:  # Python's csv module writes this on Windows unless newline="" is set.
        data = data.replace(b"\r\r\n", b"\r\n")
    if declared := _SEP_LINE.match(data):
        data, delimiter = declared[1] + data[declared.end() :], delimiter or declared[2].decode()
    if delimiter and (len(delimiter) > 1 or delimiter in '"\r\n'):
        data, delimiter = data.replace(delimiter.encode(), NO_DELIMITER.encode()), NO_DELIMITER
    head = data[: match.end() if (match := _HEAD.match(data)) else None]
    if not head.strip():
        raise empty_file_error()
    dialect = detect_dialect(
        head, delimiter or find_delimiter(_double_escaped_quotes(head) if b'\\"' in head else head)
    )
    if b'\\"' in head and _has_escaped_quotes(data, head, dialect):
        data = _double_escaped_quotes(data)
    return data, dialect._replace(quote=None) if _quotes_are_text(data, dialect) else dialect


def _double_escaped_quotes(data: bytes) -> bytes:
    r"""Convert the \" that Spark and R write inside a cell to the standard doubled quote."""
    return re.sub(rb'\\([\\"])', lambda match: match[1].replace(b'"', b'""'), data)


def _has_escaped_quotes(data: bytes, head: bytes, dialect: Dialect) -> bool:
    """Return whether backslashes escape quotes. Prefer standard quoting if it gives rows of equal width."""
    is_valid = _arrow_can_parse(data, dialect)

    def count_errors(text: bytes) -> int:
        rows = top_rows(text, dialect)
        width = modal_width(rows)
        misparsed = sum(cell.startswith('"') and '\\"' in cell for row in rows for cell in row.cells)
        return (0 if is_valid else misparsed) + sum(len(row.cells) != width for row in rows)

    return count_errors(_double_escaped_quotes(head)) < count_errors(head)


def _consists_of(data: bytes | memoryview, pattern: str, separators: str) -> bool:
    """Return whether the text is a separated sequence of matches. Arrow's regex is much faster than `re`."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    cell = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])
    return bool(matches(cell, rf"{pattern}(?:[{separators}]{pattern})*")[0])


def _quotes_are_text(data: bytes, dialect: Dialect) -> bool:
    """Return whether quotes are literal characters, as is common in tab-separated sentences."""
    if dialect.delimiter != "\t" or b'"' not in data:
        return False
    tabs = data[: 2**20].lstrip(b"\r\n").splitlines()[0].count(b"\t")
    has_equal_widths = tabs > 0 and _consists_of(
        data, rf"(?:[^\t\r\n]*(?:\t[^\t\r\n]*){{{min(tabs, 999)}}})?", r"\r\n"
    )
    return has_equal_widths and not _consists_of(
        data, r'(?:"(?:[^"\t\r\n]|"")*"|(?:[^"\t\r\n][^\t\r\n]*)?)', r"\t\r\n"
    )


def _arrow_can_parse(data: bytes | memoryview, dialect: Dialect) -> bool:
    """Return whether Arrow can parse the text safely. It does not check that a quoted cell is closed."""
    if dialect.padded or dialect.quote == "'" or not dialect.delimiter.isascii():
        return False
    ends = rf"\x{ord(dialect.delimiter):02x}\r\n"
    return not dialect.quote or _consists_of(data, rf'(?:"(?:[^"]|"")*"|(?:[^"{ends}][^{ends}]*)?)', ends)


def _find_float_columns(top: list[TextRow], width: int) -> list[int]:
    """Return the positions of columns of long decimals, which will never be used as labels."""
    plain, long = re.compile(f"(?:{PLAIN_NUMBER})?"), re.compile(r"\.\d{4}|\de-\d")
    columns = enumerate(zip(*(row.cells for row in top[-100:] if len(row.cells) == width), strict=True))
    return [
        position
        for position, cells in columns
        if any(map(long.search, cells)) and all(map(plain.fullmatch, cells))
    ]


def _remaining_rows(
    data: bytes,
    dialect: Dialect,
    last: TextRow,
    width: int,
    float_columns: list[int],
    report_progress: ReportProgress,
) -> Iterator[TextRow | RowBlock]:
    start, number, size = last.end, last.number + 1, _MAX_BLOCK_BYTES
    while start < len(data):
        end = next(_LINE_END.finditer(data, min(start + size, len(data)))).end()
        block_dialect = (
            dialect
            if dialect.quote != '"' or data.find(b'"', start, end) >= 0
            else dialect._replace(quote=None)
        )
        if columns := _read_block(memoryview(data)[start:end], block_dialect, width, float_columns):
            yield RowBlock(number, columns)
            start, number, size = end, number + len(columns[0]), min(2 * size, _MAX_BLOCK_BYTES)
        elif size > _MIN_BLOCK_BYTES:
            size = _MIN_BLOCK_BYTES
        else:
            for row in parse_rows(data, dialect, start, number):
                yield row
                start, number = row.end, row.number + 1
                if start >= end:
                    break
            else:
                return
        report_progress(start / len(data))


def _read_block(
    block: memoryview, dialect: Dialect, width: int, float_columns: list[int]
) -> list[pa.ChunkedArray]:
    """Parse a block with Arrow. Return no columns if any row has the wrong width or any line is blank."""
    if not _arrow_can_parse(block, dialect):
        return []
    types = {str(position): pa.string() for position in range(width)} | {
        str(position): pa.float64() for position in float_columns
    }
    try:
        columns = csv.read_csv(
            pa.BufferReader(pa.py_buffer(block)),
            csv.ReadOptions(column_names=list(types), block_size=2**20 * max(1, width // 64)),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote or False,
                newlines_in_values=bool(dialect.quote),
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False
            ),
        ).columns
    except pa.ArrowInvalid as error:
        return _read_block(block, dialect, width, []) if float_columns and "conversion" in str(error) else []
    blank = all(cells.null_count for cells in columns) and re.search(rb"(?:\A|\n)[\r\n]|\r\r", block)
    return [] if blank else columns
