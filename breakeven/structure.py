"""The columns of an engine's table that a default depends on: splits, runs, ids, weights and counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import narwhals.stable.v2 as nw
import pyarrow as pa

from breakeven.aliases import column, fetched, schema_of
from breakeven.arrays import as_file
from dashboard.errors import InputError
from dashboard.intake import load
from dashboard.intake.reading import read_files
from dashboard.intake.roles import context, experiment, splits, units
from dashboard.intake.roles.quantiles import could_name_quantiles
from dashboard.intake.roles.survey import Profile, Survey, survey_of
from dashboard.settings import Reading, Settings

FIRST_ROWS = 10_000


@dataclass(frozen=True)
class Structure:
    keys: tuple[str, ...]
    """Columns to count by as well, so that the defaults can be applied to the counts."""
    quantiles: tuple[str, ...]
    """Columns to keep as well if rows are fetched."""
    obstacle: str
    """Why the defaults need every column of every row, if they do. Completes "The engine cannot count"."""


def structure_of(table: nw.LazyFrame, settings: Settings) -> Structure:
    """Look at the first rows, and ask the engine about each column that they cannot settle."""
    plain = [name for name, dtype in schema_of(table).items() if not dtype.is_nested()]
    if not plain:
        return Structure((), (), "")
    head = fetched(table.select(column(*plain)).head(FIRST_ROWS))
    survey = survey_of(read_files([as_file("table", head)], Reading()), settings.roles)
    others = [profile for profile in survey.unclaimed() if profile.name in plain]
    amounts, _ = context.with_default_amounts(survey)
    fixed = {kept.column for kept in settings.filters if len(kept.values) == 1}
    runs = [name for name in experiment.layout_candidates(others) if name not in fixed]
    countable = [name for name in runs if experiment.names_data_sets_or_folds(name)]
    if amounts.count != settings.roles.count:
        obstacle = "a table that is aggregated already"
    elif "pooled-runs" not in settings.reading.undone and _has_runs(table, survey, [*{*runs} - {*countable}]):
        obstacle = "a table that holds several runs (--undo pooled-runs)"
    else:
        obstacle = _repeated_id(table, survey, others, settings)
    keys = [*splits.split_columns(others), *countable, *filter(None, [amounts.weight])]
    quantiles = tuple(profile.name for profile in others if could_name_quantiles(profile.name))
    return Structure(tuple(dict.fromkeys(keys)), quantiles, obstacle)


def _one_row(table: nw.LazyFrame, **values: nw.Expr) -> dict[str, int]:
    rows: pa.Table = fetched(table.select(**values))
    return rows.to_pylist()[0]


def _has_runs(table: nw.LazyFrame, first_rows: Survey, candidates: Sequence[str]) -> bool:
    """A column that is constant in the first rows and varies later stands in blocks, as runs do."""
    constant = {name: column(name).n_unique() for name in candidates if first_rows[name].distinct < 2}
    if any(_one_row(table, values=count)["values"] > 1 for count in constant.values()):
        return True
    if len(constant) == len(candidates):
        return False
    try:
        found = load(first_rows.table, first_rows.asked)
    except InputError:
        return True
    layout = found.experiment.columns if found.experiment else ()
    return not {*found.stacked_by, *layout}.isdisjoint(candidates)


def _repeated_id(
    table: nw.LazyFrame, first_rows: Survey, others: Sequence[Profile], settings: Settings
) -> str:
    if "repeated-rows" in settings.reading.undone or settings.roles.unit:
        return ""
    for profile in filter(units.is_named_like_an_id, others):
        ids = table.select(column(profile.name)).drop_nulls()
        sizes = _one_row(ids, rows=nw.len(), values=column(profile.name).n_unique())
        if not units.FEWEST_OF_AN_ID <= sizes["values"] < sizes["rows"]:
            continue
        if settings.roles.unit is None:
            return f"rows that share a '{profile.name}', unless they are taken as independent (--unit '')"
        plain = table.select(column(*first_rows.table.columns)).filter(~column(profile.name).is_null())
        if _one_row(plain.unique(), rows=nw.len())["rows"] == sizes["values"]:
            return "a table with duplicate rows (--undo repeated-rows)"
    return ""
