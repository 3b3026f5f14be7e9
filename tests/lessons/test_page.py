"""Test the lessons' blocks: their structure, their links, and running on the visitor's data."""

import re
from functools import cache

import numpy as np
import pytest
from pytest import approx

import metrics
from dashboard.display.blocks import DataUpload, Grid, Inline, Link, SampleOffer, Slot
from dashboard.display.live.mount import mount
from dashboard.display.live.wire import plain_data
from dashboard.intake import load
from dashboard.intake.samples import SAMPLES
from dashboard.lessons.contents import ALL_LESSONS, CONTENTS, PATHS
from dashboard.lessons.kit.class_options import ON_MY_DATA
from dashboard.lessons.kit.index import index_blocks
from dashboard.lessons.kit.page import Location, lesson_blocks, load_lesson
from dashboard.lessons.kit.steps import OpenData
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from tests.lessons.scenes import STEPS, blocks_of, experiment, panel_in
from tests.reading import read_bytes, read_path

MY_DATA = Settings().set(ON_MY_DATA, True)
DATA_STEPS = [(name, number) for name, number in STEPS if load_lesson(name).steps[number - 1].requirement]
EDGE_CASES = {
    "one score": ("y,score\n1,0.5\n0,0.5\n0,0.5\n", {}),
    "backwards": ("y,score\n1,-5\n0,3\n0,inf\n1,-inf\n0,2\n", {}),
    "one class": ("y,score\n1,0.9\n1,0.1\n", {}),
    "labels only": ("y,pred\n1,1\n0,1\n0,0\n", {}),
    "weights": ("y,score,w\n1,0.9,0.3\n0,0.8,2.5\n1,0.4,1\n0,0.1,0.2\n", {"weight": "w"}),
    "counts": ("y,score,n\n1,0.9,300\n0,0.9,25\n1,0.4,10\n0,0.4,9000\n", {"count": "n"}),
    "weighted classes": ("y,pred,w\na,a,0.5\nb,b,1.2\nc,a,1\nc,d,2\n", {"weight": "w", "task": "multiclass"}),
    "one cluster": ("y,cluster\na,1\nb,1\nb,1\n", {"task": "clustering"}),
    "two numbers": ("y,pred\n0.001,0.001\n0.002,0.002\n", {"task": "regression"}),
    "one number": ("y,pred\n1.5,2.5\n1.5,1.25\n", {"task": "regression"}),
}


@cache
def sample(key):
    return load(read_path(SAMPLES[key].path), Roles())


def open_data(predictions, name, settings=MY_DATA):
    return OpenData(evaluate(predictions, settings), name)


def data_note(blocks):
    (upload,) = (block for block in blocks if isinstance(block, DataUpload))
    return upload.note


def links(blocks):
    for block in blocks:
        if isinstance(block, Link):
            yield block
        elif isinstance(block, Grid | Inline | list):
            yield from links(getattr(block, "blocks", block))


def filled(value, frame):
    if isinstance(value, Slot):
        return frame.get(value.name, value)
    return {key: filled(part, frame) for key, part in value.items()} if isinstance(value, dict) else value


def shown(panel, key, value=None):
    formulas = panel.stops.frame(panel.value if value is None else value)["formulas"]
    return float(re.search(f'data-metric="{key}">([^<]*)', formulas)[1].replace(",", ""))


@pytest.mark.parametrize(("name", "number"), STEPS)
def test_a_step_s_panel_draws_its_scenes_and_never_calls_python(name, number):
    slider, panel = experiment(name, number), panel_in(blocks_of(name, str(number), Settings()))
    frames = [panel.stops.frame(value) for value in panel.stops.ordered]
    assert panel.on_release is None
    assert len({frame["formulas"] for frame in frames}) > 1 or panel.label == "N-gram length to highlight"
    assert not [
        frame["sentence"]
        for frame in frames
        if re.search(r"\bnan\b|None|\{", frame["sentence"] + frame["formulas"])
    ]
    last = panel.stops.ordered[-1]
    for chart, picture in zip(panel.blocks[-1].blocks, slider.scene(last).pictures, strict=False):
        drawn = plain_data([filled(trace, frames[-1]) for trace in chart.data])
        assert repr(drawn).replace("[None]", "[]") == repr(plain_data(picture.data)).replace("[None]", "[]")


