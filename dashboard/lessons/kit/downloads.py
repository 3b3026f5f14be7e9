"""The downloads for teachers on the Learn page: the offline course, the worksheets and the answer key."""

from collections.abc import Callable, Sequence
from functools import partial

from dashboard.display.blocks import (
    Block,
    Download,
    Fold,
    MultiSelect,
    Number,
    Sentence,
    Switch,
    TextBox,
    Toolbar,
)
from dashboard.lessons.contents import CONTENTS, PATHS, Course
from dashboard.lessons.kit.class_options import LESSONS, SEED, VARIANTS, check_variants
from dashboard.lessons.kit.worksheets import Homework
from dashboard.settings import Settings


def _set_lessons(settings: Settings, lessons: Sequence[str]) -> Settings:
    return settings.set(LESSONS, " ".join(lessons))


def _set_variants(settings: Settings, variants: float | None) -> Settings:
    return VARIANTS.apply(settings, check_variants(variants))


def _lesson_picker(selected: Sequence[str]) -> list[Block]:
    paths = {(): "All lessons", **{path.lessons: path.title for path in PATHS.values()}}
    titles = {name: lesson.title for name, lesson in CONTENTS.items()}
    return [
        Switch("Start from", paths, selected, _set_lessons),
        MultiSelect("Lessons, in the order selected", titles, selected, _set_lessons, placeholder="All"),
    ]


def _downloads(shown: Course, settings: Settings, make_zip: Callable[[Course], bytes]) -> list[Block]:
    selected = shown.lessons if shown.path else tuple(settings.get(LESSONS).split())
    course, seed, variants = Course.of(selected), settings.get(SEED), check_variants(settings.get(VARIANTS))
    homework = Homework(course, seed, variants)
    return [
        *([] if shown.path else _lesson_picker(selected)),
        Sentence(
            "The course is a folder of web pages that work offline, without Python. Unzip it and open "
            "index.html, or upload it to any web host or course site."
        ),
        Download("Download the course", "breakeven-course.zip", partial(make_zip, course), primary=True),
        Sentence(
            "Each worksheet has these lessons' exercises, with different numbers. The same seed reproduces "
            "the worksheets and the answer key, so choose one that students cannot guess. Both are marked "
            f"set {homework.code}."
        ),
        Toolbar(
            [
                Number("Variants", variants, _set_variants, "The number of worksheets: one per student."),
                TextBox("Seed", seed, SEED.apply, hint="Any word or number."),
                Download("Download the worksheets", "worksheets.html", homework.worksheets),
                Download("Download the answer key", "key.html", homework.answer_key),
            ]
        ),
    ]


def teacher_downloads(shown: Course, settings: Settings, make_zip: Callable[[Course], bytes]) -> Fold:
    """Return the section of downloads. On a learning path's page, they cover that path's lessons."""
    title = "For a class: offline lessons and homework"
    return Fold(title, partial(_downloads, shown, settings, make_zip))
