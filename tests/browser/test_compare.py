import pandas as pd
from playwright.sync_api import expect
from sklearn.metrics import average_precision_score

from dashboard.intake.samples import SAMPLES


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
        "document.querySelector('.be-plot').data?.filter((t) => t.meta == 'band').length == 3"
    )

    visitor.settle().page.get_by_role("button", name="BEP", exact=True).click()
    break_even = frame.boosting.nlargest(churned.sum()).min()
    expect(page.get_by_role("row", name="boosting").first).to_contain_text(str(break_even))
    assert visitor.settle().go("Explore").value() == break_even
