"""Cutting delimited text into cells with the `csv` module, and telling which way a file was written."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from dashboard.intake.formats.content import TOP_ROWS, Record, usual_width
from dashboard.intake.refusals import Ambiguous, not_a_table
from dashboard.intake.spelling import is_number

SPACES = " "
"""As a delimiter, any run of spaces and tabs."""
NO_DELIMITER = "\x1f"
DELIMITERS = ("\t", ";", ",", "|", "，", "；", "\x01", SPACES)
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

csv.field_size_limit(2**24)


class Dialect(NamedTuple):
    delimiter: str
    quote: str | None = '"'
    padded: bool = False
    """Spaces stand round the cells, as in `a, "b"` or a Markdown table."""


def records(data: bytes, dialect: Dialect, start: int = 0, number: int = 1) -> Iterator[Record]:
    """Every row that is not blank. Quotes that do not wrap a cell are text, and never swallow other rows."""
    delimiter, quote, padded = dialect
    padding = re.compile(rf"(?<={quote}) +(?={re.escape(delimiter)}|[\r\n]|$)")
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for found in _LINE.finditer(data, start):
            end, line = found.end(), found[0].decode()
            if delimiter == SPACES:
                yield line.expandtabs(1).strip() + "\n"
            else:
                yield padding.sub("", line) if padded else line

    while start < len(data):
        reader = csv.reader(
            lines(),
            delimiter=delimiter,
            quotechar=quote,
            quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
            skipinitialspace=padded,
            strict=True,
        )
        stray = False
        while start < len(data) and not stray:
            try:
                cells = next(reader)
            except csv.Error:
                cells, stray = next(lines()).rstrip("\r\n").split(delimiter.strip(" ") or None), True
            if len(cells) > 1 or data[start:end].strip():
                yield Record(number, [cell.strip() for cell in cells] if padded else cells, end)
            start, number = end, number + 1


def top_rows(data: bytes, dialect: Dialect) -> list[Record]:
    return list(islice(records(data, dialect), TOP_ROWS))


def find_delimiter(head: bytes) -> str:
    """The one that cuts the most rows into the same number of cells."""
    text = head.decode()
    lines = [line for line in re.split(r"[\r\n]+", text, maxsplit=TOP_ROWS)[:TOP_ROWS] if line.strip()]
    fits = {each: _fit(head, dialect_of(head, each)) for each in DELIMITERS if each in text}
    best = max(fits, key=lambda each: fits[each], default=",")
    if not fits.get(best, (0, 0))[0] or _is_one_column_of_decimal_commas(lines):
        if len(lines[0].split()) > 3 and 2 * sum(len(line.split()) > 3 for line in lines) > len(lines):
            raise not_a_table("running text")
        return NO_DELIMITER
    if best == ";" and fits.get(",") == fits[";"]:
        message = "Commas and semicolons both cut this file into a table. Choose one"
        raise Ambiguous(message, "delimiter", {",": "Comma", ";": "Semicolon"})
    return best


def dialect_of(head: bytes, delimiter: str) -> Dialect:
    first, _, below = head[: 2**17].decode(errors="ignore").strip().replace("\r", "\n").partition("\n")
    quote = "'" if all(re.fullmatch(r" *'[^']*' *", cell) for cell in first.split(delimiter)) else '"'
    bare = re.sub(f"{quote}[^{quote}]*{quote}", quote, below)
    spaced, tight = bare.count(f"{delimiter} "), len(re.findall(rf"{re.escape(delimiter)}\S", bare))
    return Dialect(
        delimiter, quote, delimiter == SPACES or spaced > 9 * tight or f"{delimiter} {quote}" in bare
    )


def _fit(head: bytes, dialect: Dialect) -> tuple[int, float]:
    """How many rows form a block of one width, and what share of their cells are numbers."""
    rows = [row for row in top_rows(head, dialect) if not row.cells[0].startswith("#")]
    if (width := usual_width(rows)) == 1:
        return 0, 0
    even = [len(row.cells) == width for row in rows]
    block = [
        row
        for at, row in enumerate(rows)
        if even[at] and (len(rows) < 4 or sum(even[max(at - 1, 0) : at + 2]) > 1)
    ]
    cells = [cell for row in block[-20:] for cell in row.cells[:20]]
    numbers = sum(map(is_number, cells))
    if dialect.delimiter == SPACES:
        # Spaces also stand inside cells and beside other delimiters, so they must do clearly better.
        other = any(re.search(r"[,;|]$", cell) for cell in cells) or head.count(b"\t") >= len(rows) / 2
        ragged = len(block) < (0.6 if numbers else 1) * len(rows)
        unfit = other or ragged or (not numbers and width > 3 and len(rows) < 5)
    else:
        spaced = dialect.padded or not re.search(re.escape(dialect.delimiter.encode()) + rb"\S", head)
        prose = not numbers and spaced and len(block) < 0.7 * len(rows)
        unfit = prose or sum(len(row.cells) > 1 for row in rows) < 0.3 * len(rows)
    return (0, 0) if unfit else (max(len(block), 1), numbers / max(len(cells), 1))


def _is_one_column_of_decimal_commas(lines: list[str]) -> bool:
    named = re.fullmatch(r"[^,;\t|]+", lines[0]) and len(lines[0].split()) < 3
    values = all(re.fullmatch(r"-?\d+(,\d+)?", line.strip()) for line in lines[1:])
    return bool(named and values and any(re.search(r",\d\d", line) for line in lines[1:]))
