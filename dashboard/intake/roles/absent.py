"""Cases that a method, a run or a quantile has no row for. Each gets a row with a blank prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from dashboard.intake.arrays import from_numpy
from dashboard.intake.column import Column
from dashboard.intake.predictions import Predictions, RunLayout
from dashboard.intake.roles.survey import outputs_of, survey_of
from dashboard.intake.table import DataTable

_MOSTLY, _WHOLLY = 0.5, 1.0
_MOST_IDS = 4
_MOST_ADDED = 5_000_000


class _Added(NamedTuple):
    """New rows, as positions in the table. Each is a case's row, moved to the run of another row."""

    cases: np.ndarray
    runs: np.ndarray


def with_absent_rows(predictions: Predictions) -> DataTable | None:
    """Return the table with a row for each prediction that is absent from it, or None if none is."""
    layout = predictions.experiment or RunLayout(None, None, (), (), predictions)
    whole, table = layout.predictions, predictions.table
    columns = [*layout.run_columns, *filter(None, [whole.quantile_column])]
    if (
        table.tally is not None
        or table.output_column
        or not (columns or (whole.split and table.matched_rows))
    ):
        return None
    size = table.matched_rows or len(table)
    rows = np.sort(np.concatenate([whole.rows, *(gap.rows for gap in whole.incomplete)]))
    rows = rows[(rows < size) & ~table.is_tuning(rows)]
    if not len(rows):
        return None
    # Lining methods up has already left out, and counted, the cases that one of them lacks.
    is_counted = predictions.stacked_by == (layout.method,) == (*columns,) and whole.roles.missing != "wrong"
    absent = _together([]) if is_counted else _absent(layout, rows, columns)
    unmatched, unknown = _unmatched(whole, rows, columns)
    if not (len(absent.cases) or unknown) or len(absent.cases) + len(unmatched.cases) > _MOST_ADDED:
        return None
    cases = np.concatenate([np.arange(size), unmatched.cases, absent.cases])
    blank, outputs = np.arange(len(cases)) >= size + len(unmatched.cases), outputs_of(whole.roles)

    def extended(column: Column) -> Column:
        middle = unmatched.runs if column.name in unknown else unmatched.cases
        last = absent.runs if column.name in columns else absent.cases
        positions = np.concatenate([np.arange(size), middle, last])
        is_kept = ~blank if column.name in outputs else None
        return replace(column, cells=column.cells.take(from_numpy(positions, is_kept)))

    return replace(
        table,
        columns={name: extended(column) for name, column in table.columns.items()},
        numbering=table.row_numbers(cases),
        delimiter=None,
        original=table.original or table,
        matched_rows=size,
    )


def _unmatched(whole: Predictions, rows: np.ndarray, columns: Sequence[str]) -> tuple[_Added, list[str]]:
    """Repeat the labelled rows that a join left over in every run, and name the columns that they lack.

    If they lack the split too, they may belong to the split that is scored, so they count there.
    """
    table, split = whole.table, whole.split
    alone = np.arange(table.matched_rows or len(table), len(table))
    if not len(alone):
        return _Added(alone, alone), []
    named = [*columns, *([split.name] if split else [])]
    unknown = [name for name in named if (table.columns[name].labels().codes[alone] < 0).all()]
    if split and split.name in unknown:
        labels = table.columns[split.name].labels()
        kinds = (split.test, split.validation, split.training)
        masks = (labels.map((name in kind for name in labels.names), False)[rows] for kind in kinds)
        rows = next((rows[mask] for mask in masks if mask.any()), rows)
    known = table.group_codes(
        np.concatenate([rows, alone]), [name for name in columns if name not in unknown]
    )
    first = np.sort(np.unique(table.group_codes(rows, columns), return_index=True)[1])
    added = []
    for code in np.unique(known[len(rows) :]):
        cases, runs = alone[known[len(rows) :] == code], rows[first[known[first] == code]]
        if not len(runs):  # A data set with no prediction at all still lacks each run.
            runs = rows[np.unique(table.group_codes(rows, unknown), return_index=True)[1]]
        added.append(_Added(np.tile(cases, len(runs)), np.repeat(runs, len(cases))))
    return _together(added), unknown


