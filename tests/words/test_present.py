"""The Present page and the report tell one story, so both are read."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from dashboard.display import blocks as b
from dashboard.settings import Settings
from tests.task_files import pair
from tests.words.reader import Page, Shown, pick
from tests.words.synthetic import EAST, JUDGES, TASKS, answers, outcomes, rouge, value

TP, FN, FP, TN = outcomes(*answers("binary"))
OPTIONS = {"tolerance": 5.0, "overlap_needed": 60.0, "report_group_names": True}

both = pytest.mark.parametrize("name", ["present", "report"])


@cache
def told(name, task):
    key = JUDGES[task][0]
    return Page(name, task, Settings(metrics=(key,)), compare_metric=key, slices_metric=key, **OPTIONS)


def sizes(task):
    """How many rows belong under each of the story's names."""
    truth, given = answers(task)
    match task:
        case "binary":
            return {"Caught": TP, "Missed": FN, "False alarms": FP, "Rightly left alone": TN}
        case "multiclass":
            return {"Right": sum(truth == given), "Wrong": sum(truth != given), "Passed to a person": 0}
        case "multilabel":
            few, many = (truth & ~given).any(axis=1), (given & ~truth).any(axis=1)
            names = ("Both mistakes", "A label missing", "A label too many", "Exactly right")
            return dict(zip(names, outcomes(few, many), strict=True))
        case "regression":
            return {"Too high": sum(given - truth > 5), "Too low": sum(truth - given > 5)}
        case "clustering":
            largest = pd.crosstab(truth, given).max().sum()
            return {"With their own kind": largest, "With another kind": 400 - largest}
    enough = rouge("rougeL", truth, given).fmeasure.round(9) >= 0.6
    return {"Clear the bar": sum(enough), "Fall short": sum(~enough)}


@both
@pytest.mark.parametrize("task", TASKS)
def test_each_name_counts_its_own_rows_in_the_table_the_tiles_and_the_picture(name, task):
    page = told(name, task)
    (crowd,) = (chart for chart in page.all(b.Chart) if chart.title.startswith("Out of every 1,000"))
    squares = {area.get("name"): polygon_area(area["x"], area["y"]) for area in crowd.data if "name" in area}
    for group, size in sizes(task).items():
        assert page.table("Now")[group]["Now"] == size
        assert page.tiles[group] == squares[f"{group}: {page.tiles[group]}"]
        assert int(page.tiles[group]) == pytest.approx(1000 * size / 400, abs=0.5)


def polygon_area(x, y):
    return abs(np.dot(x, np.roll(y, 1)) - np.dot(y, np.roll(x, 1))) / 2


@both
@pytest.mark.parametrize("task", TASKS)
def test_the_small_print_names_the_weakest_group_and_the_better_model(name, task):
    page, metric = told(name, task), JUDGES[task][1]
    assert page.tiles[metric] == value(task, metric)
    said = page.text.numbers("is # in that group of #") + page.text.numbers("against # for the others")
    assert "where region is east" in page.text
    assert said == [value(task, metric, among=EAST), EAST.sum(), value(task, metric, among=~EAST)]
    assert "That is beyond chance" in page.text
    _, *said = page.text.numbers(f"sharp is better than blunt on {metric} by #: # against #")
    assert said == [value(task, metric), value(task, metric, "blunt")]


@pytest.mark.parametrize(
    ("task", "end", "group"),
    [
        ("binary", "Flag more", "Caught"),
        ("multiclass", "Answer only when sure", "Passed to a person"),
        ("multilabel", "Strict", "A label missing"),
        ("regression", "A wide margin", "Close enough"),
        ("clustering", "Trust only the pure ones", "In a mixed group"),
        ("text", "Any overlap", "Clear the bar"),
    ],
)
def test_each_end_of_the_slider_does_what_it_says(task, end, group):
    page = told("report", task)
    (track,) = page.all(b.Track)
    at_ends = [int(page.dragged_to(place).table("Now")[group]["Now"]) for place in (0, 1)]
    assert end in track.ends[np.argmax(at_ends)]
    assert at_ends[0] != at_ends[1]


@both
def test_the_binary_story_gives_each_share_its_own_whole(name):
    page = Page(name, "binary", models=("sharp",), present_metrics="recall,precision,fpr,fnr,specificity,npv")
    assert page.text.numbers("flags # of # cases") == [TP + FP, 400]
    said = page.text.numbers("catches # of the # that are “ill” (#), with # false alarms")
    assert said == [TP, TP + FN, TP / (TP + FN), FP]
    sentences = Shown(" ".join(page.details.values()))
    for phrase, share in {
        "that are “ill”, # are caught": TP / (TP + FN),
        "that are “ill”, # are missed": FN / (TP + FN),
        "that are flagged, # really are “ill”": TP / (TP + FP),
        "other cases, # are rightly left alone": TN / (TN + FP),
        "left alone, # needed nothing": TN / (TN + FN),
    }.items():
        assert sentences.numbers(phrase) == [share]
    assert page.details["False positive rate"] == FP / (FP + TN)


def test_labels_that_belong_are_told_from_labels_that_are_given():
    page = Page("present", pair("multilabel", ["a|b", "a|b", "a", "b"], ["a", "b", "a", "a|b"]))
    said = page.text.numbers("finds # of the labels that belong, and # of those it gives are right")
    assert said == [4 / 6, 4 / 5]
    assert page.details["Micro recall"].numbers("labels that belong, it finds #") == [4 / 6]
    assert page.details["Micro precision"].numbers("labels that it gives, # belong") == [4 / 5]


def test_the_models_cost_is_set_against_doing_nothing_and_picking_everyone():
    page = (
        Page("present", "binary", models=("sharp",)).after("Cost of a miss", 20).after("Cost of a false", 1)
    )
    ours, nothing, everyone = 20 * FN + FP, 20 * (TP + FN), FP + TN
    expected = {"With the model": ours, "Doing nothing": nothing, "Flagging everyone": everyone}
    assert pick(page.tiles, expected) == expected
    said = page.text.numbers("That is # better than doing nothing") + page.text.numbers(
        ", and # better than flagging"
    )
    assert said == [nothing - ours, everyone - ours]


@pytest.mark.parametrize(
    ("task", "phrase", "group", "whole"),
    [
        ("multiclass", "names the right class for # of 400", "Right", 1),
        ("multilabel", "labels # of 400 cases exactly right", "Exactly right", 400),
        ("clustering", "# of them land in a group where their own kind", "With their own kind", 400),
        ("text", "at least 60% of their wording with the reference: # of 400", "Clear the bar", 1),
    ],
)
def test_the_first_sentence_counts_the_rows_that_went_well(task, phrase, group, whole):
    assert told("present", task).text.numbers(phrase) == [sizes(task)[group] / whole]


@pytest.mark.parametrize(
    ("task", "group", "meaning"),
    [
        ("binary", "Missed", "are not flagged"),
        ("multilabel", "A label too many", "Nothing is missing"),
        ("regression", "Too high", "overshoots"),
        ("regression", "Too low", "falls short"),
    ],
)
def test_a_mistake_is_explained_by_its_own_sentence(task, group, meaning):
    assert meaning in told("present", task).details[group]
