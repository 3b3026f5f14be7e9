"""Rows without a truth or a prediction: left out and counted, or scored as errors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.column import Column
from dashboard.intake.headers import unique_name
from dashboard.intake.predictions import Incomplete, LeftOut, Model, Predictions
from dashboard.intake.roles.draft import MissingCells, RowFinding
from dashboard.intake.roles.survey import in_0_1
from dashboard.intake.table import DataTable
from dashboard.intake.tidy.parts import stacked
from dashboard.settings import Roles

NO_ANSWER = "(no answer)"
CAN_BE_WRONG = ("binary", "multiclass", "text")
"""The tasks in which a missing prediction can be counted as an error."""
_ORDER = ("label", "weight", "class", "prediction")


def with_unmatched_rows(table: DataTable, roles: Roles) -> DataTable | None:
    """Put under the joined rows those labelled rows that found no partner. None if there are none."""
    parts = [part for whole in table.unmatched if (part := _with_truth(whole, roles))]
    if not parts:
        return None

    def cells(part: DataTable, column: Column) -> Column:
        return part.columns.get(column.name) or replace(column, cells=pa.nulls(len(part), column.cells.type))

    columns = {
        name: replace(stacked([column, *(cells(part, column) for part in parts)]), namesake=column.namesake)
        for name, column in table.columns.items()
    }
    numbering = np.concatenate([part.row_numbers(np.arange(len(part))) for part in (table, *parts)])
    dropped = table.dropped - sum(map(len, parts))
    longer = replace(table, columns=columns, numbering=numbering, dropped=dropped, unmatched=())
    return replace(longer, original=table, matched_rows=len(table))


def _with_truth(part: DataTable, roles: Roles) -> DataTable | None:
    """Return the rows if they have the truth, which a later source may hold under the same header."""
    truth = roles.truth or ()
    outputs = {*(roles.predicted or ()), *(roles.scores or ())}
    copies = (column for column in part.columns.values() if column.namesake and column.name not in outputs)
    part = part.with_columns(replace(column, name=column.namesake or "") for column in copies)
    return part if truth and {*truth} <= part.columns.keys() else None


def as_lost_rows(finding: Finding, roles: Roles) -> Finding:
    """Rows that could not be read are missing predictions too."""
    if finding.code == "uneven-rows" and roles.missing is None:
        return finding.failing_checks("Correct those rows, or accept their loss (--missing skip).")
    return finding


def complete_rows(
    whole: Predictions, gaps: Sequence[MissingCells], on_rows: Sequence[RowFinding]
) -> Predictions:
    """Leave out the rows that lack something, for every model alike, each under its first reason."""
    aside = [(each.reason, each.rows) for each in on_rows if each.rows is not None]
    gaps = _in_order(whole, gaps)
    if not gaps and not aside:
        return whole
    usable, left_out, incomplete = np.ones(len(whole), dtype=bool), [], []
    for reason, mask in aside:
        left_out.append(LeftOut(reason, np.flatnonzero(mask & usable)))
        usable &= ~mask
    if gaps:
        usable[_blank_rows(whole.table, np.logical_and.reduce([usable, *(gap.rows for gap in gaps)]))] = False
    errors = np.zeros(len(whole), dtype=bool)
    for gap in gaps:
        if not len(rows := np.flatnonzero(gap.rows & usable & ~errors)):
            continue
        incomplete.append(Incomplete(gap.reason, rows, gap.lacks))
        if incomplete[-1].is_unpredicted and whole.roles.missing == "wrong":
            errors[rows] = True
        else:
            usable[rows] = False
            left_out.append(LeftOut(gap.reason, rows))
    if not usable.any():
        reasons = " or ".join([*(reason for reason, _ in aside), *(gap.reason for gap in gaps)][:3])
        raise InputError(f"No row can be used: each has {reasons}. Choose other columns, or fill these in.")
    kept = replace(whole.take(usable), left_out=tuple(left_out), incomplete=tuple(incomplete))
    return _counted_as_errors(kept) if errors.any() else kept


def _in_order(whole: Predictions, gaps: Sequence[MissingCells]) -> list[MissingCells]:
    """A row without a truth is not a labelled row, and one that is absent from a file is not a blank."""
    ordered = sorted(gaps, key=lambda gap: _ORDER.index(gap.lacks))
    if matched := whole.table.matched_rows:
        rows = np.arange(len(whole)) >= matched
        is_joined = whole.table.original and whole.table.original.unmatched
        reason = f"no matching {'id' if is_joined else 'row'} among the predictions"
        unscorable = sum(gap.lacks in ("label", "weight") for gap in gaps)
        ordered.insert(unscorable, MissingCells(reason, rows, "prediction"))
    return ordered


def _blank_rows(table: DataTable, suspects: np.ndarray) -> np.ndarray:
    """Those of the suspect rows that have nothing in any cell. They are spacing, not data."""
    rows = np.flatnonzero(suspects)
    if not len(rows):
        return rows
    blank = np.ones(len(rows), dtype=bool)
    for column in table.take(rows).columns.values():
        blank &= column.texts() == ""
        if not blank.any():
            break
    return rows[blank]


def _counted_as_errors(predictions: Predictions) -> Predictions:
    models = predictions.models
    if predictions.task == "binary":
        return replace(
            predictions, models=tuple(_wrong_where_missing(model, predictions) for model in models)
        )
    if predictions.task == "multiclass":
        return _with_no_answer(predictions)
    # A missing text has been read as an empty one, which matches no reference.
    if predictions.task == "text" and all(m.token_logprobs is None and m.token_loss is None for m in models):
        return predictions
    raise InputError(
        f"A missing {predictions.task} prediction has no error that could be counted. "
        "Leave such rows out (--missing skip)."
    )


def _wrong_where_missing(model: Model, predictions: Predictions) -> Model:
    """Give those rows the other class, and a score that is wrong at every threshold."""
    truth, predicted, scores = predictions.truth, model.predicted, model.scores
    missing = np.zeros(len(truth), bool) if model.unanswered is None else model.unanswered
    if scores is not None:
        missing = missing | np.isnan(scores)
        low, high = (0.0, 1.0) if in_0_1(scores) else (-np.inf, np.inf)
        is_flipped = model.name in predictions.roles.flipped  # The flip is still to come.
        scores = np.where(missing, np.where(truth != is_flipped, low, high), scores)
    return replace(
        model, predicted=None if predicted is None else np.where(missing, ~truth, predicted), scores=scores
    )


def _with_no_answer(predictions: Predictions) -> Predictions:
    """Add a predicted class that is never true. No scores could stand for it, so they are dropped."""
    classes, blank = predictions.classes, len(predictions.classes)

    def answers(model: Model) -> np.ndarray:
        if model.predicted is not None:
            return np.where(model.predicted < 0, blank, model.predicted)
        assert model.scores is not None
        return np.where(np.isnan(model.scores).any(axis=1), blank, model.scores.argmax(axis=1))

    models = tuple(Model(model.name, answers(model)) for model in predictions.models)
    counted = replace(
        predictions, models=models, classes=(*classes, unique_name(NO_ANSWER, classes)), no_answer=blank
    )
    if all(model.scores is None for model in predictions.models):
        return counted
    text = "The class scores are not used, because a missing prediction that counts as an error has none."
    return counted.with_findings(Finding.warning("unused-scores", text))


def _left_out(size: int, total: int, reason: str) -> Finding:
    has, is_ = ("has", "is") if size == 1 else ("have", "are")
    return Finding.warning(
        "incomplete-rows", f"{size:,} of {total:,} rows {has} {reason} and {is_} left out."
    )


def _without_a_weight(predictions: Predictions, labelled: int) -> Iterator[Finding]:
    """Labelled rows that are lost to a weight or a count which the user never chose fail the checks."""
    roles, asked = predictions.roles, predictions.asked
    by_default = [role for role in ("weight", "count") if getattr(roles, role) and not getattr(asked, role)]
    for gap in predictions.incomplete:
        if gap.lacks != "weight" or not len(gap.rows):
            continue
        size = predictions.size_in_table(gap.rows) or len(gap.rows)
        finding = _left_out(size, labelled + size, gap.reason)
        if by_default and roles.missing != "skip":
            advice = f"Fill them in, ignore the column (--{by_default[0]} ''), or accept their loss"
            finding = finding.failing_checks(f"{advice} (--missing skip).")
        yield finding


def coverage_findings(predictions: Predictions) -> Iterator[Finding]:
    """Report the rows in view that lack a label, and the labelled rows that lack a prediction."""
    sizes = {gap: size for gap in predictions.incomplete if (size := predictions.size_in_table(gap.rows))}
    unlabelled = {gap: size for gap, size in sizes.items() if gap.lacks == "label"}
    labelled, choice = round(predictions.labelled), predictions.roles.missing
    for gap, size in unlabelled.items():
        yield _left_out(size, labelled + sum(unlabelled.values()), gap.reason)
    yield from _without_a_weight(predictions, labelled)
    if not (lacking := predictions.unpredicted):
        return
    reasons = " or ".join([gap.reason for gap in sizes if gap.is_unpredicted][:3])
    if choice == "wrong":
        text = f"{lacking:,} of {labelled:,} rows with {reasons} count as errors."
        yield Finding.default(
            "incomplete-rows", text, Remedy("Leave them out", "--missing", "skip"), "everyone"
        )
        return
    coverage = (labelled - lacking) * 1000 // labelled / 10
    text = f"Coverage is {coverage:g}%: {lacking:,} of {labelled:,} rows with {reasons} are left out."
    remedy = (
        Remedy("Count them as errors", "--missing", "wrong") if predictions.task in CAN_BE_WRONG else None
    )
    finding = Finding.default("incomplete-rows", text, remedy, "everyone")
    advice = "Say how to treat the missing predictions (--missing)."
    yield finding if choice else finding.failing_checks(advice)
