"""Local PySpark gives what the same rows give as an Arrow table, whatever the headers hold."""

import shutil

import pytest

import breakeven
from tests.engine_cases import BIG, NAMED, TABLE, ZONE, outcome
from tests.shared import unavailable

pytestmark = pytest.mark.slow

ROWS = TABLE.drop_columns(["opens", "^tier$", "sent", "account", "price"])
"""Only the columns that the cases below use."""


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        unavailable("PySpark is not installed")
    if not shutil.which("java"):
        unavailable("Spark needs Java 17 or newer")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": ZONE,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield spark.createDataFrame(ROWS)
    spark.stop()


@pytest.mark.parametrize(
    "options",
    [
        {"where": "age=30..40"},
        {"where": "dose.mg=0.7..", "tune_on": "is new=true", "by": ["plan `name`", "dose.mg"]},
        {"where": f"user id={BIG + 1}|{BIG + 2}", "by": "user id"},
        {"where": "wait=1.1..", "by": ["wait", "born"]},
        {"where": "seen=2025-03-02T06..2025-03-03", "by": "seen"},
        {"where": "seen=2025-03-02..", "by": "seen", "undo": "time-zones"},
    ],
    ids=str,
)
def test_counted_rows_agree(table, options):
    assert outcome(table, **options) == outcome(ROWS, **options)


def test_a_range_of_large_ids_is_exact(table):
    expected = sum(key is not None and key > BIG for key in ROWS["user id"].to_pylist())
    assert outcome(table, where=f"user id={BIG + 1}..{2**64}")[0] == expected


@pytest.mark.parametrize(
    "options",
    [
        {"score": NAMED["score"]},
        {"truth": "age", "predicted": "prob.yes", "task": "regression", "by": "wait"},
    ],
    ids=["finding the truth", "regression"],
)
def test_fetched_rows_agree(table, options):
    found, expected = (breakeven.evaluate(rows, **options).metrics for rows in (table, ROWS))
    assert found["prob.yes"].to_dict() == pytest.approx(expected["prob.yes"].to_dict(), nan_ok=True)


def test_headers_that_a_join_repeats_or_that_differ_only_in_case_stay_apart(table):
    repeated = table.selectExpr("*", "batch AS Age", "batch")
    assert outcome(repeated, where="Age=1..2") == outcome(ROWS, where="batch=1..2")
