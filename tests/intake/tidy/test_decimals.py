"""Dots as thousands separators."""

import pytest

from dashboard.intake.read_errors import AmbiguousFileError
from tests.intake.tables import read, table_values, workbook

ROWS = [["sales", "share"], ["12.345.678", 0.5], ["1.234", 0.25], ["987", 1.125]]


@pytest.mark.parametrize(
    "content",
    [*("\n".join(mark.join(map(str, row)) for row in ROWS) for mark in ",;\t"), workbook(one=ROWS)],
    ids=["commas", "semicolons", "tabs", "workbook"],
)
def test_two_dots_indicate_thousands_separators(content):
    assert table_values(read(content)) == {"sales": [12_345_678, 1234, 987], "share": [0.5, 0.25, 1.125]}


def test_a_neighbouring_column_with_one_dot_raises_a_question():
    text = "y,p\n1.200.000,999.500\n950,987\n"
    with pytest.raises(AmbiguousFileError, match=r"column 'p', '999\.500'"):
        read(text)
    assert table_values(read(text, decimal=",")) == {"y": [1_200_000, 950], "p": [999_500, 987]}


def test_addresses_stay_text():
    assert table_values(read("host,y\n192.168.100.200,1\n10.0.0.1,0\n"))["host"] == [
        "192.168.100.200",
        "10.0.0.1",
    ]
