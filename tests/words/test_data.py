import pytest

from tests.task_files import pair
from tests.words.reader import Page
from tests.words.synthetic import SCORED, TASKS, rows_of


@pytest.mark.parametrize("task", TASKS)
def test_each_column_is_shown_under_its_role(task):
    page, rows = Page("data", task), rows_of(task)
    assert page.text.numbers(f"Read # rows and # columns as a {task} problem with # models") == [
        *rows.shape,
        2,
    ]
    role, mark = ("Scores", "score") if task in SCORED else ("Predictions", "predicted")
    assert page.control("Truth").value in ("truth", ("truth",))
    assert page.control("Truth").caption in ("Named like the truth.", "You chose it.")
    assert list(page.control(role).value) == list(rows.columns[1:-1])
    first = page.listed("The first 100 rows")
    assert list(first[f"{rows.columns[1]} · {mark}"]) == list(rows.iloc[:100, 1])


def test_a_row_that_is_left_out_is_listed_with_what_it_lacks():
    page = Page("data", pair("regression", [1.5, None, 3.5, 4.5, 5.5], [1.0, 2.0, None, None, 5.0]))
    reasons = page.listed("Left out: 3 rows")["left out because"]
    assert {row: "pred" in reason for row, reason in reasons.items()} == {2: False, 3: True, 4: True}
