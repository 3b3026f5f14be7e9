"""Truth and predictions that come apart, in the page."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


TRUTH = file("truth.csv", "id,label\na,1\nb,1\nc,0\nd,0\n")
MARCH = file("march.csv", "id,score\nd,0.2\nc,0.7\nb,0.6\na,0.9\n")
APRIL = file("april.csv", "id,score\na,0.9\nb,0.8\nc,0.3\nd,0.1\n")


def named(visitor, name):
    expect(visitor.page.locator(".be-name")).to_have_text(name)
    return visitor.settle()


@pytest.mark.parametrize(("first", "second"), [(TRUTH, MARCH), (MARCH, TRUTH)], ids=["truth", "scores"])
def test_a_half_waits_and_the_next_file_joins_it_and_not_what_was_open(visitor, first, second):
    visitor.open().upload("before.csv", b"id,label,score\na,0,0.1\nb,1,0.2\nc,0,0.3\nd,1,0.4\n").send(first)
    expect(visitor.page.locator(".be-warning").first).to_contain_text(f"{first['name']} is waiting for")
    visitor.settle().send(second)
    assert named(visitor, f"{first['name']} + {second['name']}").metric("roc_auc") == 0.75


def test_sources_dropped_at_once_can_be_renamed_and_removed_and_keep_their_thresholds(visitor):
    page = visitor.open().page
    visitor.send([TRUTH, MARCH, APRIL])
    named(visitor, "truth.csv + march.csv + april.csv")
    page.get_by_role("button", name="score (april)").click()
    list(visitor.settle().drag([0.75]))
    chosen = visitor.settle().value()
    box = visitor.go("Data").page.get_by_role("textbox", name="april.csv")
    box.fill("new")
    box.press("Enter")
    expect(page.get_by_text("score (new)").first).to_be_visible()
    page.get_by_role("button", name="Remove march.csv").click()
    named(visitor, "truth.csv + new").go("Explore")
    assert (visitor.metric("roc_auc"), visitor.value()) == (1, chosen)


def test_a_question_on_one_source_is_asked_once(visitor):
    page = visitor.open().page
    unclear = {**MARCH, "buffer": MARCH["buffer"].replace(b"\n", ",кошка собака\n".encode("cp1251"))}
    visitor.send([TRUTH, unclear])
    page.get_by_role("button", name="Cyrillic").click()
    named(visitor, "truth.csv + march.csv").go("Data")
    page.get_by_role("button", name="Add a file").click()
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(APRIL)
    assert "with 2 models" in named(visitor, "truth.csv + march.csv + april.csv").text()


def test_a_row_with_two_truths_can_be_left_out(visitor):
    rows = [f"r{n},{n % 2},{n / 40}" for n in range(40)]
    visitor.open().send(
        [
            file(name, "\n".join(["id,label,score", first, *rows[1:]]))
            for name, first in (("a.csv", rows[0]), ("b.csv", "r0,1,0.5"))
        ]
    )
    expect(visitor.page.locator(".be-error")).to_contain_text("row 2 has '0' against '1'")
    visitor.page.get_by_role("button", name="Leave out 1 row").click()
    assert "39 rows" in named(visitor, "a.csv + b.csv").text()
