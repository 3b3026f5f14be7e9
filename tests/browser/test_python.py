"""What `breakeven.evaluate` shows: a notebook's output, and the app that `open` starts."""

import subprocess
import sys
import time
import urllib.request

import duckdb
import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

import breakeven
from dashboard.intake.samples import SAMPLES
from tests.browser.driver import ROOT, Visitor

RANDOM = np.random.default_rng(5)
TRUTH = RANDOM.random(300) < 0.4
SCORES = ((TRUTH + 2 * RANDOM.random(300)) / 3).round(3)


@pytest.fixture
def visit(browser):
    made = []
    yield lambda address: made.append(Visitor(browser, address)) or made[-1]
    for visitor in made:
        visitor.context.close()
    assert [fault for visitor in made for fault in visitor.errors + visitor.external_requests] == []


def shown(visit, folder, *results):
    (page := folder / "notebook.html").write_text(
        "<!doctype html><meta charset=utf-8>" + "".join(result._repr_html_() for result in results), "utf-8"
    )
    visitor = visit(folder.as_uri())
    visitor.page.goto(page.as_uri())
    return [visitor.page.frame_locator("iframe").nth(at) for at in range(len(results))]


def test_each_output_has_a_slider_of_its_own(visit, tmp_path):
    name = "</iframe><img src=x onerror=throw(1)>"
    results = breakeven.evaluate(TRUTH, {name: SCORES}), breakeven.evaluate(TRUTH, SCORES, threshold=0.3)
    first, second = shown(visit, tmp_path, *results)
    expect(first.get_by_text(name)).to_be_visible()
    slider = first.get_by_role("slider", name="Threshold")
    slider.press("PageUp")
    threshold = float(slider.get_attribute("aria-valuetext"))
    assert threshold > 0.5
    for output, at in ((first, threshold), (second, 0.3)):
        expect(output.locator('[data-metric="tp"]').first).to_have_text(str(np.sum(SCORES[TRUTH] >= at)))


def test_every_task_draws_its_charts(visit, tmp_path):
    samples = {sample.task: sample for sample in SAMPLES.values()}.values()
    for output in shown(visit, tmp_path, *(breakeven.evaluate(sample.path) for sample in samples)):
        expect(output.locator(".be-plot .main-svg").first).to_be_attached()


def once_it_answers(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        try:
            direct.open(f"{address}/_stcore/health", timeout=1).close()
            break
        except OSError:
            time.sleep(0.1)
    return address


def test_open_shows_the_same_data_and_settings_and_writes_nothing(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    app = breakeven.evaluate(TRUTH, {"0": SCORES[::-1], "1": SCORES}, model="1", threshold=0.3).open(
        browser=False
    )
    try:
        visitor = visit(once_it_answers(app.url)).open()
        assert visitor.metric("tp") == np.sum(SCORES[TRUTH] >= 0.3)
        assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    finally:
        app.close()


def test_on_an_engines_counts_the_app_warns_of_a_threshold_inside_a_bin(visit):
    rows = "SELECT range % 3 = 0 AS label, (range * 0.6180339887) % 1 AS score FROM range(200000)"
    app = breakeven.evaluate(duckdb.sql(rows), truth="label", score="score").open(browser=False)
    try:
        visitor = visit(once_it_answers(app.url)).open()
        ((caught,),) = duckdb.sql(f"SELECT count(*) FROM ({rows}) WHERE label AND score >= 0.5").fetchall()
        assert visitor.metric("tp") == caught
        visitor.enter("Threshold value", "0.654321")
        expect(visitor.page.get_by_text("0.654321 falls inside a bin")).to_be_visible()
    finally:
        app.close()


def test_the_app_ends_with_the_python_that_opened_it():
    code = "import breakeven; print(breakeven.evaluate([0, 1], [0.2, 0.9]).open(browser=False).url); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-u", "-c", code], cwd=ROOT, **pipes) as script:
        once_it_answers(script.stdout.readline().strip())
        (app,) = psutil.Process(script.pid).children()
        script.kill()
    _, alive = psutil.wait_procs([app], timeout=30)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
