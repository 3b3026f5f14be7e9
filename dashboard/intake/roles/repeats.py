"""Rows that stand twice, id and all, as when a distributed sampler fills its last batch."""

from collections.abc import Iterator, Sequence

from dashboard.findings import Finding, leave_out, undo
from dashboard.intake.arrays import to_numpy
from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.survey import Profile, Survey
from dashboard.intake.roles.units import ENOUGH_UNITS
from dashboard.intake.tidy.ids import repeated_rows
from dashboard.intake.vocabulary import Cue


def repeats(survey: Survey, within: Sequence[str]) -> Iterator[RowFinding]:
    """Drop exact duplicates if the ids are otherwise unique among rows that agree in the `within` columns."""
    table, asked = survey.table, "repeated-rows" in survey.asked.leave_out
    # An unnamed index only counts the lines, so it neither proves a repeat nor rules one out.
    columns = {
        name: column
        for name, column in table.columns.items()
        if name != "index" or survey[name].distinct < len(survey[name].column)
    }
    ids = [
        column for column in survey.unclaimed() if column.name in columns and _is_an_id(column, bool(within))
    ]
    if not ids or any(column.all_differ for column in ids) or ("repeated-rows" in table.undone and not asked):
        return
    first = columns[ids[0].name]
    rows = repeated_rows([first, *columns.values()]) & to_numpy(first.cells.is_valid())
    if not (count := int(rows.sum())):
        return

    def is_otherwise_unique(column: Profile) -> bool:
        keys = [column.full, *(table.columns[name] for name in within)]
        return not (repeated_rows(keys) & to_numpy(column.full.cells.is_valid()) & ~rows).any()

    reason, duplicates = (
        "the id and the cells of an earlier row",
        f"{count:,} exact duplicate{'s' if count > 1 else ''}",
    )
    if asked:
        yield RowFinding(
            Finding.note("repeats-left-out", f"Dropped {duplicates}, as you asked."), reason, rows
        )
    elif unique := next(filter(is_otherwise_unique, ids), None):
        text = f"Dropped {duplicates} (same '{unique.name}' and same values)."
        yield RowFinding(
            Finding.default("repeated-rows", text, undo("repeated-rows", "Keep them")), reason, rows
        )
    elif ids[0].varied:
        text = f"Kept {duplicates}, because '{first.name}' also repeats on rows that differ."
        yield RowFinding(
            Finding.note("repeated-rows", text, leave_out("repeated-rows", "Drop the duplicates"))
        )


def _is_an_id(column: Profile, in_several_runs: bool) -> bool:
    """An id with few values names a group, whose rows can be equal by chance."""
    many = column.distinct >= ENOUGH_UNITS and (in_several_runs or column.header.says(Cue.ID))
    return column.identifier and (column.varied or many)
