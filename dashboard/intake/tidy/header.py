"""Where a table starts among its first rows, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from dashboard.findings import Finding
from dashboard.intake.formats.content import Record, usual_width
from dashboard.intake.header_words import JUDGED, header_words
from dashboard.intake.headers import unique_name
from dashboard.intake.refusals import Ambiguous, badly_cut, empty_file, header_only
from dashboard.intake.spelling import is_missing, is_number, parse_number
from dashboard.phrases import quoted

RULE = r"[-=_*+:|~─━═┼ ]*(?:[-=_*~─━═]{3}|:-|-:)[-=_*+:|~─━═┼ ]*"
_UNIT = re.compile(
    r"[(\[<（].*[)\]>）]|[^\w\s]+|\S{1,8}/\S{1,8}|0 ?(?:-|–|\.\.|to|or) ?1|°?[a-zµ]{1,2}[²³23]?"
    r"|units?|usd|eur|gbp|cny|kwh|元"
    r"|days?|years?|percent|int(?:eger)?\d*|float\d*|double|str(?:ing)?|text|bool(?:ean)?|number|numeric",
    re.IGNORECASE,
)
_DATE_OR_LIST = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b.*|\[[-\d.].*\]")
_TOP = 60
"""How far down a header is looked for."""


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """As written, so maybe empty or repeated."""
    has_header: bool
    first: int
    """The number of the first row of data."""
    notes: list[Finding]


def is_ruled(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return bool(filled) and all(re.fullmatch(RULE, cell) for cell in filled)


class _Body:
    """What the cells of each column look like further down."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = [row[:JUDGED] for row in rows]
        lower = self.rows[len(rows) // 3 :][-60:] if len(rows) > 5 else self.rows[1:]
        self.columns = [
            [cell for cell in column if not is_missing(cell)] for column in zip(*lower, strict=True)
        ]
        self.numeric = [0 < len(cells) <= 2 * sum(map(is_number, cells)) for cells in self.columns]
        self.worded = [2 * header_words(cells[-9:]) > len(cells[-9:]) > 1 for cells in self.columns]
        self.recurs = lru_cache(None)(self._recurs)

    def _recurs(self, row: tuple[str, ...]) -> list[bool]:
        """For each cell, whether another row holds it too. A repeat of the header is not another row."""
        is_header = (
            header_words(row) >= 2 and len(set(row)) > 1 and not {"true", "false"} >= {c.lower() for c in row}
        )
        others = [other for other in self.rows if tuple(other) != row]
        if len(self.rows) - len(others) > 1 and not is_header and not self.words_over_numbers(row):
            return [bool(cell) for cell in row]
        columns = [
            {
                part.lower()
                for other in others
                for cell in other[at : at + 1]
                for part in (cell, *cell.split("|"))
                if part
            }
            for at in range(len(row))
        ]
        # An `A` over the text of an option is not the answer `A`, since those columns share nothing.
        pools = (
            {*own}.union(*(other for other in columns if own & other or len(others) < 5)) for own in columns
        )
        return [
            cell.lower() in seen or cell.lower().split("|")[0] in seen
            for cell, seen in zip(row, pools, strict=True)
        ]

    def words_over_numbers(self, row: Sequence[str]) -> int:
        pairs = zip(row, self.numeric, strict=False)
        return sum(numeric and not is_missing(cell) and not is_number(cell) for cell, numeric in pairs)

    def words_over_fractions(self, row: Sequence[str]) -> int:
        fractions = (any(re.search(r"\d[.,]\d*[1-9]", cell) for cell in cells) for cells in self.columns)
        return self.words_over_numbers(
            [cell if over else "" for cell, over in zip(row, fractions, strict=False)]
        )

    def naming(self, row: Sequence[str]) -> int:
        """Header words, except over cells that have them too, as the classes `LABEL_0` and `LABEL_1` do."""
        pairs = zip(row, self.worded, strict=False)
        return header_words([cell for cell, worded in pairs if not worded] if self.worded else row)

    def signs_of_data(self, row: Sequence[str]) -> int:
        known = zip(row, self.numeric, self.recurs(tuple(row[:JUDGED])), strict=False)
        return sum(
            is_number(cell)
            if numeric
            else recurs or len(cell.split()) > 6 or bool(_DATE_OR_LIST.fullmatch(cell))
            for cell, numeric, recurs in known
        )

    def is_numbered_header(self, row: Sequence[str]) -> bool:
        """`0,1,2` as pandas names columns, or classes such as `label,3,5,8` over their probabilities."""
        over = [(cell, below) for cell, below in zip(row, self.columns, strict=False) if is_number(cell)]
        whole = [cell for cell, _ in over if re.fullmatch(r"-?\d+(\.0)?", cell)]
        if not over or len(set(whole)) < len(over):
            return False
        misfits = sum(
            (cell.isdigit() and not any(map(str.isdigit, below)))
            or (len(set(below)) * 4 < len(below) and cell not in below)
            for cell, below in over
        )
        counting = whole == [str(n) for n in range(len(whole))]
        if len(over) == len(row):
            return (counting and misfits > 0) or self._is_over_probabilities(row)
        if counting and not row[0] and len(over) == len(row) - 1:
            return len(set(self.columns[0])) == len(self.columns[0]) > 0
        named = self.words_over_numbers(row) or self.naming(row)
        return bool(named) and self.signs_of_data(row) <= len(over) and (len(over) > 1 or misfits > 0)

    def _is_over_probabilities(self, row: Sequence[str]) -> bool:
        """Return whether two or more whole numbers exceed 1, while every other row is between 0 and 1."""
        if sum(float(cell) > 1 for cell in row) < 2:
            return False
        others = [other for other in self.rows if other != [*row[:JUDGED]]]
        values = [
            parse_number(cell.replace(",", ".")) for other in others for cell in other if not is_missing(cell)
        ]
        in_range = all(value is not None and 0 <= value <= 1 for value in values)
        return len(others) >= 5 and in_range and not {*values} <= {0, 1}

    def is_header(self, row: Sequence[str]) -> bool:
        """Sure to be no row of data."""
        words, data = self.words_over_numbers(row), self.signs_of_data(row)
        if words > data or self.is_numbered_header(row):
            return True
        if any(self.numeric):
            return words > 0 and self.naming(row) > data
        pairs = zip(row, self.recurs(tuple(row[:JUDGED])), strict=False)
        return self.naming(["" if recurs else cell for cell, recurs in pairs]) >= max(data, 1)


def find_layout(rows: list[Record], header: bool | None) -> Layout:
    """Judge the first rows of a file or a sheet."""
    rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in rows]
    if not any(any(row.cells) for row in rows):
        raise empty_file()
    width = usual_width([row for row in rows if not row.cells[0].startswith("# ")] or rows)
    ruleless = [row for row in rows if not is_ruled(row.cells)]
    body = _Body([row.cells for row in ruleless if len(row.cells) == width and any(row.cells)])
    top = _candidates(ruleless, width, body)
    if not top:
        raise header_only()
    heads = [] if header is False else _header_rows(top, body, width, forced=bool(header))

    after = heads[-1].number if heads else _first_whole(top, width).number - 1
    below = [row for row in ruleless if row.number > after]
    names, notes = _names(heads) if heads else [], []
    under = below[0].cells if heads and len(below) > 1 else [""]
    if len(heads) == 2 and not names[0] and under[0] and not any(under[1:]) and not is_number(under[0]):
        names[0], below = under[0], below[1:]  # pandas gives the index's name a row of its own.
    elif _is_units(under, body):
        said = f"Row {below[0].number} holds units, and was skipped: {quoted(filter(None, under), 3)}."
        notes.append(Finding.note("skipped-rows", said))
        below = below[1:]
    if not any(any(row.cells) for row in below):
        raise header_only()
    start = (heads or below)[0].number
    if above := [row for row in ruleless if row.number < start and any(row.cells)]:
        text = quoted([" ".join(filter(None, above[0].cells))])
        said = f"The table starts in row {start}. The text above it was skipped: {text}."
        notes.insert(0, Finding.note("skipped-rows", said))
    if not heads:
        naming = "its column is named after the file" if width == 1 else "its columns are numbered from 1"
        notes.append(Finding.note("no-header", f"The file has no header, so {naming}."))
        return Layout([str(n + 1) for n in range(width)], False, below[0].number, notes)
    if len(heads) == 2:
        said = f"Rows {heads[0].number} and {heads[1].number} were joined into one header."
        notes.append(Finding.note("two-row-header", said))
    return Layout(_fitted(names, heads[-1].number, below, width), True, below[0].number, notes)


