"""Assigning roles in the preview's headers, and reverting a wrong choice."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from dashboard.ui.drafting import submit_draft
from tests.ui.tab import Tab


def patients(rows=120):
    """Return synthetic data in which each column but `y_true`, if chosen as the truth, fails differently."""
    random = np.random.default_rng(0)
    ill = random.random(rows) < 0.3
    return pd.DataFrame(
        {
            "y_true": np.where(ill, "ill", "well"),
            "y_prob": (0.3 * ill + 0.7 * random.random(rows)).round(3),
            "old_prob": (0.1 * ill + 0.9 * random.random(rows)).round(3),
            "smoker": random.choice(["yes", "no"], rows),
            "site": random.choice(["north", "south", "east"], rows),
            "age": random.integers(20, 80, rows),
            "note": [f"the patient came in on day {day} with a cough" for day in range(rows)],
            "blank": "",
        }
    )


def opened(frame):
    return Tab().upload(mine=frame.to_csv(index=False))


@pytest.fixture(params=["detected", "chosen"])
def tab(request):
    tab = opened(patients())
    if request.param == "chosen":
        tab.choose_task("binary").assign("old_prob", "").assign("age", "weight").set("--positive", "well")
    return tab.edit(lambda settings: settings.with_threshold("y_prob", None, 0.65))


@pytest.mark.parametrize("wrong", patients().columns[1:])
def test_reverting_a_wrong_truth_restores_the_settings(tab, wrong):
    before = tab.state
    tab.assign(wrong, "truth")
    assert (tab.failed or tab.loaded).roles.truth == (wrong,)
    assert tab.assign("y_true", "truth").failed is None
    assert tab.state == before


@pytest.mark.parametrize("wrong", [*permutations(["y_prob", "smoker", "site", "age"], 2)], ids="-".join)
def test_reverting_two_submitted_wrong_truths_restores_the_settings(tab, wrong):
    before = tab.state
    for column in wrong:
        tab.assign(column, "truth").do(submit_draft, tab)
    assert tab.assign("y_true", "truth").failed is None
    assert tab.state == before


def test_the_threshold_is_restored_even_if_a_weight_was_chosen_in_between():
    tab = opened(patients()).edit(lambda settings: settings.with_threshold("y_prob", None, 0.65))
    tab.assign("smoker", "truth").assign("age", "weight").assign("y_true", "truth")
    assert (tab.settings.threshold_for("y_prob"), tab.loaded.roles.weight) == (0.65, "age")


def test_selecting_one_column_of_a_one_hot_truth_restores_the_others():
    random = np.random.default_rng(0)
    truth = pd.get_dummies(random.choice(list("abc"), 60), prefix="true", dtype=int)
    scores = pd.DataFrame(random.dirichlet([1] * 3, 60), columns=["prob_a", "prob_b", "prob_c"])
    tab = opened(truth.join(scores))
    before = tab.state
    assert tab.loaded.roles.truth == ("true_a", "true_b", "true_c")
    assert tab.assign("prob_a", "truth").assign("true_b", "truth").state == before


def test_the_form_for_a_new_file_restores_its_guess():
    tab = Tab().upload(unnamed="a,b,prob\n1,0,0.9\n0,1,0.2\n1,1,0.4\n0,0,0.6\n1,0,0.3\n0,1,0.8\n")
    guess = tab.failed.roles
    assert (guess.task, guess.scores) == ("binary", ("prob",))
    wrong = tab.assign("prob", "truth").failed.roles
    assert (wrong.task, wrong.scores) == (None, None)
    assert tab.assign(guess.truth[0], "truth").failed.roles == guess


def test_a_second_reference_is_added_to_the_truth():
    frame = patients()[["note"]].rename(columns={"note": "reference"})
    tab = opened(
        frame.assign(prediction=frame["reference"] + " today", other="a cough since " + frame["reference"])
    )
    assert tab.assign("other", "truth").loaded.roles.truth == ("reference", "other")
    assert tab.assign("reference", "").loaded.roles.truth == ("other",)


def test_a_column_has_one_role_and_scores_keep_the_order_of_the_file():
    tab = opened(patients())
    roles = tab.assign("y_prob", "weight").loaded.roles
    assert (roles.scores, roles.weight) == (("old_prob",), "y_prob")
    roles = tab.assign("y_prob", "scores").loaded.roles
    assert (roles.scores, roles.weight) == (("y_prob", "old_prob"), "")


@pytest.mark.parametrize(
    ("column", "role", "reason"),
    [
        ("y_true", "", "A truth column is required"),
        ("y_true", "unit", "A truth column is required"),
        ("y_prob", "", "Predictions or scores are required"),
        ("site", "weight", "'site' has text"),
    ],
)
def test_an_invalid_role_is_rejected_beside_its_control(column, role, reason):
    tab = opened(patients().drop(columns="old_prob"))
    before = tab.state
    (rejected,) = tab.assign(column, role).rejected_edits.values()
    assert reason in rejected.message
    assert (tab.failed, tab.state) == (None, before)


def test_the_form_after_a_failed_change_shows_the_detected_roles_and_keeps_the_change():
    tab = opened(patients()).assign("site", "scores")
    draft = tab.failed.roles
    assert (draft.truth, draft.scores) == (("y_true",), ("y_prob", "old_prob", "site"))
    assert tab.choose_task("binary").failed.roles == replace(draft, task="binary")
