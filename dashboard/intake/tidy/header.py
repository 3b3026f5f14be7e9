"""Finding where a table starts, whether it has a header, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate

from dashboard.findings import Finding
from dashboard.intake.column import Column
from dashboard.intake.formats.content import TextRow, modal_width
from dashboard.intake.header_words import MAX_COLUMNS_CHECKED, count_header_cells
from dashboard.intake.headers import unique_name
from dashboard.intake.parsing import is_missing, is_number, parse_number
from dashboard.intake.read_errors import (
    AmbiguousFileError,
    cell_count_error,
    empty_file_error,
    header_only_error,
)
from dashboard.messages import Flag, Message, Names
from dashboard.phrases import quoted

HORIZONTAL_RULE = r"[-=_*+:|~─━═┼ ]*(?:[-=_*~─━═]{3}|:-|-:)[-=_*+:|~─━═┼ ]*"
_UNIT = re.compile(
    r"[(\[<（].*[)\]>）]|[^\w\s]+|\S{1,8}/\S{1,8}|0 ?(?:-|–|\.\.|to|or) ?1|°?[a-zµ]{1,2}[²³23]?"
    r"|units?|usd|eur|gbp|cny|kwh|元"
    r"|days?|years?|percent|int(?:eger)?\d*|float\d*|double|str(?:ing)?|text|bool(?:ean)?|number|numeric",
    re.IGNORECASE,
)
_DATE_OR_LIST = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b.*|\[[-\d.].*\]")
_MAX_HEADER_ROW = 60
"""The number of rows that are searched for a header."""


@dataclass(frozen=True)
class TableLayout:
    names: list[str]
    """The headers without the spaces around them. They may be empty or repeated."""
    has_header: bool
    first: int
    """The number of the first row of data."""
    notes: list[Finding]
    written: Sequence[str] = ()
    """The same headers exactly as the file has them."""


def is_horizontal_rule(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return bool(filled) and all(re.fullmatch(HORIZONTAL_RULE, cell) for cell in filled)


class _ColumnPatterns:
    """The typical contents of each column, against which a row is classified as header or data."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = [row[:MAX_COLUMNS_CHECKED] for row in rows]
        lower_rows = self.rows[len(rows) // 3 :][-60:] if len(rows) > 5 else self.rows[1:]
        self.columns = [
            [cell for cell in column if not is_missing(cell)] for column in zip(*lower_rows, strict=True)
        ]
        self.numeric = [
            bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells) for cells in self.columns
        ]
        self.has_header_words = [
            len(cells) > 1 and 2 * count_header_cells(cells[-9:]) > len(cells[-9:]) for cells in self.columns
        ]
        self.repeats = lru_cache(None)(self._repeats)

    def _repeats(self, row: tuple[str, ...]) -> list[bool]:
        """Return, for each cell, whether another row also contains it. Repeated header rows are ignored."""
        is_header = (
            count_header_cells(row) >= 2
            and len(set(row)) > 1
            and not {"true", "false"} >= {c.lower() for c in row}
        )
        others = [other for other in self.rows if tuple(other) != row]
        if len(self.rows) - len(others) > 1 and not is_header and not self.words_above_numbers(row):
            return [bool(cell) for cell in row]
        columns = [
            {
                part.lower()
                for other in others
                for cell in other[position : position + 1]
                for part in (cell, *cell.split("|"))
                if part
            }
            for position in range(len(row))
        ]
        # Pool only columns that share values, so that the header `A` of an option is not the answer `A`.
        pools = (
            {*values}.union(*(other for other in columns if values & other or len(others) < 5))
            for values in columns
        )
        return [
            cell.lower() in pool or cell.lower().split("|")[0] in pool
            for cell, pool in zip(row, pools, strict=True)
        ]

    def words_above_numbers(self, row: Sequence[str]) -> int:
        pairs = zip(row, self.numeric, strict=False)
        return sum(numeric and not is_missing(cell) and not is_number(cell) for cell, numeric in pairs)

    def words_above_decimals(self, row: Sequence[str]) -> int:
        has_decimals = (any(re.search(r"\d[.,]\d*[1-9]", cell) for cell in cells) for cells in self.columns)
        return self.words_above_numbers(
            [cell if is_decimal else "" for cell, is_decimal in zip(row, has_decimals, strict=False)]
        )

    def header_cells(self, row: Sequence[str]) -> int:
        """Count header words, except in columns whose data also has them, such as `LABEL_0` and `LABEL_1`."""
        pairs = zip(row, self.has_header_words, strict=False)
        cells = [cell for cell, is_ignored in pairs if not is_ignored]
        return count_header_cells(cells if self.has_header_words else row)

    def data_cells(self, row: Sequence[str]) -> int:
        known = zip(row, self.numeric, self.repeats(tuple(row[:MAX_COLUMNS_CHECKED])), strict=False)
        return sum(
            is_number(cell)
            if numeric
            else repeats or len(cell.split()) > 6 or bool(_DATE_OR_LIST.fullmatch(cell))
            for cell, numeric, repeats in known
        )

    def is_numbered_header(self, row: Sequence[str]) -> bool:
        """Return whether a row of numbers is a header, such as pandas' `0,1,2` or classes in `label,3,5`."""
        numeric_cells = [
            (cell, below) for cell, below in zip(row, self.columns, strict=False) if is_number(cell)
        ]
        integers = [cell for cell, _ in numeric_cells if re.fullmatch(r"-?\d+(\.0)?", cell)]
        if not numeric_cells or len(set(integers)) < len(numeric_cells):
            return False
        mismatches = sum(
            (cell.isdigit() and not any(map(str.isdigit, below)))
            or (len(set(below)) * 4 < len(below) and cell not in below)
            for cell, below in numeric_cells
        )
        is_sequence = integers == [str(n) for n in range(len(integers))]
        if len(numeric_cells) == len(row):
            return (is_sequence and mismatches > 0) or self._is_above_probabilities(row)
        if is_sequence and not row[0] and len(numeric_cells) == len(row) - 1:
            return bool(self.columns[0]) and len(set(self.columns[0])) == len(self.columns[0])
        named = self.words_above_numbers(row) or self.header_cells(row)
        return (
            bool(named)
            and self.data_cells(row) <= len(numeric_cells)
            and (len(numeric_cells) > 1 or mismatches > 0)
        )

    def _is_above_probabilities(self, row: Sequence[str]) -> bool:
        """Return whether two or more whole numbers exceed 1, while every other row is between 0 and 1."""
        if sum(float(cell) > 1 for cell in row) < 2:
            return False
        others = [other for other in self.rows if other != [*row[:MAX_COLUMNS_CHECKED]]]
        values = [
            parse_number(cell.replace(",", ".")) for other in others for cell in other if not is_missing(cell)
        ]
        in_range = all(value is not None and 0 <= value <= 1 for value in values)
        return len(others) >= 5 and in_range and not {*values} <= {0, 1}

    def is_header(self, row: Sequence[str]) -> bool:
        """Return whether the row is certainly a header rather than data."""
        words, data = self.words_above_numbers(row), self.data_cells(row)
        if words > data or self.is_numbered_header(row):
            return True
        if any(self.numeric):
            return words > 0 and self.header_cells(row) > data
        pairs = zip(row, self.repeats(tuple(row[:MAX_COLUMNS_CHECKED])), strict=False)
        return self.header_cells(["" if repeats else cell for cell, repeats in pairs]) >= max(data, 1)


