"""Loading data: errors keep the current data, text is never markup, and sessions are isolated."""

import json
import re

import pytest
from playwright.sync_api import expect

GOOD = b"truth,score\n1,0.9\n1,0.6\n0,0.7\n0,0.2\n"
BAD_FILES = {
    "empty.csv": (b"", "empty"),
    "photo.csv": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "PNG|image"),
    "lonely.csv": (b"score\n0.1\n0.5\n", "No truth column"),
    "worded.csv": (b"truth,score\n1,0.9\n0,pending\n1,0.4\n0,0.1\n", "pending"),
}
HOSTILE = [">50K", "<s>", "$5-$10", "**a**", "![x](y)", "</script>", "%{x}", ":smile:"]


def test_a_bad_file_shows_its_error_and_the_loaded_data_is_kept(visitor):
    visitor.open().upload("good.csv", GOOD)
    for name, (content, cause) in BAD_FILES.items():
        visitor.send(name, content)
        message = visitor.page.locator(".be-error, .be-warning").filter(has_text=name)
        expect(message).to_contain_text(re.compile(cause))
        visitor.settle().click("Keep the current data")
        expect(visitor.page.locator(".be-name")).to_have_text("good.csv")
        assert visitor.metric("roc_auc") == 0.75


def test_one_changed_cell_gives_the_new_result_and_no_other_visitor_sees_it(visitor, new_visitor):
    visitor.open().upload("mine.csv", GOOD)
    other = new_visitor().open()
    expect(other.page.locator(".be-name")).to_have_text("Customer churn")
    other.upload("mine.csv", GOOD.replace(b"0.2", b"0.8"))
    visitor.send("mine.csv", GOOD.replace(b"0.7", b"0.3"))
    expect(visitor.page.locator('[data-metric="roc_auc"]')).to_have_text("1.000")
    assert other.go("Data").go("Explore").metric("roc_auc") == 0.5


def test_a_file_with_one_class_opens_and_explains_its_undefined_metrics(visitor):
    visitor.open().upload("calm.csv", b"y_true,y_score\n0,0.1\n0,0.7\n0,0.2\n")
    expect(visitor.page.locator('[data-metric="roc_auc"]')).to_have_text("undefined")
    assert "there are no positive rows" in visitor.text()
    assert (visitor.metric("fp"), visitor.metric("tn")) == (1, 2)


def test_the_data_page_changes_the_roles_and_lists_the_excluded_rows(visitor):
    rows = b"truth,score,weight\n1,0.9,1\n1,0.6,3\n0,0.7,1\n0,0.2,1\n1,,1\n"
    visitor.open().upload("weighted.csv", rows).go("Data")
    assert "Excluded: 1 row" in visitor.text()
    visitor.assign("weight", "Sample weight").go("Explore")
    assert visitor.metric("roc_auc") == (2 * 1 + 1 * 3) / (4 * 2)
    visitor.page.get_by_role("button", name="Positive class").click()
    expect(visitor.page.locator('[data-metric="roc_auc"]')).to_have_text("0.375")


def test_four_typed_counts_give_the_matrix_and_its_metrics(visitor):
    page = visitor.open("data").page
    page.get_by_role("button", name="Enter a confusion matrix").click()
    for label, count in {"(TP)": 30, "(FN)": 10, "(FP)": 20, "(TN)": 940}.items():
        page.get_by_role("textbox", name=label).fill(str(count))
    page.get_by_role("button", name="Compute the metrics").click()
    expect(page.locator(".be-name")).to_have_text("Typed counts")
    assert [visitor.settle().metric(key) for key in ("precision", "recall", "accuracy")] == [0.6, 0.75, 0.97]