def _candidates(rows: list[Record], width: int, body: _Body) -> list[Record]:
    """The rows from the top down to where the data is well under way, without titles and comments."""
    top: list[Record] = []
    run = 0
    used = sum(map(bool, body.columns))
    for row in rows[:_TOP]:
        cells = row.cells
        filled = sum(map(bool, cells))
        if re.match(r"#|//|%\s", cells[0]) and not (
            len(cells) == width and body.signs_of_data(cells) > width / 2
        ):
            if len(cells) == width + 1 and cells[0] == "#":  # numpy writes its header as a comment.
                cells = cells[1:]
            elif len(cells) != width or filled == 1:
                continue
            row = row._replace(cells=[cells[0].removeprefix("# "), *cells[1:]])
        is_data = len(cells) == width and body.signs_of_data(cells) > 0 and not body.words_over_numbers(cells)
        lone = filled == 1 and width > 1 and (len(cells) == 1 or used > 1)
        if filled and (is_data or not lone or _names_one_column(cells, width)):
            top.append(row)
        may_be_data = is_data or (not any(body.numeric) and filled == width and not cells[0].endswith(":"))
        run = run + 1 if may_be_data and not body.is_header(cells) else 0
        if run == 4:
            break
    return top or [row for row in rows[:_TOP] if any(row.cells)][:1]


