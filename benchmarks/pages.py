"""Time page changes, Compare on many rows or models, and rapid edits on a large file, in Chromium."""

import statistics
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.drag import first_picture
from benchmarks.shapes import scored
from benchmarks.timing import print_table
from tests.browser.driver import README_COMMAND, Visitor, launch_browser, link_to, running_app

PAGES = ("Explore", "Decide", "Diagnose", "Compare", "Present")

# Time it inside the page, so that Playwright's latency is not measured.
CLICK = """async (target) => {
  const lead = () => document.querySelector('.be-lead')?.textContent;
  const frame = () => new Promise(requestAnimationFrame);
  const [before, start] = [lead(), performance.now()];
  target.click();
  while (!lead() || lead() === before) await frame();
  const answered = performance.now();
  const busy = () => !document.querySelector('[data-test-script-state=notRunning]')
    || [...document.querySelectorAll('.be-plot')].some((plot) => plot.clientWidth && !plot.data);
  while (busy()) await frame();
  await frame();
  return [answered - start, performance.now() - start].map((ms) => ms / 1000);
}"""


def go(visitor, title):
    """Open a page, and return the seconds until its first sentence and until it is complete."""
    times = link_to(visitor.page, title).evaluate(CLICK)
    visitor.settle()
    return times


def compare(browser, address, folder, rows, models):
    scored(rows, models).to_csv(path := Path(folder, "models.csv"), index=False)
    visitor = Visitor(browser, address).open()
    upload = first_picture(visitor, path, rows)
    times = go(visitor.settle(), "Compare")
    visitor.context.close()
    return [
        f"{models} models by {rows:,} rows",
        f"{upload:.1f} s",
        *(f"{seconds:.1f} s, {seconds / upload:.1f}x" for seconds in times),
    ]


def changes(browser, path, times):
    """Enter thresholds 0.33 s apart. Return the wait after the last one and the server's peak memory."""
    with running_app() as (address, process):
        visitor, server = Visitor(browser, address).open().upload(path), psutil.Process(process.pid)
        before = peak = server.memory_info().rss
        for step in range(times):
            time.sleep(0.33)
            visitor.box("Threshold value").fill(f"0.{30 + step}5")
            visitor.box("Threshold value").press("Enter")
            start, peak = time.perf_counter(), max(peak, server.memory_info().rss)
        while visitor.page.locator(".be-moving, [data-test-script-state=running]").count():
            peak = max(peak, server.memory_info().rss)
            time.sleep(0.02)
        wait = time.perf_counter() - start
        visitor.context.close()
    return [times, f"{wait:.1f} s", f"{before / 1e6:,.0f} MB", f"{peak / 1e6:,.0f} MB"]


def peer(browser, script, target):
    """Return the median time of a click on `target(page, turn)` in one of this folder's baseline apps."""
    command = [*README_COMMAND[:2], f"benchmarks/{script}", "--server.address=127.0.0.1"]
    with running_app(command, env={"STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false"}) as (address, _):
        page = Visitor(browser, address).page
        page.goto(address)
        page.locator(".be-lead").wait_for()
        times = []
        for turn in range(9):
            time.sleep(0.4)
            times.append(target(page, turn).evaluate(CLICK)[1])
        page.context.close()
    return statistics.median(times)


def returns(browser, address):
    visitor = Visitor(browser, address).open("?sample=churn")
    rounds = [{title: go(visitor, title) for title in (*PAGES[1:], PAGES[0])} for _ in range(6)][1:]
    visitor.context.close()
    plain = peer(browser, "plain_button.py", lambda page, _: page.get_by_role("button", name="Again"))
    empty = peer(browser, "empty_pages.py", lambda page, turn: link_to(page, ("Two", "One")[turn % 2]))
    medians = {
        title: [statistics.median(timings[title][stage] for timings in rounds) for stage in (0, 1)]
        for title in PAGES
    }
    return [
        [
            title,
            f"{1000 * plain:.0f} ms",
            *(f"{1000 * seconds:.0f} ms, {seconds / plain:.1f}x" for seconds in times),
        ]
        for title, times in {**medians, "An empty page with a sidebar": (empty, empty)}.items()
    ]


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        running_app() as (address, _),
    ):
        browser = launch_browser(playwright)
        print_table(
            ["Return to", "A plain button's rerun", "First sentence", "Whole page"], returns(browser, address)
        )
        shapes = ((100_000, 10), (100_000, 30), (5_000_000, 2))
        print_table(
            ["Compare", "Upload to first picture", "Verdict", "Whole page"],
            [compare(browser, address, folder, *shape) for shape in shapes],
        )
        print_table(
            ["Quick changes, on that last file", "Wait after the last", "Memory before", "At most"],
            [changes(browser, Path(folder, "models.csv"), times) for times in (1, 15)],
        )


if __name__ == "__main__":
    main()
