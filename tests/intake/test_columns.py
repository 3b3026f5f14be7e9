import subprocess
import sys

import numpy as np
import pytest

from dashboard.intake.parsing import widen_float32
from tests.intake.tables import CLEAN, CSV, parquet, read
from tests.shared import ROOT
from tests.tables import from_columns


def column(*cells):
    return from_columns("table", {"x": cells}).columns["x"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 0.5 ", 0.5),
        ("+1e-3", 0.001),
        ("7.1%", 0.071),
        ("1,234.5", 1234.5),
        ("1 234 567", 1234567),
        ("12,34,567", 1234567),
        ("1'234.5", 1234.5),
        ("０．２５", 0.25),
        ("−3", -3),
        ("(3.5)", -3.5),
        ("3.5-", -3.5),
        ("-$1,200", -1200),
        ("-Inf", -np.inf),
        ("∞", np.inf),
        ("tensor(0.25, device='cuda:0')", 0.25),
        ("np.float32(0.25)", 0.25),
        ("[0.25]", 0.25),
    ],
)
def test_formatted_numbers_are_parsed(text, value):
    assert column(text, "1").numbers().values[0] == value


@pytest.mark.parametrize(
    "text", ["pending", "1,23", "1.2.3", "10²", "0x1f", "1_000", "$5-$10", "--1", ">50", "2024-01-02"]
)
def test_text_among_numbers_is_listed_and_missing_values_are_not(text):
    numbers = column("1", text, "n/a", "#DIV/0!", "", "NaN").numbers()
    assert numbers.text_rows.tolist() == [1]
    assert np.isnan(numbers.values[1:]).all()


def test_every_float_survives_the_round_trip_through_text():
    values = np.random.default_rng(0).integers(0, 0x7FF0 << 48, 5000).view(float)
    assert column(*map(repr, values.tolist())).numbers().values.tolist() == values.tolist()


def test_a_float32_is_the_number_that_numpy_prints():
    random = np.random.default_rng(0)
    anywhere = random.integers(0, 2**32, 30_000, np.uint32).view(np.float32)
    powers = np.concatenate([2.0 ** np.arange(-60, 60), 10.0 ** np.arange(-30, 30), [0, 0.9, np.inf]])
    values = np.concatenate([anywhere, random.random(30_000, np.float32), powers.astype(np.float32)])
    np.testing.assert_array_equal(widen_float32(values), values.astype(str).astype(float))


def test_integer_labels_are_normalised():
    labels = column("1", "1.0", " 1 ", "1.000e+00", "１", "01", "1.10", "NA", "", "2E1", "-0.0").labels()
    assert labels.names == ("1", "01", "1.10", "NA", "2E1", "0")
    assert labels.codes.tolist() == [0, 0, 0, 0, 0, 1, 2, 3, -1, 4, 5]


def test_unicode_variants_of_a_label_are_merged():
    assert column("red fox", "red\u00a0fox", "ｒｅｄ fox", "red fox\x00").labels().names == ("red fox",)
    assert column("caf\u00e9", "cafe\u0301").labels().names == ("café",)


def test_typed_cells_have_the_labels_of_their_csv():
    assert column(1.0, 2.5, None, float("nan")).labels().names == ("1", "2.5")
    assert column(True, False).labels().names == ("True", "False")
    assert from_columns("t", {"x": np.float32([0.9, 1])}).columns["x"].texts().tolist() == ["0.9", "1"]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("[0.2, 0.8]", [0.2, 0.8]),
        ("[0.2 0.8\n 1. ]", [0.2, 0.8, 1]),
        ("[[0.2, 0.8]]", [0.2, 0.8]),
        ("tensor([0.2, 0.8], device='cuda:0')", [0.2, 0.8]),
        ("[np.float64(0.2), np.float64(0.8)]", [0.2, 0.8]),
        ("(3,[0,2],[0.2,0.8])", [0.2, 0, 0.8]),
        ("['a, b', \"it's\"]", ["a, b", "it's"]),
        ("['a b' 'c']", ["a b", "c"]),
        ('["caf\\u00e9", "01"]', ["café", "01"]),
        ("[red fox, dog]", ["red fox", "dog"]),
        ("{'a'}", ["a"]),
        ("('a',)", ["a"]),
        ("set()", []),
        ("[]", []),
        ("(see above)", None),
        ("[1] says so [2]", None),
        ("{'a': 1}", None),
    ],
)
def test_a_list_in_a_cell_is_read(text, items):
    assert column(text).lists() == [items]


