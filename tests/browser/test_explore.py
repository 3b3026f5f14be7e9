"""The core workflow: upload a file, drag the threshold, and see the exact numbers update."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn import metrics as sk

from tests.browser.driver import PHONE, ROOT
from tests.shared import shared

KEYS = ("tp", "fn", "fp", "tn")
TRACE = """(meta) => [...document.querySelectorAll('.be-plot')]
    .flatMap((plot) => plot.data).filter((trace) => trace.meta === meta)"""
FILES = [
    ("wild/sklearn-plain.csv", "y_true", 1, "y_prob"),
    ("wild/mljar-binary.csv", "target", 1, "prediction"),
    ("reference/two_class_example.csv", "truth", "Class1", "Class1"),
]


def columns(path, truth, positive, score):
    frame = pd.read_csv(path)
    return (frame[truth] == positive).to_numpy(), frame[score].to_numpy()


def churn():
    return columns(ROOT / "sample_data/churn.csv", "actual", "churn", "boosting")


def assert_exact(visitor, truth, scores):
    """Check the page and the plots against scikit-learn at the displayed threshold."""
    flagged = scores >= visitor.value()
    tn, fp, fn, tp = sk.confusion_matrix(truth, flagged, labels=[False, True]).ravel()
    assert [visitor.metric(key) for key in KEYS] == [tp, fn, fp, tn]
    cell_texts = visitor.page.locator(".be-square").first.locator(".textpoint").all_text_contents()
    assert cell_texts[4:8] == [f"{count:,}" for count in (tp, fn, fp, tn)]
    assert visitor.metric("recall") == pytest.approx(sk.recall_score(truth, flagged), abs=5.1e-4)
    assert visitor.metric("f1") == pytest.approx(sk.f1_score(truth, flagged), abs=5.1e-4)
    roc, pr = visitor.page.evaluate(TRACE, "handle")[:2]
    assert roc["x"] + roc["y"] == pytest.approx([fp / (fp + tn), tp / (tp + fn)], abs=1e-5)
    if tp + fp:
        assert pr["x"] + pr["y"] == pytest.approx([tp / (tp + fn), tp / (tp + fp)], abs=1e-5)


@pytest.mark.parametrize(("file", "truth", "positive", "score"), FILES)
def test_metrics_and_plots_update_during_a_drag(visitor, file, truth, positive, score):
    visitor.open().upload(shared(file))
    if (
        positive == "Class1"
        and "Class1" not in visitor.page.get_by_role("button", name="Positive class:").inner_text()
    ):
        visitor.page.get_by_role("button", name="Positive class:").click()
        visitor.settle()
    truth, scores = columns(shared(file), truth, positive, score)
    page, thresholds = visitor.page, []
    page.evaluate("document.querySelectorAll('.be-plot .main-svg').forEach((svg) => (svg.dataset.old = 1))")
    for position in visitor.drag([0.5, 0.35, 0.2, 0.05, 0.62, 0.8]):
        assert_exact(visitor, truth, scores)
        assert visitor.value() == pytest.approx(position, abs=0.02)
        thresholds.append(visitor.value())

    visitor.settle()
    assert visitor.value() == thresholds[-1]
    assert_exact(visitor, truth, scores)
    assert page.locator(".be-plot .main-svg:not([data-old])").count() == 0, "the release rebuilt a plot"
    assert visitor.metric("roc_auc") == pytest.approx(sk.roc_auc_score(truth, scores), abs=5.1e-4)

    visitor.go("Data").go("Explore")
    expect(page.locator(".be-name")).to_have_text(shared(file).name)
    assert visitor.value() == thresholds[-1]
    assert_exact(visitor, truth, scores)


def test_keys_typing_presets_and_curve_clicks_move_the_threshold(visitor):
    page, (truth, scores) = visitor.open().page, churn()
    assert page.locator(".be-square").last.bounding_box()["y"] + 300 < 768, "the curves are below the fold"

    visitor.slider().press("ArrowRight")
    assert 0.5 < visitor.value() < 0.505
    visitor.slider().press("PageDown")
    assert visitor.value() == pytest.approx(0.45, abs=0.005)
    assert_exact(visitor, truth, scores)

    box = page.get_by_label("Threshold value")
    box.fill("")
    box.press_sequentially("0.123456789")
    box.press("Enter")
    expect(visitor.slider()).to_have_attribute("aria-valuetext", "0.123456789")
    assert_exact(visitor.settle(), truth, scores)

    page.get_by_role("button", name="Best F1").click()
    precision, recall, _ = sk.precision_recall_curve(truth, scores)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))
    assert sk.f1_score(truth, scores >= visitor.value()) == pytest.approx(best)

    page.get_by_role("button", name="Youden's J").click()
    fpr, tpr, thresholds = sk.roc_curve(truth, scores)
    assert visitor.value() == thresholds[np.argmax(tpr - fpr)]

    page.get_by_role("button", name="BEP", exact=True).click()
    assert visitor.value() == np.sort(scores)[-truth.sum()]
    top_precision = truth[np.argsort(-scores)[: truth.sum()]].mean()
    assert page.evaluate(TRACE, "bep")[1]["y"][0] == pytest.approx(top_precision, abs=2e-3)

    roc = page.get_by_role("img", name="ROC curve").locator(".nsewdrag").bounding_box()
    page.mouse.click(roc["x"] + roc["width"] / 2, roc["y"] + roc["height"] * 0.1)
    assert visitor.settle().metric("fp") / (~truth).sum() == pytest.approx(0.5, abs=0.05)
    assert_exact(visitor, truth, scores)


def test_a_finger_drags_the_handle_on_a_phone(new_visitor):
    visitor = new_visitor(viewport=PHONE, has_touch=True, is_mobile=True).open()
    box, touch = visitor.slider().bounding_box(), visitor.context.new_cdp_session(visitor.page)
    for kind, position in [("touchStart", 0.5), ("touchMove", 0.4), ("touchMove", 0.25)]:
        point = {"x": box["x"] + position * box["width"], "y": box["y"] + box["height"] / 2}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    visitor.page.wait_for_function("document.querySelector('.be-rail input').valueAsNumber < 0.27")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert_exact(visitor.settle(), *churn())
    assert f"threshold={visitor.value()}" in visitor.page.url
    assert visitor.page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth <= main.clientWidth")


def test_each_model_keeps_its_threshold_and_a_link_restores_the_view(visitor, new_visitor):
    page = visitor.open().page
    list(visitor.drag([0.3]))
    moved = visitor.settle().value()
    page.get_by_role("button", name="logistic").click()
    expect(visitor.slider()).to_have_attribute("aria-valuetext", "0.5")
    page.get_by_role("button", name="boosting").click()
    expect(visitor.slider()).to_have_attribute("aria-valuetext", str(moved))
    visitor.unfold("Choose the metrics").choose("Metrics", "Matthews correlation")

    other = new_visitor().open(page.url.removeprefix(visitor.address + "/"))
    truth, scores = churn()
    assert other.value() == moved
    assert other.metric("mcc") == pytest.approx(sk.matthews_corrcoef(truth, scores >= moved), abs=5.1e-4)


def test_reversed_scores_are_shown_as_they_are_until_they_are_flipped(visitor):
    visitor.open().upload("reversed.csv", b"truth,score\n1,0.1\n1,0.6\n0,0.4\n0,0.9\n")
    assert visitor.metric("roc_auc") == 0.25
    visitor.page.get_by_role("button", name="Flip the scores").click()
    expect(visitor.page.locator('[data-metric="roc_auc"]')).to_have_text("0.750")


def test_plots_follow_the_dark_theme(visitor):
    def curve_colour():
        return visitor.page.evaluate(TRACE, "handle")[0]["marker"]["color"]

    assert visitor.open() and curve_colour() == "rgba(255,255,255,1)"
    visitor.page.emulate_media(color_scheme="dark")
    assert visitor.settle() and curve_colour() == "rgba(17,21,28,1)"


def test_a_drag_leaves_every_plot_as_plotly_would_draw_it(visitor):
    views = {
        "": "Threshold",
        "present": "Threshold",
        "?sample=topics": "Threshold",
        "?sample=diabetes": "Tolerance",
    }
    for path, label in views.items():
        visitor.open(path)
        for positions in ([0.5, 1], [1, 0.6, 0.15]):
            list(visitor.drag(positions, label))
            visitor.settle().assert_plots_as_plotly_draws_them()


def test_returning_to_the_page_reuses_and_updates_its_plots(visitor):
    page = visitor.open().page
    page.evaluate("document.querySelectorAll('.be-plot .main-svg').forEach((svg) => (svg.dataset.old = 1))")
    visitor.go("Decide").enter("Threshold value", "0.3").go("Explore")
    assert visitor.value() == 0.3 and page.locator(".be-plot .main-svg:not([data-old])").count() == 0
    assert_exact(visitor, *churn())
    visitor.assert_plots_as_plotly_draws_them()


def test_the_introduction_and_the_metrics_are_above_the_fold(visitor):
    page = visitor.open().page
    for text in (
        "evaluates a model from its predictions",
        "This is a sample",
        "Break-even point (BEP)",
        "never leaves",
    ):
        expect(page.get_by_text(text).first).to_be_in_viewport(ratio=1)
    expect(page.locator(".be-tiles")).to_be_in_viewport(ratio=1)
    assert "This is a sample" not in visitor.upload("mine.csv", b"y,score\n1,0.9\n0,0.2\n").text()
