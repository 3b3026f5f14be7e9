"""Deciding how the rows of two tables correspond: by an id, by position, or as the user answers."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from dashboard.intake.column import Column
from dashboard.intake.refusals import ASK, Ambiguous
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.ids import (
    Pair,
    could_be_id,
    is_distinct,
    is_named_like_id,
    named_ids,
    other_pairs,
    overlap,
    partner_rows,
    possible_ids,
    shared_columns,
    spanning_id,
)
from dashboard.intake.tidy.indexes import UnnamedIndex, counts_rows, is_row_number
from dashboard.intake.tidy.join_question import BY_POSITION, JoinQuestion


def matching_ids(left: DataTable, right: DataTable, on: str | None) -> list[Pair]:
    """Return the columns to join on, or none to pair the rows by position. `on` is the user's choice."""
    if on == ASK:
        raise JoinQuestion(f"Rows of '{left.name}' must be matched to rows of '{right.name}'.", left, right)
    if on and on != BY_POSITION:
        if pairs := named_ids(left, right, on):
            return pairs
        problem = f"'{left.name}' and '{right.name}' do not both have a column '{on}' to join on."
        raise JoinQuestion(problem, left, right)
    pairs = [] if on else _find_ids(left, right)
    if not pairs and len(left) != len(right):
        reason = "so they cannot be paired by position" if on else "and they share no id column"
        problem = f"'{left.name}' has {len(left):,} rows and '{right.name}' has {len(right):,}, {reason}."
        raise JoinQuestion(problem, left, right)
    return pairs


def hold_the_same_ids(a: DataTable, b: DataTable) -> bool:
    """Return whether two sheets share nearly all their ids, or hold different columns for one index."""
    with suppress(Ambiguous):
        if pairs := _find_ids(a, b):
            return overlap(pairs, of_larger=True) >= 0.8
        numbered = all(_row_numbers(table) for table in (a, b))
        return numbered and len(a) == len(b) and a.columns.keys() != b.columns.keys()
    return False


def _find_ids(left: DataTable, right: DataTable) -> list[Pair]:
    """Return no pair where the tables share no id, and several where the id spans several columns."""
    shared = shared_columns(left, right)
    same_header = [pair for pair in shared if all(map(could_be_id, pair))]
    named = [pair for pair in same_header if is_named_like_id(pair[0])]
    same_header = named or [pair for pair in same_header if overlap([pair]) > 0.5]
    if distinct := [pair for pair in same_header if is_distinct([pair])]:
        return _agreed(distinct, left, right)
    if spanning := spanning_id(shared):
        return spanning
    ours, theirs = possible_ids(left), possible_ids(right)
    others = other_pairs(ours, theirs, shared)
    overlapping = [pair for pair in others if overlap([pair], of_larger=not is_distinct([pair])) > 0.5]
    convincing = [pair for pair in overlapping if _is_convincing(pair)]
    distinct = [pair for pair in convincing if is_distinct([pair])]
    if likely := distinct or same_header or convincing or overlapping:
        return _agreed(likely, left, right)
    if len(left) == len(right):
        _check_position(left, right, ours, theirs)
    return []


def _agreed(likely: Sequence[Pair], left: DataTable, right: DataTable) -> list[Pair]:
    """Return the first of these ids, provided that one is convincing and all match the rows alike."""
    matchings = [partner_rows([pair]) for pair in likely]
    if all(np.array_equal(matchings[0], other) for other in matchings[1:]):
        in_file_order = np.array_equal(matchings[0], np.arange(len(right)))
        if in_file_order or any(map(_is_convincing, likely)):
            return [likely[0]]
    problem = f"It is unclear which rows of '{left.name}' match which rows of '{right.name}'."
    raise JoinQuestion(problem, left, right)


def _is_convincing(pair: Pair) -> bool:
    """Return whether the values that two columns share show an id, and are no coincidence."""
    if all(map(is_named_like_id, pair)):
        return True
    if _only_agree_in_place(pair):
        return False
    if pair[0].kind != "number":
        return True
    # Any two columns that hold 1..n overlap, as an id and a rank do, so their headers must be alike too.
    alike = pair[0].name[:3].casefold() == pair[1].name[:3].casefold() or all(map(_is_unnamed, pair))
    return overlap([pair]) >= 0.9 and (alike or not any(counts_rows(c, in_any_order=True) for c in pair))


def _only_agree_in_place(pair: Pair) -> bool:
    """Return whether some values differ and the others are in the same rows, as with answers to a test."""
    rows = partner_rows([pair])
    matched = np.flatnonzero(rows >= 0)
    return len(pair[1]) == len(rows) > len(matched) and np.array_equal(rows[matched], matched)


def _check_position(left: DataTable, right: DataTable, ours: list[Column], theirs: list[Column]) -> None:
    """Ask where the columns that could be ids suggest that the tables are in different orders."""
    for table, other, ids in ((left, right, ours), (right, left, theirs)):
        for column, numbers in product(ids, _row_numbers(other)):
            is_index = _is_unnamed(column) or is_named_like_id(column)
            if is_index and not counts_rows(column) and overlap([(column, numbers)]) == 1:
                problem = (
                    f"'{other.name}' numbers its rows, and '{table.name}' has those numbers in another "
                    "order. They could be ids, or only row numbers."
                )
                raise JoinQuestion(problem, left, right)
    for pair in product(ours, theirs):
        both_ids = all(map(is_named_like_id, pair)) or all(map(_is_unnamed, pair))
        are_unrelated_ids = both_ids and not any(map(counts_rows, pair))
        are_partly_shared = pair[0].kind == "text" and overlap([pair]) > 0.1
        if are_unrelated_ids or (are_partly_shared and not _only_agree_in_place(pair)):
            problem = (
                f"'{pair[0].name}' in '{left.name}' and '{pair[1].name}' in '{right.name}' look like ids, "
                "but most of their values differ."
            )
            raise JoinQuestion(problem, left, right)


def _row_numbers(table: DataTable) -> list[Column]:
    return [column for column in table.columns.values() if is_row_number(column)]


def _is_unnamed(column: Column) -> bool:
    return isinstance(column, UnnamedIndex)
