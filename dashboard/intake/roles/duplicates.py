"""Detect exact duplicate rows, such as those that a distributed sampler adds to fill its last batch."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from dashboard.findings import Finding, leave_out, undo
from dashboard.intake.arrays import to_numpy
from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile
from dashboard.intake.roles.units import MIN_CLUSTERS, is_named_as_unit
from dashboard.intake.tidy.ids import duplicated_rows
from dashboard.intake.vocabulary import Cue
from dashboard.messages import Message, Names


class IdCounts(NamedTuple):
    """Counts of the rows that have an id. Each is the first with its id, a duplicate or a conflict."""

    distinct: int
    duplicates: int
    conflicts: int
    """The number of rows that repeat an id but have different values."""

    @property
    def is_otherwise_unique(self) -> bool:
        """Whether conflicts are so rare that the duplicates cannot be repeated measurements."""
        return self.conflicts <= min(max(1, self.distinct / 100), self.duplicates / 10)

    @property
    def is_doubtful(self) -> bool:
        """Whether duplicates are the main reason that ids repeat, and could affect a result."""
        return max(self.conflicts, self.distinct / 100) < self.duplicates < self.distinct


def duplicate_findings(profile: TableProfile, within: Sequence[str]) -> Iterator[RowFinding]:
    """Drop exact duplicates if the ids are otherwise unique within each group of the `within` columns."""
    table, drop_requested = profile.table, "repeated-rows" in profile.requested.leave_out
    # An unnamed index only numbers the rows, so it says nothing about duplicates.
    columns = {
        name: col
        for name, col in table.columns.items()
        if name != "index" or profile[name].n_unique < len(profile[name].sample)
    }
    ids = [col for col in profile.unassigned() if col.name in columns and _is_case_id(col, bool(within))]
    if (
        not ids
        or any(col.is_unique for col in ids)
        or ("repeated-rows" in table.undone and not drop_requested)
    ):
        return
    first = columns[ids[0].name]
    rows = duplicated_rows([first, *columns.values()]) & to_numpy(first.cells.is_valid())
    if not (count := int(rows.sum())):
        return

    @cache
    def counts(column: ColumnProfile) -> IdCounts:
        has_id = to_numpy(column.full.cells.is_valid())
        is_repeat = duplicated_rows([column.full, *(table.columns[name] for name in within)]) & has_id
        return IdCounts(int((has_id & ~is_repeat).sum()), count, int((is_repeat & ~rows).sum()))

    def is_otherwise_unique(column: ColumnProfile) -> bool:
        id_counts = counts(column)
        return not id_counts.conflicts or (id_counts.is_otherwise_unique and not _repeats_evenly(column))

    reason, duplicates = "the same id and values as an earlier row", _duplicate_count(count)
    if drop_requested:
        text = Message("Dropped {duplicates}, as requested.", duplicates=duplicates)
        yield RowFinding(Finding.note("repeats-left-out", text), reason, rows)
    elif unique := next(filter(is_otherwise_unique, ids), None):
        text = Message(
            "Dropped {duplicates} (same {column} and same values).",
            duplicates=duplicates,
            column=Names.columns(unique.name),
        )
        finding = Finding.default("repeated-rows", text, undo("repeated-rows", "Keep them"))
        yield RowFinding(finding, reason, rows)
    elif ids[0].is_mostly_unique:
        text = Message(
            "Kept {duplicates}, because {column} also repeats in rows with different values.",
            duplicates=duplicates,
            column=Names.columns(first.name),
        )
        drop = leave_out("repeated-rows", "Drop the duplicates")
        finding = Finding.note("repeated-rows", text, drop)
        if not profile.requested.unit and not is_named_as_unit(ids[0]) and counts(ids[0]).is_doubtful:
            advice = "Drop the duplicates, or keep them as repeated measurements and cluster by their id."
            finding = finding.failing_checks(advice, drop.as_flag, "--unit")
        yield RowFinding(finding)


def _duplicate_count(count: int) -> str:
    return "1 exact duplicate" if count == 1 else f"{count:,} exact duplicates"


def _repeats_evenly(column: ColumnProfile) -> bool:
    """Return whether all ids have equally many rows, as with a fixed number of samples per question."""
    return not np.ptp(column.full.labels().counts())


def _is_case_id(column: ColumnProfile, in_several_runs: bool) -> bool:
    """Accept only an id with many values. One with few is a group, whose rows can be equal by chance."""
    has_many_values = column.n_unique >= MIN_CLUSTERS and (in_several_runs or column.header.has_cue(Cue.ID))
    return column.is_id and (column.is_mostly_unique or has_many_values)
