"""Rows that stand twice, id and all, as when a distributed sampler fills its last batch."""

from collections.abc import Iterator

from dashboard.findings import Finding, leave_out
from dashboard.intake.arrays import to_numpy
from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.survey import Survey
from dashboard.intake.tidy.ids import repeated_rows
from dashboard.phrases import row_count


def repeats(survey: Survey) -> Iterator[RowFinding]:
    # An unnamed index only counts the lines, so it neither proves a repeat nor rules one out.
    columns = {
        name: column
        for name, column in survey.table.columns.items()
        if name != "index" or survey[name].distinct < len(survey[name].column)
    }
    ids = [each for each in survey.unclaimed() if each.identifier and each.varied and each.name in columns]
    if not ids or ids[0].all_differ:
        return
    first = columns[ids[0].name]
    rows = repeated_rows([first, *columns.values()]) & to_numpy(first.cells.is_valid())
    if not (count := int(rows.sum())):
        return
    said = f"{row_count(count)} {'repeats' if count == 1 else 'repeat'} another row, id included"
    if "repeated-rows" in survey.asked.leave_out:
        note = Finding.note("repeats-left-out", f"{said}. Each case is counted once.")
        yield RowFinding(note, "the id and the cells of an earlier row", rows)
    else:
        remedy = leave_out("repeated-rows", "Drop the repeats")
        yield RowFinding(Finding.warning("repeated-rows", f"{said}, so some cases count twice.", remedy))