def _names_one_column(cells: list[str], width: int) -> bool:
    """A lone word is a title, unless it stands beside an unnamed index."""
    if len(cells) == 1:
        return width == 2 and " " not in cells[0] and header_words(cells) > 0
    return len(cells) == width and not cells[0] and (width == 2 or header_words(cells) > 0)


def _header_rows(top: list[Record], body: _Body, width: int, forced: bool) -> list[Record]:
    """No row, the header, or the two rows that make it up."""
    filled = max(sum(map(bool, body.columns)), 1)

    def merit(row: Record) -> tuple[bool, bool, int, bool, int]:
        cells = row.cells
        full = min(sum(map(bool, cells)), JUDGED) >= filled - 1 and len(set(cells)) > min(filled, 2) - 1
        adjacent = any(other.number == row.number + 1 for other in top)
        fits = len(cells) == width or (adjacent and len(cells) > 1 and abs(len(cells) - width) == 1)
        plain = not _is_units(cells, body) and not cells[0].endswith(":")
        return fits, full, body.naming(cells) if plain else -1, adjacent, -row.number

    aligned = {row.number: [""] * (len(row.cells) == width - 1) + row.cells for row in top}
    sure = [row for row in top if body.is_header(row.cells) or body.is_header(aligned[row.number])]
    sure = [row for row in sure if len(row.cells) == width or len(row.cells) > 1 or width == 2]
    first = _first_whole(top, width)
    if not any(body.numeric):  # Among words, one header word further down proves little.
        sure = [row for row in sure if row.number <= first.number or _has_names(row.cells, body)]
    if not sure:
        if forced or not body.signs_of_data(first.cells):
            return [first] if forced or body.columns or not any(map(is_number, first.cells)) else []
        if body.words_over_numbers(first.cells):
            doubt = f"Row {first.number} ({quoted(first.cells, 4)}) could be the header or a row of data."
            answers = {"yes": "The first row is the header", "no": "There is no header"}
            raise Ambiguous(f"{doubt} Choose which it is", "header", answers)
        return []

    best = max(sure, key=merit)
    near = {row.number - best.number: row for row in sure if len(row.cells) == len(best.cells)}
    if 1 in near and _is_complete(best.cells):
        under = near[1].cells
        # Over words alone, a header that names two roles is whole, whatever the classes are called.
        named = body.naming(under) and (any(body.numeric) or header_words(best.cells) < 2)
        if body.signs_of_data(under) or not (named or body.words_over_fractions(under) > 1):
            del near[1]
    if 1 in near and not _is_units(near[1].cells, body) and _spans(best.cells, near[1].cells):
        return [best, near[1]]
    if -1 in near and _spans(near[-1].cells, best.cells):
        return [near[-1], best]
    if 1 in near and merit(near[1])[:3] == merit(best)[:3] and not body.signs_of_data(near[1].cells):
        if header_words(best.cells):
            return [best, near[1]]
        if _are_names(near[1].cells, body):
            return [near[1]]
    return [best]


