"""Narrower views of loaded predictions: some of the rows, or one class against the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.arrays import to_numpy
from dashboard.intake.column import Column
from dashboard.intake.loading import header_among, with_findings_on_rows
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.roles.classes import find_class
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.ids import could_be_id, is_named_like_id, keys
from dashboard.phrases import quoted
from dashboard.settings import Filter

_FEWEST_COPIES = 20


def keep(predictions: Predictions, filter: Filter, *, quietly: bool = False) -> Predictions:
    """The rows that pass the filter. Both ends of a range are included, and "" stands for an empty cell."""
    name = filtered_by(predictions.table, filter)
    column = predictions.table.columns[name]
    if name in predictions.stacked_by:
        return _some_models(predictions, column, filter)
    passes = _passes(column, filter, predictions.rows)
    weights = predictions.sample_weight
    if not (passes.any() if weights is None else weights[passes].any()):
        raise _leaves_nothing(name)
    kept = restricted(predictions.take(passes), partial(_passes, column, filter))
    text = f"The filter on '{name}' keeps {kept.row_count:,} of {predictions.row_count:,} rows."
    return with_findings_on_rows(kept if quietly else kept.with_findings(Finding.note("filtered", text)))


def restricted(predictions: Predictions, passes: Callable[[np.ndarray], np.ndarray]) -> Predictions:
    """Keep only the incomplete rows that pass. `passes` takes positions in the table, and gives a mask."""
    incomplete = tuple(replace(gap, rows=gap.rows[passes(gap.rows)]) for gap in predictions.incomplete)
    return replace(predictions, incomplete=incomplete)


def set_aside(predictions: Predictions, tune_on: Filter, *, quietly: bool = False) -> Predictions:
    """The rows that do not pass, with those that do as their `tuning`."""
    name = tuned_by(predictions.table, tune_on)
    if name in predictions.stacked_by:
        raise InputError(f"'{name}' tells the models apart, so it cannot pick their tuning rows (--tune-on).")
    tunes = passing(predictions, [tune_on])
    weights = predictions.sample_weight
    if not all((side if weights is None else weights[side]).any() for side in (tunes, ~tunes)):
        raise InputError(
            f"{'Every' if tunes.any() else 'No'} usable row is one where {tune_on.in_words()}. "
            "Choose tuning rows that have a truth and a score, and leave some test rows (--tune-on), "
            "or tune on none (--tune-on '')."
        )
    rest, tuning = predictions.take(~tunes), predictions.take(tunes)
    rest = restricted(rest, lambda rows: ~rows_passing(predictions.table, rows, [tune_on]))
    text = f"The {tuning.row_count:,} tuning rows, where {tune_on.in_words()}, are not reported."
    findings = rest.findings if quietly else (*rest.findings, Finding.note("tuning-rows", text))
    one_value = len(rest.table.columns[name].take(rest.rows).cells.unique()) == 1
    slices = tuple(each for each in rest.slices if each != name or not one_value)
    return with_findings_on_rows(replace(rest, tuning=tuning, findings=findings, slices=slices))


def filtered_by(table: DataTable, filter: Filter) -> str:
    return header_among(table.columns, filter.column, " to filter by", ", or remove the filter (--where)")


def tuned_by(table: DataTable, tune_on: Filter) -> str:
    otherwise = ", or tune on none (--tune-on '')"
    return header_among(table.columns, tune_on.column, " to pick the tuning rows by", otherwise)


def shared_cases(reported: Predictions, tuning: Predictions) -> Iterator[Finding]:
    """Warn of cases or clusters that are in both the tuning rows and the reported rows."""
    yield from (by_id := [*_shared_ids(reported, tuning)])
    if not by_id and reported.table.tuning and (copies := _copied_rows(reported, tuning)):
        text = (
            f"{copies:,} of the {len(reported):,} test rows have the same truth and score as a tuning row, "
            "so a tuned threshold is optimistic."
        )
        yield Finding.warning("ids-on-both-sides", text)


def _copied_rows(reported: Predictions, tuning: Predictions) -> int:
    """Count the reported rows that are among the tuning rows too, or give 0 if chance explains them."""

    def pairs(rows: Predictions) -> np.ndarray:
        """Each row's score and truth as one number. Of several labels, the first stands for all."""
        scores = next(model.scores for model in rows.models if model.scores is not None)
        found = scores.reshape(len(rows), -1)[:, 0].astype(complex)
        found.imag = rows.truth.reshape(len(rows), -1)[:, 0]
        return found

    if all(model.scores is None for model in reported.models) or len(reported) < _FEWEST_COPIES:
        return 0
    ours, theirs = pairs(reported), pairs(tuning)
    if reported.count is not None and tuning.count is not None:  # Any two aggregated tables share lines.
        is_same = np.array_equal(ours, theirs) and np.array_equal(reported.count, tuning.count)
        return len(ours) if is_same else 0
    if np.array_equal(np.sort(ours), np.sort(theirs)):
        return len(ours)
    values, counts = np.unique(theirs, return_counts=True)
    is_copy, has_the_score = np.isin(ours, values), np.isin(ours.real, values.real)
    # A new row matches a tuning row about as often as the tuning rows match one another (Good and Turing).
    by_chance = len(ours) * counts[counts > 1].sum() / len(theirs)
    is_beyond_chance = is_copy.sum() >= 2 * by_chance + max(_FEWEST_COPIES, 0.1 * min(len(ours), len(theirs)))
    # Ranks recur in any two files, but with other truths.
    classes = (ours.imag == label for label in np.unique(ours.imag))
    keeps_its_truth = all(is_copy[rows].sum() >= 0.9 * has_the_score[rows].sum() for rows in classes)
    return int(is_copy.sum()) if is_beyond_chance and keeps_its_truth else 0


