"""Which columns say what case a row is about, so that two tables can be matched on them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.intake.arrays import from_texts, is_list, is_text, matches, take, to_numpy
from dashboard.intake.column import Column
from dashboard.intake.header_words import ROLE, header_words
from dashboard.intake.headers import parse
from dashboard.intake.refusals import Ambiguous
from dashboard.intake.table import DataTable
from dashboard.intake.vocabulary import CASES, Cue
from dashboard.phrases import quoted

Pair = tuple[Column, Column]
"""One id as each of two tables has it."""
_ID = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|uid|uuid|guid|key|idx|index)|id[\W_].*|row(?:id|[\W_]?n\w+)?|file_?(?:name)?|path)"
    r"|.*[a-z]I[dD]|.*(?:编号|序号|主键)"
)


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
    """`on` is a column of both tables, or `a=b` where they call it differently, or several such."""

    def pair(text: str) -> Pair | None:
        for ours, theirs in ((text, text), text.partition("=")[::2]):
            if (a := _column(left, ours)) is not None and (b := _column(right, theirs)) is not None:
                return a, b
        return None

    pairs = [found] if (found := pair(on)) else [pair(text) for text in re.split("[|,]", on)]
    if all(pairs):
        return [*filter(None, pairs)]
    shared = [name for name in left.columns if name in right.columns]
    remedy = f"They share {quoted(shared)}." if shared else "Give its name in each (--join-on LEFT=RIGHT)."
    raise InputError(
        f"'{left.name}' and '{right.name}' do not both have a column '{on}' to join on. {remedy}"
    )


def find_ids(left: DataTable, right: DataTable) -> list[Pair]:
    """No pair where the tables share no id, and several where it spans several columns."""
    if len(left.columns) == 1 or len(right.columns) == 1:  # A file's only column is its values.
        return []
    shared = [(a, b) for a in _own(left) if (b := _column(right, a.name)) is not None]
    pairs = [pair for pair in shared if all(map(_could_be_id, pair))]
    if not pairs:
        ours, theirs = (
            [c for c in _own(t) if _ID.fullmatch(c.name) and _could_be_id(c)] for t in (left, right)
        )
        pairs = [(a, b) for a in ours for b in theirs if _overlap([(a, b)]) > 0.5]
    # An unnamed index may only count each file's own rows, so any other id comes first.
    indexes = [pair for pair in pairs if "index" in (pair[0].name, pair[1].name)]
    named = [pair for pair in pairs if _ID.fullmatch(pair[0].name) and pair not in indexes]
    others = [pair for pair in pairs if pair not in indexes and _overlap([pair]) > 0.5]
    distinct = [pair for pair in named or others if _is_distinct([pair])]
    if not distinct and (spanning := _spanning([pair for pair in shared if pair not in indexes])):
        return spanning
    likely = distinct or named or others or indexes
    matchings = {to_numpy(pc.index_in(keys(a), keys(b)), -1).tobytes() for a, b in likely}
    if len(matchings) > 1 or (likely and not named and _overlap(likely[:1]) < (0.9 if others else 1)):
        names = [
            a.name if _plain(a.name) == _plain(b.name) else f"{a.name}={b.name}" for a, b in likely + pairs
        ]
        raise Ambiguous(
            f"It is unclear which column matches the rows of '{left.name}' to those of '{right.name}'. "
            f"It could be {quoted(dict.fromkeys(names))}. Choose one",
            "join_on",
            {name: name for name in names},
        )
    return likely[:1]


def hold_the_same_ids(a: DataTable, b: DataTable) -> bool:
    """Nearly all of them, and by more than a row number that two sheets with one header both have."""
    with suppress(Ambiguous):
        if pairs := find_ids(a, b):
            counts_rows = pairs[0][0].name == "index" and a.columns.keys() == b.columns.keys()
            sizes = sorted(len(keys(*columns).unique()) for columns in zip(*pairs, strict=True))
            return not counts_rows and _overlap(pairs) * sizes[0] >= 0.8 * sizes[1]
    return False


def id_columns(table: DataTable) -> list[Column]:
    """Those that are named like an id and look like one. An unnamed index only counts its own file's rows."""
    named = (each for name, each in table.columns.items() if _ID.fullmatch(name) and name != "index")
    return [*filter(_could_be_id, named)]


def _spanning(shared: Sequence[Pair]) -> list[Pair]:
    """The first few shared columns that together tell the rows apart, as `store` and `day` do."""
    parts = [pair for pair in shared if all(map(_could_be_part, pair))]
    parts.sort(key=lambda pair: not _ID.fullmatch(pair[0].name))
    runs = (parts[:size] for size in range(2, min(len(parts), 5) + 1))
    return next((run for run in runs if _is_distinct(run) and _overlap(run) > 0.8), [])


def _own(table: DataTable) -> Iterable[Column]:
    return (column for column in table.columns.values() if column.namesake is None)


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).casefold()


def _column(table: DataTable, name: str) -> Column | None:
    alike = (column for column in table.columns.values() if _plain(column.name) == _plain(name))
    return table.columns[name] if name in table.columns else next(alike, None)


def _is_distinct(pairs: Sequence[Pair]) -> bool:
    return all(len(keys(*columns).unique()) == len(columns[0]) for columns in zip(*pairs, strict=True))


def _overlap(pairs: Sequence[Pair]) -> float:
    """The share of the smaller set of ids that the other table has too."""
    ours, theirs = (keys(*columns).unique().drop_null() for columns in zip(*pairs, strict=True))
    return int(to_numpy(pc.is_in(ours, theirs)).sum()) / max(min(len(ours), len(theirs)), 1)


def _could_be_part(column: Column) -> bool:
    """Neither a score, a yes or no, nor a label such as `label_id`."""
    if column.kind not in ("number", "text", "date"):
        return False
    has_role = header_words([re.sub("(?i)id$", "", column.name)], ROLE - CASES)
    if _ID.fullmatch(column.name):
        return column.name.lower().startswith("id") or not has_role
    values = np.nan_to_num(column.numbers().values, posinf=0, neginf=0) if column.kind == "number" else None
    whole = values is None or not ((values % 1).any() or np.isin(values, (0, 1)).all())
    glued = re.fullmatch("[a-z]+|[A-Z]+", column.name) and parse(column.name).says(Cue.ID, Cue.SLICE)
    return whole and bool(glued or not has_role)  # `obsid` and `refdate` are no truths.


def _could_be_id(column: Column) -> bool:
    """Mostly distinct if it is named like an id, and else all but distinct."""
    named = bool(_ID.fullmatch(column.name))
    if not _could_be_part(column) or not (named or len(column) > 2):
        return False
    return len(column.cells.unique()) >= (0.05 if named else 0.95) * len(column)
