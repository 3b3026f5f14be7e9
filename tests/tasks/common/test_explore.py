"""Behaviour that the multiclass, multilabel, regression and clustering Explore pages share."""

import re
from dataclasses import replace

import numpy as np
import pytest

from dashboard.display.blocks import Rows
from dashboard.settings import Settings
from dashboard.tasks.regression.tolerance import TOLERANCE_KIND
from tests.task_files import (
    FRESH,
    Explored,
    noisy_groups,
    noisy_numbers,
    pair,
    sample,
    scored_classes,
    scored_labels,
)

pytestmark = pytest.mark.filterwarnings("error")

HOSTILE = ["<img src=x onerror=alert(1)>", "%{x}<s>", "a very long name " * 12 + "end"]
RELATIVE = FRESH.set(TOLERANCE_KIND, "relative")
MAKERS = {
    "multiclass": lambda rows, **extra_columns: scored_classes(rows, [*"abcd"], **extra_columns),
    "multilabel": lambda rows, **extra_columns: scored_labels(rows, ["art", "law", "sea"], **extra_columns),
    "regression": noisy_numbers,
    "clustering": lambda rows, **extra_columns: noisy_groups("clustering", rows, 5, **extra_columns),
}
EDGE_CASES = {
    "one class": (
        lambda: pair("multiclass", [*"aaa"], [*"aaa"]),
        "Accuracy is 100% on 3 rows. There are no errors.",
    ),
    "labels only": (lambda: pair("multiclass", [*"abcc"], [*"abca"]), "but no scores"),
    "label lists": (lambda: pair("multilabel", ["a|b", "", "c"], ["a", "", "c|b"]), "but no scores"),
    "no predicted labels": (
        lambda: pair("multilabel", ["a|b", "b", "c"], ["", "", ""]),
        "No labels are predicted",
    ),
    "one number": (lambda: pair("regression", [2.5], [3.5]), "Mean absolute error is 1.000."),
    "exact": (lambda: pair("regression", [1.5, 2.5, 4], [1.5, 2.5, 4]), "Every prediction is exact"),
    "all zero": (lambda: pair("regression", [0, 0, 0], [0.5, 1, -2]), "undefined for every row"),
    "huge": (
        lambda: pair("regression", [1e200, -1e200, 3e200], [2e200, 1e200, 3e200]),
        "Mean absolute error is 1e+200",
    ),
    "tiny": (
        lambda: pair("regression", [1e-12, 3e-12, 9e-12], [2e-12, 3e-12, 7e-12]),
        "Mean absolute error is 1e-12",
    ),
    "one row": (lambda: pair("clustering", ["a"], [0]), "Agreement cannot be measured"),
    "singletons": (lambda: pair("clustering", [*"abcd"], [3, 2, 1, 0]), "the formula gives 0/0"),
}


@pytest.mark.parametrize("name", EDGE_CASES)
def test_an_edge_case_is_explained(name):
    make, text = EDGE_CASES[name]
    for settings in (FRESH, RELATIVE):
        page = Explored(make(), settings)
        assert text in page.text
        assert not re.search(r"\b(nan|inf)\b", page.text)


@pytest.mark.parametrize("task", MAKERS)
def test_the_payload_does_not_grow_with_the_rows(task):
    small, large = (len(Explored(MAKERS[task](rows)).sent) for rows in (5_000, 50_000))
    assert large < min(1.3 * small, 400_000)


@pytest.mark.parametrize("task", MAKERS)
def test_a_count_column_gives_the_same_metrics_as_repeated_rows(task):
    counts = np.arange(60) % 4 + 1
    expanded = MAKERS[task](60).take(np.repeat(np.arange(60), counts))
    pages = Explored(MAKERS[task](60, count=counts)), Explored(expanded)
    shown = [re.findall(r'data-metric="(\w+)"[^>]*>([^<]*)', page.html) for page in pages]
    assert len(shown[0]) > 10
    assert shown[0] == shown[1]


@pytest.mark.parametrize("task", MAKERS)
def test_fractional_weights_change_what_is_shown(task):
    key = {"regression": "mae", "clustering": "nmi"}.get(task, "f1_macro")
    weighted = Explored(MAKERS[task](60, weight=np.linspace(0, 1, 60) ** 3))
    assert weighted.metric(key) != Explored(MAKERS[task](60)).metric(key)


@pytest.mark.parametrize(
    "make",
    [
        lambda: scored_classes(30, HOSTILE),
        lambda: replace(scored_labels(30, [*"abc"]), classes=tuple(HOSTILE)),
        lambda: pair("clustering", HOSTILE * 2, HOSTILE[::-1] * 2),
    ],
    ids=["multiclass", "multilabel", "clustering"],
)
def test_names_from_the_file_stay_text(make):
    predictions = make()
    page = Explored(predictions, Settings(label=predictions.classes[0]))
    assert "%{x}<s>" in page.text
    figures = str([mounted.data["charts"] for mounted in page.mounts])
    assert not re.search("<img|<s>", page.html + figures)
    assert "%{x}&lt;" not in figures


@pytest.mark.parametrize(
    ("task", "title"), [("multiclass", "Confusion matrix"), ("clustering", "Contingency table")]
)
def test_a_click_on_a_cell_lists_its_rows(task, title):
    predictions = pair(task, [*"aaabbc"], [*"aabbbc"], note=[*"uvwxyz"])
    clicked = Explored(predictions).charts[title].on_click(FRESH, [1, 0])
    (rows,) = (block for block in Explored(predictions, clicked).blocks if isinstance(block, Rows))
    assert rows.frame["note"].tolist() == ["w"]


@pytest.mark.parametrize(
    ("key", "panel"), [("digits", "abstention"), ("topics", "labels"), ("diabetes", "tolerance")]
)
def test_a_release_rebuilds_nothing_in_its_panel(key, panel):
    page = Explored(sample(key))
    digests = [
        [mounted.data["digest"] for mounted in shown_page.mounts if mounted.context.panel]
        for shown_page in (page, page.release(panel, 0.77))
    ]
    assert digests[0] == digests[1] != []


@pytest.mark.parametrize("key", ["digits", "topics", "diabetes", "wine"])
def test_the_page_renders_with_no_metric_selected(key):
    page = Explored(sample(key), replace(FRESH, metrics=()))
    assert 'class="be-lead"' in page.html
    assert "be-tip" not in page.html