@pytest.mark.parametrize(
    "cells", [([0.2, 0.8], None, [1, 0]), ("[0.2, 0.8]", "", "[1,0]"), ("[0.2 0.8]", "NA", "[1. 0.]")]
)
def test_equal_length_lists_form_a_matrix(cells):
    np.testing.assert_array_equal(column(*cells).matrix(), [[0.2, 0.8], [np.nan, np.nan], [1, 0]])


@pytest.mark.parametrize("cells", [([1], [1, 2]), ("[a, b]", "[c, d]"), ("[1, 2]", "word"), (1, 2)])
def test_other_cells_do_not_form_a_matrix(cells):
    assert column(*cells).matrix() is None


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (("1", "n/a", "n/a", "n/a", "2", "x"), "number"),
        (("TRUE", "false", ""), "boolean"),
        (("2024-01-31", "2024-02-01 10:00"), "date"),
        (("a", "b", "1"), "text"),
        (("[1]", "[2]", "[1, 2]"), "list"),
        (("", "NA"), "empty"),
        (("NA",) * 700 + ("x",) + ("NA",) * 5000, "text"),
    ],
)
def test_kind_follows_the_majority_of_cells(cells, kind):
    assert column(*cells).kind == kind


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-01", "2024-02-13"),
        ("01/02/2024", "13/02/2024"),
        ("2/1/2024", "2/13/2024"),
        ("1 Feb 2024", "13 Feb 2024"),
        ("2024年2月1日", "2024年2月13日"),
        ("2024-02-01T00:00+01:00", "2024-02-13T00:00Z"),
    ],
)
def test_dates_are_read(cells):
    expected = np.array(["2024-02-01", "2024-02-13", "NaT"], "datetime64[us]")
    np.testing.assert_array_equal(column(*cells, "").dates(), expected)


def test_dates_whose_day_and_month_could_be_swapped_stay_text():
    assert column("01/02/2024", "03/04/2024").kind == "text"


def test_views_are_cached():
    cells = column("1", "2")
    assert cells.numbers() is cells.numbers()


def test_subset_keeps_row_numbers_and_drops_unused_labels():
    table = read(CSV).take(np.array([4, 2, 0])).take(np.array([True, True, False]))
    assert table.row_numbers(np.arange(2)).tolist() == [6, 4]
    assert table.columns["label"].labels().names == ("no",)


def test_the_frame_shows_numbers_as_numbers_unless_that_loses_something():
    frame = read("zip,n,score,note,id\n007,1,0.5,1,9007199254740993\n010,,0.25,x,2\n").frame(np.arange(2))
    assert frame.index.tolist() == [2, 3]
    assert frame.loc[2].tolist() == ["007", 1, 0.5, "1", "9007199254740993"]


def test_reading_does_not_import_pandas(tmp_path):
    (tmp_path / "a.csv").write_text(CSV)
    (tmp_path / "b.parquet").write_bytes(parquet({**CLEAN, "vector": [[0.5, 0.5]] * 6}))
    (tmp_path / "c.json").write_text('[{"a": 1, "b": [1]}, {"a": null}]')
    script = (
        "import pathlib, sys; from tests.reading import read_path\n"
        "for path in pathlib.Path(sys.argv[1]).iterdir():\n"
        "    for c in read_path(path).columns.values(): c.kind, c.numbers(), c.labels(), c.matrix()\n"
        "print('pandas' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr
