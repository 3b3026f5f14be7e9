"""Each engine gives what the same rows give as an Arrow table."""

import duckdb
import polars as pl
import pyarrow as pa
import pytest

import breakeven
from tests.engine_cases import BIG, TABLE, ZONE, cases, outcome


def in_duckdb(table):
    connection = duckdb.connect()
    connection.execute(f"SET TimeZone = '{ZONE}'")  # DuckDB keeps no zone with a column.
    return connection.from_arrow(table)


def in_polars(table):
    return pl.from_arrow(table).lazy()


ENGINES = [in_duckdb, in_polars]
SPECIAL = [
    {"by": "sent"},
    {"by": "sent", "where": "batch=2"},
    {"by": "sent", "tune_on": "batch=..2"},
    {"by": "plan `name`,wait"},
    {"by": "seen", "where": "seen=2025-03-02..", "undo": "time-zones"},
]


@pytest.mark.parametrize("options", [*cases(seed=0), *SPECIAL], ids=str)
def test_filters_and_groups_agree(options):
    expected = outcome(TABLE, **options)
    assert [outcome(engine(TABLE), **options) for engine in ENGINES] == [expected] * len(ENGINES)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("start", "kind"),
    [(BIG, pa.int64()), (-(2**63), pa.int64()), (2**64 - 500, pa.uint64()), (10**30, pa.decimal128(38, 0))],
)
def test_a_range_of_large_ids_is_exact(engine, start, kind):
    ids = [start + row for row in range(len(TABLE))]
    table = engine(TABLE.append_column("key", pa.array(ids, kind)))
    assert outcome(table, where=f"key={start + 101}..{start + 201}")[0] == 101
    assert outcome(table, where=f"key={start + 101}..{10**35}")[0] == len(ids) - 101


@pytest.mark.parametrize("engine", ENGINES)
def test_fetched_rows_keep_their_headers_and_durations(engine):
    options = {
        "truth": "age",
        "predicted": "prob.yes",
        "task": "regression",
        "by": "wait",
        "where": "wait=0..",
    }
    found, expected = (breakeven.evaluate(table, **options).to_dict() for table in (engine(TABLE), TABLE))
    assert found["models"] == expected["models"]
