import pandas as pd
from playwright.sync_api import expect

from dashboard.intake.samples import SAMPLES


def enter(visitor, label, text):
    box = visitor.page.get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")
    visitor.settle()


def test_the_total_follows_the_drag_and_an_adopted_rule_reaches_explore(visitor):
    rows = pd.read_csv(SAMPLES["churn"].path)
    churned, scores = rows["actual"] == "churn", rows["boosting"]

    def bill(threshold):
        return 20 * (~churned & (scores >= threshold)).sum() + 100 * (churned & (scores < threshold)).sum()

    page = visitor.open("decide?sample=churn").page
    enter(visitor, "Cost of a false alarm", "20")
    enter(visitor, "Cost of a miss", "100")
    total, seen = page.locator('[data-metric="total"]'), set()
    for _ in visitor.drag([0.5, 0.3, 0.1]):
        seen.add(visitor.value())
        assert total.text_content() == f"${bill(visitor.value()):,}"
    assert len(seen) == 3
    visitor.settle()

    row = page.get_by_role("row").filter(has_text="Lowest cost")
    row.get_by_role("button", name="Use").click()
    expect(row).to_contain_text("In use")
    chosen = visitor.settle().value()
    assert bill(chosen) == min(map(bill, scores.unique()))

    visitor.unfold("How stable is the choice?")
    expect(page.get_by_text("in 9 resamples of 10")).to_be_visible()
    assert visitor.go("Explore").value() == chosen

    visitor.unfold("Downloads")
    expect(page.get_by_test_id("stCode")).to_contain_text(f"y_score >= {chosen}")
    with page.expect_download() as download:
        page.get_by_role("button", name="Every threshold").click()
    assert pd.read_csv(download.value.path())["cost"].min() == bill(chosen)
