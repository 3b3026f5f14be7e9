"""How delimited text is cut into cells, and how to tell which way a file was written."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from dashboard.intake.refusals import Ambiguous, not_a_table
from dashboard.intake.spelling import parse_number

SPACES = " "
"""As a delimiter, any run of spaces and tabs."""
SAMPLE_ROWS = 200
_DELIMITERS = ("\t", ";", ",", "|", "，", "；", "\x01", SPACES)
_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": SPACES}
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


class Record(NamedTuple):
    number: int
    """The row that a spreadsheet would put it in."""
    cells: list[str]
    start: int = 0
    """Where it begins in the text."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotes: str = '"'
    """The characters that may wrap a cell; none where they are all just text."""
    backslash: bool = False
    r"""A quote inside a cell is written \" (Spark, R, ARFF) rather than doubled."""


def records(text: str, dialect: Dialect, number: int = 1) -> Iterator[Record]:
    """Every row that is not blank.

    A quote wraps a cell only if it closes right at a cell's end. Any other is text, so unlike the `csv`
    module, this never lets a stray quote swallow the rows below.
    """
    delimiter, quotes = dialect.delimiter, dialect.quotes
    cell = _cell_pattern(dialect)
    position = 0
    while position < len(text) and (found := _LINE.match(text, position)):
        start, line, position = position, found[1], found.end()
        if quotes and (quotes[0] in line or quotes[-1] in line):
            cells, position, more = [], start, True
            while more and (found := cell.match(text, position)):
                quoted = found["quoted"]
                cells.append(found["bare"] if quoted is None else _unquote(quoted, dialect.backslash))
                position, more = found.end(), found["more"] is not None
            yield Record(number, cells, start)
        elif line.strip() or (delimiter != SPACES and delimiter in line):
            yield Record(number, line.split(None if delimiter == SPACES else delimiter), start)
        number += 1


def _cell_pattern(dialect: Dialect) -> re.Pattern[str]:
    inside = r"(?:[^{0}\\]++|\\.)*+" if dialect.backslash else "(?:[^{0}]++|{0}{0})*+"
    quoted = "|".join(quote + inside.format(quote) + quote for quote in dialect.quotes or '"')
    if dialect.delimiter == SPACES:
        pad, bare, more = r"[ \t]*+", r"[^ \t\r\n]*+", r"[ \t]++(?![\r\n]|\Z)"
    else:
        more = re.escape(dialect.delimiter)
        pad, bare = " *+", rf"[^\r\n{more}]*+" if len(dialect.delimiter) == 1 else r"[^\r\n]*?"
        quoted = f"(?:{quoted}) *+"
    lead = pad if dialect.delimiter == SPACES else ""
    return re.compile(
        rf"{lead}(?:{pad}(?P<quoted>{quoted})|(?P<bare>{bare}))(?:(?P<more>{more})|{lead}(?:\r\n?|\n|\Z))",
        re.DOTALL,
    )


def _unquote(cell: str, backslash: bool) -> str:
    quote, inside = cell[0], cell.rstrip(" ")[1:-1]
    if not backslash:
        return inside.replace(quote * 2, quote)
    return re.sub(r"""\\([\\'"%])""", r"\1", inside)


def usual_width(rows: list[Record]) -> int:
    """The number of cells that most rows have. Lines of one cell count only if there is nothing else."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    seen_last = {len(row.cells): at for at, row in enumerate(rows)}
    return max(
        widths, key=lambda width: (widths[width], width if len(rows) < 4 else seen_last[width]), default=1
    )


def find_dialect(head: str, delimiter: str | None) -> Dialect:
    """The delimiter that cuts the most rows into the same number of cells."""
    if delimiter:
        return _with_quoting(head, _NAMED.get(delimiter.lower(), delimiter))
    lines = [line for line in re.split(r"[\r\n]+", head, maxsplit=SAMPLE_ROWS)[:SAMPLE_ROWS] if line.strip()]
    fits = {each: _fit(head, _with_quoting(head, each)) for each in _DELIMITERS if each in head}
    best = max(fits, key=lambda each: fits[each], default=",")
    rows, _ = fits.get(best, (0, 0))
    if not rows or _is_one_column_of_decimal_commas(lines):
        if len(lines[0].split()) > 3 and 2 * sum(len(line.split()) > 3 for line in lines) > len(lines):
            raise not_a_table("running text")
        return Dialect("\x1f")
    if best == ";" and fits.get(",") == fits[";"]:
        raise Ambiguous(
            "Commas and semicolons both cut this file into a table. Choose one (--delimiter).",
            "delimiter",
            ",;",
        )
    return _with_quoting(head, best)


def _with_quoting(head: str, delimiter: str) -> Dialect:
    plain = Dialect(delimiter)
    if '\\"' in head:
        escaped = replace(plain, backslash=True)
        return escaped if _stray_quotes(head, escaped) < _stray_quotes(head, plain) else plain
    first = re.match(r"\s*([^\r\n]*)", head)
    if first and all(re.fullmatch(r" *'[^']*' *", cell) for cell in first[1].split(delimiter)):
        return replace(plain, quotes="'")
    return plain


def _stray_quotes(head: str, dialect: Dialect) -> int:
    rows = list(islice(records(head, dialect), SAMPLE_ROWS))
    width = usual_width(rows)
    unwrapped = sum(cell.startswith('"') and '\\"' in cell for row in rows for cell in row.cells)
    return unwrapped + sum(len(row.cells) != width for row in rows)


def _fit(head: str, dialect: Dialect) -> tuple[int, float]:
    """How many rows form a block of one width, and what share of their cells are numbers."""
    rows = [row for row in islice(records(head, dialect), SAMPLE_ROWS) if not row.cells[0].startswith("#")]
    width = usual_width(rows)
    even = [len(row.cells) == width for row in rows]
    if width == 1:
        return 0, 0
    block = [
        row
        for at, row in enumerate(rows)
        if even[at] and (len(rows) < 4 or sum(even[max(at - 1, 0) : at + 2]) > 1)
    ]
    cells = [cell for row in block[-20:] for cell in row.cells[:20]]
    numbers = sum(parse_number(cell) is not None or parse_number(cell, ",") is not None for cell in cells)
    if dialect.delimiter == SPACES:
        # Spaces also stand inside cells and beside other delimiters, so they must do clearly better.
        other = any(re.search(r"[,;|]$", cell) for cell in cells) or head.count("\t") >= len(rows) / 2
        if (
            other
            or len(block) < (0.6 if numbers else 1) * len(rows)
            or (not numbers and width > 3 and len(rows) < 5)
        ):
            return 0, 0
    elif sum(len(row.cells) > 1 for row in rows) < 0.3 * len(rows) or (
        not numbers and _is_prose(rows, block)
    ):
        return 0, 0
    return max(len(block), 1), numbers / max(len(cells), 1)


def _is_prose(rows: list[Record], block: list[Record]) -> bool:
    after_space = all(cell.startswith(" ") for row in rows for cell in row.cells[1:])
    return after_space and len(block) < 0.7 * len(rows)


def _is_one_column_of_decimal_commas(lines: list[str]) -> bool:
    named = re.fullmatch(r"[^,;\t|]+", lines[0]) and len(lines[0].split()) < 3
    values = all(re.fullmatch(r"-?\d+(,\d+)?", line.strip()) for line in lines[1:])
    return bool(named and values and any(re.search(r",\d\d", line) for line in lines[1:]))
