"""Which columns say what case a row is about, so that two tables can be matched on them."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.intake.arrays import from_texts, is_list, is_text, matches, take, to_numpy
from dashboard.intake.column import Column
from dashboard.intake.header_words import ROLE, header_words
from dashboard.intake.headers import parse
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.indexes import UnnamedIndex, is_row_number
from dashboard.intake.vocabulary import JOIN_KEY_CUES, Cue

Pair = tuple[Column, Column]
"""One id as each of two tables has it."""
_ID = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|uid|uuid|guid|key|idx|index)|id[\W_].*|row(?:id|[\W_]?n\w+)?|file_?(?:name)?|path)"
    r"|.*[a-z]I[dD]|.*(?:编号|序号|主键)"
)
_MOST_COMPARED = 5
"""How many columns of each table are compared with those under other headers."""


def keys(*columns: Column) -> pa.Array:
    """Each row's id as text, so that 7, 7.0 and " 7" are one. Usual ids never pass through Python."""
    if len(columns) > 1:
        return pc.binary_join_element_wise(*map(keys, columns), from_texts([" / "])[0])
    cells = columns[0].cells
    if pa.types.is_integer(cells.type) or (
        is_text(cells) and matches(cells, r"[\w-]+|[A-Za-z][\w./-]*").all()
    ):
        return cells.cast(pa.large_string())
    labels = columns[0].labels()
    return take(from_texts([*labels.names, ""]), labels.codes % (len(labels.names) + 1))


def repeated_rows(columns: Sequence[Column]) -> np.ndarray:
    """Which rows say what an earlier one does in every column. It is quickest with the id first."""
    repeats = np.zeros(len(columns[0]), bool)
    rows, group = np.arange(len(repeats)), np.zeros(len(repeats), np.int64)
    for column in columns:
        if not len(rows):
            break
        cells = keys(column.take(rows)) if is_list(column.cells) else take(column.cells, rows)
        codes = to_numpy(cells.dictionary_encode().indices, -1).astype(np.int64) + 1
        _, group, sizes = np.unique(
            group * (codes.max() + 1) + codes, return_inverse=True, return_counts=True
        )
        rows, group = rows[sizes[group] > 1], group[sizes[group] > 1]
    repeats[np.delete(rows, np.unique(group, return_index=True)[1])] = True
    return repeats


def named_ids(left: DataTable, right: DataTable, on: str) -> list[Pair]:
    """Return the columns that `on` names: one header, or `a=b`, or several. Empty if one is absent."""

    def pair(text: str) -> Pair | None:
        first, _, second = text.partition("=")
        for ours, theirs in ((text, text), (first, second), (second, first)):
            if (a := _column(left, ours)) is not None and (b := _column(right, theirs)) is not None:
                return a, b
        return None

    for texts in ([on], on.split("|"), re.split("[|,]", on)):
        if all(pairs := [pair(text) for text in texts]):
            return [*filter(None, pairs)]
    return []


def option_value(pair: Pair) -> str:
    """Return the value of `join_on` that names this pair."""
    return pair[0].name if have_one_header(pair) else f"{pair[0].name}={pair[1].name}"


def have_one_header(pair: Pair) -> bool:
    return _plain(pair[0].name) == _plain(pair[1].name)


def is_named_like_id(column: Column) -> bool:
    return not isinstance(column, UnnamedIndex) and bool(_ID.fullmatch(column.name))


def shared_columns(left: DataTable, right: DataTable) -> list[Pair]:
    """Return the named columns that have the same header in both tables."""
    exact = {column.name: column for column in named_columns(right)}
    alike = {_plain(name): column for name, column in reversed(exact.items())}
    pairs = ((a, exact.get(a.name, alike.get(_plain(a.name)))) for a in named_columns(left))
    return [(a, b) for a, b in pairs if b is not None]


