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
    """Create visitors, and check at teardown that none had a script error or contacted another host."""
    visitors = []

    def make(url=address, **options):
        visitors.append(Visitor(browser, url, **options))
        return visitors[-1]

    yield make
    for visitor in visitors:
        visitor.context.close()
    assert [problem for visitor in visitors for problem in visitor.errors + visitor.external_requests] == []


@pytest.fixture
def visitor(new_visitor):
    return new_visitor()
