"""What is typed counts, a refusal stands beside its box, and a download has the last edit."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.driver import saved
from tests.shared import shared

pytestmark = pytest.mark.slow

COSTS = ["Cost of a false alarm", "Cost of a miss", "Gain from a catch", "Gain from a cleared row"]


def refusal_beside(visitor, label):
    """Its words, once it is seen to stand just under the box."""
    said = visitor.page.locator(".be-error")
    expect(said).to_be_in_viewport()
    box, under = visitor.box(label).bounding_box(), said.bounding_box()
    assert 0 < under["y"] - box["y"] < 80 and abs(under["x"] - box["x"]) < 20
    return said.inner_text()


def test_tab_goes_from_box_to_box_and_f1_shows_a_hint(visitor):
    page = visitor.open("decide").page
    visitor.box(COSTS[0]).select_text()
    for text in ("10", "1,500", "5", "1"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    assert [visitor.settle().reload().box(label).input_value() for label in COSTS] == [
        "10",
        "1,500",
        "5",
        "1",
    ]
    visitor.box(COSTS[1]).press("F1")
    expect(page.get_by_text("For each positive row that is not flagged")).to_be_visible()


@pytest.mark.parametrize("path", ["", "data", "diagnose", "compare", "present"])
def test_tab_stops_on_no_help_button(visitor, path):
    page = visitor.open(path).page
    for _ in range(40):
        page.keyboard.press("Tab")
        assert not page.evaluate("document.activeElement.ariaLabel ?? ''").startswith("Help for")


def test_a_refusal_stands_beside_what_was_typed_until_that_is_mended(visitor):
    visitor.open("decide").enter("Cost of a miss", "1,5")
    assert "write 1.5" in refusal_beside(visitor, "Cost of a miss")
    visitor.enter("Cost of a false alarm", "2")
    expect(visitor.box("Cost of a miss")).to_have_value("1,5")
    visitor.enter("Cost of a miss", "1.5")
    expect(visitor.page.locator(".be-error")).to_have_count(0)
    visitor.enter("Threshold value", "0,4")
    expect(visitor.box("Threshold value")).to_have_value("0,4")
    assert (visitor.value(), "Write 0.4" in visitor.text()) == (0.5, True)


def test_a_refusal_goes_and_what_was_typed_counts_once_another_box_has_mended_it(visitor):
    rows = "".join(f"{n % 2},{n / 100},{n * 50}\n" for n in range(60))
    visitor.open("diagnose").upload("mine.csv", f"truth,score,amount\n{rows}".encode()).unfold("Filter")
    visitor.enter("To", "500").enter("From", "1,000")
    assert "leaves no row" in refusal_beside(visitor, "From")
    visitor.enter("To", "2,000")
    expect(visitor.page.locator(".be-error")).to_have_count(0)
    assert "· 21 rows" in visitor.text()


def downloaded(visitor, button):
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name=button).first.click()
    return download.value.path().read_text(encoding="utf-8-sig")


def test_a_download_has_the_edit_that_was_still_in_its_box(visitor):
    visitor.open("present").upload(shared("jobs/fraud.csv")).click("Score all rows")
    visitor.unfold("Your words").enter(COSTS[0], "10")
    visitor.box(COSTS[1]).fill("150")
    assert re.search(r"28,380\D{0,40}better", downloaded(visitor, "Download the report"))

    visitor.settle().unfold("Save or load settings").box("Title").fill("Last words")
    assert json.loads(downloaded(visitor, "Save settings"))["wording"]["title"] == "Last words"

    visitor.settle().box("Threshold value").fill("0.123456")
    assert "0.123456" in saved(visitor, "Save ROC curve", "For a slide: SVG").decode()


def test_a_threshold_typed_while_the_page_catches_up_still_counts(visitor):
    visitor.open("decide").box(COSTS[1]).fill("150")
    visitor.box("Threshold value").fill("0.31")
    expect(visitor.page.get_by_text("Total cost").first).to_be_visible()
    visitor.settle().page.keyboard.press("Enter")
    expect(visitor.slider()).to_have_attribute("aria-valuetext", "0.31")