def find_layout(rows: list[TextRow], header: bool | None) -> TableLayout:
    """Find the header and the first data row among the first rows of a file or sheet."""
    untrimmed = {row.number: row.padded_cells or row.cells for row in rows}
    rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in rows]
    if not any(any(row.cells) for row in rows):
        raise empty_file_error()
    width = modal_width([row for row in rows if not row.cells[0].startswith("# ")] or rows)
    content_rows = [row for row in rows if not is_horizontal_rule(row.cells)]
    patterns = _ColumnPatterns(
        [row.cells for row in content_rows if len(row.cells) == width and any(row.cells)]
    )
    top = _candidate_rows(content_rows, width, patterns)
    if not top:
        raise header_only_error()
    header_rows = [] if header is False else _find_header_rows(top, patterns, width, forced=bool(header))

    last_header_row = header_rows[-1].number if header_rows else _first_full_row(top, width).number - 1
    below = [row for row in content_rows if row.number > last_header_row]
    names, notes = _header_names(header_rows) if header_rows else [], []
    next_cells = below[0].cells if header_rows and len(below) > 1 else [""]
    is_index_name = next_cells[0] and not any(next_cells[1:]) and not is_number(next_cells[0])
    if len(header_rows) == 2 and not names[0] and is_index_name:
        names[0], below = next_cells[0], below[1:]  # pandas writes the index name in its own row.
    elif _is_units_row(next_cells, patterns):
        units = quoted(filter(None, next_cells), 3)
        text = Message("Row {row} contains units and was skipped: {units}.", row=below[0].number, units=units)
        notes.append(Finding.note("skipped-rows", text))
        below = below[1:]
    if not any(any(row.cells) for row in below):
        raise header_only_error()
    start = (header_rows or below)[0].number
    if above := [row for row in content_rows if row.number < start and any(row.cells)]:
        title = quoted([" ".join(filter(None, above[0].cells))])
        text = Message(
            "The table starts in row {row}. The text above it was skipped: {title}.", row=start, title=title
        )
        notes.insert(0, Finding.note("skipped-rows", text))
    if not header_rows:
        if width == 1:
            message = "The file has no header, so its column is named after the file."
        else:
            message = "The file has no header, so its columns are numbered from 1."
        notes.append(Finding.note("no-header", message))
        return TableLayout([str(n + 1) for n in range(width)], False, below[0].number, notes)
    if len(header_rows) == 2:
        upper, lower = (row.number for row in header_rows)
        text = Message("Rows {upper} and {lower} were combined into one header.", upper=upper, lower=lower)
        notes.append(Finding.note("two-row-header", text))
    written = untrimmed[header_rows[0].number]
    is_one_row = len(header_rows) == 1 and len(written) == len(names)
    fitted = _fit_names_to_width(names, header_rows[-1].number, below, width)
    as_written = dict(zip(names, written, strict=True)) if is_one_row else {}
    if fitted != names or not is_one_row:
        written = [as_written.get(name, name) for name in fitted]
    return TableLayout(fitted, True, below[0].number, notes, written)


