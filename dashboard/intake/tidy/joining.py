"""Two files side by side: truth in one and predictions in the other, or a second model."""

import hashlib
import re
from dataclasses import replace
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.arrays import from_texts, is_text, matches, to_numpy
from dashboard.intake.refusals import Ambiguous, check_shape
from dashboard.intake.table import Column, DataTable
from dashboard.intake.tidy.header import distinct_names, header_words
from dashboard.phrases import quoted

_ID = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|uid|uuid|guid|key|idx|index)|id[\W_].*|row(?:id|[\W_]?n\w+)?|file_?(?:name)?|path)"
    r"|.*[a-z]I[dD]|.*(?:编号|序号|主键)"
)


def join(left: DataTable, right: DataTable, on: str | None = None) -> DataTable:
    """The rows that both tables have, in the order and with the row numbers of the left one."""
    pair = _named_ids(left, right, on) if on else _find_ids(left, right)
    notes = [note for table in (left, right) for note in table.findings_at("info", table.name)]
    warnings = [each for table in (left, right) for each in table.findings_at("warning", table.name)]
    if pair:
        left_rows, right_rows, unmatched = _match(left, right, *pair)
        said = f"'{left.name}' and '{right.name}' were joined on '{pair[0].name}'."
        notes.append(Finding.note("joined", said))
        warnings += (Finding.warning("unmatched-ids", text, audience="analyst") for text in unmatched)
        first, second = left.take(left_rows), right.take(right_rows)
    elif len(left) == len(right):
        said = f"The files share no id column, so '{left.name}' and '{right.name}' were paired row by row."
        warnings.append(Finding.warning("paired-by-order", said, audience="analyst"))
        first, second = left, right
    else:
        raise InputError(
            f"'{left.name}' has {len(left):,} rows and '{right.name}' has {len(right):,}, "
            "and they share no id column. Add one to both files, or name it (--join-on)."
        )
    columns = dict(first.columns)
    same_name = {name.casefold(): column for name, column in first.columns.items()}
    for name, column in second.columns.items():
        twin = same_name.get(name.casefold())
        # Two files of bare values may agree throughout, and still be the truth and a perfect prediction.
        kept_once = (
            twin is not None
            and right.has_header
            and len(right.columns) > 1 + bool(pair)
            and _agree(twin, column)
        )
        if not kept_once and not (pair and name == pair[1].name):
            wanted = name if twin is None else f"{name} ({PurePath(right.name).stem})"
            name = distinct_names([*columns, wanted])[0][-1]
            columns[name] = replace(column, name=name)
    check_shape(len(first), len(columns))
    return replace(
        first,
        name=f"{left.name} + {right.name}",
        digest=hashlib.sha256(f"{left.digest} {right.digest} {pair and pair[0].name}".encode()).hexdigest(),
        columns=columns,
        has_header=left.has_header or right.has_header,
        findings=(*notes, *warnings),
        delimiter=None,
        dropped=left.dropped + right.dropped + len(left) + len(right) - 2 * len(first),
    )


def _keys(column: Column) -> pa.Array:
    """The ids as labels, so that 7, 7.0 and " 7" are one id. Usual ids never pass through Python."""
    cells = column.cells
    if pa.types.is_integer(cells.type) or (
        is_text(cells) and matches(cells, r"[\w-]+|[A-Za-z][\w./-]*").all()
    ):
        return cells.cast(pa.large_string())
    labels = column.labels()
    return from_texts(np.array([*labels.names, ""], object)[labels.codes].tolist())


def _codes(a: Column, b: Column) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """Each row's place among the ids of both columns; -1 where it has none."""
    encoded = pa.concat_arrays([_keys(a), _keys(b)]).dictionary_encode()
    codes = to_numpy(encoded.indices, -1)
    return codes[: len(a)], codes[len(a) :], encoded.dictionary


def _agree(a: Column, b: Column) -> bool:
    if a.kind == b.kind == "number" and not len(a.numbers().text_rows) + len(b.numbers().text_rows):
        return np.array_equal(a.numbers().values, b.numbers().values, equal_nan=True)
    return np.array_equal(*_codes(a, b)[:2])


def _overlap(a: Column, b: Column) -> float:
    """The share of the smaller set of ids that the other column has too."""
    first, second = _keys(a).unique().drop_null(), _keys(b).unique().drop_null()
    return int(to_numpy(pc.is_in(first, second)).sum()) / max(min(len(first), len(second)), 1)


def _could_be_id(column: Column) -> bool:
    """Mostly distinct if it is named like an id; else all but distinct, and neither a score nor a label."""
    named = bool(_ID.fullmatch(column.name))
    if column.kind not in ("number", "text", "date") or (not named and header_words([column.name])):
        return False
    if (
        column.kind == "number"
        and not named
        and (np.nan_to_num(column.numbers().values, posinf=0, neginf=0) % 1).any()
    ):
        return False
    if (
        named
        and header_words([re.sub("(?i)id", "", column.name)])
        and not column.name.lower().startswith("id")
    ):
        return False  # As `label_id` is.
    distinct = len(column.cells.unique())
    return distinct >= (0.05 if named else 0.95) * len(column) and (named or len(column) > 2)


