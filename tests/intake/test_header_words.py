"""Role words also distinguish a header from a title, and the sheet of predictions from other sheets."""

import pytest

from tests.intake.tables import read, table_values, workbook

HEADERS = [("groundtruth", "guess"), ("ytrue", "yhat"), ("actual", "forecast"), ("実測", "予測")]


@pytest.mark.parametrize("header", HEADERS)
def test_a_title_as_wide_as_the_table_is_not_its_header(header):
    text = f"Results,March\n{','.join(header)}\n" + "cat,dog\ndog,dog\ncat,cat\n" * 3
    table = read(text, encoding="utf-8")
    assert (tuple(table.columns), len(table)) == (header, 9)


@pytest.mark.parametrize("header", [*HEADERS, ("label", "logit")])
def test_prediction_sheet_is_chosen_over_notes(header):
    notes = [["Risk", "Category"], ["Human", "Late"]]
    table = read(workbook(Notes=notes, Data=[header, [1, 2], [3, 4]]))
    assert table_values(table) == {header[0]: [1, 3], header[1]: [2, 4]}


def test_classes_that_are_also_cue_words_are_not_a_header():
    table = read("human,real\n" + "real,real\nfake,real\nreal,fake\n" * 3)
    assert (table.has_header, len(table)) == (False, 10)
