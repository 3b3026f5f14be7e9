"""A conclusion's "Details" fold: compact, usable by keyboard, kept open across updates, and printed."""

import pytest
from playwright.sync_api import expect

from dashboard.display import blocks as b
from dashboard.display.live.mount import mount, script, styles
from dashboard.display.live.stops import Stops

SHOW = "(data) => Breakeven.show(document.querySelector('main'), data)"


@pytest.fixture
def page(browser):
    page = browser.new_page()
    page.set_content(f"<!doctype html><style>{styles()}</style><main></main>")
    page.add_script_tag(content=script())
    yield page
    page.context.close()


def show(page, content):
    page.evaluate(SHOW, mount(content, offline=True).data | {"stamp": "test"})


def test_the_toggle_shares_a_line_with_the_numbers_and_does_not_move_when_opened(page):
    show(page, [b.Conclusion("Well calibrated.", "ECE 0.02.", "Ten bins.")])
    numbers, toggle = page.get_by_text("ECE 0.02.").bounding_box(), page.locator("summary").bounding_box()
    assert numbers["y"] < toggle["y"] + toggle["height"] / 2 < numbers["y"] + numbers["height"]
    expect(page.get_by_text("Ten bins.")).to_be_hidden()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Ten bins.")).to_be_visible()
    assert page.locator("summary").bounding_box() == toggle


def test_only_the_open_fold_stays_open_when_the_text_changes(page):
    show(page, [b.Conclusion("A.", "", "Old first."), b.Conclusion("B.", "", "Old second.")])
    page.locator("summary").last.click()
    expect(page.get_by_text("Old second.")).to_be_visible()
    show(page, [b.Conclusion("C.", "", "New first."), b.Conclusion("D.", "", "New second.")])
    expect(page.get_by_text("New second.")).to_be_visible()
    expect(page.get_by_text("New first.")).to_be_hidden()


def test_slots_follow_the_slider_and_empty_details_hide_the_toggle(page):
    stops = Stops([0, 1], lambda value: {"headline": f"At {value:g}.", "details": "Method." if value else ""})
    show(
        page, b.Panel("test", stops, 0, [b.Conclusion(b.Slot("headline"), "", b.Slot("details")), b.Track()])
    )
    expect(page.locator("summary")).to_be_hidden()
    page.get_by_role("slider").press("End")
    expect(page.locator(".be-headline")).to_have_text("At 1.")
    page.locator("summary").click()
    expect(page.get_by_text("Method.")).to_be_visible()


def test_details_are_printed(page):
    show(page, [b.Conclusion("Well calibrated.", "ECE 0.02.", "Ten bins.")])
    assert "Ten bins." not in page.inner_text("main")
    page.emulate_media(media="print")
    assert page.inner_text("main").split() == ["Well", "calibrated.", "ECE", "0.02.", "Ten", "bins."]