def _candidate_rows(rows: list[TextRow], width: int, patterns: _ColumnPatterns) -> list[TextRow]:
    """Return the rows down to the fourth consecutive data row, excluding titles and comments."""
    top: list[TextRow] = []
    consecutive_data = 0
    used = sum(map(bool, patterns.columns))
    for row in rows[:_MAX_HEADER_ROW]:
        cells = row.cells
        filled = sum(map(bool, cells))
        if re.match(r"#|//|%\s", cells[0]) and not (
            len(cells) == width and patterns.data_cells(cells) > width / 2
        ):
            if len(cells) == width + 1 and cells[0] == "#":  # numpy writes its header as a comment.
                cells = cells[1:]
            elif len(cells) != width or filled == 1:
                continue
            row = row._replace(cells=[cells[0].removeprefix("# "), *cells[1:]])
        is_data = (
            len(cells) == width and patterns.data_cells(cells) > 0 and not patterns.words_above_numbers(cells)
        )
        is_single_cell = filled == 1 and width > 1 and (len(cells) == 1 or used > 1)
        if filled and (is_data or not is_single_cell or _names_one_column(cells, width)):
            top.append(row)
        may_be_data = is_data or (
            not any(patterns.numeric) and filled == width and not cells[0].endswith(":")
        )
        consecutive_data = consecutive_data + 1 if may_be_data and not patterns.is_header(cells) else 0
        if consecutive_data == 4:
            break
    return top or [row for row in rows[:_MAX_HEADER_ROW] if any(row.cells)][:1]


