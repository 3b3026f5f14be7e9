"""The homework's seed and lessons do not depend on the data that is open."""

from dataclasses import replace

import pytest

from dashboard.intake.source import from_counts
from dashboard.lessons.kit.class_options import LESSONS, SEED, VARIANTS
from dashboard.settings import Settings
from dashboard.settings.file import dump_settings, parse_settings
from dashboard.ui.snapshots import parse_snapshots
from tests.ui.tab import Tab

ROWS = "truth,score\n1,0.9\n1,0.6\n0,0.7\n0,0.2\n"


@pytest.fixture
def tab():
    tab = Tab().upload(first=ROWS).upload(mine=ROWS).set("--metric", ("recall",))
    return tab.edit(lambda settings: settings.set(SEED, "week 3").set(LESSONS, "auc ari"))


def load(tab, settings):
    request = replace(tab.with_settings(parse_settings(dump_settings(settings))), strict=True)
    return tab.do(setattr, tab, "request", request)


def homework(tab):
    return tab.all_settings.get(SEED), tab.all_settings.get(LESSONS)


EVENTS = {
    "another file": lambda tab: tab.upload(other="y,pred\n1.5,2\n3,2.5\n"),
    "a sample": lambda tab: tab.do(tab.open_sample, "wine"),
    "typed counts": lambda tab: tab.do(tab.open, *from_counts(1, 2, 3, 4)),
    "an earlier file": lambda tab: tab.do(tab.go_back, "first.csv"),
    "closing": lambda tab: tab.do(tab.close),
    "undo": lambda tab: tab.do(tab.undo).do(tab.undo),
    "settings without them": lambda tab: load(tab, Settings()),
}


@pytest.mark.parametrize("event", EVENTS)
def test_class_options_survive(tab, event):
    assert homework(EVENTS[event](tab)) == ("week 3", "auc ari")


def test_a_settings_file_sets_only_its_valid_class_options(tab):
    saved = Settings(metrics=("f1",)).set(SEED, "week 4").set(LESSONS, "no-such-lesson").set(VARIANTS, 12.0)
    assert homework(load(tab, saved)) == ("week 4", "auc ari")
    assert (tab.all_settings.get(VARIANTS), tab.settings) == (12, Settings(metrics=("f1",)))


def test_a_seed_that_an_earlier_release_stored_with_a_file_does_not_replace_this_one(tab):
    stored = replace(tab.snapshot, files=("old.csv",), settings=Settings(metrics=("f1",)).set(SEED, "old"))
    tab.snapshots = tuple(parse_snapshots([stored.to_json()]))
    assert (homework(tab.upload(old=ROWS))[0], tab.settings.metrics) == ("week 3", ("f1",))
