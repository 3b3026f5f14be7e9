"""The columns of an engine's table that a default depends on: splits, runs, ids, weights and counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa

from breakeven.aliases import column, fetched, schema_of
from breakeven.arrays import as_file
from breakeven.counting import as_number
from dashboard.errors import InputError
from dashboard.intake import load
from dashboard.intake.reading import read_files
from dashboard.intake.roles import experiment, splits, supporting_columns, units
from dashboard.intake.roles.duplicates import IdCounts
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile, profile_table
from dashboard.intake.roles.quantiles import is_quantile_header
from dashboard.messages import Flag, Message, Names
from dashboard.settings import Reading, Settings

FIRST_ROWS = 10_000
_MAX_QUERIES = 30
"""The limit on queries for values that the first rows lack."""


@dataclass(frozen=True)
class Structure:
    keys: tuple[str, ...]
    """Columns to count by as well, so that the defaults can be applied to the counts."""
    quantiles: tuple[str, ...]
    """Columns to keep as well if rows are fetched."""
    obstacle: str
    """A sentence that says why the defaults need every column of every row, if they do."""


def structure_of(table: nw.LazyFrame, settings: Settings) -> Structure:
    """Look at the first rows, and ask the engine about each column that they cannot settle."""
    plain = [name for name, dtype in schema_of(table).items() if not dtype.is_nested()]
    if not plain:
        return Structure((), (), "")
    survey = _first_rows(table.select(column(*plain)), settings)
    others = [profile for profile in survey.unassigned() if profile.name in plain]
    amounts, _ = supporting_columns.with_default_weight_and_count(survey)
    fixed = {condition.column for condition in settings.filters if len(condition.values) == 1}
    runs = [name for name in experiment.layout_candidates(others) if name not in fixed]
    countable = [name for name in runs if experiment.is_dataset_or_fold_header(name)]
    if amounts.count != settings.roles.count:
        obstacle = "The engine cannot aggregate a table that is already aggregated."
    elif "pooled-runs" not in settings.reading.undone and _has_runs(table, survey, [*{*runs} - {*countable}]):
        obstacle = Message(
            "The engine cannot aggregate a table with several runs.", Flag("--undo", "pooled-runs")
        )
    elif flags := _sorted_flags(table, [profile for profile in others if profile.name not in fixed]):
        obstacle = Message(
            "Column {column} may mark a split, so the engine needs a filter on it.",
            "--where",
            column=Names.columns(flags[0]),
        )
    else:
        obstacle = _repeated_id(table, survey, others, settings)
    keys = [*splits.possible_split_columns(others), *countable, *filter(None, [amounts.weight])]
    quantiles = tuple(profile.name for profile in others if is_quantile_header(profile.name))
    return Structure(tuple(dict.fromkeys(keys)), quantiles, obstacle)


def _first_rows(table: nw.LazyFrame, settings: Settings) -> TableProfile:
    """Survey the first rows and, for the columns that are empty there, the first rows that fill them."""
    rows, schema = fetched(table.head(FIRST_ROWS)), schema_of(table)

    def is_filled(name: str) -> nw.Expr:
        if schema[name].is_float():
            return ~as_number(table, name).is_null()
        blanks = rows[name].drop_null().unique().to_pylist()
        return ~column(name).is_in(blanks) & ~column(name).is_null() if blanks else ~column(name).is_null()

    for _ in range(_MAX_QUERIES):
        read = read_files([as_file("table", rows)], Reading())
        empty = [name for name in schema if name not in read.columns or read.columns[name].kind == "empty"]
        if len(rows) < FIRST_ROWS or not empty:
            break
        filled = nw.any_horizontal(*map(is_filled, empty), ignore_nulls=True)
        if not len(more := fetched(table.filter(filled).head(FIRST_ROWS // 10))):
            break
        rows = pa.concat_tables([rows, more], promote_options="permissive").combine_chunks()
    return profile_table(read, settings.roles)


def in_order_of_data_sets(table: nw.LazyFrame, lines: pa.Table, structure: Structure) -> pa.Table:
    """Sort the aggregate so that datasets come in the table's order, which decides the first run."""
    for name in reversed([*filter(experiment.is_dataset_header, structure.keys)]):
        values = lines[name].to_pylist()
        place = {value: index for index, value in enumerate(_first_values(table, name, len({*values})))}
        lines = lines.take(np.argsort([place.get(value, len(place)) for value in values], kind="stable"))
    return lines


def _first_values(table: nw.LazyFrame, name: str, count: int) -> list[object]:
    """List a column's values in order of appearance, until at most one of the `count` is left."""
    seen: dict[object, None] = {}
    rest = table.select(column(name))
    for _ in range(_MAX_QUERIES):
        if len(seen) >= count - 1:
            break
        new = dict.fromkeys(fetched(rest.head(FIRST_ROWS))[name].to_pylist())
        seen |= new
        if known := [value for value in new if value is not None]:
            rest = rest.filter(column(name).is_null() | ~column(name).is_in(known))
        if None in new:
            rest = rest.drop_nulls()
    return [*seen]


def _sorted_flags(table: nw.LazyFrame, others: Sequence[ColumnProfile]) -> list[str]:
    """List the flags such as `train` that may be splits. That depends on row order, which counts lose."""
    names = [flag.name for flag in others if splits.is_ambiguous_indicator(flag) and splits.is_sorted(flag)]
    return [name for name in names if _one_row(table, values=column(name).n_unique())["values"] > 1]


def _one_row(table: nw.LazyFrame, **values: nw.Expr) -> dict[str, int]:
    rows: pa.Table = fetched(table.select(**values))
    return rows.to_pylist()[0]


def _has_runs(table: nw.LazyFrame, first_rows: TableProfile, candidates: Sequence[str]) -> bool:
    """Return whether a candidate names runs. One that varies only after the first rows is taken to."""
    constant = {name: column(name).n_unique() for name in candidates if first_rows[name].n_unique < 2}
    if any(_one_row(table, values=count)["values"] > 1 for count in constant.values()):
        return True
    if len(constant) == len(candidates):
        return False
    try:
        sample = load(first_rows.table, first_rows.requested)
    except InputError:
        return True
    layout = sample.experiment.columns if sample.experiment else ()
    return not {*sample.stacked_by, *layout}.isdisjoint(candidates)


def _repeated_id(
    table: nw.LazyFrame, first_rows: TableProfile, others: Sequence[ColumnProfile], settings: Settings
) -> str:
    if "repeated-rows" in settings.reading.undone or settings.roles.unit:
        return ""
    for profile in filter(units.is_named_as_id, others):
        ids = table.select(column(profile.name)).drop_nulls()
        sizes = _one_row(ids, rows=nw.len(), values=column(profile.name).n_unique())
        if not units.MIN_ID_VALUES <= sizes["values"] < sizes["rows"]:
            continue
        if settings.roles.unit is None:
            text = (
                "The engine cannot aggregate rows that are clustered by {column}, unless that is turned off."
            )
            return Message(text, Flag("--unit", ""), column=Names.columns(profile.name))
        plain = table.select(column(*first_rows.table.columns)).filter(~column(profile.name).is_null())
        distinct = _one_row(plain.unique(), rows=nw.len())["rows"]
        counts = IdCounts(sizes["values"], sizes["rows"] - distinct, distinct - sizes["values"])
        if counts.is_otherwise_unique or (counts.is_doubtful and not units.is_named_as_unit(profile)):
            return Message(
                "The engine cannot aggregate a table with duplicate rows.", Flag("--undo", "repeated-rows")
            )
    return ""
