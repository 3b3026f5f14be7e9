import pytest

from dashboard.display.blocks import Preview
from tests.task_files import pair
from tests.words.reader import Page
from tests.words.synthetic import SCORED, TASKS, rows_of


@pytest.mark.parametrize("task", TASKS)
def test_each_column_is_shown_under_its_role(task):
    page, rows = Page("data", task), rows_of(task)
    assert page.text.numbers(f"Read # rows and # columns as a {task} task with # models") == [
        *rows.shape,
        2,
    ]
    (preview,) = page.all(Preview)
    shown = {control.label: control.choices[control.value] for control in preview.controls}
    outputs, role = list(rows.columns[1:-1]), "Scores" if task in SCORED else "Predictions"
    assert list(shown) == [f"Role of {name}" for name in preview.frame.columns]
    assert shown == {
        "Role of truth": "Truth",
        **{f"Role of {name}": role for name in outputs},
        f"Role of {rows.columns[-1]}": "No role",
    }
    assert list(preview.frame[outputs[0]]) == list(rows.iloc[:100, 1])
    assert page.table("Reason")["Truth"]["Reason"] in ("Named like the truth.", "You chose it.")


def test_an_excluded_row_is_listed_with_its_reason():
    page = Page("data", pair("regression", [1.5, None, 3.5, 4.5, 5.5], [1.0, 2.0, None, None, 5.0]))
    reasons = page.listed("Excluded: 3 rows")["reason for exclusion"]
    assert {row: "pred" in reason for row, reason in reasons.items()} == {2: False, 3: True, 4: True}
