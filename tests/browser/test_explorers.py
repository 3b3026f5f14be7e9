"""The multiclass, multilabel, regression and clustering views in a browser."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from dashboard.intake.samples import SAMPLES
from tests.browser.driver import PHONE
from tests.shared import shared

pytestmark = pytest.mark.slow

PLACES = [0.7, 0.45, 0.25]


def shown(expected):
    """As three decimals, or four digits, show it."""
    return pytest.approx(expected, abs=5.1e-4, rel=5e-4)


def uploaded(visitor, path):
    visitor.open("?sample=wine").upload(path)
    return pd.read_csv(path, keep_default_na=False)


def trace(visitor, title, meta):
    plot = visitor.page.locator(f'.be-plot[aria-label="{title}"]')
    return plot.evaluate("(plot, meta) => plot.data.find((trace) => trace.meta === meta)", meta)


def press(visitor, name):
    visitor.page.get_by_role("button", name=name, exact=True).click()
    visitor.settle()


def test_digits_follow_a_held_drag_of_the_confidence_and_of_one_class(visitor):
    frame = uploaded(visitor, SAMPLES["digits"].path)
    truth, scores = frame["true_digit"], frame.filter(like="logistic_").to_numpy()
    guess = scores.argmax(axis=1)
    assert visitor.metric("f1_macro") == shown(sk.f1_score(truth, guess, average="macro"))
    assert "pulled down by the small classes “8”" in visitor.text()
    matrix = visitor.page.locator('.be-plot[aria-label="Confusion matrix"] .nsewdrag').bounding_box()
    visitor.page.mouse.click(matrix["x"] + 0.55 * matrix["width"], matrix["y"] + 0.95 * matrix["height"])
    assert f"{np.sum((truth == 9) & (guess == 5))} rows, the most confident first" in visitor.settle().text()
    coverages = set()
    for _ in visitor.drag(PLACES, "Confidence"):
        answered = scores.max(axis=1) >= visitor.value("Confidence")
        right = sk.accuracy_score(truth[answered], guess[answered])
        assert visitor.metric("abstained") == np.sum(~answered)
        assert visitor.metric("answered_accuracy") == shown(right)
        point = trace(visitor, "Accuracy against coverage", "handle")
        assert point["x"] + point["y"] == shown([answered.mean(), right])
        coverages.add(answered.sum())
    assert len(coverages) == len(PLACES)
    visitor.settle()
    visitor.page.locator('[aria-label="Every class"] button').nth(8).click()
    visitor.settle()
    for _ in visitor.drag([0.3, 0.1]):
        expected = sk.confusion_matrix(truth == 8, scores[:, 8] >= visitor.value()).ravel().tolist()
        assert [visitor.metric(key) for key in ("tn", "fp", "fn", "tp")] == expected


def test_topics_follow_a_held_drag_of_the_shared_threshold(visitor):
    frame = uploaded(visitor, SAMPLES["topics"].path)
    table = frame["true_topics"].str.get_dummies("|").drop(columns="", errors="ignore")
    truth, scores = table.to_numpy(), frame[[f"transformer_{name}" for name in table]].to_numpy()
    for place in visitor.drag(PLACES):
        assert visitor.value() == pytest.approx(place, abs=0.02)
        flagged = scores >= visitor.value()
        assert visitor.metric("accuracy") == shown(sk.accuracy_score(truth, flagged))
        assert visitor.metric("f1_samples") == shown(
            sk.f1_score(truth, flagged, average="samples", zero_division=1)
        )
        last = sk.multilabel_confusion_matrix(truth, flagged)[5].ravel().tolist()
        assert [visitor.metric(f"{key}_5") for key in ("tn", "fp", "fn", "tp")] == last
        rings = trace(visitor, "Precision-recall curves", "handle")
        assert rings["x"][:-1] == shown(sk.recall_score(truth, flagged, average=None).tolist())
    released = visitor.value()
    assert f"One for all labels, at {released}" in visitor.settle().text()
    press(visitor, "each at its BEP")
    cuts = [np.sort(column)[-size] for column, size in zip(scores.T, truth.sum(axis=0), strict=True)]
    assert visitor.metric("f1_macro") == shown(sk.f1_score(truth, scores >= cuts, average="macro"))


def test_diabetes_follows_a_held_drag_of_either_tolerance(visitor):
    frame = uploaded(visitor, SAMPLES["diabetes"].path)
    truth, predicted = frame["actual"], frame["ridge"]
    assert visitor.metric("r2") == shown(sk.r2_score(truth, predicted))
    misses = (predicted - truth).abs()
    for _ in visitor.drag(PLACES, "Tolerance"):
        tolerance, band = visitor.value("Tolerance"), trace(visitor, "Predicted against true", "band")
        assert visitor.metric("within") == shown(np.mean(misses.round(9) <= tolerance))
        assert band["y"][0] - band["x"][0] == shown(tolerance)
    visitor.settle()
    press(visitor, "relative")
    for _ in visitor.drag(PLACES, "Tolerance (%)"):
        within = (100 * misses / truth).round(9) <= visitor.value("Tolerance (%)")
        assert visitor.metric("within") == shown(within.mean())


def test_wine_follows_the_noise_switch(visitor):
    frame = uploaded(visitor, SAMPLES["wine"].path)
    truth, found = frame["true_cultivar"], frame["dbscan"]
    assert visitor.metric("ami") == shown(sk.adjusted_mutual_info_score(truth, frame["kmeans"]))
    press(visitor, "dbscan")
    ways = {
        "singletons": (truth, found.where(found >= 0, 100 + frame.index)),
        "left out": (truth[found >= 0], found[found >= 0]),
        "one cluster": (truth, found),
    }
    for way, sides in ways.items():
        press(visitor, way)
        assert visitor.metric("ari") == shown(sk.adjusted_rand_score(*sides))


def test_the_reference_files_give_the_published_values_with_no_setting_changed(visitor):
    frame = uploaded(visitor, shared("reference/hpc_cv.csv"))
    assert (visitor.metric("precision_macro"), visitor.metric("precision_micro")) == (0.631, 0.709)
    scores = frame[sorted(set(frame["obs"]))]
    assert visitor.metric("roc_auc_ovo") == shown(sk.roc_auc_score(frame["obs"], scores, multi_class="ovo"))
    visitor.upload(path := shared("reference/solubility_test.csv"))
    sides = pd.read_csv(path).to_numpy().T
    assert visitor.metric("rmse") == shown(sk.root_mean_squared_error(*sides))
    assert visitor.metric("mae") == shown(sk.mean_absolute_error(*sides))
    assert visitor.metric("r2") == shown(sk.r2_score(*sides))
    assert "RMSLE is undefined" in visitor.text()


def test_a_hundred_long_names_fit_a_phone(new_visitor):
    names = [f"a_rather_long_name_for_the_class_with_number_{i}" for i in range(100)]
    rows = (f"{name},{names[i * i % 100]}\n{name},{name}" for i, name in enumerate(names))
    visitor = (
        new_visitor().open("?sample=wine").upload("long.csv", "\n".join(["y_true,y_pred", *rows]).encode())
    )
    visitor.page.set_viewport_size(PHONE)
    visitor.settle()
    assert visitor.metric("accuracy") == 0.52
    assert visitor.page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth <= main.clientWidth")
