import pandas as pd
from playwright.sync_api import expect
from sklearn.metrics import average_precision_score

from dashboard.intake.samples import SAMPLES
from tests.shared import shared


def test_a_visitor_compares_three_models_and_sets_all_their_thresholds_by_one_rule(visitor):
    frame = pd.read_csv(SAMPLES["churn"].path)
    churned, page = frame.actual == "churn", visitor.open("compare?sample=churn").page
    expect(page.locator(".be-lead")).to_contain_text("too close to call on ROC AUC")
    expect(page.get_by_role("row", name="ROC AUC too close to call")).to_contain_text("Paired DeLong")

    page.get_by_role("button", name="Average precision", exact=True).click()
    best, second = (average_precision_score(churned, frame[name]) for name in ("boosting", "logistic"))
    expect(page.locator(".be-lead")).to_contain_text(f"{best:.3f} against {second:.3f} for logistic")

    visitor.settle().page.get_by_role("button", name="on", exact=True).click()
    page.wait_for_function(
        "(of) => document.querySelector(of).data?.filter((t) => t.meta == 'band').length == 3",
        arg='[aria-label="ROC curves"]',
    )

    visitor.settle().page.get_by_role("button", name="BEP", exact=True).click()
    break_even = frame.boosting.nlargest(churned.sum()).min()
    expect(page.get_by_role("row", name="boosting").first).to_contain_text(str(break_even))
    assert visitor.settle().go("Explore").value() == break_even


def test_a_file_of_runs_opens_on_one_and_compare_hands_over_the_table_of_all(visitor):
    page = visitor.open().upload(shared("jobs/runs-zh.csv")).page
    expect(page.get_by_role("button", name="digits")).to_have_attribute("aria-pressed", "true")
    expect(visitor.click("iris").page.get_by_text("105 rows").first).to_be_visible()
    visitor.go("Compare").click("Macro F1")
    expect(page.get_by_role("row", name="LR").first).to_contain_text("0.9580 ± 0.0052")
    with visitor.settle().page.expect_download() as download:
        page.get_by_role("button", name="LaTeX").click()
    assert r"LR & \textbf{0.9580 $\pm$ 0.0052}" in download.value.path().read_text(encoding="utf-8")
