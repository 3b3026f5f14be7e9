"""An upload and its settings survive a reload, expire as documented, and are then requested again."""

import sys
import time

import pytest
from playwright.sync_api import expect

from tests.browser.driver import free_port, running_app

ROWS = b"id,truth,score\nrow-a,1,0.9\nrow-b,1,0.6\nrow-c,0,0.7\nrow-d,0,0.2\n"
STORED = "JSON.stringify([localStorage, sessionStorage])"


def configure(visitor, name="mine.csv"):
    visitor.open().upload(name, ROWS).enter("Threshold value", "0.65")
    return visitor.go("Decide").enter("Cost per false negative", "150")


def assert_configured(visitor, name="mine.csv"):
    expect(visitor.page.locator(".be-name")).to_have_text(name)
    expect(visitor.box("Cost per false negative")).to_have_value("150")
    assert visitor.settle().value() == 0.65


def test_a_reload_a_lesson_by_its_address_and_back_and_forward_keep_everything(visitor):
    assert_configured(configure(visitor).reload())
    visitor.open("learn-roc-curve").page.go_back()
    assert_configured(visitor)
    visitor.page.go_forward()
    assert_configured(visitor.drawn().go("Decide"))
    visitor.click("Undo: cost of a false negative")
    expect(visitor.box("Cost per false negative")).to_have_value("")


def test_a_dropped_connection_keeps_everything(visitor):
    sockets, asleep = [], []

    def forward(socket):
        if asleep:
            socket.close()
        else:
            sockets.append((socket, socket.connect_to_server()))

    visitor.page.route_web_socket("**/stream", forward)
    configure(visitor)
    asleep.append(True)
    for end in sockets[0]:
        end.close()
    visitor.page.wait_for_timeout(5000)  # Long enough for the server to close its side for good.
    asleep.clear()
    expect(visitor.box("Cost per false positive")).to_be_enabled()
    while len(sockets) < 2:
        visitor.page.wait_for_timeout(200)
    visitor.settle().enter("Cost per false positive", "3")
    assert_configured(visitor)
    expect(visitor.page.get_by_role("button", name="Undo: cost of a false positive")).to_be_visible()


def test_two_tabs_have_separate_files_and_a_copied_url_exposes_neither(visitor, new_visitor):
    configure(visitor)
    second = new_visitor(beside=visitor).open().upload("other.csv", ROWS.replace(b"score", b"risk"))
    assert_configured(visitor.reload())
    expect(second.reload().page.locator(".be-name")).to_have_text("other.csv")
    assert visitor.page.url == f"{visitor.address}/decide"
    stranger = new_visitor().open("decide")
    expect(stranger.page.locator(".be-name")).to_have_text("Customer churn")


def test_a_sample_link_opens_the_sample_and_keeps_the_upload_available(visitor):
    configure(visitor).open("decide?sample=churn&threshold=0.3")
    assert visitor.value() == 0.3
    assert_configured(visitor.click("Back to mine.csv"))


def test_after_a_restart_the_file_is_requested_again_and_its_settings_are_restored(new_visitor):
    with running_app(port=(port := free_port())) as (address, _):
        visitor = configure(new_visitor(address))
    with running_app(port=port):
        for _ in ("by itself", "after a reload"):
            expect(visitor.page.locator("h1")).to_have_text(["mine.csv is no longer open"])
            assert visitor.settle().slider().count() == 0
            visitor.reload()
        assert_configured(visitor.upload("mine.csv", ROWS))


def test_the_browser_stores_settings_but_no_rows_and_offers_them_for_a_similar_file(visitor, new_visitor):
    configure(visitor)
    assert "row-a" not in visitor.page.evaluate(STORED)
    later = new_visitor(beside=visitor).open("decide").upload("week 2.csv", ROWS + b"row-e,0,0.1\n")
    assert "mine.csv had the same columns" in later.text()
    assert_configured(later.click("Use them"), "week 2.csv")


