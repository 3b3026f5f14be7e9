import numpy as np
import pytest
from sklearn import metrics as sk

from dashboard.tasks.clustering.error_analysis import contingency_table
from dashboard.tasks.common.rows import SELECTED_CELL
from dashboard.tasks.registry import evaluate
from tests.task_files import FRESH, Explored, noisy_groups, pair

pytestmark = pytest.mark.filterwarnings("error")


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


def test_a_click_is_traced_to_its_class_and_cluster():
    predictions = pair("clustering", [*"aabbb"], [7, 7, 3, 3, 7])
    model = predictions.models[0]
    crosstab = contingency_table(evaluate(predictions, FRESH))
    click = crosstab.chart("count").on_click
    true, cluster = crosstab.pair_of(click(FRESH, [0.3, 0.8]).get(SELECTED_CELL))
    assert (predictions.classes[true], model.clusters[cluster]) == ("b", "7")
    assert click(FRESH, [2.2, 0]) is FRESH


def test_the_ari_calculation_is_shown_for_a_known_table():
    truth, clusters = np.divmod(np.repeat(np.arange(9), [1, 1, 0, 1, 2, 1, 0, 0, 4]), 3)
    page = Explored(pair("clustering", truth, clusters))
    sums = [page.metric(f"pairs_{key}") for key in ("both", "true", "predicted", "total")]
    assert (sums, page.metric("ari")) == ([7, 13, 14, 45], 0.313)
    assert "Σ C(cell, 2) = 6 + 1" in page.text
    assert "(7 − 4.04) / (13.5 − 4.04)" in page.text
    (apart, joined), (split, together) = sk.pair_confusion_matrix(truth, clusters) // 2
    assert f"Same class {together} {split} Different classes {joined} {apart}" in page.text
