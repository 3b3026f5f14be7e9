"""Interpret a header that repeats in a later source: as another model, the truth again, or its prediction."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import parse
from dashboard.intake.roles.ambiguity import doubtful_truth
from dashboard.intake.roles.class_columns import looks_like_predicted_labels
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile, column_names, output_columns
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.vocabulary import Cue
from dashboard.settings import Roles


def implied_roles(profile: TableProfile) -> Roles | None:
    """Detect predictions that have the same headers as the truth, as in a solution and a submission file."""
    requested, table = profile.requested, profile.table
    if requested.predicted is not None or requested.scores is not None:
        return None
    pairs = [pair for origin in table.origins[1:] for pair in _prediction_pairs(profile, origin)]
    if not pairs:
        return None
    truth, outputs = (column_names({*side}) for side in zip(*pairs, strict=True))
    is_undecided = requested.truth is None and len(truth) == len(outputs)
    if requested.truth == outputs or (is_undecided and _is_reversed(table, *pairs[0])):
        truth, outputs = outputs, truth
    if requested.truth is not None and {*requested.truth} != {*truth}:
        return None
    is_binary = all(col.two_valued for col in profile.select(truth))
    if is_binary and any(col.fractional for col in profile.select(outputs)):
        return replace(requested, truth=truth, scores=outputs)
    return replace(requested, truth=truth, predicted=outputs)


def _prediction_pairs(profile: TableProfile, origin: Origin) -> list[tuple[ColumnProfile, ColumnProfile]]:
    """Return the pairs of an earlier column and this source's prediction of it under the same header."""
    columns = profile.select(origin.columns)
    pairs = [(profile[col.sample.same_header_as], col) for col in columns if col.sample.same_header_as]
    pairs = [(first, col) for first, col in pairs if not first.is_auxiliary or first.is_boolean]
    earlier = profile.table.origin_of(pairs[0][0].name) if pairs else None
    if earlier is None or any(
        col.named_as_output for col in profile.select(earlier.columns) if not col.is_auxiliary
    ):
        return []
    differing = [(first, col) for first, col in pairs if not np.array_equal(first.cells, col.cells)]
    if outputs := [col for col in columns if col.named_as_output and not col.is_auxiliary]:
        return [
            (first, col) for first, col in differing if looks_like_predicted_labels(profile, col, outputs)
        ]
    agreeing = (first for first, col in pairs if (first, col) not in differing)
    if len(pairs) > 1 and any(first.header.has_cue(Cue.TRUTH, Cue.LABEL) for first in agreeing):
        return []
    # A model may be perfect on one label of several, or on the only column.
    booleans = [(first, col) for first, col in pairs if first.is_boolean or col.is_boolean]
    if len(booleans) > 1 and {*differing} <= {*booleans}:
        return booleans
    return next((choice for choice in (differing, pairs) if len(choice) == 1), [])


def _file_name_strength(table: DataTable, column: str) -> int:
    """Return how strongly the name of the column's source suggests that it holds the truth."""
    header = parse(origin.name if (origin := table.origin_of(column)) else "")
    if header.has_cue(Cue.PREDICTED, Cue.MODEL) or "submission" in header.words:
        return -1
    points = 2 if header.has_cue(Cue.TRUTH) or "solution" in header.words else 0
    return points + 1 if header.has_cue(Cue.LABEL) else points


def _is_reversed(table: DataTable, first: ColumnProfile, second: ColumnProfile) -> bool:
    """Return whether the later source holds the truth, judged by the values or else by the file names."""
    if first.fractional != second.fractional:
        return first.fractional
    return _file_name_strength(table, second.name) > _file_name_strength(table, first.name)


def file_order_warnings(table: DataTable, requested: Roles, roles: Roles) -> list[Finding]:
    """Warn if only the order of the files distinguishes the truth from the predictions."""
    truth, outputs = roles.truth or (), roles.predicted or ()
    if requested.truth or roles.scores or len(outputs) != len(truth):
        return []
    if _file_name_strength(table, truth[0]) != _file_name_strength(table, outputs[0]):
        return []
    first, second = table.source_of(truth[0]), table.source_of(outputs[0])
    text = f"'{first}' and '{second}' have the same headers, so the first file is assumed to hold the truth."
    return [doubtful_truth(text, Remedy(f"Use the truth from '{second}'", "--truth", outputs))]


def without_features(profile: TableProfile, truth: Sequence[str]) -> TableProfile:
    """With several sources, hide the other columns of the truth's source unless they are named as outputs."""
    origin = profile.table.origin_of(truth[0]) if truth and len(profile.table.origins) > 1 else None
    in_truth_source = [col for col in profile.unassigned(*truth) if origin and col.name in origin.columns]
    elsewhere = [col for col in profile.eligible(*truth) if col not in in_truth_source]
    copied = any(
        col.sample.same_header_as in column_names(in_truth_source)
        for col in profile.columns.values()
        if col.fractional
    )
    if (
        not in_truth_source
        or not elsewhere
        or copied
        or any(col.named_as_output and not col.is_auxiliary for col in in_truth_source)
    ):
        return profile
    return replace(
        profile, columns={name: col for name, col in profile.columns.items() if col not in in_truth_source}
    )


def with_repeated_headers(
    table: DataTable, columns: Sequence[str], origins: Sequence[Origin]
) -> tuple[str, ...]:
    """Return the columns, followed by those with the same headers in these sources."""
    repeats = (
        name for origin in origins for name in origin.columns if table.columns[name].same_header_as in columns
    )
    return tuple(dict.fromkeys([*columns, *repeats]))


def sources_without_outputs(table: DataTable, roles: Roles) -> list[Origin]:
    return [origin for origin in table.origins if {*origin.columns}.isdisjoint(output_columns(roles))]
