"""Partitions of one table keep their own decimal separators."""

import pytest

from dashboard.intake.reading import File, read_files
from dashboard.settings import Reading, Settings
from tests.intake.tables import parquet, read, table_values, zipped

COMMAS = b"actual;predicted\n1,5;1,25\n2,5;1.000,5\n"
POINTS = b"actual,predicted\n1.5,1.234\n3.5,0.5\n"


@pytest.mark.parametrize(
    ("other", "values"),
    [
        (POINTS, [1.234, 0.5]),
        (b'actual,predicted\n1.5,"1,234"\n3.5,"2,000.5"\n', [1234, 2000.5]),
        (parquet({"actual": [1.5, 3.5], "predicted": [1.234, None]}), [1.234, None]),
        (b"actual;predicted\n1.500;1.234\n3.500;2.000\n", [1234, 2000]),
    ],
    ids=["points", "thousands", "typed", "no separator of its own"],
)
def test_each_partition_uses_its_own_decimal_separator(other, values):
    after, before = (
        table_values(read(zipped({"part-1": COMMAS, name: other}))) for name in ("part-2", "part-0")
    )
    assert (after["predicted"], before["predicted"]) == ([1.25, 1000.5, *values], [*values, 1.25, 1000.5])


def test_validation_and_joined_files_use_their_own_decimal_separators():
    files = [File("a.csv", COMMAS), File("b.csv", POINTS)]
    tuned = read_files(files, Settings().with_source_option("b.csv", "use", "tuning").reading)
    assert table_values(tuned)["predicted"] == [1.25, 1000.5, 1.234, 0.5]
    joined = table_values(read_files(files, Reading()))
    assert (joined["predicted"], joined["predicted (b)"]) == ([1.25, 1000.5], [1.234, 0.5])
