"""Detect the cluster column (the independent unit), such as the patient id in a table of visits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import alphanumeric
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.profiles import ColumnProfile
from dashboard.intake.roles.stacking import has_one_truth_per_id, is_shuffled
from dashboard.intake.table import DataTable
from dashboard.intake.vocabulary import ENTITY_WORDS, ROW_COUNTERS, Cue
from dashboard.messages import Message, Names, joined

MIN_CLUSTERS = 30
"""The coverage of clustered confidence intervals has been measured for this many clusters or more."""
MIN_ID_VALUES = 10
"""An id with fewer distinct values, such as `region_id`, is more likely to be a category."""
_MAX_IDS = 4
_FINDING_CODES = ("maybe-a-unit", "units", "few-units")


def unit_codes(table: DataTable, name: str | None) -> np.ndarray | None:
    """Return each row's cluster number. A row with a blank id is a cluster of its own."""
    if not name:
        return None
    codes = table.columns[name].labels().codes.astype(np.int64)
    if len(blank := np.flatnonzero(codes < 0)) == len(codes):
        cause = Message(
            "Column {column} is empty, so it cannot be the cluster column.", column=Names.columns(name)
        )
        raise InputError(cause, "Choose another column.", "--unit")
    codes[blank] = codes.max() + 1 + np.arange(len(blank))
    return codes


def truth_as_unit_error(name: str | None) -> InputError:
    cause = Message(
        "Column {column} is the truth, so it cannot be the cluster column.", column=Names.columns(name or ())
    )
    advice = "Choose a column that identifies the independent unit, such as a patient id, or none."
    return InputError(cause, advice, "--unit")


def is_named_as_unit(column: ColumnProfile) -> bool:
    return alphanumeric(column.name).removesuffix("id").removesuffix("编号") in ENTITY_WORDS


def _could_be_unit(column: ColumnProfile) -> bool:
    return column.kind in ("text", "number", "date") and not column.fractional and column.n_unique > 1


def is_named_as_id(column: ColumnProfile) -> bool:
    header = column.header
    named = column.is_id and header.has_cue(Cue.ID) and not header.has_cue(Cue.SLICE, Cue.MODEL)
    return (named or is_named_as_unit(column)) and not column.fractional


