"""Detecting the delimiter and quoting of a text file, and parsing its rows with the `csv` module."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from dashboard.intake.formats.content import TOP_ROWS, TextRow, modal_width
from dashboard.intake.parsing import is_number
from dashboard.intake.read_errors import AmbiguousFileError, not_a_table_error

SPACES = " "
"""As a delimiter, this means any sequence of spaces and tabs."""
NO_DELIMITER = "\x1f"
DELIMITERS = ("\t", ";", ",", "|", "，", "；", "\x01", SPACES)
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

csv.field_size_limit(2**24)


class Dialect(NamedTuple):
    delimiter: str
    quote: str | None = '"'
    padded: bool = False
    """Whether cells are padded with spaces, as in `a, "b"` or a Markdown table."""


def parse_rows(data: bytes, dialect: Dialect, start: int = 0, number: int = 1) -> Iterator[TextRow]:
    """Yield every non-blank row. A stray quote is treated as text, and never absorbs the following rows."""
    delimiter, quote, padded = dialect
    padding = re.compile(rf"(?<={quote}) +(?={re.escape(delimiter)}|[\r\n]|$)")
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for match in _LINE.finditer(data, start):
            end, line = match.end(), match[0].decode()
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
        has_stray_quote = False
        while start < len(data) and not has_stray_quote:
            try:
                cells = next(reader)
            except csv.Error:
                cells, has_stray_quote = (
                    next(lines()).rstrip("\r\n").split(delimiter.strip(" ") or None),
                    True,
                )
            if len(cells) > 1 or data[start:end].strip():
                yield TextRow(number, [cell.strip() for cell in cells] if padded else cells, end)
            start, number = end, number + 1


def top_rows(data: bytes, dialect: Dialect) -> list[TextRow]:
    rows = list(islice(parse_rows(data, dialect), TOP_ROWS))
    if not dialect.padded or dialect.delimiter == SPACES:
        return rows
    padded = {
        row.end: row.cells for row in islice(parse_rows(data, dialect._replace(padded=False)), TOP_ROWS)
    }
    return [row._replace(padded_cells=padded.get(row.end)) for row in rows]


def find_delimiter(head: bytes) -> str:
    """Return the delimiter that splits the most rows into the same number of cells."""
    text = head.decode()
    lines = [line for line in re.split(r"[\r\n]+", text, maxsplit=TOP_ROWS)[:TOP_ROWS] if line.strip()]
    scores = {
        delimiter: _score_dialect(head, detect_dialect(head, delimiter))
        for delimiter in DELIMITERS
        if delimiter in text
    }
    best = max(scores, key=lambda delimiter: scores[delimiter], default=",")
    if not scores.get(best, (0, 0))[0] or _is_one_column_of_decimal_commas(lines):
        if len(lines[0].split()) > 3 and 2 * sum(len(line.split()) > 3 for line in lines) > len(lines):
            raise not_a_table_error("prose")
        return NO_DELIMITER
    if best == ";" and scores.get(",") == scores[";"]:
        cause = "The delimiter could be a comma or a semicolon."
        raise AmbiguousFileError(cause, "Choose one.", "delimiter", {",": "Comma", ";": "Semicolon"})
    return best


def detect_dialect(head: bytes, delimiter: str) -> Dialect:
    first, _, below = head[: 2**17].decode(errors="ignore").strip().replace("\r", "\n").partition("\n")
    quote = "'" if all(re.fullmatch(r" *'[^']*' *", cell) for cell in first.split(delimiter)) else '"'
    unquoted = re.sub(f"{quote}[^{quote}]*{quote}", quote, below)
    spaced, unspaced = (
        unquoted.count(f"{delimiter} "),
        len(re.findall(rf"{re.escape(delimiter)}\S", unquoted)),
    )
    return Dialect(
        delimiter, quote, delimiter == SPACES or spaced > 9 * unspaced or f"{delimiter} {quote}" in unquoted
    )


def _score_dialect(head: bytes, dialect: Dialect) -> tuple[int, float]:
    """Return the number of consecutive equal-width rows, and the fraction of their cells that are numeric."""
    rows = [row for row in top_rows(head, dialect) if not row.cells[0].startswith("#")]
    if (width := modal_width(rows)) == 1:
        return 0, 0
    has_width = [len(row.cells) == width for row in rows]
    block = [
        row
        for position, row in enumerate(rows)
        if has_width[position] and (len(rows) < 4 or sum(has_width[max(position - 1, 0) : position + 2]) > 1)
    ]
    cells = [cell for row in block[-20:] for cell in row.cells[:20]]
    numbers = sum(map(is_number, cells))
    if dialect.delimiter == SPACES:
        # Spaces also occur inside cells and next to other delimiters, so they need stronger evidence.
        has_other_delimiter = (
            any(re.search(r"[,;|]$", cell) for cell in cells) or head.count(b"\t") >= len(rows) / 2
        )
        is_ragged = len(block) < (0.6 if numbers else 1) * len(rows)
        is_implausible = has_other_delimiter or is_ragged or (not numbers and width > 3 and len(rows) < 5)
    else:
        spaced = dialect.padded or not re.search(re.escape(dialect.delimiter.encode()) + rb"\S", head)
        is_prose = not numbers and spaced and len(block) < 0.7 * len(rows)
        is_implausible = is_prose or sum(len(row.cells) > 1 for row in rows) < 0.3 * len(rows)
    return (0, 0) if is_implausible else (max(len(block), 1), numbers / max(len(cells), 1))


def _is_one_column_of_decimal_commas(lines: list[str]) -> bool:
    has_header = re.fullmatch(r"[^,;\t|]+", lines[0]) and len(lines[0].split()) < 3
    all_numeric = all(re.fullmatch(r"-?\d+(,\d+)?", line.strip()) for line in lines[1:])
    return bool(has_header and all_numeric and any(re.search(r",\d\d", line) for line in lines[1:]))
