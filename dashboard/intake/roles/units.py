"""Rows that belong together, such as the visits of one patient."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, Remedy
from dashboard.intake.headers import bare
from dashboard.intake.predictions import Predictions
from dashboard.intake.roles.survey import Profile, survey_of
from dashboard.intake.table import DataTable
from dashboard.intake.vocabulary import ROW_COUNTERS, UNITS, Cue

ENOUGH_UNITS = 30
"""From here, the intervals' coverage has been measured."""
_FEWEST_OF_AN_ID = 10
"""An id with fewer values, such as `region_id`, more likely names a group."""
_MOST_OFFERED = 3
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


def _is_named_as_a_unit(column: Profile) -> bool:
    return bare(column.name).removesuffix("id").removesuffix("编号") in UNITS


def _could_be_a_unit(column: Profile) -> bool:
    return column.column.kind in ("text", "number", "date") and not column.fractional and column.distinct > 1


def repeating_ids(others: Sequence[Profile]) -> tuple[str, ...]:
    """Those of the columns without a role that are named like the id of a thing, and repeat."""

    def is_an_id(column: Profile) -> bool:
        header = column.header
        of_a_thing = ROW_COUNTERS.isdisjoint(header.words) and not header.says(Cue.SLICE, Cue.MODEL)
        return (
            of_a_thing and column.identifier and header.says(Cue.ID) and column.distinct >= _FEWEST_OF_AN_ID
        )

    ids = [
        each for each in others if _could_be_a_unit(each) and (_is_named_as_a_unit(each) or is_an_id(each))
    ]
    ids.sort(key=lambda each: not _is_named_as_a_unit(each))
    return tuple(each.name for each in ids[:_MOST_OFFERED] if not each.all_differ)


def unit_columns(predictions: Predictions) -> tuple[str, ...]:
    """The columns that could serve as the unit, the likeliest first."""
    able = filter(_could_be_a_unit, survey_of(predictions.table, predictions.roles).unclaimed())
    names = [predictions.roles.unit, *predictions.possible_units, *(each.name for each in able)]
    return tuple(dict.fromkeys(filter(None, names)))


def with_unit_findings(predictions: Predictions) -> Predictions:
    """They depend on the rows, so any earlier ones are replaced."""
    return predictions.with_findings(*_offer(predictions), *_how_many(predictions), replacing=_CODES)


def _offer(predictions: Predictions) -> Iterator[Finding]:
    for name in predictions.possible_units:
        codes = unit_codes(predictions.table, name)
        assert codes is not None
        if 1 < (units := np.count_nonzero(np.bincount(codes[predictions.rows]))) < len(predictions):
            text = (
                f"'{name}' repeats: {len(predictions):,} rows have {units:,} values. If rows that share one "
                "belong together, the intervals are too narrow and the verdicts too sure."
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
    if units < ENOUGH_UNITS:
        text = f"'{name}' has only {units} {'value' if units == 1 else 'values'} here."
    elif worth < ENOUGH_UNITS / 3:
        text = (
            f"A few values of '{name}' hold most of the rows, so its {units:,} are worth about {worth:.0f}."
        )
    else:
        text = f"Intervals and tests take the {units:,} units of '{name}', not the rows, to be independent."
        if alone := np.count_nonzero(predictions.table.columns[name].labels().codes[predictions.rows] < 0):
            text += f" Of those, {alone:,} are single rows whose cell is empty."
        yield Finding.note("units", text)
        return
    yield Finding.warning("few-units", f"{text} With so few units, intervals and tests are wide and rough.")
