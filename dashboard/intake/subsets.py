"""Narrower views of loaded predictions: some of the rows, or one class against the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow.compute as pc

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.arrays import to_numpy
from dashboard.intake.column import Column
from dashboard.intake.loading import header_among, with_findings_on_rows
from dashboard.intake.predictions import Model, Predictions
from dashboard.intake.roles.classes import find_class
from dashboard.intake.roles.experiment import first_run, pooled_columns
from dashboard.intake.roles.splits import training_rows
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.ids import id_columns, keys
from dashboard.phrases import quoted
from dashboard.settings import Filter, Settings


def keep(predictions: Predictions, filter: Filter) -> Predictions:
    """The rows that pass the filter. Both ends of a range are included, and "" stands for an empty cell."""
    name = filtered_by(predictions.table, filter)
    column = predictions.table.columns[name]
    if name in predictions.stacked_by:
        return _some_models(predictions, column, filter)
    passes = _passes(column, filter, predictions.rows)
    weights = predictions.sample_weight
    if not (passes.any() if weights is None else weights[passes].any()):
        raise _leaves_nothing(name)
    kept = predictions.take(passes)
    standing = (each for each in kept.findings if not _is_mended(each, kept, replace(filter, column=name)))
    text = f"The filter on '{name}' keeps {kept.row_count:,} of {predictions.row_count:,} rows."
    return with_findings_on_rows(replace(kept, findings=(*standing, Finding.note("filtered", text))))


def set_aside(predictions: Predictions, tune_on: Filter) -> Predictions:
    """The rows that do not pass, with those that do as their `tuning`."""
    name = _tuned_by(predictions.table, tune_on)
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
    standing = (each for each in rest.findings if not _is_mended(each, rest, replace(tune_on, column=name)))
    text = f"The {tuning.row_count:,} tuning rows, where {tune_on.in_words()}, are not reported."
    shared = _shared_ids(rest, tuning) if rest.table.tally is None else ()
    findings = (*standing, Finding.note("tuning-rows", text), *shared)
    one_value = len(rest.table.columns[name].take(rest.rows).cells.unique()) == 1
    slices = tuple(each for each in rest.slices if each != name or not one_value)
    return with_findings_on_rows(replace(rest, tuning=tuning, findings=findings, slices=slices))


def filtered_by(table: DataTable, filter: Filter) -> str:
    return header_among(table.columns, filter.column, " to filter by", ", or remove the filter (--where)")


def _tuned_by(table: DataTable, tune_on: Filter) -> str:
    otherwise = ", or tune on none (--tune-on '')"
    return header_among(table.columns, tune_on.column, " to pick the tuning rows by", otherwise)


def _shared_ids(reported: Predictions, tuning: Predictions) -> Iterator[Finding]:
    unit = [reported.table.columns[reported.roles.unit]] if reported.roles.unit else []
    for column in {each.name: each for each in (*unit, *id_columns(reported.table)[:3])}.values():
        ours, theirs = (keys(column.take(each.rows)) for each in (reported, tuning))
        if shared := int(np.count_nonzero(to_numpy(pc.is_in(ours, theirs.drop_null())))):
            text = (
                f"{shared:,} of the {len(reported):,} test rows have a '{column.name}' that is among the "
                "tuning rows too. If those are the same cases, the result flatters."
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


def _is_mended(finding: Finding, kept: Predictions, filter: Filter) -> bool:
    """Whether the finding called for a filter, and this one has done what that would have."""
    if finding.remedy is None or finding.remedy.flag != "--where":
        return False
    column = finding.remedy.value[0].column
    if finding.code == "training-rows":
        return not training_rows(kept.table, kept.rows, [column])
    return filter.column == column and len(filter.values) == 1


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
            return column.numbers().values, np.float64(bound)
        moment = np.datetime64(bound.strip())
        # At the bound's own precision, so that a last day includes its afternoon.
        return column.dates().astype(moment.dtype), moment
    except ValueError:
        form = "a date such as 2025-03-31" if column.kind == "date" else "a number"
        raise InputError(f"The filter on '{column.name}' cannot use '{bound}'. Give {form}.") from None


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


def on_one_run(predictions: Predictions, settings: Settings) -> Settings:
    """With filters that keep one data set, method and run, for each that the settings leave pooled."""
    named = {filtered_by(predictions.table, each) for each in settings.filters}
    named |= {_tuned_by(predictions.table, settings.tune_on)} if settings.tune_on else set()
    if not (columns := [name for name in pooled_columns(predictions) if name not in named]):
        return settings
    rows = reduce(keep, settings.filters, predictions)
    return reduce(Settings.with_filter, first_run(rows, columns), settings)
