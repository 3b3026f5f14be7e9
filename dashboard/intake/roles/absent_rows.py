"""Find cases that a method, run or quantile has no row for, and add a row with a blank prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from dashboard.intake.arrays import from_numpy
from dashboard.intake.column import Column
from dashboard.intake.predictions import Predictions, RunLayout
from dashboard.intake.roles.profiles import output_columns, profile_table
from dashboard.intake.roles.stacking import has_one_truth_per_id
from dashboard.intake.table import DataTable

_PARTIAL_OVERLAP, _FULL_OVERLAP = 0.5, 1.0
_MAX_IDS = 4
_MAX_ADDED_ROWS = 5_000_000


class _AddedRows(NamedTuple):
    """Each new row copies the table row in `cases`, but takes its run columns from the row in `runs`."""

    cases: np.ndarray
    runs: np.ndarray


def with_absent_rows(predictions: Predictions) -> DataTable | None:
    """Return the table with a row for each absent prediction, or None if none is absent."""
    layout = predictions.experiment or RunLayout(None, None, (), (), predictions)
    all_rows, table = layout.predictions, predictions.table
    columns = [*layout.run_columns, *filter(None, [all_rows.quantile_column])]
    if (
        table.row_counts is not None
        or table.output_column
        or not (columns or (all_rows.split and table.matched_rows))
    ):
        return None
    size = table.matched_rows or len(table)
    rows = np.sort(np.concatenate([all_rows.rows, *(gap.rows for gap in all_rows.incomplete)]))
    rows = rows[(rows < size) & ~table.is_validation(rows)]
    if not len(rows):
        return None
    # Aligning the methods has already excluded and counted the cases that one of them lacks.
    only_methods_vary = columns == [layout.method] and predictions.stacked_by == (layout.method,)
    is_counted = only_methods_vary and all_rows.roles.missing != "wrong"
    absent = _concatenate([]) if is_counted else _absent_rows(layout, rows, columns)
    unmatched, unknown_columns = _unmatched_rows(all_rows, rows, columns)
    if (
        not (len(absent.cases) or unknown_columns)
        or len(absent.cases) + len(unmatched.cases) > _MAX_ADDED_ROWS
    ):
        return None
    cases = np.concatenate([np.arange(size), unmatched.cases, absent.cases])
    blank, outputs = np.arange(len(cases)) >= size + len(unmatched.cases), output_columns(all_rows.roles)

    def extended(column: Column) -> Column:
        for_unmatched = unmatched.runs if column.name in unknown_columns else unmatched.cases
        for_absent = absent.runs if column.name in columns else absent.cases
        positions = np.concatenate([np.arange(size), for_unmatched, for_absent])
        is_valid = ~blank if column.name in outputs else None
        return replace(column, cells=column.cells.take(from_numpy(positions, is_valid)))

    return replace(
        table,
        columns={name: extended(col) for name, col in table.columns.items()},
        numbering=table.row_numbers(cases),
        delimiter=None,
        original=table.original or table,
        matched_rows=size,
    )


def _unmatched_rows(
    all_rows: Predictions, rows: np.ndarray, columns: Sequence[str]
) -> tuple[_AddedRows, list[str]]:
    """Repeat in every run the labelled rows that a join did not match. Also return the columns they lack.

    If they lack the split column too, they may belong to the evaluated split, so they are counted there.
    """
    table, split = all_rows.table, all_rows.split
    unmatched = np.arange(table.matched_rows or len(table), len(table))
    if not len(unmatched):
        return _AddedRows(unmatched, unmatched), []
    key_columns = [*columns, *([split.name] if split else [])]
    unknown = [name for name in key_columns if (table.columns[name].labels().codes[unmatched] < 0).all()]
    if split and split.name in unknown:
        labels = table.columns[split.name].labels()
        split_values = (split.test, split.validation, split.training)
        masks = (
            labels.map((name in values for name in labels.names), False)[rows] for values in split_values
        )
        rows = next((rows[mask] for mask in masks if mask.any()), rows)
    groups = table.group_codes(
        np.concatenate([rows, unmatched]), [name for name in columns if name not in unknown]
    )
    first = np.sort(np.unique(table.group_codes(rows, columns), return_index=True)[1])
    added = []
    for code in np.unique(groups[len(rows) :]):
        cases, runs = unmatched[groups[len(rows) :] == code], rows[first[groups[first] == code]]
        if not len(runs):  # A dataset with no predictions at all is missing from every run.
            runs = rows[np.unique(table.group_codes(rows, unknown), return_index=True)[1]]
        added.append(_AddedRows(np.tile(cases, len(runs)), np.repeat(runs, len(cases))))
    return _concatenate(added), unknown


def _absent_rows(layout: RunLayout, rows: np.ndarray, columns: Sequence[str]) -> _AddedRows:
    """Find absent rows by comparing the cases of different methods, quantiles and seeds."""
    all_rows, table = layout.predictions, layout.predictions.table
    run, truth = table.group_codes(rows, columns), all_rows.roles.truth or ("",)
    sizes, first = np.bincount(run), np.unique(run, return_index=True)[1]
    # Each run may draw its own test set, unless a separate truth file defines the test set.
    has_separate_truth = any(table.origin_of(name) != table.origin_of(truth[0]) for name in layout.seeds)
    comparisons = (
        ([layout.method], _PARTIAL_OVERLAP),
        ([all_rows.quantile_column], _PARTIAL_OVERLAP),
        (layout.seeds, _PARTIAL_OVERLAP if has_separate_truth else _FULL_OVERLAP),
    )
    uneven = []
    for compared, overlap in comparisons:
        peers = table.group_codes(rows[first], [name for name in columns if name not in compared])
        groups = (np.flatnonzero(peers == code) for code in range(peers.max() + 1))
        # Runs of equal size with different cases are different test sets, not missing rows.
        uneven += [(group, overlap) for group in groups if np.ptp(sizes[group])]
    if not uneven or (case_ids := _case_ids(layout, rows, run, columns)) is None:
        return _concatenate([])
    members, added = np.split(np.argsort(run, kind="stable"), np.cumsum(sizes)[:-1]), list[_AddedRows]()
    for group, overlap in uneven:
        added += _cases_missing_from([members[code] for code in group], case_ids, overlap)
    cases, runs = _concatenate(added)
    distinct = np.unique(run[runs] * len(rows) + case_ids[cases], return_index=True)[1]
    for unlabelled in (gap.rows for gap in all_rows.incomplete if gap.kind == "label"):
        distinct = distinct[~np.isin(rows[cases[distinct]], unlabelled)]
    return _AddedRows(rows[cases[distinct]], rows[runs[distinct]])


def _cases_missing_from(
    runs: Sequence[np.ndarray], case_ids: np.ndarray, min_overlap: float
) -> Iterator[_AddedRows]:
    """Yield each run's missing cases, among the runs that overlap the largest by at least `min_overlap`."""
    largest = case_ids[max(runs, key=len)]
    comparable = [run for run in runs if np.isin(case_ids[run], largest).mean() >= min_overlap]
    rows = np.concatenate(comparable)
    expected = rows[np.unique(case_ids[rows], return_index=True)[1]]
    for run in comparable:
        cases = expected[~np.isin(case_ids[expected], case_ids[run])]
        yield _AddedRows(cases, np.full(len(cases), run[0]))