def _repeating_ids(others: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """Return the columns that are named like an id and have repeated values, with the likeliest first."""
    named = (col for col in others if _could_be_unit(col) and is_named_as_id(col))
    ids = [col for col in named if is_named_as_unit(col) or col.n_unique >= MIN_ID_VALUES]
    ids.sort(key=lambda column: (not is_named_as_unit(column), _is_row_number(column)))
    return [col for col in ids[:_MAX_IDS] if not col.is_unique]


def _is_row_number(column: ColumnProfile) -> bool:
    return not ROW_COUNTERS.isdisjoint(column.header.words)


def with_default_unit(
    predictions: Predictions, others: Sequence[ColumnProfile], within: Sequence[str]
) -> Predictions:
    """Cluster by an id that repeats within a `within` group, or only suggest it if it has few values."""
    table, rows, suggested = predictions.table, predictions.rows, []
    for column in _repeating_ids([col for col in others if col.name not in within]):
        codes = unit_codes(table, column.name)
        assert codes is not None
        ids, groups = codes[rows], table.group_codes(rows, within)
        if _count_distinct(ids, groups) == len(rows) or _is_recoding(predictions, ids):
            continue
        # A row number that restarts in each part of a file does not identify cases.
        if _is_row_number(column) and not _identifies_cases(predictions, ids):
            continue
        if _count_distinct(ids) >= MIN_CLUSTERS:
            return _with_unit(predictions, column.name, codes)
        suggested.append(column.name)
    return replace(predictions, possible_units=tuple(suggested))


def _with_unit(predictions: Predictions, name: str, codes: np.ndarray) -> Predictions:
    if experiment := predictions.experiment:
        experiment = replace(experiment, predictions=_with_unit(experiment.predictions, name, codes))
    roles = replace(predictions.roles, unit=name)
    return replace(predictions, unit=codes[predictions.rows], roles=roles, experiment=experiment)


def _count_distinct(codes: np.ndarray, paired_with: np.ndarray | None = None) -> int:
    """Count the distinct codes, or the distinct pairs that they form with `paired_with`."""
    if paired_with is None or not paired_with.any():
        return int(np.count_nonzero(np.bincount(codes)))
    return len(np.unique(codes * (int(paired_with.max()) + 1) + paired_with))


def _is_recoding(predictions: Predictions, ids: np.ndarray) -> bool:
    """Return whether the ids merely relabel the true classes, a model's predicted classes or the runs."""
    others: list[np.ndarray | None] = []
    if predictions.task in ("binary", "multiclass", "clustering"):
        others += [predictions.truth, *(model.predicted for model in predictions.models)]
    if experiment := predictions.experiment:
        subsets = [experiment.columns, *([name] for name in experiment.columns)]
        others += [predictions.table.group_codes(predictions.rows, names) for names in subsets]
    size, codes = _count_distinct(ids), (other.astype(np.int64) for other in others if other is not None)
    return any(_count_distinct(other) == size and _count_distinct(ids, other) == size for other in codes)


def _identifies_cases(predictions: Predictions, ids: np.ndarray) -> bool:
    if not has_one_truth_per_id(predictions.truth, ids):
        return False
    return is_shuffled(predictions, np.unique(ids, return_index=True)[1])


def with_unit_findings(predictions: Predictions) -> Predictions:
    """Replace the findings about clusters, which depend on the selected rows."""
    return predictions.with_findings(
        *_unit_suggestion(predictions), *_cluster_count_findings(predictions), replacing=_FINDING_CODES
    )


def _unit_suggestion(predictions: Predictions) -> Iterator[Finding]:
    for name in predictions.possible_units:
        codes = unit_codes(predictions.table, name)
        assert codes is not None
        if 1 < (units := np.count_nonzero(np.bincount(codes[predictions.rows]))) < len(predictions):
            text = Message(
                "{column} has only {units:,} distinct values in {rows:,} rows. If rows with the same value "
                "are correlated, the confidence intervals are too narrow.",
                column=Names.columns(name),
                units=units,
                rows=len(predictions),
            )
            yes = Remedy("Cluster by this column", "--unit", name)
            no = Remedy("Rows are independent", "--unit", "")
            yield replace(Finding.warning("maybe-a-unit", text, yes), dismissal=no)
            return


def _cluster_count_findings(predictions: Predictions) -> Iterator[Finding]:
    if predictions.unit is None:
        return
    name, sizes = str(predictions.roles.unit), np.bincount(predictions.unit, predictions.count)
    units, effective = np.count_nonzero(sizes), sizes.sum() ** 2 / (sizes @ sizes)
    undo = None if predictions.requested_roles.unit else Remedy("Treat rows as independent", "--unit", "")
    if undo and units == predictions.size:  # The id repeats only in rows that are not selected.
        return
    fields = {"column": Names.columns(name), "units": units}
    if units == 1:
        text = Message("There is only 1 cluster in {column}.", **fields)
    elif units < MIN_CLUSTERS:
        text = Message("There are only {units} clusters in {column}.", **fields)
    elif effective < MIN_CLUSTERS / 3:
        text = Message(
            "A few of the {units:,} clusters in {column} hold most of the rows, so the effective number of "
            "clusters is about {effective:.0f}.",
            effective=effective,
            **fields,
        )
    else:
        text = Message(
            "Confidence intervals and tests are clustered by {column} ({units:,} clusters).", **fields
        )
        if blank := np.count_nonzero(predictions.table.columns[name].labels().codes[predictions.rows] < 0):
            text = joined([text, f"Each row with a blank id is its own cluster ({blank:,} in total)."])
        yield Finding.default("units", text, undo) if undo else Finding.note("units", text)
        return
    text = joined([text, "With so few clusters, confidence intervals and tests are approximate."])
    yield Finding.warning("few-units", text, undo)
