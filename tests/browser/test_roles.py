"""The role controls in the headers of the Data page's preview."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import LAPTOP, PHONE
from tests.browser.test_accessibility import axe_violations
from tests.ui.test_assigning import patients


def on_data(visitor, frame):
    return visitor.open().upload("mine.csv", frame.to_csv(index=False).encode()).go("Data")


def roles_shown(visitor):
    selects = visitor.page.locator(".be-preview select")
    pairs = selects.evaluate_all("(all) => all.map((select) => [select.ariaLabel, select.value])")
    return [(label.removeprefix("Role of "), role) for label, role in pairs]


@pytest.mark.parametrize("wrong", ["y_prob", "smoker", "site", "note", "blank"])
def test_going_back_from_a_wrong_truth_restores_the_task_scores_class_and_threshold(visitor, wrong):
    on_data(visitor, patients()).assign("old_prob", "No role").choose("Positive class", "well")
    before = roles_shown(visitor)
    visitor.go("Explore").enter("Threshold value", "0.65").go("Data").assign(wrong, "Truth")
    if not visitor.role(wrong).is_visible():
        visitor.unfold("Choose the columns manually")
    expect(visitor.role("y_true")).not_to_have_value("truth")
    assert roles_shown(visitor.assign("y_true", "Truth")) == before
    expect(visitor.role("y_true")).to_be_focused()
    assert "as a binary task" in visitor.text()
    assert visitor.go("Explore").value() == 0.65
    assert "Positive class: well" in visitor.text()


def test_arrow_keys_apply_only_the_role_that_is_confirmed_and_the_table_stays_in_place(visitor):
    page = on_data(visitor, patients()).page
    order = [name for name, _ in roles_shown(visitor)]
    scroller = page.get_by_role("group", name="Preview of the data")
    scroller.evaluate("(box) => box.scrollTo(120, 300)")
    visitor.role("age").focus()
    position = scroller.evaluate("(box) => [box.scrollLeft, box.scrollTop]")
    for key in ["ArrowDown"] * 5 + ["Enter"]:
        page.keyboard.press(key)
        visitor.settle()
    roles = dict(roles_shown(visitor))
    assert (roles["age"], roles["y_true"], list(roles)) == ("weight", "truth", order)
    expect(visitor.role("age")).to_be_focused()
    assert scroller.evaluate("(box) => [box.scrollLeft, box.scrollTop]") == position
    assert position != [0, 0]


def test_invalid_role_is_explained_and_the_select_is_reset(visitor):
    on_data(visitor, patients())
    for _ in range(2):
        expect(visitor.assign("y_true", "No role").role("y_true")).to_have_value("truth")
        expect(visitor.page.get_by_role("alert")).to_contain_text("A truth column is required")


@pytest.mark.parametrize(("size", "scheme"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_any_of_a_thousand_columns_can_take_a_role(new_visitor, size, scheme):
    name = "<s>患者的权重</s>" * 8
    features = pd.DataFrame(np.random.default_rng(1).integers(1, 9, (120, 1000))).add_prefix("f")
    visitor = on_data(
        new_visitor(color_scheme=scheme), features.join(patients().rename(columns={"age": name}))
    )
    visitor.page.set_viewport_size(size)
    expect(visitor.role("y_true")).to_be_in_viewport(ratio=1)
    assert len(roles_shown(visitor)) == 60
    assert roles_shown(visitor.enter("Find a column", "权重").assign(name, "Sample weight")) == [
        (name, "weight")
    ]
    assert (name, "weight") in roles_shown(visitor.enter("Find a column", ""))
    main = visitor.page.get_by_test_id("stMain")
    assert main.evaluate("(main) => main.scrollWidth <= main.clientWidth")
    assert main.locator("s").count() == 0
    assert axe_violations(visitor.page) == []


def test_hundred_class_scores_are_assigned_at_once(visitor):
    random = np.random.default_rng(0)
    scores = pd.DataFrame(random.dirichlet([1] * 100, 300)).add_prefix("prob_")
    page = on_data(visitor, scores.assign(truth=np.arange(300) % 100, pred=random.integers(0, 100, 300))).page
    visitor.unfold("Assign many columns at once")
    field = page.get_by_test_id("stMultiSelect").filter(has_text="Scores")
    field.get_by_role("button", name="Clear all").click()
    expect(visitor.settle().role("prob_0")).to_have_value("")
    visitor.choose("Scores", "prob_", click="Select 100 matches")
    assert {role for name, role in roles_shown(visitor) if name.startswith("prob_")} == {"scores"}


def test_question_previews_each_interpretation_and_opens_the_one_clicked(visitor):
    rng = np.random.default_rng(2)
    risk = rng.random(200).round(3)
    frame = pd.DataFrame({name: (rng.random(200) < risk) * 1 for name in ("stroke", "smoker")}).assign(
        prob=risk
    )
    visitor.open().send("mine.csv", frame.to_csv(index=False).encode())
    expect(visitor.page.get_by_test_id("stDataFrame").get_by_text(str(risk[0]))).to_have_count(2)
    visitor.click("'prob' against 'stroke'").go("Data")
    assert roles_shown(visitor)[:2] == [("stroke", "truth"), ("prob", "scores")]