def _has_names(cells: list[str], body: _Body) -> bool:
    return body.naming(["" if cell.lower() == "true" else cell for cell in cells]) > 1


def _first_whole(top: list[Record], width: int) -> Record:
    return next((row for row in top if len(row.cells) == width), top[0])


def _is_complete(cells: list[str]) -> bool:
    return all(cells[1:]) and len(set(cells)) == len(cells)


def _are_names(cells: list[str], body: _Body) -> bool:
    return body.words_over_numbers(cells) > 1 and len(set(cells)) == len(cells)


def _spans(upper: list[str], lower: list[str]) -> bool:
    """Whether two rows need each other: one of them repeats a name or leaves gaps that the other fills."""
    if any(cell.endswith(":") or _DATE_OR_LIST.fullmatch(cell) for cell in upper):
        return False
    if _is_complete(lower) and not header_words(upper):
        return False  # Names of groups, over names that stand by themselves.
    pairs = [pair for pair in zip(upper, lower, strict=True) if any(pair)]
    return any(len(set(row)) < len(row) or "" in row for row in zip(*pairs, strict=True))


def _names(heads: list[Record]) -> list[str]:
    if len(heads) == 1:
        return heads[0].cells
    upper, lower = ([re.sub(r"Unnamed: \d+_level_\d+", "", cell) for cell in row.cells] for row in heads)
    # A merged cell holds its text in the first of the columns that it spans.
    spread: Iterator[str] = accumulate(upper, lambda before, cell: cell or before)
    return [
        (f"{over} {under}".strip() if over != under else under) if under else own
        for own, over, under in zip(upper, spread, lower, strict=True)
    ]


def _is_units(cells: list[str], body: _Body) -> bool:
    filled = [cell for cell in cells if cell]
    if filled and set(filled) <= {"-", "--", "–"} and any(body.numeric):
        return True
    if all(map(is_missing, filled)) or body.signs_of_data(cells):
        return False
    if not any(body.numeric):
        return (
            all(re.fullmatch(r"[(<（][^,'\"]+[)>）]|text|string|-", cell) for cell in filled)
            and len(body.rows) > 3
        )
    pairs = zip(cells, body.numeric, strict=False)
    words = [cell for cell, numeric in pairs if numeric and not is_missing(cell)]
    units = [
        word for word in words if _UNIT.fullmatch(word) and not (word.isalpha() and header_words([word]))
    ]
    return 2 * len(units) > len(words) and header_words([cell for cell in filled if cell not in units]) < 2


def _fitted(names: list[str], number: int, below: list[Record], width: int) -> list[str]:
    """The names, one for each cell of a row. A mismatch that has no usual cause is refused."""
    widths = Counter(len(row.cells) for row in below)
    full = [row.cells for row in below if len(row.cells) == width]
    if len(names) == width or widths[len(names)] > (len(names) < width):
        return names
    if len(names) > width:
        if not any(names[width:]):
            return names[:width]
    elif not any(cell for cells in full for cell in cells[len(names) :]):
        return names + [""] * (width - len(names))
    elif len(names) == width - 1 and len({cells[0] for cells in full}) == len(full):
        return ["", *names]  # R and pandas leave the column of row names without a cell in the header.
    raise badly_cut(
        f"The header in row {number} has {len(names)} names, but the rows below it have {width} cells."
    )


def distinct_names(names: Sequence[str]) -> tuple[list[str], list[Finding]]:
    """Names that are trimmed, never empty and never repeated; and a note if any was repeated."""
    taken: dict[str, None] = {}
    repeated = []
    for at, written in enumerate(names):
        name = " ".join(written.replace("\ufeff", "").replace("\u200b", "").split())
        if re.fullmatch(r"|Unnamed: \d+|__index_level_0__", name):
            name = "index" if at == 0 or name.startswith("_") else f"column {at + 1}"
        elif name in taken:
            repeated.append(name)
        taken[unique_name(name, taken)] = None
    text = f"Columns that share a name were numbered: {quoted(dict.fromkeys(repeated))}."
    return list(taken), [Finding.note("repeated-headers", text)] if repeated else []