def _shared_ids(reported: Predictions, tuning: Predictions) -> Iterator[Finding]:
    unit = [reported.table.columns[reported.roles.unit]] if reported.roles.unit else []
    named = filter(is_named_like_id, reported.table.columns.values())
    for column in {each.name: each for each in (*unit, *named)}.values():
        sides = [column.take(each.rows) for each in (reported, tuning)]
        ours, theirs = (side.cells if pa.types.is_integer(side.cells.type) else keys(side) for side in sides)
        partner = to_numpy(pc.index_in(ours, theirs, skip_nulls=True), -1)
        # Whether it is an id takes a pass over the whole file, and seldom matters.
        if not (shared := partner >= 0).any() or not (column in unit or could_be_id(column)):
            continue
        # Ids that start again in each split have unrelated truths.
        same_truth = np.mean(reported.truth[shared] == tuning.truth[partner[shared]]) >= 0.99
        if same_truth or column in unit:
            text = (
                f"{shared.sum():,} of the {len(reported):,} test rows have a '{column.name}' that is among "
                "the tuning rows too, so a tuned threshold is optimistic."
            )
            yield Finding.warning("ids-on-both-sides", text)


def passing(predictions: Predictions, filters: Sequence[Filter]) -> np.ndarray:
    """Which of the rows pass them all."""
    return rows_passing(predictions.table, predictions.rows, filters)


def rows_passing(table: DataTable, rows: np.ndarray, filters: Sequence[Filter]) -> np.ndarray:
    passes = np.ones(len(rows), bool)
    for each in filters:
        passes &= _passes(table.columns[filtered_by(table, each)], each, rows)
    return passes


def _passes(column: Column, filter: Filter, rows: np.ndarray) -> np.ndarray:
    passes = np.ones(len(rows), dtype=bool)
    if filter.values:
        labels = column.labels()
        wanted = {find_class(value, labels.names) for value in filter.values}
        listed = labels.map((label in wanted for label in labels.names), "" in filter.values)
        passes &= (listed | _on_those_days(column, filter.values))[rows]
    for bound, compare in ((filter.low, np.greater_equal), (filter.high, np.less_equal)):
        if bound is not None:
            passes &= compare(*_comparable(column, bound))[rows]
    return passes


def _on_those_days(column: Column, values: Sequence[str]) -> np.ndarray:
    """A day stands for all its hours."""
    days = [value for value in values if column.kind == "date" and re.fullmatch(r"\d{4}-\d\d-\d\d", value)]
    return np.logical_or.reduce(
        [np.zeros(len(column), bool), *(np.equal(*_comparable(column, day)) for day in days)]
    )


def _some_models(predictions: Predictions, column: Column, filter: Filter) -> Predictions:
    """A filter on the column that names stacked models chooses among them."""
    models = [
        each
        for each in predictions.models
        if _passes(column, filter, predictions.on_rows_of(each).rows[:1])[0]
    ]
    if not models:
        raise _leaves_nothing(column.name)
    return replace(predictions.on_rows_of(models[0]), models=tuple(models))


def _leaves_nothing(column: str) -> InputError:
    return InputError(f"The filter on '{column}' leaves no row. Widen it or remove it.")


def _comparable(column: Column, bound: str) -> tuple[np.ndarray, np.generic]:
    try:
        if column.kind != "date":
            return _numbers_and_limit(column, bound)
        moment = np.datetime64(bound.strip())
        # At the bound's own precision, so that a last day includes its afternoon.
        return column.dates().astype(moment.dtype), moment
    except (ValueError, InvalidOperation):
        form = "a date such as 2025-03-31" if column.kind == "date" else "a number"
        raise InputError(f"The filter on '{column.name}' cannot use '{bound}'. Give {form}.") from None


def _numbers_and_limit(column: Column, bound: str) -> tuple[np.ndarray, np.generic]:
    values, limit = column.numbers().values, np.float64(bound)
    if not 2**53 <= abs(limit) < np.inf or pa.types.is_floating(column.cells.type):
        return values, limit
    # Floats cannot tell such large ids apart, so their digits settle the ties.
    sides, ties = np.sign(values - limit), np.flatnonzero(values == limit)
    sides[ties] = [Decimal(text).compare(Decimal(bound)) for text in column.take(ties).texts()]
    return sides, np.float64(0)


def against_rest(predictions: Predictions, label: str) -> Predictions:
    """One class or label of a multiclass or multilabel problem, as a binary problem."""
    if predictions.task not in ("multiclass", "multilabel"):
        raise InputError(f"A {predictions.task} task has no class to set against the rest.")
    name = find_class(label, predictions.classes)
    if name is None:
        raise InputError(f"There is no class '{label}'. Choose among {quoted(predictions.classes)}.")
    position = predictions.classes.index(name)

    def column(values: np.ndarray) -> np.ndarray:
        return values == position if values.ndim == 1 else np.ascontiguousarray(values[:, position])

    models = tuple(
        Model(
            each.name,
            None if each.predicted is None else column(each.predicted),
            None if each.scores is None else column(each.scores),
            rows=each.rows,
            percent=each.percent,
        )
        for each in predictions.models
    )
    classes = (f"not {name}", name)
    return replace(
        predictions,
        task="binary",
        truth=column(predictions.truth),
        models=models,
        classes=classes,
        label=name,
        tuning=predictions.tuning and against_rest(predictions.tuning, name),
    )
