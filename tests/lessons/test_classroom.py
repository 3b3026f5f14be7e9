"""Test the offline course and the homework, as a teacher gets them."""

import io
import json
import re
import zipfile
from html import unescape

import pytest

from dashboard.command.cli import main
from dashboard.lessons.contents import ALL_LESSONS, CONTENTS, PATHS, Course
from dashboard.lessons.kit.downloads import teacher_downloads
from dashboard.lessons.kit.exercises import generate_exercise
from dashboard.lessons.kit.page import load_lesson
from dashboard.lessons.kit.worksheets import Homework
from dashboard.report.course import course_zip
from dashboard.settings import Settings


def views(path):
    """Return the HTML of each view, keyed by its URL fragment."""
    mounts_by_query = json.loads(re.search(r'id="views">(.*?)</script>', path.read_text(encoding="utf-8"))[1])
    return {query: "".join(mount["html"] for mount in mounts) for query, mounts in mounts_by_query.items()}


def assert_every_link_leads_somewhere(folder):
    pages = {path.name: views(path) for path in folder.glob("*.html")}
    shown = "".join(html for page in pages.values() for html in page.values())
    for name, fragment in set(re.findall(r'href="([^"#]*)#?([^"]*)"', shown)):
        key = fragment.removeprefix("metric=")
        assert unescape(fragment) in pages[name] or f'data-entry="{key}"' in pages[name][""], (name, fragment)
    return pages


def test_the_whole_course_is_under_25_mb_with_one_copy_of_plotly_and_no_dead_link(tmp_path):
    assert main(["lessons", "-o", str(tmp_path / "new" / "course")]) == 0
    files = {path.name: path.read_bytes() for path in (tmp_path / "new" / "course").iterdir()}
    pages = assert_every_link_leads_somewhere(tmp_path / "new" / "course")
    assert pages.keys() == {"index.html", "glossary.html", *(f"learn-{name}.html" for name in CONTENTS)}
    assert sum(map(len, files.values())) < 25e6
    assert [name for name, content in files.items() if b"plotly.js v" in content] == ["breakeven.js"]
    for name in CONTENTS:
        page = pages[f"learn-{name}.html"]
        assert f'aria-current="step">1. {load_lesson(name).steps[0].title}<' in unescape(page[""])
        assert sum("practice" in query for query in page) == 25
        assert "data-action" not in "".join(page.values())


def test_a_teacher_picks_the_lessons_and_their_order(tmp_path):
    assert main(["lessons", "-o", str(tmp_path), "--lesson", "perplexity", "--lesson", "ari"]) == 0
    pages = assert_every_link_leads_somewhere(tmp_path)
    assert re.findall(r'href="learn-(\w+)', pages["index.html"][""]) == ["perplexity", "ari"]
    assert (
        'href="learn-ari.html#" class="be-link" rel="next"' in pages["learn-perplexity.html"]["step=practice"]
    )
    assert "Lesson 2 of 2" in pages["learn-ari.html"][""]


def test_the_download_on_learn_has_the_lessons_of_the_path_that_was_picked():
    switch = teacher_downloads(ALL_LESSONS, Settings(), course_zip).build()[0]
    blocks = teacher_downloads(
        ALL_LESSONS, switch.apply(Settings(), PATHS["generation"].lessons), course_zip
    ).build()
    (download,) = (block for block in blocks if getattr(block, "file_name", "").endswith(".zip"))
    names = zipfile.ZipFile(io.BytesIO(download.build())).namelist()
    lessons = [name for name in names if "learn-" in name]
    assert lessons == [
        f"breakeven-course/learn-{name}.html" for name in ("bleu-rouge", "perplexity", "beyond-overlap")
    ]


def test_it_overwrites_its_own_pages_but_not_the_teachers(tmp_path, capsys):
    command = ["lessons", "-o", str(tmp_path), "--lesson", "perplexity"]
    assert main(command) == main(command) == 0
    (tmp_path / "index.html").write_text("My syllabus")
    assert main(command) == 2 and "which Breakeven did not write" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "My syllabus"


