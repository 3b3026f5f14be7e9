"""Reduce ranked lists, such as beam search outputs or top-5 classes, to their first item."""

from dataclasses import replace

from dashboard.findings import Finding, undo
from dashboard.intake.arrays import from_texts
from dashboard.intake.column import Column
from dashboard.intake.parsing import format_cell
from dashboard.intake.roles.label_sets import find_separator
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile
from dashboard.intake.roles.text import holds_sentences
from dashboard.intake.table import DataTable
from dashboard.messages import Message, Names


def keep_top_ranked(profile: TableProfile, truth: ColumnProfile) -> tuple[DataTable, list[Finding]]:
    table, requested = profile.table, profile.requested
    outputs = profile.select(requested.predicted) or [
        col for col in profile.eligible(truth.name) if col.named_as_prediction
    ]
    ranked = [col.name for col in outputs if col.lists and _is_ranked(col, truth)]
    if not ranked or requested.task == "multilabel":
        return table, []
    max_items = None if "first-of-lists" in table.undone else 1
    table = table.with_columns(_as_text(table.columns[name], max_items) for name in ranked)
    text = Message(
        "The cells of {columns} are ranked lists, so only the first item is evaluated.",
        columns=Names.columns(ranked),
    )
    note = Finding.note("first-of-lists", text, undo("first-of-lists", "Evaluate each list as one text"))
    return table, [note] if max_items else []


def _as_text(column: Column, max_items: int | None) -> Column:
    texts = [" ".join(map(format_cell, (items or [])[:max_items])) for items in column.lists()]
    return replace(column, cells=from_texts(texts))


def _is_ranked(column: ColumnProfile, truth: ColumnProfile) -> bool:
    """Distinguish a ranking, which has the same length in every row, from a set of labels."""
    are_strings = all(isinstance(item, str) for items in column.lists for item in items)
    if are_strings and holds_sentences(column) and (holds_sentences(truth) or not truth.lists):
        return True
    has_one_label = truth.kind == "text" and not find_separator([truth.sample])
    return (
        are_strings
        and has_one_label
        and len({len(items) for items in column.lists}) == 1
        and len(column.lists[0]) > 1
    )
