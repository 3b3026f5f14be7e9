import pytest

from dashboard.errors import InputError
from dashboard.intake.read_errors import AmbiguousFileError
from dashboard.intake.tidy.joining import join
from dashboard.messages import Flag
from tests.intake.tables import read, table_values

TRUTH = "id,label\n1,yes\n2,no\n3,no\n4,yes\n"


def joined(left, right, on=None):
    return join(read(left, "a.csv"), read(right, "b.csv"), on)


@pytest.mark.parametrize("name", ["forecast_id", "id", "ID", "sample_id"])
def test_rows_are_matched_by_id_and_not_by_order(name):
    table = joined(TRUTH, f"{name},score\n4.0,0.4\n3,0.3\n 1,0.1\n2,0.2\n")
    assert table_values(table) == {
        "id": [1, 2, 3, 4],
        "label": ["yes", "no", "no", "yes"],
        "score": [0.1, 0.2, 0.3, 0.4],
    }
    assert table.findings_at("warning") == []


@pytest.mark.parametrize("name", ["image", "obsid"])
def test_an_id_is_found_by_its_values_too(name):
    truth = f"{name},label\na.png,1\nb.png,0\nc.png,1\n"
    table = joined(truth, f"{name},p\nc.png,0.3\na.png,0.1\nb.png,0.2\n")
    assert table_values(table)["p"] == [0.1, 0.2, 0.3]


def test_unmatched_and_repeated_ids_are_excluded_and_listed():
    table = joined(TRUTH, "id,score\n1,0.1\n2,0.2\n2,0.25\n4,0.4\n9,0.9\n,0.5\n")
    assert table_values(table)["score"] == [0.1, 0.4]
    assert table.row_numbers([0, 1]).tolist() == [2, 5]
    assert [finding.text for finding in table.findings_at("info") if finding.code == "unmatched-ids"] == [
        "Rows of 'a.csv' whose id is not in 'b.csv' were excluded (1 in total): '3'.",
        "Rows of 'b.csv' whose id is not in 'a.csv' were excluded (1 in total): '9'.",
        "Rows of 'b.csv' whose id is repeated were excluded (2 in total): '2'.",
        "Rows of 'b.csv' with no id were excluded (1 in total): 7.",
    ]
    assert table.dropped == 4 + 6 - 2 * 2


def test_a_column_with_an_earlier_header_is_named_after_its_file():
    table = joined("id,label,score\n1,1,0.1\n2,0,0.2\n", "id,label,score\n2,0.0,0.7\n1,1.0,0.6\n")
    first = {"id": [1, 2], "label": [1, 0], "score": [0.1, 0.2]}
    assert table_values(table) == first | {"label (b)": [1, 0], "score (b)": [0.6, 0.7]}


def test_a_perfect_prediction_is_not_mistaken_for_a_copy_of_the_truth():
    assert list(joined(TRUTH, TRUTH).columns) == ["id", "label", "label (b)"]


def test_rows_without_an_id_are_paired_by_position_with_a_finding():
    table = joined("label,age\n1,7\n2,7\n3,9\n", "label\n3\n2\n1\n")
    assert table_values(table) == {"label": [1, 2, 3], "age": [7, 7, 9], "label (b)": [3, 2, 1]}
    assert [(finding.code, finding.is_default) for finding in table.findings] == [("paired-by-order", True)]


def test_two_ids_that_disagree_raise_a_question():
    files = "user_id,item_id,y\n1,1,0\n2,2,1\n", "user_id,item_id,p\n1,2,0.1\n2,1,0.2\n"
    with pytest.raises(AmbiguousFileError, match="--join-on") as raised:
        joined(*files)
    choices = ["user_id", "item_id", "by-position"]
    assert [*raised.value.candidates] == choices
    assert raised.value.options == tuple(Flag("--join-on", choice) for choice in choices)
    assert table_values(joined(*files, on="item_id"))["p"] == [0.2, 0.1]


def test_an_index_that_only_partly_matches_is_not_trusted():
    with pytest.raises(AmbiguousFileError):
        joined(",y\n7,1\n2,0\n9,1\n", ",p\n4,0.1\n1,0.2\n2,0.3\n")


def test_ids_under_two_names_can_be_given():
    assert table_values(joined(TRUTH, "case,p\n2,0.2\n1,0.1\n", on="id=case"))["p"] == [0.1, 0.2]


@pytest.mark.parametrize(
    ("right", "on", "message"),
    [
        ("score\n0.1\n0.2\n", None, "has 4 rows and 'b.csv' has 2"),
        ("id,score\n01,0.1\n02,0.2\n", None, "'b.csv' has '01' and '02'"),
        ("id,score\n1,0.1\n2,0.2\n", "key", r"column 'key' is not in both.*--join-on id"),
        ("id,score\n1,0.1\n2,0.2\n", "by-position", "cannot be paired by position"),
    ],
)
def test_files_that_cannot_be_matched_are_rejected(right, on, message):
    with pytest.raises(InputError, match=message):
        joined(TRUTH, right, on)