def test_the_key_and_the_course_never_share_a_folder(tmp_path, capsys):
    for first, second in (("lessons", "worksheets"), ("worksheets", "lessons")):
        options = ["-o", str(tmp_path / first), "--lesson", "perplexity"]
        assert (main([first, *options]), main([second, *options])) == (0, 2)
        assert "students would get the answer key" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["lessons", "--lesson", "roc"], "Unknown lesson 'roc'. Choose from 'confusion-matrix'"),
        (["worksheets", "--variants", "0"], "a whole number from 1 to 500"),
    ],
)
def test_a_bad_option_is_named_and_nothing_is_written(arguments, expected, tmp_path, capsys):
    assert main([*arguments, "-o", str(tmp_path / "out")]) == 2
    assert expected in capsys.readouterr().err and not (tmp_path / "out").exists()


def sections(document):
    return re.findall("<section>.*?</section>", document.decode())


def test_each_student_gets_different_numbers_and_the_key_matches_each_worksheet(tmp_path):
    assert (
        main(["worksheets", "-o", str(tmp_path), "--lesson", "precision-recall", "--seed", "<week 3>"]) == 0
    )
    sheets, keys = (sections((tmp_path / name).read_bytes()) for name in ("worksheets.html", "key.html"))
    assert len({re.sub(r"worksheet \d+", "", sheet) for sheet in sheets}) == len(keys) == 30
    for number, (sheet, key) in enumerate(zip(sheets, keys, strict=True), 1):
        tp, fn, fp, _ = map(int, re.findall(r"<td>(\d+)</td>", sheet))
        assert float(re.search(r"F1: <b>([\d.]+)", key)[1]) == pytest.approx(
            2 * tp / (2 * tp + fp + fn), abs=5.1e-4
        )
        assert f"worksheet {number}<" in sheet and f"worksheet {number}<" in key
        assert "week 3" not in sheet and "<b>" not in sheet and "&lt;week 3&gt;" in key


def test_a_seed_reproduces_its_worksheets_for_any_class_size_but_never_a_practice_set():
    course = Course.of(["auc"])
    assert sections(Homework(course, "7", 5).worksheets())[:3] == sections(
        Homework(course, "7", 3).worksheets()
    )
    assert sections(Homework(course, "7", 3).answer_key()) != sections(Homework(course, "8", 3).answer_key())
    assert Homework(course, "practice", 1).exercises[0] != [
        generate_exercise(generator, "practice/1") for generator in load_lesson("auc").exercises
    ]


def test_the_roc_sheet_has_a_grid_with_a_step_for_each_row_and_the_key_has_the_path():
    homework = Homework(Course.of(["roc-curve"]), "1", 10)
    for sheet, key in zip(sections(homework.worksheets()), sections(homework.answer_key()), strict=True):
        truth = re.findall("<td>([+−])</td>", sheet)[:10]
        (grid,) = re.findall('<table class="grid"[^>]*>(.*?)</table>', sheet)
        assert grid == f"<tr>{'<td></td>' * truth.count('−')}</tr>" * truth.count("+")
        flagged = int(re.search(r"The top (\d+) rows", sheet)[1])
        assert f"curve {', '.join({'+': 'up', '−': 'right'}[label] for label in truth[:flagged])}, to" in key


def test_worksheets_and_key_share_a_code_that_follows_the_seed_and_the_lessons():
    def code(lessons, seed, variants=2):
        homework = Homework(Course.of(lessons), seed, variants)
        pages = (*sections(homework.worksheets()), *sections(homework.answer_key()))
        (shared,) = {re.search(r"set (\w{6}) ·", page)[1] for page in pages}
        return shared

    choices = (["auc"], ["auc", "ari"], ["ari", "auc"], ["perplexity"])
    assert len({code(lessons, seed) for lessons in choices for seed in "12345"}) == 20
    assert code(["auc"], "1", variants=1) == code(["auc"], " 1 ", variants=9)
