from functools import cache

import numpy as np
import pytest

from dashboard.display.blocks import Sentence
from dashboard.evaluation.calibration import forecast_of, verdict_of
from dashboard.intake import load
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from tests.command import run
from tests.intake import made
from tests.reading import read_path
from tests.shared import shared
from tests.task_files import loaded
from tests.words.reader import Page
from tests.words.synthetic import EAST, JUDGES, REGION, TASKS, answers, rouge, rows_of, value


@cache
def diagnosed(task):
    return Page("diagnose", task, Settings(metrics=JUDGES[task][:1]), slices_metric=JUDGES[task][0])


@pytest.mark.parametrize("task", TASKS)
def test_the_group_that_is_called_weakest_is_the_weakest(task):
    page, (key, name, better) = diagnosed(task), JUDGES[task]
    said = page.text.numbers("is # in that group of # rows, against # for the others")
    assert "where region is east" in page.all(Sentence)[0].text
    assert said == [value(task, name, among=EAST), EAST.sum(), value(task, name, among=~EAST)]
    groups = {group: value(task, name, among=np.equal(REGION, group)) for group in set(REGION)}
    chart = page.chart(f"{name} by region")
    drawn = {str(chart.tick("y", dot["y"])): dot[f"{name} ({better} is better)"] for dot in chart.marks()}
    assert drawn == pytest.approx(groups, abs=1e-3)
    assert page.table("Each group")["east clearly weak"][name] == groups["east"]
    saved = page.download("groups.csv").set_index("group").loc[list(groups)]
    assert dict(saved[key]) == pytest.approx(groups)
    assert all(saved[f"{key}_low"] < saved[f"{key}_high"])


@pytest.mark.parametrize(("score", "lean"), [(0.8, "run too high"), (0.3, "run too low")])
def test_probabilities_are_said_to_lean_the_way_that_they_do(score, lean):
    page = Page("diagnose", loaded("binary", {"y_true": [0, 1] * 100, "y_score": [score] * 200}))
    assert page.text.numbers(f"{lean}: where it says #, it happens # of the time") == [score, 0.5]
    (dot,) = page.chart("Calibration").marks()
    assert dot == pytest.approx({"Predicted probability": score, "Share positive": 0.5})
    (row,) = page.table("Each bin").values()
    assert [row["Mean score"], row["Share positive"]] == [score, 0.5]


@pytest.mark.parametrize(("top", "lean"), [(0.9, "are too confident"), (0.4, "are too modest")])
def test_confidence_is_said_to_lean_the_way_that_it_does(top, lean):
    scores = {"p_a": [top] * 200, "p_b": [(1 - top) / 2] * 200, "p_c": [(1 - top) / 2] * 200}
    page = Page("diagnose", loaded("multiclass", {"y_true": list("aaabc" * 40), **scores}))
    assert page.text.numbers(f"{lean}: where it says #, it is right # of the time") == [top, 0.6]
    (dot,) = page.chart("Calibration of the top class").marks()
    assert dot == pytest.approx({"Confidence in the top class": top, "Share right": 0.6})


def test_false_alarms_are_listed_with_the_most_confident_first():
    page, (ill, flagged) = diagnosed("binary"), answers("binary")
    alarms = rows_of("binary").sharp[flagged & ~ill]
    assert page.table("Outcome")["Missed"]["Rows"] == (ill & ~flagged).sum()
    assert list(page.listed("False alarms: truly “well”").score) == sorted(alarms, reverse=True)
    assert set(page.download("false-alarms-rows.csv").row) == set(alarms.index)


@pytest.mark.parametrize(
    ("task", "verb", "true", "given"),
    [("multiclass", "predicted", "fox", "dog"), ("clustering", "in cluster", "dog", "p")],
)
def test_the_rows_below_a_cells_title_are_that_cells(task, verb, true, given):
    page, (truth, answer) = diagnosed(task).after("Cell to list", f'["{true}", "{given}"]'), answers(task)
    title, rows = f"Truly “{true}”, {verb} “{given}”", truth.index[(truth == true) & (answer == given)]
    assert sorted(page.listed(title).index) == list(rows)
    assert page.table("The commonest mistakes")[title]["Rows"] == len(rows)


def test_missed_labels_are_told_from_those_wrongly_given():
    listed, (truth, given) = diagnosed("multilabel").listed("most wrong labels first"), answers("multilabel")
    for column, marked in (("missed", truth & ~given), ("wrongly given", given & ~truth)):
        assert set(listed.index[listed[column].str.contains("art")]) == set(marked.index[marked.art])


def test_the_largest_error_and_the_worst_text_come_first():
    truth, given = answers("regression")
    errors = diagnosed("regression").listed("the largest error first")["predicted − true"]
    assert list(errors[:5]) == pytest.approx(sorted(given - truth, key=abs, reverse=True)[:5])
    overlaps = diagnosed("text").listed("the worst first")["ROUGE-L"]
    assert list(overlaps) == pytest.approx(sorted(rouge("rougeL", *answers("text")).fmeasure), abs=1e-3)


def test_rare_probabilities_that_are_too_flat_get_the_same_verdict_everywhere():
    path = shared("jobs/rare-miscalibrated.csv")
    said = "The probabilities are too flat: where it says 1.6%, it happens 3.5% of the time."
    page = Page("diagnose", load(read_path(path)))
    assert all(said in text for text in (page.text, Page("report", page.data).text, run("score", path)[1]))
    lowest, *_ = dots = page.chart("Calibration").marks()
    assert len(dots) == 10
    assert list(lowest.values()) == pytest.approx([0.0054, 0.0008], abs=5e-5)


def test_few_rows_are_not_told_that_their_probabilities_hold():
    page = Page("diagnose", loaded("binary", {"y_true": [0, 1] * 20, "y_score": [0.5] * 40}))
    assert "too few rows to tell whether the probabilities can be trusted" in page.text


def test_one_range_that_is_far_off_is_not_averaged_away():
    columns = {"y_true": [0, 1, 0, 1], "y_score": [0.3, 0.3, 0.9, 0.9], "n": [70_000, 30_000, 2000, 2000]}
    found = verdict_of(forecast_of(evaluate(made.loaded(columns, count="n"), Settings())))
    assert "far off in one range: where it says 90%, it happens 50% of the time" in found.text


def test_a_rare_label_that_is_far_off_is_worse_than_a_common_one_that_is_right():
    random = np.random.default_rng(0)
    common, rare = random.uniform(0.1, 0.9, 4000), random.uniform(0.002, 0.008, 4000)
    has = random.random((4000, 2)) < np.column_stack([common, 3 * rare])
    columns = {"labels": ["|".join(np.array(["a", "b"])[row]) for row in has], "p_a": common, "p_b": rare}
    found = verdict_of(forecast_of(evaluate(made.loaded(columns, task="multilabel"), Settings())))
    assert "The probabilities of “b” run too low" in found.text