def pages_visited(page, query, rel):
    """Yield the lesson and step of each page that an arrow key leads through."""
    while True:
        name = page.removeprefix("learn-")
        yield name, query.get("step", "1")
        location = Location.of(PATHS.get(query.get("path"), ALL_LESSONS), name, query)
        if not (
            link := next(
                (link for link in links(lesson_blocks(location, Settings())) if link.rel == rel), None
            )
        ):
            return
        page, query = link.page, link.query


@pytest.mark.parametrize("course", [ALL_LESSONS, *PATHS.values()], ids=lambda course: course.title)
def test_next_and_back_visit_every_step_of_a_course_in_order(course):
    expected = [
        (name, step)
        for name in course.lessons
        for step in (*(str(number) for lesson, number in STEPS if lesson == name), "practice")
    ]
    assert list(pages_visited(course.lessons[0], course.query(), "next")) == expected
    assert list(pages_visited(course.lessons[-1], course.query(step="practice"), "prev")) == expected[::-1]


def test_the_index_leads_to_every_lesson():
    assert [link.page for link in links(index_blocks(ALL_LESSONS))][:-1] == [
        f"learn-{name}" for name in CONTENTS
    ]


@pytest.mark.parametrize("step", ["0", "99", "two", "²"])
def test_a_step_that_does_not_exist_opens_the_first(step):
    assert panel_in(blocks_of("auc", step, Settings())).label == "Pairs drawn"


@pytest.mark.parametrize(("name", "number"), DATA_STEPS)
def test_a_step_says_what_it_needs_and_runs_on_the_sample_that_it_offers(name, number):
    unsuitable = blocks_of(name, str(number), MY_DATA, open_data(sample("topics"), "topics.csv"))
    needs = data_note(unsuitable)
    assert "because your data “topics.csv” is not suitable. This step needs" in needs.text
    panel = panel_in(blocks_of(name, str(number), MY_DATA, open_data(sample(needs.sample), "mine")))
    assert panel.on_release is None
    assert mount(panel).data["digest"] != mount(panel_in(unsuitable)).data["digest"]


@pytest.mark.parametrize(
    ("key", "is_sample", "expected"),
    [
        ("twenty", True, "Showing the bundled sample “name” (20 rows, model “score”), not your own data."),
        ("twenty", False, "Showing your data: “name” (20 rows, model “score”)."),
        ("wine", True, "Showing the lesson's example, because the bundled sample “name” is not suitable."),
    ],
)
def test_the_note_says_whether_the_data_is_a_sample(key, is_sample, expected):
    data = OpenData(evaluate(sample(key), MY_DATA), "name", is_sample)
    assert data_note(blocks_of("auc", "1", MY_DATA, data)).text.startswith(expected)


def test_on_my_data_the_numbers_are_those_of_all_my_rows_at_my_threshold():
    churn = sample("churn")
    model = churn.models[1]
    settings = Settings(model=model.name).with_threshold(model.name, None, 0.3123)

    def panel(name, step="1"):
        return panel_in(blocks_of(name, step, settings, open_data(churn, "churn", settings)))

    actual = [
        shown(panel("precision-recall"), "precision"),
        shown(panel("auc"), "roc_auc"),
        shown(panel("pr-curve", "3"), "partial_area", 5000),
    ]
    expected = [
        metrics.precision_score(churn.truth, model.scores >= 0.3123),
        metrics.roc_auc_score(churn.truth, model.scores),
        metrics.average_precision_score(churn.truth, model.scores),
    ]
    assert actual == approx(expected, abs=5e-4)


