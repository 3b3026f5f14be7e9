"""Each file in ../shared/defaults shows its correct result with an undo button, or asks first."""

import pytest
from playwright.sync_api import expect

from tests.shared import shared


def file(name):
    return shared(f"defaults/{name}.csv")


def shown(value):
    return pytest.approx(value, abs=6e-4)


def test_default_is_one_line_whose_button_undoes_it(visitor):
    visitor.open()
    for name, key, correct, button, undone in (
        ("train-and-test", "roc_auc", 0.7158, "Score all rows", 0.9739),
        ("validation-and-test", "roc_auc", 0.5772, "Score all rows", 0.7782),
        ("counts", "accuracy", 0.9960, "Count each row once", 0.5),
        ("repeated-rows", "accuracy", 0.7000, "Keep them", 0.5385),
        ("forecast-quantiles", "mae", 5.92, "Score all rows", 9.51),
    ):
        visitor.upload(file(name))
        assert visitor.page.locator(".be-default").count() == 1
        assert visitor.metric(key) == pytest.approx(correct, rel=1e-3)
        assert visitor.click(button).metric(key) == pytest.approx(undone, rel=1e-3)
        assert visitor.click("Undo:").metric(key) == pytest.approx(correct, rel=1e-3)


def test_question_shows_its_choices_and_no_metric(visitor):
    page = visitor.open().page
    for name, answer, key, value in (
        ("blank-answers", "Count them as errors", "accuracy", 0.5700),
        ("unnamed-positive", "'approved' is positive", "roc_auc", 0.9760),
        ("anomaly-minus-one", "It means '1'", "accuracy", 0.9000),
        ("confidence-only", "It is a score", "roc_auc", 0.484),
    ):
        visitor.send(file(name))
        expect(page.locator(".be-warning").first).to_contain_text(f"A question about {name}.csv")
        assert visitor.settle().page.locator("[data-metric]").count() == 0
        page.get_by_role("button", name=answer).click()
        expect(page.locator(".be-name")).to_have_text(f"{name}.csv")
        assert visitor.settle().metric(key) == shown(value)


def test_datasets_are_shown_one_at_a_time_unless_pooled(visitor):
    def picking(choice):
        visitor.page.get_by_role("button", name=choice, exact=True).first.click()
        return visitor.settle().metric("roc_auc")

    assert visitor.open().upload(file("two-datasets")).metric("roc_auc") == shown(0.3666)
    assert [picking(choice) for choice in ("B", "all", "A")] == [shown(0.5219), shown(0.8800), shown(0.3666)]


def test_folds_clusters_weights_and_coverage_are_shown_with_the_result(visitor):
    page = visitor.open().upload(file("folds-with-offsets")).page
    expect(page.locator('[data-late="roc_auc"]')).to_contain_text("folds: 0.912 ± 0.046")
    assert visitor.metric("roc_auc") == shown(0.7134) and "scale or offset" in visitor.text()
    visitor.upload(file("ten-samples-a-question"))
    expect(page.locator('[data-late="accuracy"]')).to_contain_text("0.416 to 0.715")
    visitor.click("Treat rows as independent")
    expect(page.locator('[data-late="accuracy"]')).to_contain_text("0.524 to 0.620")
    visitor.upload(file("sample-weight")).unfold("Choose the metrics").choose("Metrics", "Calibration error")
    assert visitor.metric("ece") == shown(0.1675)
    assert "402 of 500 rows" in visitor.upload(file("missing-scores")).text()
    visitor.send([file("all-truth"), file("half-predictions")])
    expect(page.locator(".be-name").locator("..")).to_contain_text("150 of 300 rows")


def test_labels_and_scores_are_two_models_and_percentages_start_at_50(visitor):
    assert visitor.open().upload(file("labels-fit-no-threshold")).metric("accuracy") == shown(0.6925)
    assert visitor.click("y_pred").metric("accuracy") == shown(0.7950)
    for name, recall in (("percent", 0.8854), ("percent-drifted", 0)):
        assert (visitor.upload(file(name)).value(), visitor.metric("recall")) == (50, shown(recall))
