"""The question of how to join two tables, with a preview of each choice."""

from itertools import product

import numpy as np

from dashboard.intake.column import Column
from dashboard.intake.read_errors import AmbiguousFileError
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.ids import (
    ColumnPair,
    composite_key,
    could_be_id,
    could_be_in_key,
    cross_header_pairs,
    have_same_header,
    matching_rows,
    option_value,
    possible_ids,
    shared_columns,
)
from dashboard.intake.tidy.indexes import is_row_number
from dashboard.messages import Flag, Message, Names, joined
from dashboard.phrases import row_count

BY_POSITION = "by-position"
"""The value of `join_on` that pairs rows in file order. `position` could be a column name."""
PAIR_BY_POSITION = "Pair by position"
_MAX_CHOICES = 5
_MAX_COLUMNS = 30
"""The number of columns per table that are offered in pairs with a different header."""


class JoinQuestion(AmbiguousFileError):
    """The user must choose how to join two tables. `columns` has every pair that can be chosen."""

    def __init__(self, cause: str, left: DataTable, right: DataTable) -> None:
        choices = join_choices(left, right)
        advice = "Choose how to join them." if choices else "Choose the id columns, or add an id to both."
        labels = {value: label for value, (label, _) in choices.items()}
        previews = {value: preview for value, (_, preview) in choices.items()}
        options = [Flag("--join-on", value) for value in choices]
        super().__init__(cause, advice, "join_on", labels, previews, options)
        self.columns = column_pairs(left, right)


def join_choices(left: DataTable, right: DataTable) -> dict[str, tuple[str, str]]:
    """Return the label and preview of each likely value of `join_on`, ordered by the number of matches."""
    shared = shared_columns(left, right)
    left_ids, right_ids = (
        [*possible_ids(table), *filter(is_row_number, table.columns.values())] for table in (left, right)
    )
    singles = [
        *(pair for pair in shared if all(map(could_be_id, pair))),
        *cross_header_pairs(left_ids, right_ids, shared),
    ]
    ids = {option_value(pair): [pair] for pair in singles}
    if composite := composite_key(shared):
        ids["|".join(map(option_value, composite))] = composite
    matches = {value: matching_rows(pairs) for value, pairs in ids.items()}
    matched = {value: np.count_nonzero(rows >= 0) for value, rows in matches.items()}
    choices = {}
    for value in sorted(filter(matched.get, ids), key=lambda value: -matched[value])[:_MAX_CHOICES]:
        choices[value] = f"Join on {describe_keys(ids[value])}", _preview(left, right, matches[value])
    if len(left) == len(right):
        choices[BY_POSITION] = PAIR_BY_POSITION, _preview(left, right, np.arange(len(left)))
    return choices


def column_pairs(left: DataTable, right: DataTable) -> dict[str, str]:
    """Return the pairs of columns that the user can pick, as value: label, with equal headers first."""

    def candidates(table: DataTable) -> list[Column]:
        columns = list(table.columns.values())
        return columns if len(columns) <= _MAX_COLUMNS else [*filter(could_be_in_key, columns)][:_MAX_COLUMNS]

    pairs = [*shared_columns(left, right), *product(candidates(left), candidates(right))]
    return {option_value(pair): describe_keys([pair]) for pair in pairs}


def describe_keys(pairs: list[ColumnPair]) -> Message:
    """Describe join keys, as in "store and day" or "customer = cust_no"."""
    keys = [
        Message("{column:bare}", column=Names.columns(left.name))
        if have_same_header((left, right))
        else Message("{left:bare} = {right}", left=Names.columns(left.name), right=right.name)
        for left, right in pairs
    ]
    return joined([joined(keys[:-1], ", "), keys[-1]], " and ")


def _preview(left: DataTable, right: DataTable, matches: np.ndarray) -> str:
    matched, total = np.flatnonzero(matches >= 0), row_count(len(left))
    if not len(moved := matched[matches[matched] != matched][:1]):
        return f"Matches {len(matched):,} of {total}, in file order."
    left_row, right_row = left.row_numbers(moved)[0], right.row_numbers(matches[moved])[0]
    return f"Matches {len(matched):,} of {total}, such as row {left_row:,} with row {right_row:,}."
