import pytest
from playwright.sync_api import expect
from sklearn.metrics import accuracy_score

from dashboard.lessons.contents import CONTENTS
from tests.browser.driver import LAPTOP, PHONE, Visitor

PICTURES = (
    "[...document.querySelectorAll('.be-grid .be-plot .scatterlayer')].map((layer) => layer.innerHTML).join()"
)


@pytest.fixture(scope="module")
def reader(browser, address):
    """Share one window between the tests, so that the app's scripts are fetched once."""
    visitor = Visitor(browser, address)
    yield visitor
    visitor.context.close()
    assert visitor.errors + visitor.external_requests == []


def follow(visitor, label, then):
    visitor.page.get_by_role("link", name=label).last.click()
    expect(visitor.page.locator(then).first).to_be_visible()
    visitor.settle()


@pytest.mark.parametrize("name", CONTENTS)
def test_a_lesson_opens_from_its_address_and_follows_the_drag(reader, name):
    page = reader.open(f"learn-{name}").page
    expect(page.locator("h1")).to_have_text(CONTENTS[name].title)
    label = page.locator("input[type=range]").get_attribute("aria-label")
    low, high = (
        (
            page.evaluate(PICTURES),
            page.locator("[data-metric]").all_inner_texts(),
            page.locator(".be-lead").inner_text(),
        )
        for _ in reader.drag([0.2, 0.9], label)
    )
    assert all(before != after for before, after in zip(low, high, strict=True))
    reader.assert_plots_as_plotly_draws_them()
    sentence = page.locator(".be-lead").bounding_box()
    assert sentence["y"] + sentence["height"] < page.viewport_size["height"]


def test_on_a_large_screen_a_click_on_the_picture_sets_the_threshold(new_visitor):
    visitor = new_visitor(viewport={"width": 1920, "height": 1080}).open("learn-confusion-matrix")
    dot = visitor.page.locator(".be-rail .point").nth(6).bounding_box()  # The email that scores 0.7.
    visitor.page.mouse.click(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2)
    assert dot["width"] > 20
    assert (visitor.value(), visitor.metric("flagged")) == (0.7, 7)


def test_on_a_phone_a_question_is_answered_by_keyboard_and_next_starts_at_the_top(new_visitor):
    visitor = new_visitor(viewport=PHONE).open("learn-bleu-rouge?step=5")
    page, question = visitor.page, visitor.page.locator(".be-question").first
    page.get_by_role("textbox", name="Output").fill("the cat sat on the mat by the front door")
    page.keyboard.press("Enter")
    expect(page.locator("[data-metric=bleu]")).to_have_text("1.000")
    expect(question.locator(".be-why")).to_be_hidden()
    question.get_by_role("radio").first.press("Space")
    expect(question.get_by_text("Not quite")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(question.get_by_text("Correct.")).to_be_visible()
    assert page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth <= main.clientWidth")
    follow(visitor, "Next step", ".be-exercise")
    follow(visitor, "Next lesson", "[data-metric=perplexity]")
    expect(page.locator("h1")).to_be_in_viewport()
    follow(visitor, "Next step", "text=How unlikely each word was")
    expect(page.locator("h1")).to_be_in_viewport(timeout=10_000)


def test_a_tile_leads_to_the_glossary_and_on_to_a_lesson_on_my_data_that_leaves_my_threshold(reader):
    page = reader.open("?sample=churn&threshold=0.3").page
    recall = reader.metric("recall")
    follow(reader, "Break-even point", ".be-opened[data-entry=bep]")
    page.get_by_label("Search the glossary").fill("查全率")
    expect(page.locator(".be-opened")).to_have_attribute("data-entry", "recall")
    page.get_by_role("link", name="Lesson:").first.click()
    page.get_by_role("button", name="my data").click()
    expect(page.get_by_text("the bundled sample “Customer churn” (5,000 rows")).to_be_visible()
    assert (reader.settle().value(), reader.metric("recall")) == (0.3, recall)
    list(reader.drag([0.5, 0.8]))
    assert reader.metric("recall") < recall
    assert reader.go("Explore").value() == 0.3


def test_a_lesson_offers_a_sample_that_fits_and_then_runs_on_it(reader):
    page = reader.open("learn-regression").page
    page.get_by_role("button", name="my data").click()
    page.get_by_role("button", name="Open a suitable sample").click()
    expect(page.get_by_text("442 rows")).to_be_visible()
    expect(page.get_by_role("button", name="my data")).to_have_attribute("aria-pressed", "true")


def upload_in_lesson(visitor, name, content, expected):
    with visitor.page.expect_file_chooser() as chooser:
        visitor.page.get_by_test_id("stFileUploaderDropzone").locator("button").click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content.encode()})
    expect(visitor.page.get_by_text(expected)).to_be_visible()
    visitor.settle()


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_files_are_uploaded_on_a_lesson_step_and_the_visitor_stays_there(new_visitor, viewport):
    visitor = new_visitor(viewport=viewport).open("learn-confusion-matrix?path=thresholds").click("my data")
    page, url = visitor.page, visitor.page.url
    assert "the bundled sample “Customer churn”" in visitor.text() and "not your own data" in visitor.text()
    expect(page.get_by_test_id("stFileUploaderDropzone")).to_be_in_viewport(ratio=1)

    scores = [0.9, 0.8, 0.6, 0.4, 0.3, 0.1]
    for name, truth in (("a.csv", "110100"), ("b.csv", "111000"), ("b.csv", "1110")):
        rows = [*zip(map(int, truth), scores, strict=False)]
        content = "y,score\n" + "".join(f"{label},{score}\n" for label, score in rows)
        upload_in_lesson(visitor, name, content, f"Showing your data: “{name}” ({len(rows)} rows")
        expected = accuracy_score([label for label, _ in rows], [score >= 0.5 for _, score in rows])
        assert visitor.metric("accuracy") == pytest.approx(expected, abs=5e-4)
        assert "bundled sample" not in visitor.text()

    upload_in_lesson(visitor, "broken.csv", "y,score", "Could not open broken.csv")
    assert "Showing your data: “b.csv”" in visitor.text()
    upload_in_lesson(visitor, "pets.csv", "y,score\n" + "cat,0.9\ndog,0.2\n" * 50, "Which class is positive?")
    expect(page.locator("[data-metric]")).to_have_count(0)
    assert visitor.click("'cat' is positive").metric("accuracy") == 1
    assert page.url == url
    assert page.get_by_test_id("stMain").evaluate("(main) => main.scrollWidth <= main.clientWidth")
    assert "Showing your data: “pets.csv”" in visitor.reload().text()
    assert visitor.click("the example").metric("positives") == 8


