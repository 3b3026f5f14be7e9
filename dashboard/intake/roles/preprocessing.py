"""Preprocessing that depends on which column is the truth, and that must precede task detection."""

from dataclasses import replace

from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.profiles import TableProfile, profile_table
from dashboard.intake.roles.ranked_lists import keep_top_ranked
from dashboard.intake.roles.unlabelled import without_unlabelled_markers


def preprocess(profile: TableProfile, truth: tuple[str, ...]) -> tuple[TableProfile, list[RowFinding]]:
    """Remove "no label" markers and all but the top item of ranked lists, which would look like classes."""
    if len(truth) != 1:
        return profile, []
    if (key := (preprocess, truth)) not in profile.cache:
        table, row_findings = without_unlabelled_markers(profile, profile[truth[0]])
        table, findings = keep_top_ranked(replace(profile, table=table), profile[truth[0]])
        changed = None if table is profile.table else profile_table(table, profile.requested)
        profile.cache[key] = changed, [*row_findings, *map(RowFinding, findings)]
    changed, row_findings = profile.cache[key]
    return changed or profile, [*row_findings]