def named_columns(table: DataTable) -> list[Column]:
    """Return the columns that an id could be among. A file's only named column holds its values."""
    named = [column for column in _own(table) if not isinstance(column, UnnamedIndex)]
    return named if len(named) > 1 else []


def possible_ids(table: DataTable) -> list[Column]:
    """Return the first few columns that could identify a row, starting with those named like an id."""
    named = sorted(named_columns(table), key=lambda column: not is_named_like_id(column))
    indexes = [column for column in table.columns.values() if isinstance(column, UnnamedIndex)]
    ids = [*islice(filter(could_be_id, named), _MOST_COMPARED)]
    return ids + [column for column in indexes if not is_row_number(column)]


def other_pairs(ours: Sequence[Column], theirs: Sequence[Column], shared: Sequence[Pair]) -> list[Pair]:
    """Return every pair of these columns, apart from those that have a partner in `shared`."""
    taken = {column for pair in shared for column in pair}
    return [pair for pair in product(ours, theirs) if taken.isdisjoint(pair)]


def spanning_id(shared: Sequence[Pair]) -> list[Pair]:
    """Return the first few shared columns that together tell the rows apart, as `store` and `day` do."""
    parts = [pair for pair in shared if all(map(could_be_part, pair))]
    parts.sort(key=lambda pair: not is_named_like_id(pair[0]))
    runs = (parts[:size] for size in range(2, min(len(parts), 5) + 1))
    return next((run for run in runs if is_distinct(run) and overlap(run) > 0.8), [])


def partner_rows(pairs: Sequence[Pair]) -> np.ndarray:
    """Return, for each row of the left table, the first row of the right one with its id, or -1."""
    ours, theirs = (keys(*columns) for columns in zip(*pairs, strict=True))
    return to_numpy(pc.index_in(ours, theirs, skip_nulls=True), -1)


def _own(table: DataTable) -> Iterable[Column]:
    return (column for column in table.columns.values() if column.namesake is None)


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).casefold()


def _column(table: DataTable, name: str) -> Column | None:
    alike = (column for column in table.columns.values() if _plain(column.name) == _plain(name))
    return table.columns[name] if name in table.columns else next(alike, None)


def is_distinct(pairs: Sequence[Pair]) -> bool:
    return all(len(keys(*columns).unique()) == len(columns[0]) for columns in zip(*pairs, strict=True))


def overlap(pairs: Sequence[Pair], *, of_larger: bool = False) -> float:
    """Return the share of the smaller set of ids, or of the larger one, that the other table has too."""
    ours, theirs = (keys(*columns).unique().drop_null() for columns in zip(*pairs, strict=True))
    size = (max if of_larger else min)(len(ours), len(theirs))
    return int(to_numpy(pc.is_in(ours, theirs)).sum()) / max(size, 1)


def could_be_part(column: Column) -> bool:
    """Neither a score, a yes or no, nor a label such as `label_id`."""
    if column.kind not in ("number", "text", "date"):
        return False
    has_role = header_words([re.sub("(?i)id$", "", column.name)], ROLE - JOIN_KEY_CUES)
    if _ID.fullmatch(column.name):
        return column.name.lower().startswith("id") or not has_role
    values = np.nan_to_num(column.numbers().values, posinf=0, neginf=0) if column.kind == "number" else None
    whole = values is None or not ((values % 1).any() or np.isin(values, (0, 1)).all())
    glued = re.fullmatch("[a-z]+|[A-Z]+", column.name) and parse(column.name).says(Cue.ID, Cue.SLICE)
    return whole and bool(glued or not has_role)  # `obsid` and `refdate` are no truths.


def could_be_id(column: Column) -> bool:
    """Mostly distinct if it is named like an id, and else all but distinct."""
    named = bool(_ID.fullmatch(column.name))
    if not could_be_part(column) or not (named or len(column) > 2):
        return False
    return len(column.cells.unique()) >= (0.05 if named else 0.95) * len(column)
