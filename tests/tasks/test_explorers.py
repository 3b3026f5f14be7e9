"""The multiclass, multilabel, regression and clustering views, as blocks."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.display.blocks import Download, Rows
from dashboard.display.charts import heatmap
from dashboard.errors import InputError
from dashboard.settings import Settings
from dashboard.tasks.clustering import evaluation as clustering
from dashboard.tasks.multiclass import evaluation as multiclass
from dashboard.tasks.regression import evaluation as regression
from tests.task_files import (
    FRESH,
    Explored,
    loaded,
    noisy_groups,
    noisy_numbers,
    pair,
    sample,
    scored_classes,
    scored_labels,
)

pytestmark = pytest.mark.filterwarnings("error")

HOSTILE = ["<img src=x onerror=alert(1)>", "%{x}<s>", "a very long name " * 12 + "end"]
RELATIVE = FRESH.set(regression.TOLERANCE_KIND, "relative")
MAKERS = {
    "multiclass": lambda rows, **more: scored_classes(rows, [*"abcd"], **more),
    "multilabel": lambda rows, **more: scored_labels(rows, ["art", "law", "sea"], **more),
    "regression": noisy_numbers,
    "clustering": lambda rows, **more: noisy_groups("clustering", rows, 5, **more),
}
ODD = {
    "one class": (lambda: pair("multiclass", [*"aaa"], [*"aaa"]), "Right on every one of 3 rows"),
    "labels only": (lambda: pair("multiclass", [*"abcc"], [*"abca"]), "with no scores"),
    "label lists": (lambda: pair("multilabel", ["a|b", "", "c"], ["a", "", "c|b"]), "with no scores"),
    "nothing given": (lambda: pair("multilabel", ["a|b", "b", "c"], ["", "", ""]), "Gives no label"),
    "one number": (lambda: pair("regression", [2.5], [3.5]), "Misses by 1.000 on average."),
    "exact": (lambda: pair("regression", [1.5, 2.5, 4], [1.5, 2.5, 4]), "Every prediction is exact"),
    "all zero": (lambda: pair("regression", [0, 0, 0], [0.5, 1, -2]), "which is all of them"),
    "huge": (lambda: pair("regression", [1e200, -1e200, 3e200], [2e200, 1e200, 3e200]), "Misses by 1e+200"),
    "tiny": (lambda: pair("regression", [1e-12, 3e-12, 9e-12], [2e-12, 3e-12, 7e-12]), "Misses by 1e-12"),
    "one row": (lambda: pair("clustering", ["a"], [0]), "nothing to match"),
    "singletons": (lambda: pair("clustering", [*"abcd"], [3, 2, 1, 0]), "the formula gives 0/0"),
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_file_is_explained(name):
    make, words = ODD[name]
    for settings in (FRESH, RELATIVE):
        page = Explored(make(), settings)
        assert words in page.text
        assert not re.search(r"\b(nan|inf)\b", page.text)


@pytest.mark.parametrize("task", MAKERS)
def test_what_is_sent_does_not_grow_with_the_rows(task):
    small, large = (len(Explored(MAKERS[task](rows)).sent) for rows in (5_000, 50_000))
    assert large < min(1.3 * small, 400_000)


@pytest.mark.parametrize("task", MAKERS)
def test_counted_rows_show_the_same_metrics_as_rows_written_out(task):
    counts = np.arange(60) % 4 + 1
    written = MAKERS[task](60).take(np.repeat(np.arange(60), counts))
    pages = Explored(MAKERS[task](60, count=counts)), Explored(written)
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
    figures = str([each.data["charts"] for each in page.mounts])
    assert not re.search("<img|<s>", page.html + figures)
    assert "%{x}&lt;" not in figures


def test_a_thousand_classes_show_the_commonest_confusions_and_lose_no_row():
    predictions = noisy_groups("multiclass", 20_000, 1000)
    page, table = Explored(predictions), multiclass.table_of(predictions, predictions.models[0])
    excerpt = heatmap.confusion_excerpt(table)
    full = sk.confusion_matrix(predictions.truth, predictions.models[0].predicted)
    assert np.array_equal(excerpt.cells[:-1, :-1], full[np.ix_(excerpt.rows, excerpt.columns)])
    assert (excerpt.cells.sum(), excerpt.row_names[-1]) == (20_000, "985 others")
    assert excerpt.cells[0, 1] == (full - np.diag(full.diagonal())).max()
    assert [len(block.frame) for block in page.blocks if isinstance(block, Rows)] == [1000]
    assert len(page.sent) < 150_000


def test_only_some_of_many_classes_have_curves_and_an_opened_one_joins_them():
    predictions = scored_classes(600, [f"c{i}" for i in range(150)])
    smallest = predictions.classes[np.bincount(predictions.truth).argmin()]
    page = Explored(predictions, Settings(label=smallest))
    names = [trace["name"] for trace in page.charts["ROC curves"].data if "name" in trace]
    assert (len(names), names[-2:]) == (14, [smallest, "Micro average"])


def test_a_hundred_thousand_clusters_need_no_dense_table():
    predictions = noisy_groups("clustering", 300_000, 110_000)
    page = Explored(predictions)
    expected = sk.adjusted_rand_score(predictions.truth, predictions.models[0].predicted)
    assert page.metric("ari") == pytest.approx(expected, abs=5e-4)
    assert len(page.sent) < 150_000


def test_singletons_of_noise_are_drawn_as_one_sum():
    predictions = pair("clustering", [*"aaabbb"], [0, 0, -1, 1, -1, -1])
    chart = Explored(predictions).press("singletons").charts["Contingency table"]
    assert chart.layout["xaxis"]["ticktext"][0::2] == ["0", "3 others"]
    assert chart.data[0]["text"] == [["2", "", "1"], ["", "1", "2"]]


def test_a_matrix_too_large_to_draw_can_be_downloaded():
    predictions = noisy_groups("multiclass", 500, 40)
    (download,) = (block for block in Explored(predictions).blocks if isinstance(block, Download))
    cells = np.loadtxt(download.make().decode().splitlines()[1:], delimiter=",", dtype=int)
    full = sk.confusion_matrix(predictions.truth, predictions.models[0].predicted)
    assert cells.tolist() == [[*at, full[*at]] for at in np.argwhere(full).tolist()]


@pytest.mark.parametrize(
    ("task", "title"), [("multiclass", "Confusion matrix"), ("clustering", "Contingency table")]
)
def test_a_click_on_a_cell_lists_its_rows(task, title):
    predictions = pair(task, [*"aaabbc"], [*"aabbbc"], note=[*"uvwxyz"])
    clicked = Explored(predictions).charts[title].on_click(FRESH, [1, 0])
    (rows,) = (block for block in Explored(predictions, clicked).blocks if isinstance(block, Rows))
    assert rows.frame["note"].tolist() == ["w"]


def test_a_click_is_traced_to_its_class_and_cluster():
    predictions = pair("clustering", [*"aabbb"], [7, 7, 3, 3, 7])
    model = predictions.models[0]
    table = clustering.table_of(predictions, model)
    click = heatmap.contingency_chart(table, model.clusters, on_click=lambda _, codes: codes).on_click
    true, cluster = click(FRESH, [0.3, 0.8])
    assert (predictions.classes[true], model.clusters[cluster]) == ("b", "7")
    assert click(FRESH, [2.2, 0]) is FRESH


@pytest.mark.parametrize(("choice", "way"), [("row %", "true"), ("column %", "pred"), ("all %", "all")])
def test_the_normalised_matrix_agrees_with_scikit_learn(choice, way):
    predictions = noisy_groups("multiclass", 200, 3)
    texts = Explored(predictions).press(choice).charts["Confusion matrix"].data[0]["text"]
    expected = sk.confusion_matrix(predictions.truth, predictions.models[0].predicted, normalize=way)
    assert texts == [[f"{100 * share:.1f}%" for share in row] for row in expected]


def test_ari_is_worked_out_for_the_known_table():
    truth, found = np.divmod(np.repeat(np.arange(9), [1, 1, 0, 1, 2, 1, 0, 0, 4]), 3)
    page = Explored(pair("clustering", truth, found))
    sums = [page.metric(f"pairs_{key}") for key in ("both", "true", "predicted", "total")]
    assert (sums, page.metric("ari")) == ([7, 13, 14, 45], 0.313)
    assert "Σ C(cell, 2) = 6 + 1" in page.text
    assert "(7 − 4.04) / (13.5 − 4.04)" in page.text
    (apart, joined), (split, together) = sk.pair_confusion_matrix(truth, found) // 2
    assert f"Same class {together} {split} Different classes {joined} {apart}" in page.text


def test_each_labels_best_f1_is_offered_with_its_gain_and_can_be_taken_back():
    page = Explored(sample("topics"))
    truth, scores = page.predictions.truth, page.predictions.models[0].scores
    curves = (sk.precision_recall_curve(*columns) for columns in zip(truth.T, scores.T, strict=True))
    best = np.mean([np.max(2 * p * r / np.maximum(p + r, 1e-9)) for p, r, _ in curves])
    shared = sk.f1_score(truth, scores >= 0.5, average="macro")
    assert f"Each at its best F1 {best:.3f} ({best - shared:+.3f})" in page.text
    tuned = page.press("each at its best F1")
    assert (tuned.metric("f1_macro"), tuned.panels) == (round(best, 3), {})
    assert tuned.press("one for all labels").metric("f1_macro") == round(shared, 3)


def test_a_label_set_by_hand_stays_put_while_the_slider_moves_the_others():
    page = Explored(sample("topics")).press("Open").release("threshold", 0.2).release("labels", 0.654321)
    truth, scores = page.predictions.truth, page.predictions.models[0].scores
    assert page.metric("accuracy") == round(sk.accuracy_score(truth, scores >= [0.2, *[0.654321] * 5]), 3)
    assert page.press("Set by hand").metric("accuracy") == round(
        sk.accuracy_score(truth, scores >= 0.654321), 3
    )


def test_the_files_own_labels_come_first_and_can_be_returned_to():
    predictions = scored_labels(200, ["art", "law", "sea"], cuts=[0.2, 0.5, 0.8])
    page = Explored(predictions)
    filed = round(sk.f1_score(predictions.truth, predictions.models[0].predicted, average="micro"), 3)
    shared = page.press("one for all labels")
    assert page.metric("f1_micro") == shared.press("as in the file").metric("f1_micro") == filed
    assert shared.metric("f1_micro") != filed


@pytest.mark.parametrize(
    ("key", "panel"), [("digits", "abstention"), ("topics", "labels"), ("diabetes", "tolerance")]
)
def test_a_release_rebuilds_nothing_in_its_panel(key, panel):
    page = Explored(sample(key))
    digests = [
        [each.data["digest"] for each in p.mounts if each.sheet.panel]
        for p in (page, page.release(panel, 0.77))
    ]
    assert digests[0] == digests[1] != []


def test_scores_that_are_not_probabilities_still_rank_and_abstain():
    scores = {"logit_a": [3, -1, 0, np.inf], "logit_b": [1, 2, 1, 0], "logit_c": [-2, 0, 0.5, -np.inf]}
    page = Explored(loaded("multiclass", {"y_true": [*"abca"], **scores})).release("abstention", 1.5)
    assert (page.metric("coverage"), page.metric("answered_accuracy")) == (0.75, 1)
    assert "Log loss and the Brier score are undefined" in page.text


def test_the_corner_view_keeps_every_break_even_point_in_sight():
    chart = Explored(sample("digits")).press("corner").charts["Precision-recall curves"]
    lowest = min(trace["y"][0] for trace in chart.data if trace.get("meta") == "bep")
    assert 0.5 < chart.layout["yaxis"]["range"][0] < lowest


def test_a_large_file_is_drawn_as_a_density_and_says_what_is_off_the_chart():
    truth = np.linspace(1, 2, 3000)
    chart = Explored(pair("regression", truth, np.append(truth[1:], 1e9))).charts["Predicted against true"]
    assert [trace["type"] for trace in chart.data] == ["scatter", "heatmap", "scatter"]
    assert chart.layout["yaxis"]["range"][1] < 5
    assert "Off the chart: 1 row." in chart.caption


def test_large_values_that_differ_little_keep_their_digits():
    page = Explored(pair("regression", 1e9 + np.array([0.1, 0.2, 0.4]), 1e9 + np.array([0.2, 0.2, 0.3])))
    figure = page.mounts[0].data["charts"][1]
    assert figure["data"][1]["x"] == pytest.approx([0.1, 0.2, 0.4], abs=1e-6)
    assert figure["layout"]["xaxis"]["title"]["text"] == "True value minus 1,000,000,000"


def test_a_relative_band_pinches_at_zero():
    page = Explored(pair("regression", [-10, 5, 10], [-9, 4, 12]), RELATIVE)
    frame = page.panels["tolerance"].stops.frame(20)
    x, y = np.array(frame["band_x"]), np.array(frame["band_y"])
    assert 0 in x
    assert np.abs(y - x) == pytest.approx(np.abs(x) / 5)
    assert frame["within"] == "1.000"


def test_a_negative_tolerance_is_refused():
    with pytest.raises(InputError, match="cannot be negative"):
        Explored(sample("diabetes")).release("tolerance", -1)


@pytest.mark.parametrize("key", ["digits", "topics", "diabetes", "wine"])
def test_a_page_stands_with_no_metric_chosen(key):
    page = Explored(sample(key), replace(FRESH, metrics=()))
    assert 'class="be-lead"' in page.html
    assert "be-tip" not in page.html
