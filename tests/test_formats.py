import math

import pytest

from dashboard import formats, phrases


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (formats.count(1234567), "1,234,567"),
        (formats.count(1234.5), "1,234.5"),
        (formats.brief(1234), "1.2k"),
        (formats.brief(999_999), "1.0M"),
        (formats.counted(1), "1 row"),
        (formats.percent(0.7125), "71%"),
        (formats.percent(0.9996), "99.96%"),
        (formats.percent(0.0004), "0.04%"),
        (formats.percent(1), "100%"),
        (formats.number(0.99996), "0.99996"),
        (formats.number(-0.0001), "0.000"),
        (formats.number(4964.009), "4,964"),
        (formats.number(math.nan), "undefined"),
        (formats.quantity(0.000012345), "1.234e-05"),
        (formats.exact(-0.0), "0"),
        (formats.money(-1200, "$"), "-$1,200"),
        (formats.money(3.5, "EUR"), "3.50 EUR"),
        (phrases.listed(list("abc")), "a, b and c"),
        (phrases.listed(list("abcd"), 2), "a, b and 2 more"),
        (phrases.clipped("a very long class name, the 2nd", 13), "a very l… 2nd"),
    ],
)
def test_numbers_and_lists_read_well(written, expected):
    assert written == expected
