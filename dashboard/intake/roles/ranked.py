"""A ranked list in each cell, such as beams or a classifier's top five, of which the first counts."""

from dataclasses import replace

from dashboard.findings import Finding, undo
from dashboard.intake.arrays import from_texts
from dashboard.intake.column import Column
from dashboard.intake.roles.sets import separator
from dashboard.intake.roles.survey import Profile, Survey
from dashboard.intake.roles.text import holds_sentences
from dashboard.intake.spelling import text_of
from dashboard.intake.table import DataTable
from dashboard.phrases import quoted


def first_of_each(survey: Survey, truth: Profile) -> tuple[DataTable, list[Finding]]:
    table, asked = survey.table, survey.asked
    outputs = survey.of(asked.predicted) or [each for each in survey.free(truth.name) if each.named_predicted]
    ranked = [each.name for each in outputs if each.lists and _is_ranked(each, truth)]
    if not ranked or asked.task == "multilabel":
        return table, []
    kept = None if "first-of-lists" in table.undone else 1
    table = table.with_columns(_as_text(table.columns[name], kept) for name in ranked)
    text = f"Each cell of {quoted(ranked)} is a ranked list, so only the first of each list is scored."
    note = Finding.note("first-of-lists", text, undo("first-of-lists", "Score each list as one text"))
    return table, [note] if kept else []


def _as_text(column: Column, kept: int | None) -> Column:
    texts = [" ".join(map(text_of, (items or [])[:kept])) for items in column.lists()]
    return replace(column, cells=from_texts(texts))


def _is_ranked(column: Profile, truth: Profile) -> bool:
    """Sets of labels differ in size. A ranking is cut at the same length in every row."""
    words = all(isinstance(item, str) for items in column.lists for item in items)
    if words and holds_sentences(column) and (holds_sentences(truth) or not truth.lists):
        return True
    single = truth.column.kind == "text" and not separator([truth.column])
    return words and single and len({len(items) for items in column.lists}) == 1 and len(column.lists[0]) > 1
