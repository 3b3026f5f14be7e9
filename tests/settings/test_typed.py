import pytest

from dashboard.errors import InputError
from dashboard.settings.numbers import read_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,000", 1000),
        ("-12,345,678.5", -12345678.5),
        ("1 000", 1000),
        (" .5", 0.5),
        ("1e3", 1000),
        ("", None),
    ],
)
def test_a_number_is_read_as_it_is_meant(text, value):
    assert read_number(text) == value


@pytest.mark.parametrize("text", ["1,5", "0,500", "1,00", "1234,567", "1.000,5", "ten", "nan", "inf"])
def test_what_could_be_misread_is_refused(text):
    with pytest.raises(InputError):
        read_number(text)
