"""Rows that belong together, such as the visits of one patient."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import bare
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.stacking import is_shuffled
from dashboard.intake.roles.survey import Profile
from dashboard.intake.table import DataTable
from dashboard.intake.vocabulary import ROW_COUNTERS, UNITS, Cue

ENOUGH_UNITS = 30
"""From here, the intervals' coverage has been measured."""
FEWEST_OF_AN_ID = 10
"""An id with fewer values, such as `region_id`, more likely names a group."""
_MOST_IDS = 4
_CODES = ("maybe-a-unit", "units", "few-units")


def unit_codes(table: DataTable, name: str | None) -> np.ndarray | None:
    """A row with an empty cell is a unit by itself."""
    if not name:
        return None
    codes = table.columns[name].labels().codes.astype(np.int64)
    if len(alone := np.flatnonzero(codes < 0)) == len(codes):
        raise InputError(f"Column '{name}' is empty, so it cannot be the unit. Choose another (--unit).")
    codes[alone] = codes.max() + 1 + np.arange(len(alone))
    return codes


def truth_as_unit(name: str | None) -> InputError:
    return InputError(
        f"Column '{name}' is the truth, so it cannot be the unit. A unit is what several rows are about, "
        "such as a patient. Choose the column of its ids, or none (--unit)."
    )


def is_named_as_a_unit(column: Profile) -> bool:
    return bare(column.name).removesuffix("id").removesuffix("编号") in UNITS


def _could_be_a_unit(column: Profile) -> bool:
    return column.column.kind in ("text", "number", "date") and not column.fractional and column.distinct > 1


def is_named_like_an_id(column: Profile) -> bool:
    header = column.header
    named = column.identifier and header.says(Cue.ID) and not header.says(Cue.SLICE, Cue.MODEL)
    return (named or is_named_as_a_unit(column)) and not column.fractional


def repeating_ids(others: Sequence[Profile]) -> list[Profile]:
    """Those of the columns without a role that are named like an id, and repeat. The likeliest is first."""
    named = (column for column in others if _could_be_a_unit(column) and is_named_like_an_id(column))
    ids = [column for column in named if is_named_as_a_unit(column) or column.distinct >= FEWEST_OF_AN_ID]
    ids.sort(key=lambda each: (not is_named_as_a_unit(each), _is_a_row_number(each)))
    return [column for column in ids[:_MOST_IDS] if not column.all_differ]


def _is_a_row_number(column: Profile) -> bool:
    return not ROW_COUNTERS.isdisjoint(column.header.words)


def with_default_unit(
    predictions: Predictions, others: Sequence[Profile], within: Sequence[str]
) -> Predictions:
    """Cluster by an id that repeats among rows with equal `within` columns. Offer one with few values."""
    table, rows, offered = predictions.table, predictions.rows, []
    for column in repeating_ids([column for column in others if column.name not in within]):
        codes = unit_codes(table, column.name)
        assert codes is not None
        ids, part = codes[rows], table.group_codes(rows, within)
        if _distinct(ids, part) == len(rows) or _is_a_recoding(predictions, ids):
            continue
        # A row number that starts again in each part of a file says nothing about the cases.
        if _is_a_row_number(column) and not _keeps_its_truth(predictions, ids):
            continue
        if _distinct(ids) >= ENOUGH_UNITS:
            return _clustered(predictions, column.name, codes)
        offered.append(column.name)
    return replace(predictions, possible_units=tuple(offered))


def _clustered(predictions: Predictions, name: str, codes: np.ndarray) -> Predictions:
    if experiment := predictions.experiment:
        experiment = replace(experiment, predictions=_clustered(experiment.predictions, name, codes))
    roles = replace(predictions.roles, unit=name)
    return replace(predictions, unit=codes[predictions.rows], roles=roles, experiment=experiment)


def _distinct(codes: np.ndarray, beside: np.ndarray | None = None) -> int:
    """Count the distinct codes, or the distinct pairs that they make with the codes beside them."""
    if beside is None or not beside.any():
        return int(np.count_nonzero(np.bincount(codes)))
    return len(np.unique(codes * (int(beside.max()) + 1) + beside))


def _is_a_recoding(predictions: Predictions, ids: np.ndarray) -> bool:
    """Whether the ids are other names for the true classes, a model's classes or the runs."""
    others: list[np.ndarray | None] = []
    if predictions.task in ("binary", "multiclass", "clustering"):
        others += [predictions.truth, *(model.predicted for model in predictions.models)]
    if experiment := predictions.experiment:
        subsets = [experiment.columns, *([name] for name in experiment.columns)]
        others += [predictions.table.group_codes(predictions.rows, names) for names in subsets]
    size, codes = _distinct(ids), (other.astype(np.int64) for other in others if other is not None)
    return any(_distinct(other) == size == _distinct(ids, other) for other in codes)


def _keeps_its_truth(predictions: Predictions, ids: np.ndarray) -> bool:
    _, first, place = np.unique(ids, return_index=True, return_inverse=True)
    return np.array_equal(predictions.truth, predictions.truth[first[place]]) and is_shuffled(
        predictions, first
    )


def with_unit_findings(predictions: Predictions) -> Predictions:
    """They depend on the rows, so any earlier ones are replaced."""
    return predictions.with_findings(*_offer(predictions), *_how_many(predictions), replacing=_CODES)


def _offer(predictions: Predictions) -> Iterator[Finding]:
    for name in predictions.possible_units:
        codes = unit_codes(predictions.table, name)
        assert codes is not None
        if 1 < (units := np.count_nonzero(np.bincount(codes[predictions.rows]))) < len(predictions):
            text = (
                f"'{name}' repeats: {len(predictions):,} rows have only {units:,} values. If rows with the "
                "same value are correlated, the confidence intervals are too narrow."
            )
            yes = Remedy("They belong together", "--unit", name)
            no = Remedy("They are independent", "--unit", "")
            yield replace(Finding.warning("maybe-a-unit", text, yes), dismissal=no)
            return


def _how_many(predictions: Predictions) -> Iterator[Finding]:
    if predictions.unit is None:
        return
    name, sizes = str(predictions.roles.unit), np.bincount(predictions.unit, predictions.count)
    units, worth = np.count_nonzero(sizes), sizes.sum() ** 2 / (sizes @ sizes)
    undo = None if predictions.asked.unit else Remedy("Treat rows as independent", "--unit", "")
    if undo and units == predictions.size:  # The id repeats only on rows that are not in view.
        return
    if units < ENOUGH_UNITS:
        text = f"'{name}' has only {units} {'value' if units == 1 else 'values'} here."
    elif worth < ENOUGH_UNITS / 3:
        text = (
            f"A few values of '{name}' hold most of the rows, so its {units:,} are worth about {worth:.0f}."
        )
    else:
        text = f"Confidence intervals and tests are clustered by '{name}' ({units:,} clusters)."
        if alone := np.count_nonzero(predictions.table.columns[name].labels().codes[predictions.rows] < 0):
            text += f" Of those, {alone:,} are single rows whose cell is empty."
        yield Finding.default("units", text, undo) if undo else Finding.note("units", text)
        return
    yield Finding.warning(
        "few-units", f"{text} With so few clusters, intervals and tests are approximate.", undo
    )
