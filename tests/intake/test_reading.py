"""Random tables in mixed dialects round-trip, and corrupt files never cause a traceback."""

import csv
import gzip
import io
import random

import numpy as np
import pytest

from dashboard.errors import InputError
from dashboard.messages import for_page
from tests.intake.formats.test_delimited import UNTIDY
from tests.intake.formats.test_formats import FORMATS
from tests.intake.tables import read, table_values, zipped

pytestmark = pytest.mark.filterwarnings("error")

WORDS = {
    "ascii": [
        "cat",
        "red fox",
        ">50K",
        "a,b",
        "x;y",
        'say "hi"',
        "two\nlines",
        "$5-$10",
        "a|b",
        "it's",
        "=x",
    ],
    "cp1252": ["café", "Größe", "naïve", "año"],
    "gbk": ["阳性", "阴性", "兔子", "水果"],
}


def random_table(rng):
    """Return a table, its bytes in a random dialect, and their encoding."""
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252", "gbk"])
    words = rng.sample(WORDS["ascii"] + WORDS.get(encoding, WORDS["cp1252"] + WORDS["gbk"]), 3)
    cells = {
        "y_true": lambda: rng.choice(words),
        "Predicted class": lambda: rng.choice(words),
        "score": rng.random,
        "amount": lambda: rng.choice([None, *[round(rng.gauss(0, 3000), 2)] * 9]),
        "fold": lambda: rng.randrange(5),
    }
    count = rng.choice([8, 20, 70])
    table = {
        name: [cells[name]() for _ in range(count)] for name in rng.sample(list(cells), rng.randint(2, 5))
    }
    delimiter = rng.choice(",;\t|")
    marks = str.maketrans(".,", ",.") if delimiter != "," and rng.random() < 0.4 else {}
    grouping, missing = rng.choice(["", ","]), rng.choice(["", "n/a", "#DIV/0!"])

    def formatted(cell):
        return (
            missing
            if cell is None
            else cell
            if isinstance(cell, str)
            else format(cell, grouping).translate(marks)
        )

    text = io.StringIO()
    end = rng.choice(["\n", "\r\n", "\r"])
    quoting = csv.QUOTE_ALL if end == "\r" else rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting)
    text.write(
        rng.choice(["", "", f"sep={delimiter}{end}", f"Results of run 3{end}{end}", f"# seed 1, v2{end}"])
    )
    writer.writerow(rng.choice(["{}", " {} "]).format(name) for name in table)
    blank = rng.choice([0, 0.2])
    for row in zip(*table.values(), strict=True):
        writer.writerow(map(formatted, row))
        if rng.random() < blank:
            text.write(end)
    text.write(rng.choice(["", "", end * 2, f"{end}Source: the held-out test set of 2024{end}"]))
    pack = rng.choice([bytes, bytes, gzip.compress, lambda data: zipped({"table.csv": data})])
    return table, pack(text.getvalue().encode(encoding)), encoding


def corrupt(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        position = rng.randrange(len(data) + 1)
        junk = rng.choice([rng.randbytes(2), b"", *(bytes([byte]) for byte in b'",;\t\n\r\x00[]{}\\:-e9 ')])
        data[position : position + rng.choice([0, 1, len(junk), len(junk), 7, len(data)])] = junk
    return bytes(data)


def check_every_view(table):
    for column in table.columns.values():
        views = column.numbers().values, column.labels().codes, column.texts(), column.lists(), column.dates()
        assert len(table) > 0
        assert {len(view) for view in views} == {len(table)}
        assert column.matrix() is None or column.kind != "date"
    assert len(table.frame(np.arange(1))) == 1


@pytest.mark.parametrize("seed", range(4))
def test_tables_in_mixed_dialects_round_trip(seed):
    rng = random.Random(seed)
    for _ in range(50):
        table, data, encoding = random_table(rng)
        result = read(data)
        if (
            encoding == "cp1252" and table_values(result) != table
        ):  # A lone 'Größe' or 'año' is valid Chinese too.
            assert "encoding" in [finding.code for finding in result.findings], data
            result = read(data, encoding=encoding)
        assert table_values(result) == table, data


@pytest.mark.parametrize("seed", range(4))
def test_corrupt_file_gives_a_table_or_a_clear_error(seed):
    rng = random.Random(seed)
    for content in [*FORMATS.values(), *UNTIDY.values()]:
        data = corrupt(content.encode() if isinstance(content, str) else content, rng)
        try:
            table = read(data)
        except InputError as error:
            assert error.cause.endswith(".")
            assert error.advice.endswith(".")
            assert "(--" not in for_page(error.message)
        else:
            check_every_view(table)
