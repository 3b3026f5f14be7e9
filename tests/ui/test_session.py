"""Reverting a change restores the settings, and every change can be undone."""

from dataclasses import replace
from functools import partial

import pytest

from dashboard.evaluation.rules import with_costs
from dashboard.intake.reading import File
from dashboard.intake.source import from_counts
from dashboard.settings import Filter, Roles, Settings, Threshold, Wording
from dashboard.ui.snapshots import parse_snapshots
from metrics.costs import Costs
from tests.ui.tab import Tab

ROWS = "id,truth,audit,score,site\na,1,bad,0.9,x\nb,1,ok,0.6,y\nc,0,bad,0.7,x\nd,0,ok,0.2,y\ne,0,ok,0.1,y\n"
COSTS = Costs(fp=10, fn=150, tp=-5, tn=-1)


def configure(tab):
    model = tab.loaded.models[0].name
    tab.edit(lambda settings: settings.with_threshold(model, None, 0.65))
    tab.edit(lambda settings: replace(settings, costs=COSTS, wording=Wording(positive="are ill")))
    return tab.set("--metric", ("recall",))


@pytest.fixture
def tab():
    return configure(Tab().upload(mine=ROWS))


DETOURS = {
    "swapping twice": lambda tab: tab.set("--positive", "0").set("--positive", "1"),
    "another truth": lambda tab: tab.assign("audit", "truth").assign("truth", "truth"),
    "another task": lambda tab: tab.choose_task("regression").choose_task("binary"),
    "another file": lambda tab: tab.upload(other="y,pred\n1.5,2\n3,2.5\n").upload(mine=ROWS),
    "back to it": lambda tab: tab.do(tab.open, *from_counts(1, 2, 3, 4)).do(
        setattr, tab, "request", tab.recent[0]
    ),
    "a second file": lambda tab: tab.do(tab.add, [File("b.csv", ROWS.encode())]).do(
        tab.remove, "b.csv", waiting=False
    ),
}


@pytest.mark.parametrize("detour", DETOURS)
def test_reverting_a_change_restores_the_settings(tab, detour):
    before = tab.state
    assert DETOURS[detour](tab).failed is None
    assert tab.state == before


def test_a_swapped_positive_class_is_restored_with_its_task():
    tab = configure(Tab().upload(mine=ROWS).set("--positive", "0"))
    before = tab.state
    assert DETOURS["another task"](tab).state == before


def test_each_sample_keeps_its_own_settings():
    tab = Tab()
    before = configure(tab.do(tab.open_sample, "churn")).state
    assert tab.do(tab.open_sample, "wine").settings.costs is None
    assert tab.do(tab.open_sample, "churn").state == before


def test_costs_and_the_cost_rule_follow_a_swap_of_the_positive_class(tab):
    tab.edit(
        lambda settings: with_costs(settings.with_threshold("score", None, "cost:1,1"), None, Costs(10, 150))
    )
    swapped = tab.set("--positive", "0").settings
    assert (swapped.costs, swapped.threshold_for("score")) == (Costs(150, 10), "cost:150,10")
    tab.edit(lambda settings: with_costs(settings, None, Costs(fp=200, fn=10, tp=-3)))
    assert tab.set("--positive", "1").settings.costs == Costs(fp=10, fn=200, tn=-3)


def test_undo_names_and_reverts_each_kind_of_change(tab):
    steps = {
        "filter on site": lambda: tab.set("--where", [Filter("site", ("y",))]),
        "cost of a false negative": lambda: tab.edit(
            partial(with_costs, label=None, costs=replace(COSTS, fn=9))
        ),
        "positive class": lambda: tab.set("--positive", "0"),
        "truth": lambda: tab.assign("audit", "truth"),
        "adding b.csv": lambda: tab.do(tab.add, [File("b.csv", ROWS.encode())]),
        "removing mine.csv": lambda: tab.do(tab.remove, "mine.csv", waiting=False),
    }
    earlier = {}
    for name, step in steps.items():
        earlier[name] = tab.state
        step()
    for name in reversed(steps):
        assert tab.history.steps[-1].name == name
        assert tab.do(tab.undo).state == earlier[name]


def test_undo_reaches_twenty_changes_back(tab):
    for value in range(25):
        tab.edit(partial(Settings.with_threshold, model="score", label=None, value=value))
    for _ in range(25):
        tab.do(tab.undo)
    assert tab.settings.threshold_for("score") == 4


def test_a_file_with_the_same_columns_is_offered_earlier_settings_but_does_not_inherit_them(tab):
    stored = parse_snapshots([tab.snapshot.to_json(), {"files": 3}, None])
    later = Tab(snapshots=tuple(stored)).upload(june=ROWS + "f,1,ok,0.5,x\n")
    assert (later.settings, later.offer.settings) == (Settings(), tab.settings)
    assert Tab(snapshots=tuple(stored)).upload(june=ROWS.replace("site", "plant")).offer is None


def test_files_reuploaded_in_another_order_keep_their_model_names():
    other = ROWS.replace("0.9", "0.3")
    tab = configure(Tab().upload(old=ROWS, new=other))
    assert Tab(expired=tab.snapshot).upload(new=other, old=ROWS).state == tab.state


def test_partly_valid_settings_can_be_loaded_and_list_what_is_ignored(tab):
    saved = Settings(
        roles=Roles(truth=("truth",), weight="w"),
        filters=(Filter("plan", ("a",)), Filter("site", ("y",))),
        thresholds=(Threshold("score", None, 0.3), Threshold("forest", None, 0.4)),
    )
    before = tab.state
    assert tab.do(setattr, tab, "request", replace(tab.with_settings(saved), strict=True)).state == before
    assert [line.partition(":")[0] for line in tab.failed.ignored] == [
        "Sample weight",
        "Filter on plan",
        "Threshold of forest",
    ]
    loaded = tab.do(setattr, tab, "request", tab.failed.partial_request).settings
    assert (loaded.filters, loaded.thresholds) == (saved.filters[1:], saved.thresholds[:1])
    assert tab.do(tab.undo).state == before


def test_a_new_version_keeps_the_valid_settings_and_lists_the_others(tab):
    tab.set("--where", [Filter("site", ("y",))]).upload(mine=ROWS.replace(",y", ",z"))
    assert (tab.settings.costs, tab.settings.filters) == (COSTS, ())
    assert "Filter on site" in tab.notice.text


def test_replacing_or_closing_a_file_releases_its_bytes(tab):
    assert {*tab.upload(mine=ROWS + "f,1,ok,0.5,x\n").uploaded_files()} == {*tab.source.files}
    assert [*tab.do(tab.close).uploaded_files()] == []