def _names_one_column(cells: list[str], width: int) -> bool:
    """Return whether a single word is a header next to an unnamed index, rather than a title."""
    if len(cells) == 1:
        return width == 2 and " " not in cells[0] and count_header_cells(cells) > 0
    return len(cells) == width and not cells[0] and (width == 2 or count_header_cells(cells) > 0)


def _find_header_rows(
    top: list[TextRow], patterns: _ColumnPatterns, width: int, forced: bool
) -> list[TextRow]:
    """Return the rows that form the header: none, one or two."""
    filled = max(sum(map(bool, patterns.columns)), 1)

    def rank(row: TextRow) -> tuple[bool, bool, int, bool, int]:
        cells = row.cells
        full = (
            min(sum(map(bool, cells)), MAX_COLUMNS_CHECKED) >= filled - 1
            and len(set(cells)) > min(filled, 2) - 1
        )
        adjacent = any(other.number == row.number + 1 for other in top)
        fits = len(cells) == width or (adjacent and len(cells) > 1 and abs(len(cells) - width) == 1)
        could_be_header = not _is_units_row(cells, patterns) and not cells[0].endswith(":")
        return fits, full, patterns.header_cells(cells) if could_be_header else -1, adjacent, -row.number

    aligned = {row.number: ["", *row.cells] if len(row.cells) == width - 1 else row.cells for row in top}
    headers = [row for row in top if patterns.is_header(row.cells) or patterns.is_header(aligned[row.number])]
    headers = [row for row in headers if len(row.cells) == width or len(row.cells) > 1 or width == 2]
    first = _first_full_row(top, width)
    if not any(patterns.numeric):  # In all-text data, one header word lower down is weak evidence.
        headers = [row for row in headers if row.number <= first.number or _has_names(row.cells, patterns)]
    if not headers:
        if forced or not patterns.data_cells(first.cells):
            return [first] if forced or patterns.columns or not any(map(is_number, first.cells)) else []
        if patterns.words_above_numbers(first.cells):
            raise AmbiguousFileError(
                f"Row {first.number} ({quoted(first.cells, 4)}) could be the header or a row of data.",
                "Choose which it is.",
                "header",
                {"yes": "The first row is the header", "no": "There is no header"},
                options=[Flag("--header", True), Flag("--header", False)],
            )
        return []

    best = max(headers, key=rank)
    by_offset = {row.number - best.number: row for row in headers if len(row.cells) == len(best.cells)}
    above, below = by_offset.get(-1), by_offset.get(1)
    if below and _is_complete(best.cells):
        # In all-text data, a header that names two roles is complete, whatever the classes are called.
        may_continue = any(patterns.numeric) or count_header_cells(best.cells) < 2
        has_names = may_continue and patterns.header_cells(below.cells) > 0
        is_header_like = has_names or patterns.words_above_decimals(below.cells) > 1
        if patterns.data_cells(below.cells) or not is_header_like:
            below = None
    if below and not _is_units_row(below.cells, patterns) and _form_two_row_header(best.cells, below.cells):
        return [best, below]
    if above and _form_two_row_header(above.cells, best.cells):
        return [above, best]
    if below and rank(below)[:3] == rank(best)[:3] and not patterns.data_cells(below.cells):
        if count_header_cells(best.cells):
            return [best, below]
        if _are_names(below.cells, patterns):
            return [below]
    return [best]


def _has_names(cells: list[str], patterns: _ColumnPatterns) -> bool:
    return patterns.header_cells(["" if cell.lower() == "true" else cell for cell in cells]) > 1


def _first_full_row(top: list[TextRow], width: int) -> TextRow:
    return next((row for row in top if len(row.cells) == width), top[0])


def _is_complete(cells: list[str]) -> bool:
    return all(cells[1:]) and len(set(cells)) == len(cells)


def _are_names(cells: list[str], patterns: _ColumnPatterns) -> bool:
    return patterns.words_above_numbers(cells) > 1 and len(set(cells)) == len(cells)