def test_pasted_text_opens_and_a_second_file_adds_a_model(visitor):
    page = visitor.open("data").page
    page.get_by_role("button", name="Paste a table").click()
    page.get_by_label("Table with a header row").fill("id\ttruth\tscore\na\t1\t0.9\nb\t0\t0.4\nc\t1\t0.3")
    page.get_by_role("button", name="Open the table").click()
    expect(page.locator(".be-name")).to_have_text("Pasted text")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Add a file").click()
    second = {"name": "b.csv", "mimeType": "text/csv", "buffer": b"id,score\nc,0.8\nb,0.1\na,0.7\n"}
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(second)
    expect(page.locator(".be-name")).to_have_text("Pasted text + b.csv")
    page.keyboard.press("Escape")
    assert visitor.go("Explore").metric("roc_auc") == 0.5
    page.get_by_role("button", name="score (b)").click()
    expect(page.locator('[data-metric="roc_auc"]')).to_have_text("1.000")


def test_ambiguous_columns_raise_a_question_and_can_be_assigned_manually(visitor):
    rows = b"a,b,c\n1,0,0.9\n0,1,0.2\n1,1,0.4\n0,0,0.6\n1,0,0.3\n0,1,0.8\n"
    visitor.open().send("unnamed.csv", rows)
    expect(visitor.page.locator(".be-warning")).to_contain_text("A question about unnamed.csv")
    assert "--" not in visitor.page.locator(".be-warning").inner_text()
    visitor.settle().unfold("Choose the columns manually").assign("b", "Truth").assign("c", "Scores")
    visitor.page.get_by_role("button", name="Open with these columns").click()
    expect(visitor.page.locator(".be-name")).to_have_text("unnamed.csv")
    assert "Truth: b" in visitor.settle().page.get_by_test_id("stSidebar").inner_text()


def test_saved_settings_restore_the_threshold_or_warn_if_they_do_not_apply(visitor, new_visitor):
    visitor.open().upload("good.csv", GOOD)
    list(visitor.drag([0.7]))
    with visitor.settle().unfold("Save or load settings").page.expect_download() as download:
        visitor.page.get_by_role("button", name="Save settings").click()
    saved = download.value.path().read_bytes()
    assert json.loads(saved)["thresholds"] == [{"model": "score", "label": None, "value": 0.7}]

    later = new_visitor().open().unfold("Save or load settings")
    settings = {"name": "settings.json", "mimeType": "application/json", "buffer": saved}
    later.page.locator("input[type=file]").nth(1).set_input_files(settings)
    expect(later.page.locator(".be-warning")).to_contain_text("There is no column 'truth'")
    later.upload("next-week.csv", GOOD).page.locator("input[type=file]").nth(1).set_input_files(settings)
    expect(later.slider()).to_have_attribute("aria-valuetext", "0.7")


@pytest.mark.parametrize("names", [HOSTILE[:4], HOSTILE[4:]])
def test_text_from_a_file_shows_literally(visitor, names):
    first, second, column, file = names
    rows = [f"{first},0.9,0.8", f"{first},0.4,0.7", f"{second},0.6,0.1", *[f"{second},0.1,0.3"] * 2]
    visitor.open().upload(f"{file}.csv", "\n".join([f"truth,score {column},score b", *rows]).encode())
    assert {first, second} <= set(visitor.page.locator(".be-square .xtick").all_text_contents())
    assert f"score {column}" in visitor.text()
    assert f"Positive class: {first}" in visitor.text()
    assert first in visitor.go("Data").text()
    assert visitor.page.get_by_test_id("stMain").locator("img, s, .katex").count() == 0


def test_back_retraces_links_and_opening_a_sample_keeps_the_upload(visitor):
    page = visitor.open().upload("good.csv", GOOD).page
    list(visitor.drag([0.7]))
    visitor.settle().choose("Or a sample", "Translations")
    expect(page.locator('[data-metric="bleu"]').first).to_be_visible()
    page.get_by_role("button", name="Back to good.csv").click()
    expect(visitor.slider()).to_have_attribute("aria-valuetext", "0.7")

    visitor.settle().page.get_by_role("link", name="ROC AUC").click()
    page.get_by_role("link", name="Lesson: AUC").first.click()
    page.get_by_role("link", name="Next step").first.click()
    expect(visitor.settle().page).to_have_url(re.compile("step=2"))
    for heading in ("AUC is a probability", "Glossary", "good.csv"):
        page.go_back()
        expect(visitor.settle().page.locator("h1").first).to_have_text(heading)
    assert visitor.value() == 0.7
