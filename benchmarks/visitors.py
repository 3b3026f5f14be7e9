"""Check that five users with a million rows each get correct results, and measure the server's memory."""

import tempfile
import time

import pandas as pd
import psutil
from playwright.sync_api import sync_playwright
from sklearn.metrics import confusion_matrix

from benchmarks.drag import write_predictions
from benchmarks.timing import print_table
from dashboard.ui.memory import RELEASE_DELAY_SECONDS
from tests.browser.driver import Visitor, launch_browser, running_app

VISITORS, ROWS = 5, 1_000_000


def check(visitor, path):
    frame = pd.read_csv(path)
    expected = confusion_matrix(frame["truth"], frame["score"] >= visitor.value()).ravel().tolist()
    shown = [visitor.metric(key) for key in ("tn", "fp", "fn", "tp")]
    assert shown == expected, f"{path.name}: the page shows {shown}, and scikit-learn {expected}"


def main():
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        running_app() as (address, process),
    ):

        def note(moment):
            time.sleep(RELEASE_DELAY_SECONDS + 1)
            rows.append([moment, f"{psutil.Process(process.pid).memory_info().rss / 1e6:,.0f} MB"])

        browser = launch_browser(playwright)
        paths = [write_predictions(folder, ROWS, seed) for seed in range(VISITORS)]
        visitors = [Visitor(browser, address).open() for _ in paths]
        note(f"{VISITORS} visitors on the first sample")
        for visitor, path in zip(visitors, paths, strict=True):
            visitor.upload(path)
        for place, visitor in enumerate(visitors):
            list(visitor.drag([0.5, 0.2 + place / 10]))
        for visitor, path in zip(visitors, paths, strict=True):
            check(visitor.settle().go("Data").go("Explore"), path)
        note(f"Each with {ROWS:,} rows of its own, all counts equal to scikit-learn's")
        for visitor, path in zip(visitors, reversed(paths), strict=True):
            check(visitor.upload(f"again-{path.name}", path.read_bytes()), path)
        note("After each has replaced its file with another as large")
        for visitor in visitors:
            visitor.choose("Or a sample", "Twenty")
        note("After each has gone back to a sample")
    print_table(["Moment", "Server's resident memory"], rows)


if __name__ == "__main__":
    main()