def _form_two_row_header(upper: list[str], lower: list[str]) -> bool:
    """Return whether two rows form one header, because one has repeats or gaps that the other resolves."""
    if any(cell.endswith(":") or _DATE_OR_LIST.fullmatch(cell) for cell in upper):
        return False
    if _is_complete(lower) and not count_header_cells(upper):
        return False  # The upper row only labels groups of columns that already have unique names.
    pairs = [pair for pair in zip(upper, lower, strict=True) if any(pair)]
    return any(len(set(row)) < len(row) or "" in row for row in zip(*pairs, strict=True))


def _header_names(header_rows: list[TextRow]) -> list[str]:
    if len(header_rows) == 1:
        return header_rows[0].cells
    upper, lower = (
        [re.sub(r"Unnamed: \d+_level_\d+", "", cell) for cell in row.cells] for row in header_rows
    )
    # A merged cell stores its text only in the first column that it spans.
    groups: Iterator[str] = accumulate(upper, lambda previous, cell: cell or previous)
    return [
        (f"{group} {name}".strip() if group != name else name) if name else upper_cell
        for upper_cell, group, name in zip(upper, groups, lower, strict=True)
    ]


def _is_units_row(cells: list[str], patterns: _ColumnPatterns) -> bool:
    filled = [cell for cell in cells if cell]
    if filled and set(filled) <= {"-", "--", "–"} and any(patterns.numeric):
        return True
    if all(map(is_missing, filled)) or patterns.data_cells(cells):
        return False
    if not any(patterns.numeric):
        return (
            all(re.fullmatch(r"[(<（][^,'\"]+[)>）]|text|string|-", cell) for cell in filled)
            and len(patterns.rows) > 3
        )
    pairs = zip(cells, patterns.numeric, strict=False)
    words = [cell for cell, numeric in pairs if numeric and not is_missing(cell)]
    units = [
        word
        for word in words
        if _UNIT.fullmatch(word) and not (word.isalpha() and count_header_cells([word]))
    ]
    return (
        2 * len(units) > len(words) and count_header_cells([cell for cell in filled if cell not in units]) < 2
    )


def _fit_names_to_width(names: list[str], number: int, below: list[TextRow], width: int) -> list[str]:
    """Return one name per column. Raise an error if the header's width differs for no recognised reason."""
    widths = Counter(len(row.cells) for row in below)
    full_rows = [row.cells for row in below if len(row.cells) == width]
    min_matching_rows = 2 if len(names) < width else 1
    if len(names) == width or widths[len(names)] >= min_matching_rows:
        return names
    if len(names) > width:
        if not any(names[width:]):
            return names[:width]
    elif not any(cell for cells in full_rows for cell in cells[len(names) :]):
        return names + [""] * (width - len(names))
    elif len(names) == width - 1 and len({cells[0] for cells in full_rows}) == len(full_rows):
        return ["", *names]  # R and pandas write no header cell for the column of row names.
    raise cell_count_error(
        f"The header in row {number} has {len(names)} names, but the rows below it have {width} cells."
    )


def unique_headers(names: Sequence[str]) -> tuple[list[str], list[Finding]]:
    """Return trimmed, non-empty, unique names, and a note if any header was repeated."""
    taken: dict[str, None] = {}
    repeated = []
    for position, header in enumerate(names):
        name = " ".join(header.replace("\ufeff", "").replace("\u200b", "").split())
        if re.fullmatch(r"|Unnamed: \d+|__index_level_0__", name):
            name = "index" if position == 0 or name.startswith("_") else f"column {position + 1}"
        elif name in taken:
            repeated.append(name)
        taken[unique_name(name, taken)] = None
    text = Message(
        "Duplicate column names were numbered: {columns}.", columns=Names.columns(dict.fromkeys(repeated))
    )
    return list(taken), [Finding.note("repeated-headers", text)] if repeated else []


def with_written_headers(columns: Sequence[Column], headers: Sequence[str]) -> list[Column]:
    """Record each header that was tidied, unless it is blank or repeated and so identifies no column."""
    times = Counter(headers)
    return [
        replace(column, header=header)
        if header != column.name and header.strip() and times[header] == 1
        else column
        for column, header in zip(columns, headers, strict=True)
    ]
