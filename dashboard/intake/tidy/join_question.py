"""The ways to join two tables that the user is offered, each with a preview."""

import shlex
from itertools import product

import numpy as np

from dashboard.intake.column import Column
from dashboard.intake.refusals import Ambiguous
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.ids import (
    Pair,
    could_be_id,
    could_be_part,
    have_one_header,
    option_value,
    other_pairs,
    partner_rows,
    possible_ids,
    shared_columns,
    spanning_id,
)
from dashboard.intake.tidy.indexes import is_row_number
from dashboard.phrases import listed, row_count

BY_POSITION = "by-position"
"""The value of `join_on` that pairs rows in file order. A column may well be named `position`."""
PAIR_BY_POSITION = "Pair by position"
_MOST_CHOICES = 5
_MOST_COLUMNS = 30
"""How many columns of each table are offered in pairs with those under other headers."""


class JoinQuestion(Ambiguous):
    """How should two tables be joined? `columns` offers the pairs that are not among the candidates too."""

    def __init__(self, problem: str, left: DataTable, right: DataTable) -> None:
        choices = join_choices(left, right)
        advice = "Choose how to join them" if choices else "Name the id columns, or add an id to both"
        labels = {value: label for value, (label, _) in choices.items()}
        previews = {value: preview for value, (_, preview) in choices.items()}
        super().__init__(f"{problem} {advice}", "join_on", labels, previews)
        self.option = " or ".join(shlex.join(["--join-on", value]) for value in choices) or self.option
        self.columns = column_pairs(left, right)


def join_choices(left: DataTable, right: DataTable) -> dict[str, tuple[str, str]]:
    """Return the label and the preview of each likely value of `join_on`, those that match most first."""
    shared = shared_columns(left, right)
    ours, theirs = (
        [*possible_ids(table), *filter(is_row_number, table.columns.values())] for table in (left, right)
    )
    singles = [*(pair for pair in shared if all(map(could_be_id, pair))), *other_pairs(ours, theirs, shared)]
    ids = {option_value(pair): [pair] for pair in singles}
    if spanning := spanning_id(shared):
        ids["|".join(map(option_value, spanning))] = spanning
    partners = {value: partner_rows(pairs) for value, pairs in ids.items()}
    matched = {value: np.count_nonzero(rows >= 0) for value, rows in partners.items()}
    choices = {}
    for value in sorted(filter(matched.get, ids), key=lambda value: -matched[value])[:_MOST_CHOICES]:
        choices[value] = f"Match on {describe(ids[value])}", _preview(left, right, partners[value])
    if len(left) == len(right):
        choices[BY_POSITION] = PAIR_BY_POSITION, _preview(left, right, np.arange(len(left)))
    return choices


def column_pairs(left: DataTable, right: DataTable) -> dict[str, str]:
    """Return the pairs of columns that the user can pick, as value: label, with equal headers first."""

    def likeliest(table: DataTable) -> list[Column]:
        columns = list(table.columns.values())
        return columns if len(columns) <= _MOST_COLUMNS else [*filter(could_be_part, columns)][:_MOST_COLUMNS]

    pairs = [*shared_columns(left, right), *product(likeliest(left), likeliest(right))]
    return {option_value(pair): describe([pair]) for pair in pairs}


def describe(pairs: list[Pair]) -> str:
    return listed([a.name if have_one_header((a, b)) else f"{a.name} = {b.name}" for a, b in pairs])


def _preview(left: DataTable, right: DataTable, partners: np.ndarray) -> str:
    matched = np.flatnonzero(partners >= 0)
    count = f"Matches {len(matched):,} of {row_count(len(left))}"
    if not len(moved := matched[partners[matched] != matched][:1]):
        return f"{count}, in file order."
    ours, theirs = left.row_numbers(moved)[0], right.row_numbers(partners[moved])[0]
    return f"{count}, such as row {ours:,} with row {theirs:,}."
