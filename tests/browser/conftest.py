import pytest
from playwright.sync_api import Error, sync_playwright

from tests.browser.driver import Visitor, launch_browser, running_app
from tests.shared import unavailable


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        try:
            browser = launch_browser(playwright)
        except Error:
            unavailable("no browser: install Chromium, or run `.venv/bin/playwright install chromium`")
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def address(browser):
    with running_app() as (address, _):
        yield address


@pytest.fixture
def new_visitor(browser, address):
    """Makes visitors. None may end with a script error, or have asked another host for anything."""
    made = []

    def make(at=address, **options):
        made.append(Visitor(browser, at, **options))
        return made[-1]

    yield make
    for visitor in made:
        visitor.context.close()
    assert [fault for visitor in made for fault in visitor.errors + visitor.outside] == []


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()
