"""Ground truth and predictions in separate sources, in the app."""

import pytest
from playwright.sync_api import expect

from tests.shared import shared


def file(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


TRUTH = file("truth.csv", "id,label\na,1\nb,1\nc,0\nd,0\n")
MARCH = file("march.csv", "id,score\nd,0.2\nc,0.7\nb,0.6\na,0.9\n")
APRIL = file("april.csv", "id,score\na,0.9\nb,0.8\nc,0.3\nd,0.1\n")


def named(visitor, name):
    expect(visitor.page.locator(".be-name")).to_have_text(name)
    return visitor.settle()


@pytest.mark.parametrize(("first", "second"), [(TRUTH, MARCH), (MARCH, TRUTH)], ids=["truth", "scores"])
def test_incomplete_file_waits_and_is_joined_to_the_next_upload(visitor, first, second):
    visitor.open().upload("before.csv", b"id,label,score\na,0,0.1\nb,1,0.2\nc,0,0.3\nd,1,0.4\n").send(first)
    expect(visitor.page.locator(".be-warning").first).to_contain_text(f"{first['name']} needs")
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


def test_the_guessed_encoding_of_one_source_is_changed_once(visitor):
    page = visitor.open().page
    unclear = {**MARCH, "buffer": MARCH["buffer"].replace(b"\n", ",спам\n".encode("cp1251"))}
    visitor.send([TRUTH, unclear])
    expect(page.locator(".be-default").first).to_contain_text("In 'march.csv': Encoding guessed as")
    visitor.settle().click("Change encoding").click("Cyrillic")
    named(visitor, "truth.csv + march.csv").go("Data")
    page.get_by_role("button", name="Add a file").click()
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(APRIL)
    assert "with 2 models" in named(visitor, "truth.csv + march.csv + april.csv").text()
    assert "Encoding guessed" not in visitor.text()


def test_row_with_conflicting_truth_can_be_excluded(visitor):
    rows = [f"r{n},{n % 2},{n / 40}" for n in range(40)]
    visitor.open().send(
        [
            file(name, "\n".join(["id,label,score", first, *rows[1:]]))
            for name, first in (("a.csv", rows[0]), ("b.csv", "r0,1,0.5"))
        ]
    )
    expect(visitor.page.locator(".be-error")).to_contain_text("Row 2 has '0' and '1'")
    visitor.page.get_by_role("button", name="Exclude 1 row").click()
    assert "39 rows" in named(visitor, "a.csv + b.csv").text()


def open_reference_files(visitor, *names):
    visitor.open().send([shared(f"defaults/{name}.csv") for name in names])
    return " + ".join(f"{name}.csv" for name in names)


@pytest.mark.parametrize(
    ("names", "metric", "value", "line"),
    [
        (("y_test", "y_prob"), "roc_auc", 0.9905, "paired by position"),
        (("customers", "customer-scores"), "roc_auc", 0.8553, "joined on customer = cust_no"),
        (("da-net-truth", "da-net-predictions"), "accuracy", 0.7767, "joined on id"),
        (("ticks-bom-truth", "ticks-bom-predictions"), "accuracy", 0.81, "joined on id"),
    ],
)
def test_the_default_join_is_right_and_takes_one_line(visitor, names, metric, value, line):
    named(visitor, open_reference_files(visitor, *names))
    assert visitor.metric(metric) == pytest.approx(value, abs=0.001)
    expect(visitor.page.locator(".be-default").filter(has_text=line)).to_have_count(1)


def test_a_shuffled_index_is_a_question_and_the_answer_can_be_changed(visitor):
    name = open_reference_files(visitor, "y_test-shuffled", "y_prob-shuffled")
    visitor.click("Pair by position")
    assert named(visitor, name).metric("roc_auc") == 0.855
    visitor.go("Data").choose("on these columns", "index")
    assert visitor.go("Explore").metric("roc_auc") == 0.525
    visitor.go("Data").click("Pair by position")
    assert visitor.go("Explore").metric("roc_auc") == 0.855


def test_a_default_join_can_be_changed_from_its_line(visitor):
    visitor.open().send([TRUTH, MARCH])
    assert named(visitor, "truth.csv + march.csv").metric("roc_auc") == 0.75
    visitor.click("Change the join").click("Pair by position")
    assert visitor.metric("roc_auc") == 0.25
    visitor.go("Data").click("Join on columns").click("Join on id")
    assert visitor.go("Explore").metric("roc_auc") == 0.75


def test_any_columns_can_be_matched_after_a_join_has_failed(visitor):
    truth = file("t.csv", "store,week,label\nx,1,1\nx,2,1\ny,1,0\ny,2,0\nz,1,0\n")
    scores = file("p.csv", "shop,period,score\ny,2,0.2\ny,1,0.7\nx,2,0.6\nx,1,0.9\n")
    visitor.open().send([truth, scores])
    visitor.choose("on these columns", "store = shop").choose("on these columns", "week = period")
    assert named(visitor, "t.csv + p.csv").metric("roc_auc") == 0.75
