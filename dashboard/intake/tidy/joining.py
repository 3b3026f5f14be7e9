"""Two sources side by side: truth in one and predictions in the other, or a second model."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from dashboard.findings import Finding
from dashboard.intake.arrays import to_numpy
from dashboard.intake.headers import unique_name
from dashboard.intake.refusals import ASK, check_shape, for_source
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.ids import Pair, keys, option_value, repeated_rows
from dashboard.intake.tidy.indexes import UnnamedIndex, is_row_number
from dashboard.intake.tidy.join_question import BY_POSITION, JoinQuestion, column_pairs, describe
from dashboard.intake.tidy.matching import matching_ids
from dashboard.phrases import quoted


def join(left: DataTable, right: DataTable, on: str | None = None) -> DataTable:
    """The rows that both have, in the order and with the row numbers of `left`, which may be a join."""
    pairs = matching_ids(left, right, on)
    findings = [*_findings_of(left), *_findings_of(right)]
    widths = {len(right.columns), *(len(origin.columns) for origin in left.origins)}
    are_arrays = widths == {1} or not (left.has_header or right.has_header)
    if pairs or not are_arrays:  # Arrays can only be paired by position.
        findings.append(_how_joined(right, pairs, is_chosen=bool(on)))
    offered = column_pairs(left, right) | {option_value(pair): describe([pair]) for pair in pairs}
    dropped, left_over, right_over = left.dropped + right.dropped, [*left.unmatched], []
    if pairs:
        left_rows, right_rows, unmatched, lost = _match(left, right, pairs)
        findings += (Finding.note("unmatched-ids", text) for text in unmatched)
        left_over += _rows_apart_from(left, left_rows)
        right_over += _rows_apart_from(right, right_rows)
        left, right, dropped = left.take(left_rows), right.take(right_rows), dropped + lost
        redundant = [b.name for _, b in pairs]
    else:
        redundant = [name for name, column in right.columns.items() if is_row_number(column)]
    (origin,), columns = right.origins, dict(left.columns)
    earlier = {name.casefold(): name for name, column in left.columns.items() if column.namesake is None}
    headers = {b.name: a.name for a, b in pairs}
    for own, column in right.columns.items():
        if own not in redundant:
            namesake = earlier.get(own.casefold())
            name = unique_name(" ".join(f"{own} ({origin.name})".split()), columns) if namesake else own
            columns[name], headers[own] = replace(column, name=name, namesake=namesake), name
    check_shape(len(left), len(columns))
    origin = replace(
        origin,
        columns=tuple(columns)[len(left.columns) :],
        ids=tuple(a.name for a, _ in pairs),
        join_on=tuple(map(option_value, pairs)) or (BY_POSITION,),
        join_columns=offered,
    )
    return replace(
        left,
        name=f"{left.name} + {right.name}",
        columns=columns,
        has_header=left.has_header or right.has_header,
        findings=tuple(findings),
        origins=(*left.origins, origin),
        delimiter=None,
        dropped=dropped,
        unmatched=(*left_over, *(_with_headers(table, headers) for table in right_over)),
    )


def _how_joined(right: DataTable, pairs: list[Pair], *, is_chosen: bool) -> Finding:
    """Report the join as a default with an undo, or as a note if the user chose it."""
    undo = for_source(right.origins[0].label, "join_on", ASK, "Change the join")
    if pairs:
        text = f"'{right.name}' is joined on {describe(pairs)}."
        return Finding.note("joined", text) if is_chosen else Finding.default("joined", text, undo)
    text = f"'{right.name}' is paired by position"
    if is_chosen:
        return Finding.note("paired-by-order", f"{text}.")
    return Finding.default("paired-by-order", f"{text}, because there is no shared id.", undo)


def _rows_apart_from(table: DataTable, rows: np.ndarray) -> list[DataTable]:
    others = np.ones(len(table), bool)
    others[rows] = False
    return [table.take(others)] if others.any() else []


def _with_headers(table: DataTable, headers: dict[str, str]) -> DataTable:
    columns = (replace(column, name=headers[name]) for name, column in table.columns.items())
    return replace(table, columns={column.name: column for column in columns})


def _findings_of(table: DataTable) -> list[Finding]:
    """Return the findings with their source named. Those of an earlier join name it already."""
    source, *others = (origin.label for origin in table.origins)
    return [finding if others else finding.about(source) for finding in table.findings]


def _match(
    left: DataTable, right: DataTable, pairs: list[Pair]
) -> tuple[np.ndarray, np.ndarray, list[str], int]:
    """The rows that pair off, a message for each kind of row that does not, and how many those are."""
    encoded = pa.concat_arrays([keys(*columns) for columns in zip(*pairs, strict=True)]).dictionary_encode()
    ids, (ours, theirs) = encoded.dictionary, np.split(to_numpy(encoded.indices, -1), [len(left)])
    in_left, in_right = (np.bincount(codes + 1, minlength=len(ids) + 1)[1:] for codes in (ours, theirs))

    def examples(mask: np.ndarray) -> str:
        return quoted((ids[int(at)].as_py() for at in np.flatnonzero(mask)[:6]), total=int(mask.sum()))

    if np.array_equal(ours, theirs):
        said = f"Some ids repeat in both alike, so rows were paired in order: {examples(in_left > 1)}."
        return np.arange(len(left)), np.arange(len(right)), [said] if (in_left > 1).any() else [], 0
    messages, paired = [], (in_left > 0) & (in_right > 0)
    for table, other, codes, own, across in (
        (left, right, ours, in_left, in_right),
        (right, left, theirs, in_right, in_left),
    ):
        unclear = _unclear(table, codes, own, across)
        paired &= ~unclear
        for mask, why in (((own > 0) & (across == 0), f"is not in '{other.name}'"), (unclear, "is repeated")):
            if mask.any():
                said = f"Rows of '{table.name}' whose id {why} were left out"
                messages.append(f"{said} ({own[mask].sum():,} in all): {examples(mask)}.")
        if len(blank := table.row_numbers(codes < 0)):
            said = f"Rows of '{table.name}' with no id were left out"
            messages.append(f"{said} ({len(blank):,} in all): {quoted(blank)}.")
    if not paired.any():
        problem = (
            f"No id in {quoted(a.name for a, _ in pairs)} occurs once in each: '{left.name}' has "
            f"{examples(in_left > 0)}, and '{right.name}' has {examples(in_right > 0)}."
        )
        raise JoinQuestion(problem, left, right)
    left_rows, right_rows = (np.flatnonzero(np.append(paired, False)[codes]) for codes in (ours, theirs))
    lost = len(left) + len(right) - len(left_rows) - len(right_rows)
    if len(left_rows) >= len(right_rows):
        return left_rows, _row_of(theirs, len(ids))[ours[left_rows]], messages, lost
    left_rows = _row_of(ours, len(ids))[theirs[right_rows]]
    order = np.argsort(left_rows, kind="stable")
    return left_rows[order], right_rows[order], messages, lost


def _unclear(table: DataTable, codes: np.ndarray, own: np.ndarray, across: np.ndarray) -> np.ndarray:
    """The ids that stand for several different rows, unless most do, as where models are stacked in rows."""
    repeats = (own > 1) & (across > 0)
    if not repeats.any() or (repeats.sum() > 0.8 * np.count_nonzero(own) and across.max() == 1):
        return np.zeros(len(own), bool)
    copies = repeated_rows([c for c in table.columns.values() if not isinstance(c, UnnamedIndex)])
    return repeats & (np.bincount(codes[~copies] + 1, minlength=len(own) + 1)[1:] > 1)


def _row_of(codes: np.ndarray, ids: int) -> np.ndarray:
    rows = np.zeros(ids + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    return rows
