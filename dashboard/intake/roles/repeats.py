"""Rows that stand twice, id and all, as when a distributed sampler fills its last batch."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from dashboard.findings import Finding, leave_out, undo
from dashboard.intake.arrays import to_numpy
from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.survey import Profile, Survey
from dashboard.intake.roles.units import ENOUGH_UNITS, is_named_as_a_unit
from dashboard.intake.tidy.ids import repeated_rows
from dashboard.intake.vocabulary import Cue


class IdCounts(NamedTuple):
    """How the rows that have an id divide: each is the first of its id, a duplicate or a conflict."""

    distinct: int
    duplicates: int
    conflicts: int
    """The rows that repeat an id with other values."""

    @property
    def is_otherwise_unique(self) -> bool:
        """A stray conflict does not make the duplicates measurements of their own."""
        return self.conflicts <= min(max(1, self.distinct / 100), self.duplicates / 10)

    @property
    def is_doubtful(self) -> bool:
        """Whether the duplicates are the main cause of repeats, and could move a result."""
        return max(self.conflicts, self.distinct / 100) < self.duplicates < self.distinct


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

    @cache
    def counts(column: Profile) -> IdCounts:
        has_id = to_numpy(column.full.cells.is_valid())
        again = repeated_rows([column.full, *(table.columns[name] for name in within)]) & has_id
        return IdCounts(int((has_id & ~again).sum()), count, int((again & ~rows).sum()))

    def is_otherwise_unique(column: Profile) -> bool:
        found = counts(column)
        return not found.conflicts or (found.is_otherwise_unique and not _repeats_evenly(column))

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
        kept = Finding.note("repeated-rows", text, leave_out("repeated-rows", "Drop the duplicates"))
        if not survey.asked.unit and not is_named_as_a_unit(ids[0]) and counts(ids[0]).is_doubtful:
            kept = kept.failing_checks(
                "Drop them (--leave-out repeated-rows), or keep them as repeated measurements (--unit)."
            )
        yield RowFinding(kept)


def _repeats_evenly(column: Profile) -> bool:
    """Whether every id has as many rows, as with a fixed number of samples for each question."""
    return not np.ptp(column.full.labels().sizes())


def _is_an_id(column: Profile, in_several_runs: bool) -> bool:
    """An id with few values names a group, whose rows can be equal by chance."""
    many = column.distinct >= ENOUGH_UNITS and (in_several_runs or column.header.says(Cue.ID))
    return column.identifier and (column.varied or many)