@pytest.fixture
def expiring_app(tmp_path):
    """Start an app with a six-second expiry.

    Yield its URL and a function that waits for mine.csv to be freed.
    """
    census = tmp_path / "census"
    command = [sys.executable, "-m", "tests.browser.census", "mine.csv", census]

    def is_freed(within):
        end = time.monotonic() + within
        while census.read_text() != "0" and time.monotonic() < end:
            time.sleep(0.2)
        return census.read_text() == "0"

    with running_app(command, env={"BREAKEVEN_KEEP_MINUTES": "0.1"}) as (address, _):
        yield address, is_freed


def test_close_frees_the_file_and_clears_the_browser(new_visitor, expiring_app):
    address, is_freed = expiring_app
    visitor = configure(new_visitor(address)).reload().go("Present")
    assert not is_freed(within=0)
    visitor.click("Close this file")
    assert is_freed(within=30)
    assert "mine.csv" not in visitor.page.evaluate(STORED)
    expect(visitor.reload().page.locator(".be-name")).to_have_text("Customer churn")


def test_a_file_expires_only_after_its_tab_disconnects(new_visitor, expiring_app):
    address, is_freed = expiring_app
    visitor = configure(new_visitor(address))
    assert not is_freed(within=12)
    visitor.page.goto("about:blank")
    assert is_freed(within=40)
    expect(visitor.open().page.locator("h1")).to_have_text("mine.csv is no longer open")
    visitor.click("Discard it")
    assert "mine.csv" not in visitor.page.evaluate(STORED)


def test_an_upload_over_the_memory_limit_is_rejected_and_loaded_data_is_kept(new_visitor):
    large = b"truth,score\n" + b"1,0.9\n0,0.2\n" * 15_000
    with running_app(env={"BREAKEVEN_MEMORY_MB": "1"}) as (address, _):
        first, second = new_visitor(address).open().upload("first.csv", large), new_visitor(address).open()
        second.send("second.csv", large)
        expect(second.page.locator(".be-error")).to_contain_text("Not enough memory for second.csv")
        assert first.reload().metric("tp") == 15_000
        first.click("Close this file")
        assert second.upload("second.csv", large).metric("tp") == 15_000


def test_a_second_paste_lists_its_inherited_settings_and_undo_reverts_them(visitor):
    def paste(rows):
        visitor.go("Data").click("Paste a table").box("Table with a header row").fill(rows.decode())
        visitor.click("Open the table").page.keyboard.press("Escape")
        return visitor.go("Explore")

    visitor.open()
    paste(ROWS).enter("Threshold value", "0.65")
    assert paste(ROWS.replace(b"0.9", b"0.8")).value() == 0.65
    assert "Carried over from the earlier Pasted text: threshold of score." in visitor.text()
    assert visitor.page.locator(".st-key-be-restore").bounding_box()["height"] < 40
    visitor.page.get_by_role("button", name="Undo", exact=True).click()
    assert (visitor.settle().value(), "Carried over" in visitor.text()) == (0.5, False)
    assert paste(ROWS).value() == 0.65


def test_the_homework_survives_an_upload_a_reload_and_a_restart(new_visitor):
    def key(visitor):
        with visitor.page.expect_download() as download:
            visitor.click("Download the answer key")
        return download.value.path().read_text(encoding="utf-8")

    with running_app(port=(port := free_port())) as (address, _):
        visitor = new_visitor(address).open("learn").unfold("For a class").enter("Seed", "walnut")
        first = key(visitor.choose("Lessons, in the order", "Perplexity"))
        visitor.go("Explore").upload("mine.csv", ROWS).go("Learn").reload()
        assert "walnut" in first and key(visitor.unfold("For a class")) == first
        assert "walnut" not in visitor.page.evaluate("JSON.stringify(localStorage)")
    with running_app(port=port):
        assert key(visitor.reload().unfold("For a class")) == first
