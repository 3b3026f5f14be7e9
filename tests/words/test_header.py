import pytest

from dashboard.settings import Filter, Settings
from tests.pages import drawn
from tests.words.reader import Page
from tests.words.synthetic import SCORED, TASKS, predictions, rows_of


@pytest.mark.parametrize("task", TASKS)
def test_the_header_names_the_task_the_columns_and_the_selected_model(task):
    page = Page("frame", task, Settings(model="blunt"))
    assert f"synthetic.csv · {task} · 400 rows" in page.text
    assert f"Truth: truth {'Scores' if task in SCORED else 'Predictions'}: sharp" in page.text
    assert page.control("Model").choices[page.control("Model").value] == "blunt"


def test_the_positive_class_is_named_and_a_click_swaps_it():
    assert Page("frame", "binary").after("Positive class: ill").settings.roles.positive == "well"


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [("180", None, "at least 180"), (None, "180", "at most 180"), ("120", "180", "from 120 to 180")],
)
def test_a_filter_is_described_beside_its_row_count(low, high, words):
    row_count = rows_of("regression").truth.between(float(low or 0), float(high or "inf")).sum()
    page = drawn("frame", predictions("regression"), Settings(filters=(Filter("truth", (), low, high),)))
    assert f"{row_count} rows Filter: truth is {words}" in page.text