def _case_ids(
    layout: RunLayout, rows: np.ndarray, run: np.ndarray, columns: Sequence[str]
) -> np.ndarray | None:
    """Number the cases by a key that is unique within each run and has the same truth in every run."""
    all_rows, table = layout.predictions, layout.predictions.table
    split = [all_rows.split.name] if all_rows.split else []
    others = profile_table(table, replace(all_rows.roles, unit=None)).unassigned(
        *columns, *layout.folds, *split
    )
    possible = (col for col in others if col.kind in ("number", "text", "date"))
    possible = (col for col in possible if not col.fractional and not col.is_unique)
    headers = [col.name for col in sorted(possible, key=lambda column: (not column.is_id, -column.n_unique))]
    all_columns = [*headers, *((all_rows.roles.truth or ()) if all_rows.quantile_column else ())]
    keys = dict.fromkeys(filter(None, [*((name,) for name in headers[:_MAX_IDS]), tuple(all_columns)]))
    # An id may restart in each split, and may recur in the training set of each fold.
    scopes = dict.fromkeys([(), layout.folds, (*split,), (*layout.folds, *split)])
    scored = np.isin(rows, all_rows.rows)
    truth = all_rows.truth[np.isin(all_rows.rows, rows)]
    for id_columns, scope in product(keys, scopes):
        case_ids = table.group_codes(rows, [*filter(None, [layout.dataset]), *scope, *id_columns])
        is_unique = len(np.unique(case_ids * (run.max() + 1) + run)) == len(rows)
        if is_unique and has_one_truth_per_id(truth, case_ids[scored]):
            return case_ids
    return None


def _concatenate(parts: Sequence[_AddedRows]) -> _AddedRows:
    empty = _AddedRows(np.empty(0, np.int64), np.empty(0, np.int64))
    return _AddedRows(*map(np.concatenate, zip(empty, *parts, strict=True)))
