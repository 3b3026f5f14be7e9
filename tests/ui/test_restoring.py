"""Earlier settings apply to new data only if they mean the same there, with a note and an undo."""

import json

import pytest

from dashboard.intake.source import from_counts
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from dashboard.ui.snapshots import parse_snapshots
from tests.ui.tab import Tab


def rows(*scores, header="truth,score"):
    return "\n".join([header, *(f"{truth},{score}" for truth, score in zip("1100", scores, strict=True))])


FIRST, SAME_SIZE = rows(0.9, 0.6, 0.7, 0.2), rows(0.8, 0.5, 0.6, 0.1)


def configured_tab(text=FIRST):
    tab = Tab().upload(mine=text).set("--positive", "0").set("--flip", ("score",))
    return tab.edit(lambda settings: settings.with_threshold("score", None, 0.65))


def stored(tab, without=()):
    entry = json.loads(json.dumps(tab.snapshot.to_json()))
    return tuple(parse_snapshots([{key: value for key, value in entry.items() if key not in without}]))


def test_a_new_version_inherits_the_settings_with_a_note_and_an_undo():
    before = (tab := configured_tab()).settings
    assert tab.upload(mine=SAME_SIZE).settings == before
    assert tab.restore_note.text == (
        "Carried over from the earlier mine.csv: positive class, flipped scores and threshold of score."
    )
    assert (tab.do(tab.undo).settings, tab.restore_note, tab.loaded.positive_class) == (Settings(), None, "1")
    assert tab.loaded.models[0].scores.tolist() == [0.8, 0.5, 0.6, 0.1]


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (FIRST, rows(0.9, 0.6, 0.7, 0.2, header="label,score"), "different columns"),
        (FIRST, rows(90, 60, 70, 20), "different scale"),
        (FIRST, rows(0.9, 0.4, -0.3, -0.8), "different scale"),
        (rows(90, 60, 70, 20), rows(820, 640, 700, 410), "different scale"),
    ],
)
def test_different_columns_or_scale_inherit_no_settings_unless_requested(first, second, reason):
    before = (tab := configured_tab(first)).settings
    assert (tab.upload(mine=second).settings, tab.offer) == (Settings(), None)
    assert reason in tab.restore_note.text
    assert tab.do(tab.apply_skipped_settings).settings == before
    assert configured_tab(first).upload(other=second).offer is None


def test_logits_that_drift_are_on_the_same_scale():
    tab = configured_tab(rows(9.1, 2.0, 0.5, -7.2))
    assert tab.upload(mine=rows(12.4, 1.0, -0.5, -6.0)).settings.threshold_for("score") == 0.65


def test_an_identical_file_restores_its_settings_after_another_file_with_that_name():
    before = (tab := configured_tab()).settings
    tab.upload(mine=SAME_SIZE).do(tab.undo).set("--metric", ("recall",))
    assert tab.upload(mine=FIRST).settings == before
    assert tab.restore_note.text.startswith("Restored")


def test_a_file_with_only_the_same_name_and_size_is_offered_the_stored_settings():
    snapshots = stored(tab := configured_tab())
    assert Tab(snapshots=snapshots).upload(mine=FIRST).settings == tab.settings
    other = Tab(snapshots=snapshots).upload(mine=SAME_SIZE)
    assert (other.settings, other.offer.settings) == (Settings(), tab.settings)


def test_a_snapshot_from_an_earlier_release_is_restored_and_can_be_undone():
    snapshots = stored(tab := configured_tab(), without=("digest", "scales"))
    for later in (Tab(snapshots=snapshots), Tab(expired=snapshots[0])):
        assert later.upload(mine=FIRST).settings == tab.settings
        assert later.do(later.undo).settings == Settings()


@pytest.mark.parametrize("first", [(30, 10, 10, 900), (50, 20, 30, 400), (5, 1, 2, 3)])
def test_typed_counts_inherit_only_the_choice_of_metrics(first):
    tab = Tab()
    tab.do(tab.open, *from_counts(*first)).set("--positive", "negative").set("--metric", ("precision",))
    for later in (Tab(snapshots=stored(tab)), Tab(snapshots=stored(tab, ("digest", "scales"))), tab):
        later.do(later.open, *from_counts(tp=30, fp=10, fn=10, tn=900))
        assert (evaluate(later.loaded, later.settings).value("precision"), later.offer) == (30 / 40, None)
    assert tab.settings.metrics == ("precision",)


def test_there_is_no_note_if_no_settings_were_changed():
    for second in (FIRST, SAME_SIZE, rows(90, 60, 70, 20)):
        assert Tab().upload(mine=FIRST).upload(mine=second).restore_note is None