def _named_ids(left: DataTable, right: DataTable, on: str) -> tuple[Column, Column]:
    """`on` is a column of both tables, or `a=b` where they call it differently."""
    for names in ((on, on), on.partition("=")[::2]):
        a, b = (
            table.columns.get(name)
            or next((c for c in table.columns.values() if _plain(c.name) == _plain(name)), None)
            for table, name in zip((left, right), names, strict=True)
        )
        if a is not None and b is not None:
            return a, b
    shared = [name for name in left.columns if name in right.columns]
    remedy = (
        f"They share {quoted(shared)}."
        if shared
        else "If they name it differently, give both names (--join-on LEFT=RIGHT)."
    )
    raise InputError(
        f"'{left.name}' and '{right.name}' do not both have a column '{on}' to join on. {remedy}"
    )


def _plain(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).casefold()


def _find_ids(left: DataTable, right: DataTable) -> tuple[Column, Column] | None:
    shared = {_plain(name) for name in left.columns} & {_plain(name) for name in right.columns}
    ours, theirs = (
        [
            c
            for c in table.columns.values()
            if (_plain(c.name) in shared or _ID.fullmatch(c.name)) and _could_be_id(c)
        ]
        for table in (left, right)
    )
    if len(left.columns) == 1 or len(right.columns) == 1:  # A file's only column is its values.
        return None
    pairs = [(a, b) for a in ours for b in theirs if _plain(a.name) == _plain(b.name)]
    pairs = pairs or [(a, b) for a in ours for b in theirs if _overlap(a, b) > 0.5]
    # An unnamed index may only count each file's own rows, so any other id comes first.
    named = [
        pair for pair in pairs if _ID.fullmatch(pair[0].name) and "index" not in (pair[0].name, pair[1].name)
    ]
    others = [pair for pair in pairs if "index" not in (pair[0].name, pair[1].name) and _overlap(*pair) > 0.5]
    pairs = named or others or [pair for pair in pairs if "index" in (pair[0].name, pair[1].name)]
    if not pairs:
        return None
    distinct = [pair for pair in pairs if all(len(column.cells.unique()) == len(column) for column in pair)]
    pairs = distinct or pairs
    matchings = {to_numpy(pc.index_in(_keys(a), _keys(b)), -1).tobytes() for a, b in pairs}
    unsure = not named and _overlap(*pairs[0]) < (0.9 if others else 1)
    if len(matchings) > 1 or unsure:
        names = [a.name if _plain(a.name) == _plain(b.name) else f"{a.name}={b.name}" for a, b in pairs]
        raise Ambiguous(
            f"It is unclear which column matches the rows of '{left.name}' to those of '{right.name}'. "
            f"It could be {quoted(names)}. Choose one (--join-on).",
            "join_on",
            names,
        )
    return pairs[0]


def _match(
    left: DataTable, right: DataTable, a: Column, b: Column
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The rows that pair off one to one, and a warning for each kind of row that does not."""
    ours, theirs, ids = _codes(a, b)
    in_left, in_right = (np.bincount(codes[codes >= 0], minlength=len(ids)) for codes in (ours, theirs))

    def examples(mask: np.ndarray) -> str:
        return quoted((ids[int(at)].as_py() for at in np.flatnonzero(mask)[:6]), total=int(mask.sum()))

    if np.array_equal(ours, theirs):
        repeats = (
            f"Some ids repeat in both files alike, so rows were paired in order: {examples(in_left > 1)}."
        )
        return np.arange(len(left)), np.arange(len(right)), [repeats] if (in_left > 1).any() else []
    warnings = []
    for table, other, codes, own, across in (
        (left, right, ours, in_left, in_right),
        (right, left, theirs, in_right, in_left),
    ):
        if (alone := (own > 0) & (across == 0)).any():
            warnings.append(
                f"Rows of '{table.name}' whose id is not in '{other.name}' were left out "
                f"({own[alone].sum():,} in all): {examples(alone)}."
            )
        if (repeated := (own > 1) & (across > 0)).any():
            warnings.append(
                f"Rows of '{table.name}' whose id is repeated were left out "
                f"({own[repeated].sum():,} in all): {examples(repeated)}."
            )
        if len(blank := np.flatnonzero(codes < 0)):
            warnings.append(
                f"Rows of '{table.name}' with no id were left out ({len(blank):,} in all): "
                f"{quoted(table.row_numbers(blank))}."
            )
    paired = np.append((in_left == 1) & (in_right == 1), False)
    if not paired.any():
        raise InputError(
            f"No id in '{a.name}' stands once in each file: '{left.name}' has {examples(in_left > 0)}, and "
            f"'{right.name}' has {examples(in_right > 0)}. "
            "Name a column of distinct, shared ids (--join-on)."
        )
    row_of = np.zeros(len(ids) + 1, np.int64)
    row_of[theirs] = np.arange(len(right))
    rows = np.flatnonzero(paired[ours])
    return rows, row_of[ours[rows]], warnings
