"""An experiment's rows, parted by data set, method and run; and which of them are the same cases."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from dashboard.errors import InputError
from dashboard.intake.loading import flipped_if_asked, load
from dashboard.intake.predictions import Predictions, RunLayout
from dashboard.intake.roles.missing import coverage_findings
from dashboard.intake.roles.survey import outputs_of, survey_of
from dashboard.intake.roles.units import unit_codes
from dashboard.intake.subsets import restricted, rows_passing, tuned_by
from dashboard.intake.table import DataTable
from dashboard.settings import Filter

MOST_RUNS = 5000
"""Of all methods on all data sets together."""


@dataclass(frozen=True, eq=False)
class RunRows:
    """What one method predicted in one run on one data set. A name is "" where it has no column."""

    dataset: str
    method: str
    run: str
    predictions: Predictions | None
    """With that one model, and in the order of the cases' ids. None where the file has the run, but empty."""


def case_column(experiment: RunLayout) -> str | None:
    """A column, whatever its name, that never repeats within a run and keeps its truth between runs."""
    rows = experiment.predictions
    if rows.table.tuning:
        rows = rows.take(~rows.table.is_tuning(rows.rows))
    part = rows.table.group_codes(rows.rows, experiment.columns)
    others = survey_of(rows.table, replace(rows.roles, unit=None)).unclaimed(*experiment.columns)
    able = [each for each in others if each.column.kind in ("number", "text", "date") and not each.fractional]
    for column in sorted(able, key=lambda each: (not each.identifier, -each.distinct))[:4]:
        cases = rows.table.group_codes(rows.rows, [*filter(None, [experiment.dataset]), column.name])
        first = np.unique(cases, return_index=True)[1]
        # One that never recurs may only count the file's lines.
        recurs = len(first) < len(rows) == len(np.unique(cases * (part.max() + 1) + part))
        if recurs and np.array_equal(rows.truth, rows.truth[first[cases]]):
            return column.name
    return None


def runs_of(
    experiment: RunLayout, filters: Sequence[Filter], case: str | None, tune_on: Filter | None = None
) -> Iterator[RunRows]:
    """In the file's order. `filters` choose among the data sets, methods and runs."""
    whole, table = experiment.predictions, experiment.predictions.table
    rows = np.sort(np.concatenate([whole.rows, *(each.rows for each in whole.left_out)]))
    tunes, columns = table.is_tuning(rows), experiment.columns
    if tune_on and (tuned := tuned_by(table, tune_on)) in columns:
        tunes, columns = (
            rows_passing(table, rows, [tune_on]),
            tuple(name for name in columns if name != tuned),
        )
    tuning = np.intersect1d(rows[tunes], whole.rows) if tunes.any() else rows[:0]
    rows = rows[~tunes & rows_passing(table, rows, filters)]
    part = table.group_codes(rows, experiment.columns)
    if (total := (part.max(initial=0) + 1) * len(whole.models)) > MOST_RUNS:
        raise InputError(
            f"These columns part the rows into {total:,} runs, and the limit is {MOST_RUNS:,}. "
            "Check the columns of data sets, methods and runs (--dataset, --method, --run)."
        )
    order = np.lexsort((table.group_codes(rows, [case] if case else []), part))
    for own in sorted(np.split(rows[order], np.cumsum(np.bincount(part))[:-1]), key=np.min):
        labels = {name: table.columns[name].labels() for name in experiment.columns}
        names = {name: (*each.names, "(empty)")[each.codes[own[0]]] for name, each in labels.items()}
        dataset, method = (names.get(name or "", "") for name in (experiment.dataset, experiment.method))
        conditions = (f"{name} {names[name]}" for name in experiment.conditions)
        dataset = ", ".join(filter(None, [dataset, *conditions]))
        run = ", ".join(f"{name} {names[name]}" for name in (*experiment.seeds, *experiment.folds))
        some = _usable(whole, own, _tuning_rows(table, tuning, columns, own[0]))
        for model in whole.models:
            name = method if method and len(whole.models) == 1 else f"{method} {model.name}".strip()
            found = next((each for each in some.models if each.name == model.name), None) if some else None
            # Under the method's name, so that the thresholds and flips that name it apply.
            found = found and flipped_if_asked(replace(found, name=name), whole.roles)
            alone = replace(some, models=(found,)) if some and found else None
            yield RunRows(dataset, name, run, alone)


def _tuning_rows(table: DataTable, tuning: np.ndarray, columns: Sequence[str], row: int) -> np.ndarray:
    """Of the tuning rows that stand outside the runs, those for the run of this row, or else all of them."""
    fits = np.ones(len(tuning), bool)
    for codes in (table.columns[name].labels().codes for name in columns):
        fits &= (codes[tuning] < 0) | (codes[tuning] == codes[row])
    return tuning[fits] if fits.any() else tuning


def _usable(whole: Predictions, rows: np.ndarray, tuning: np.ndarray) -> Predictions | None:
    """Those of these rows of the table that are complete, once any model that lacks them all is set aside."""
    at = np.searchsorted(whole.rows, rows).clip(max=len(whole) - 1)
    if (complete := whole.rows[at] == rows).any():
        usable = np.concatenate([at[complete], np.searchsorted(whole.rows, tuning)])
        run = restricted(whole.take(usable), lambda others: np.isin(others, rows))
        return run.with_findings(*coverage_findings(run))
    roles, table = whole.roles, whole.table.take(rows)
    filled = {name for name in outputs_of(roles) if (table.columns[name].texts() != "").any()}
    predicted, scores = (
        tuple(name for name in each or () if name in filled) for each in (roles.predicted, roles.scores)
    )
    with suppress(InputError):
        if filled:
            table = whole.table.take(rows := np.concatenate([rows, tuning]))
            again = load(table, replace(roles, predicted=predicted, scores=scores, flipped=()))
            kept, units = rows[again.rows], unit_codes(whole.table, roles.unit)
            unit = None if units is None else units[kept]
            incomplete = tuple(replace(gap, rows=rows[gap.rows]) for gap in again.incomplete)
            again = replace(again, table=whole.table, rows=kept, unit=unit, incomplete=incomplete)
            return replace(again, experiment=None, possible_units=())
    return None