def test_on_my_data_the_averages_and_r2_are_unchanged_at_zero():
    digits, diabetes = sample("digits"), sample("diabetes")
    macro = metrics.f1_score(digits.truth, np.argmax(digits.models[0].scores, axis=1), average="macro")
    assert shown(
        panel_in(blocks_of("averages", "1", MY_DATA, open_data(digits, ""))), "f1_macro", 0
    ) == approx(macro, abs=5e-4)
    r2 = metrics.r2_score(diabetes.truth, diabetes.models[0].predicted)
    assert shown(panel_in(blocks_of("regression", "4", MY_DATA, open_data(diabetes, ""))), "r2", 0) == approx(
        r2, abs=5e-4
    )


def test_on_my_data_splitting_my_clusters_keeps_their_mi():
    wine = sample("wine")
    panel = panel_in(blocks_of("mutual-information", "2", MY_DATA, open_data(wine, "")))
    labels = wine.truth, wine.models[0].predicted
    assert shown(panel, "nmi") == approx(metrics.normalized_mutual_info_score(*labels), abs=5e-4)
    assert shown(panel, "mi", panel.stops.ordered[-1]) == approx(metrics.mutual_info_score(*labels), abs=5e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", EDGE_CASES)
def test_edge_case_data_gets_a_working_panel_or_a_note_on_what_is_needed(kind, tmp_path):
    text, roles = EDGE_CASES[kind]
    (tmp_path / "mine.csv").write_text(text)
    data = open_data(load(read_path(tmp_path / "mine.csv"), Roles(truth=("y",), **roles)), "mine.csv")
    for name, number in DATA_STEPS:
        blocks = blocks_of(name, str(number), MY_DATA, data)
        if isinstance(data_note(blocks), SampleOffer):
            continue
        stops = panel_in(blocks).stops
        texts = [stops.frame(value)["sentence"] + stops.frame(value)["formulas"] for value in stops.ordered]
        assert not [text for text in texts if re.search(r"\b(nan|inf)\b", text)], (name, number)


def test_the_note_discloses_the_outlier_that_a_lesson_adds_to_my_data():
    blocks = blocks_of("regression", "1", MY_DATA, open_data(sample("diabetes"), "diabetes.csv"))
    note = data_note(blocks).text
    assert "diabetes.csv" in note and "replaces the prediction" in note and "not in the data" in note
    assert (
        panel_in(blocks)
        .stops.frame(panel_in(blocks).value)["sentence"]
        .startswith("If one row in 442 has an error")
    )


def test_only_the_steps_that_move_a_threshold_say_that_they_change_nothing():
    unchanged = {
        (name, n)
        for name, n in DATA_STEPS
        if load_lesson(name).steps[n - 1].data_note == "This step uses the data unchanged."
    }
    pr_steps = {("pr-curve", n) for n in (1, 2, 3, 4)}
    assert unchanged == {("confusion-matrix", 1), ("precision-recall", 1), ("roc-curve", 1), *pr_steps}


@pytest.mark.parametrize(("number", "target"), [("1", "rare"), ("2", "common")])
def test_the_class_that_gets_errors_is_named_however_narrow_its_bar(number, target):
    rows = "y,pred\n" + "common,common\n" * 900 + "middling,middling\n" * 200 + "rare,rare\n" * 3
    data = open_data(load(read_bytes(rows.encode(), "mine.csv"), Roles()), "mine.csv")
    chart = panel_in(blocks_of("averages", number, MY_DATA, data)).blocks[-1].blocks[0]
    assert [f"errors added to <b>{target}</b>"] in [trace.get("text") for trace in chart.data]


def test_a_lesson_links_to_all_of_its_glossary_entries():
    linked = {link.query.get("metric") for link in links(blocks_of("bleu-rouge", "1", Settings()))}
    assert linked >= {"bleu", "rouge_1", "rouge_2", "rouge_l", "rouge_lsum"}
