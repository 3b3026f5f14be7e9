"""Rows that stand twice, id and all, as when a distributed sampler fills its last batch."""

from collections.abc import Iterator

import numpy as np

from dashboard.findings import Finding, leave_out
from dashboard.intake.arrays import to_numpy
from dashboard.intake.column import Column
from dashboard.intake.roles.draft import Doubt
from dashboard.intake.roles.survey import Survey
from dashboard.intake.tidy.ids import repeated_rows
from dashboard.phrases import row_count


def repeats(survey: Survey) -> Iterator[Doubt]:
    # An unnamed index only counts the lines, so it neither proves a repeat nor rules one out.
    columns = {
        name: column
        for name, column in survey.table.columns.items()
        if name != "index" or survey[name].distinct < len(survey[name].column)
    }
    ids = [
        columns[each.name]
        for each in survey.unclaimed()
        if each.identifier and each.varied and each.name in columns
    ]
    if not ids or _all_differ(ids[0]):
        return
    rows = repeated_rows([ids[0], *columns.values()]) & to_numpy(ids[0].cells.is_valid())
    if not (count := int(rows.sum())):
        return
    said = f"{row_count(count)} {'repeats' if count == 1 else 'repeat'} another row, id included"
    if "repeated-rows" in survey.asked.leave_out:
        note = Finding.note("repeats-left-out", f"{said}. Each case is counted once.")
        yield Doubt(note, "the id and the cells of an earlier row", rows)
    else:
        remedy = leave_out("repeated-rows", "Drop the repeats")
        yield Doubt(Finding.warning("repeated-rows", f"{said}, so some cases count twice.", remedy))


def _all_differ(column: Column) -> bool:
    """Sorting numbers is several times faster than hashing their text."""
    if column.kind == "number":
        values = np.sort(column.numbers().values)
        if (values[1:] > values[:-1]).all():
            return True
    return len(column.cells.unique()) == len(column)