def test_an_emptied_reference_keeps_its_box_and_typed_rows_can_be_stepped_through(visitor):
    visitor.open("learn-bleu-rouge?step=5").enter("Reference", "")
    assert "There is no reference" in visitor.text()
    assert visitor.enter("Reference", "the cat sat on the the rug").metric("bleu") == 1
    visitor.open("learn-roc-curve?step=3").box("Rows").fill("+ 0.9\n- 0.8\n+ 0.7\n+ 0.6\n- 0.1")
    visitor.box("Rows").press("Control+Enter")
    expect(visitor.page.locator("[data-metric=bep]")).to_have_text("0.667")
    visitor.settle().click("BEP")
    assert (visitor.value("Rows predicted positive"), visitor.metric("fpr")) == (3, 0.5)


def test_on_a_projector_the_type_is_larger_and_the_arrow_keys_step_along_a_path(visitor):
    page = visitor.open("learn?path=thresholds").page
    follow(visitor, "Precision, recall and F1", ".be-lead")
    size = page.locator("h1").bounding_box()["height"]
    visitor.click("Projector")
    assert page.locator("h1").bounding_box()["height"] > 1.2 * size
    expect(page.locator(".be-grid .be-plot").last).to_be_in_viewport(ratio=1)
    page.keyboard.press("ArrowUp")
    assert visitor.value() == 0.51
    for key, step in (
        ("ArrowRight", "2. The F1 score"),
        ("PageDown", "3. Practice"),
        ("ArrowRight", "1. Point by point"),
        ("ArrowLeft", "3. Practice"),
    ):
        visitor.settle().page.keyboard.press(key)
        expect(page.locator("[aria-current=step]")).to_contain_text([step])
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stHeader")).to_be_visible()


def test_a_finding_leads_to_its_lesson_and_the_data_stays(visitor):
    visitor.open().upload("mine.csv", b"y,score\n" + b"1,0.2\n0,0.7\n1,0.4\n0,0.3\n" * 30)
    visitor.page.locator(".be-warning", has_text="ROC AUC").get_by_role("link").first.click()
    expect(visitor.page.locator("h1")).to_have_text(["AUC is a probability"])
    expect(visitor.settle().go("Explore").page.locator(".be-name")).to_have_text("mine.csv")


def test_a_teacher_downloads_a_key_for_the_seed_that_is_still_in_its_box(visitor):
    visitor.open("learn").unfold("For a class").click("Generation metrics").enter("Variants", "3")
    visitor.box("Seed").fill("week 9")
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name="Download the answer key").click()
    key = download.value.path().read_text(encoding="utf-8")
    assert key.count("Generation metrics: answers to worksheet") == key.count("“week 9”") == 3
