"""CSV, TSV and the like. Arrow reads the regular stretches, and the `csv` module the top and the odd ones."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv

from dashboard.intake.arrays import matches
from dashboard.intake.formats.content import Advance, Record, Slab, TextRows, usual_width
from dashboard.intake.formats.dialect import (
    NO_DELIMITER,
    Dialect,
    dialect_of,
    find_delimiter,
    records,
    top_rows,
)
from dashboard.intake.limits import MAX_CELLS, MAX_ROWS
from dashboard.intake.refusals import check_shape, empty_file
from dashboard.intake.spelling import PLAIN_NUMBER
from dashboard.settings import Reading

_SEP_LINE = re.compile(rb'(\s*)"?sep=([^\r\n])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_HEAD = re.compile(rb"(?:[^\r\n]*+[\r\n]*+){200}")
_LINE_END = re.compile(rb"\r\n?|\n|\Z")
_SMALLEST, _LARGEST = 2**18, 2**24
"""The bytes in a piece. Near an odd row they are few, so that it slows down only its neighbours."""
_MANY = 2**21
"""From this many bytes, columns of long fractions are not also kept as text."""


def read_delimited(data: bytes, reading: Reading, advance: Advance = lambda _: None) -> TextRows:
    text, dialect = _standard(data, _NAMED.get((reading.delimiter or "").lower(), reading.delimiter))
    top = top_rows(text, dialect)
    width = usual_width(top)
    # Each cell takes a byte or more, so only a long text can have too many.
    check_shape(text.count(b"\n") - 1 if len(text) > min(MAX_ROWS * width, MAX_CELLS) else 0, width)
    fractions = _fraction_columns(top, width) if len(text) > _MANY and reading.decimal != "," else []
    ordinary = (
        text is data and dialect == Dialect(dialect.delimiter) and _is_regular(text[: top[-1].end], dialect)
    )
    rest = _below(text, dialect, top[-1], width, fractions, advance)
    return TextRows(top, rest, delimiter=dialect.delimiter, ordinary=ordinary)


def _standard(data: bytes, delimiter: str | None) -> tuple[bytes, Dialect]:
    """The text without the habits that no CSV reader knows, and how to cut it."""
    if b"\r\r\n" in data[:4096]:  # What Python's csv module writes on Windows into a file opened as text.
        data = data.replace(b"\r\r\n", b"\r\n")
    if declared := _SEP_LINE.match(data):
        data, delimiter = declared[1] + data[declared.end() :], delimiter or declared[2].decode()
    if delimiter and (len(delimiter) > 1 or delimiter in '"\r\n'):
        data, delimiter = data.replace(delimiter.encode(), NO_DELIMITER.encode()), NO_DELIMITER
    head = data[: found.end() if (found := _HEAD.match(data)) else None]
    if not head.strip():
        raise empty_file()
    dialect = dialect_of(head, delimiter or find_delimiter(_doubled(head) if b'\\"' in head else head))
    if b'\\"' in head and _has_escaped_quotes(data, head, dialect):
        data = _doubled(data)
    return data, dialect._replace(quote=None) if _quotes_are_text(data, dialect) else dialect


def _doubled(data: bytes) -> bytes:
    r"""Spark and R write a quote inside a cell as \", where CSV has ""."""
    return re.sub(rb'\\([\\"])', lambda found: found[1].replace(b'"', b'""'), data)


def _has_escaped_quotes(data: bytes, head: bytes, dialect: Dialect) -> bool:
    """Return whether backslashes escape quotes. Standard quoting wins if it is valid and gives even rows."""
    is_valid = _is_regular(data, dialect)

    def faults(text: bytes) -> int:
        rows = top_rows(text, dialect)
        width = usual_width(rows)
        unwrapped = sum(cell.startswith('"') and '\\"' in cell for row in rows for cell in row.cells)
        return (0 if is_valid else unwrapped) + sum(len(row.cells) != width for row in rows)

    return faults(_doubled(head)) < faults(head)


def _all_of(data: bytes | memoryview, part: str, between: str) -> bool:
    """Whether the whole text is such parts. Arrow's patterns run many times faster than Python's."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    cell = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])
    return bool(matches(cell, rf"{part}(?:[{between}]{part})*")[0])


def _quotes_are_text(data: bytes, dialect: Dialect) -> bool:
    """Tab-separated prose is often written with no quoting at all, so its quotes belong to the sentences."""
    if dialect.delimiter != "\t" or b'"' not in data:
        return False
    tabs = data[: 2**20].lstrip(b"\r\n").splitlines()[0].count(b"\t")
    even = tabs > 0 and _all_of(data, rf"(?:[^\t\r\n]*(?:\t[^\t\r\n]*){{{min(tabs, 999)}}})?", r"\r\n")
    return even and not _all_of(data, r'(?:"(?:[^"\t\r\n]|"")*"|(?:[^"\t\r\n][^\t\r\n]*)?)', r"\t\r\n")


def _is_regular(data: bytes | memoryview, dialect: Dialect) -> bool:
    """Whether Arrow can cut it. Arrow takes on trust that a cell that opens with a quote closes with one."""
    if dialect.padded or dialect.quote == "'" or not dialect.delimiter.isascii():
        return False
    ends = rf"\x{ord(dialect.delimiter):02x}\r\n"
    return not dialect.quote or _all_of(data, rf'(?:"(?:[^"]|"")*"|(?:[^"{ends}][^{ends}]*)?)', ends)


def _fraction_columns(top: list[Record], width: int) -> list[int]:
    """The columns that are plainly measurements, which no one will want to see as labels."""
    plain, long = re.compile(f"(?:{PLAIN_NUMBER})?"), re.compile(r"\.\d{4}|\de-\d")
    columns = enumerate(zip(*(row.cells for row in top[-100:] if len(row.cells) == width), strict=True))
    return [at for at, cells in columns if any(map(long.search, cells)) and all(map(plain.fullmatch, cells))]


def _below(
    data: bytes, dialect: Dialect, last: Record, width: int, fractions: list[int], advance: Advance
) -> Iterator[Record | Slab]:
    start, number, size = last.end, last.number + 1, _LARGEST
    while start < len(data):
        end = next(_LINE_END.finditer(data, min(start + size, len(data)))).end()
        own = (
            dialect
            if dialect.quote != '"' or data.find(b'"', start, end) >= 0
            else dialect._replace(quote=None)
        )
        if columns := _read_regular(memoryview(data)[start:end], own, width, fractions):
            yield Slab(number, columns)
            start, number, size = end, number + len(columns[0]), min(2 * size, _LARGEST)
        elif size > _SMALLEST:
            size = _SMALLEST
        else:
            for row in records(data, dialect, start, number):
                yield row
                start, number = row.end, row.number + 1
                if start >= end:
                    break
            else:
                return
        advance(start / len(data))


def _read_regular(
    piece: memoryview, dialect: Dialect, width: int, fractions: list[int]
) -> list[pa.ChunkedArray]:
    """No columns, unless every row has the same number of cells and no line is blank."""
    if not _is_regular(piece, dialect):
        return []
    types = {str(at): pa.string() for at in range(width)} | {str(at): pa.float64() for at in fractions}
    try:
        columns = csv.read_csv(
            pa.BufferReader(pa.py_buffer(piece)),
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
        return _read_regular(piece, dialect, width, []) if fractions and "conversion" in str(error) else []
    blank = all(cells.null_count for cells in columns) and re.search(rb"(?:\A|\n)[\r\n]|\r\r", piece)
    return [] if blank else columns