def _absent(layout: RunLayout, rows: np.ndarray, columns: Sequence[str]) -> _Added:
    """Compare each method with the others in its run, each run with the others, and each quantile."""
    whole, table = layout.predictions, layout.predictions.table
    run, truth = table.group_codes(rows, columns), whole.roles.truth or ("",)
    sizes, first = np.bincount(run), np.unique(run, return_index=True)[1]
    # Runs may each draw their own test set, unless a source of its own says what the test set is.
    has_own_truth = any(table.origin_of(name) != table.origin_of(truth[0]) for name in layout.seeds)
    comparisons = (
        ([layout.method], _MOSTLY),
        ([whole.quantile_column], _MOSTLY),
        (layout.seeds, _MOSTLY if has_own_truth else _WHOLLY),
    )
    uneven = []
    for varied, overlap in comparisons:
        peers = table.group_codes(rows[first], [name for name in columns if name not in varied])
        groups = (np.flatnonzero(peers == code) for code in range(peers.max() + 1))
        # Other rows in equal numbers are another draw of the test set, not a loss.
        uneven += [(group, overlap) for group in groups if np.ptp(sizes[group])]
    if not uneven or (case := _cases(layout, rows, run, columns)) is None:
        return _together([])
    members, added = np.split(np.argsort(run, kind="stable"), np.cumsum(sizes)[:-1]), list[_Added]()
    for group, overlap in uneven:
        added += _lacking([members[code] for code in group], case, overlap)
    cases, runs = _together(added)
    once = np.unique(run[runs] * len(rows) + case[cases], return_index=True)[1]
    for unlabelled in (gap.rows for gap in whole.incomplete if gap.lacks == "label"):
        once = once[~np.isin(rows[cases[once]], unlabelled)]
    return _Added(rows[cases[once]], rows[runs[once]])


def _lacking(runs: Sequence[np.ndarray], case: np.ndarray, overlap: float) -> Iterator[_Added]:
    """The runs that have this share of their cases in the largest one should all have the same cases."""
    largest = case[max(runs, key=len)]
    alike = [own for own in runs if np.isin(case[own], largest).mean() >= overlap]
    rows = np.concatenate(alike)
    expected = rows[np.unique(case[rows], return_index=True)[1]]
    for own in alike:
        cases = expected[~np.isin(case[expected], case[own])]
        yield _Added(cases, np.full(len(cases), own[0]))


def _cases(layout: RunLayout, rows: np.ndarray, run: np.ndarray, columns: Sequence[str]) -> np.ndarray | None:
    """Number the cases by columns that never repeat within a run, and that keep their truth between runs."""
    whole, table = layout.predictions, layout.predictions.table
    split = [whole.split.name] if whole.split else []
    others = survey_of(table, replace(whole.roles, unit=None)).unclaimed(*columns, *layout.folds, *split)
    able = (column for column in others if column.column.kind in ("number", "text", "date"))
    able = (column for column in able if not column.fractional and not column.all_differ)
    names = [column.name for column in sorted(able, key=lambda each: (not each.identifier, -each.distinct))]
    together = [*names, *((whole.roles.truth or ()) if whole.quantile_column else ())]
    ids = dict.fromkeys(filter(None, [*((name,) for name in names[:_MOST_IDS]), tuple(together)]))
    # An id may start again in each split, and recur in the training set of each fold.
    scopes = dict.fromkeys([(), layout.folds, (*split,), (*layout.folds, *split)])
    scored = np.isin(rows, whole.rows)
    truth = whole.truth[np.isin(whole.rows, rows)]
    for id_columns, scope in product(ids, scopes):
        case = table.group_codes(rows, [*filter(None, [layout.dataset]), *scope, *id_columns])
        if len(np.unique(case * (run.max() + 1) + run)) == len(rows):
            _, first, place = np.unique(case[scored], return_index=True, return_inverse=True)
            if np.array_equal(truth, truth[first[place]]):
                return case
    return None


def _together(parts: Sequence[_Added]) -> _Added:
    nothing = _Added(np.empty(0, np.int64), np.empty(0, np.int64))
    return _Added(*map(np.concatenate, zip(nothing, *parts, strict=True)))
