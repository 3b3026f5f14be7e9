"""What a teacher downloads from Learn: the course as a folder, and homework."""

from collections.abc import Callable, Sequence
from functools import partial

from dashboard.display.blocks import (
    Bar,
    Block,
    Download,
    Fold,
    MultiSelect,
    Number,
    Sentence,
    Switch,
    TextBox,
)
from dashboard.lessons.contents import CONTENTS, PATHS, Course
from dashboard.lessons.kit.class_options import LESSONS, SEED, VARIANTS, checked_variants
from dashboard.lessons.kit.worksheets import Homework
from dashboard.settings import Settings


def _choose(settings: Settings, lessons: Sequence[str]) -> Settings:
    return settings.set(LESSONS, " ".join(lessons))


def _set_variants(settings: Settings, variants: float | None) -> Settings:
    return VARIANTS.apply(settings, checked_variants(variants))


def _picker(picked: Sequence[str]) -> list[Block]:
    paths = {(): "All lessons", **{each.lessons: each.title for each in PATHS.values()}}
    titles = {name: each.title for name, each in CONTENTS.items()}
    return [
        Switch("Start from", paths, picked, _choose),
        MultiSelect("Lessons, in the order that you pick them", titles, picked, _choose, placeholder="All"),
    ]


def _downloads(shown: Course, settings: Settings, zipped: Callable[[Course], bytes]) -> list[Block]:
    picked = shown.lessons if shown.path else tuple(settings.get(LESSONS).split())
    course, seed, variants = Course.of(picked), settings.get(SEED), checked_variants(settings.get(VARIANTS))
    homework = Homework(course, seed, variants)
    return [
        *([] if shown.path else _picker(picked)),
        Sentence(
            "The course is a folder of pages that need no Python and no network. Unzip it and open "
            "index.html, or put it on any web host or course site."
        ),
        Download("Download the course", "breakeven-course.zip", partial(zipped, course), primary=True),
        Sentence(
            "Each worksheet has these lessons' practice, on numbers of its own. The same seed prints the "
            "same sheets and their key again, so choose one that students cannot guess. Both are marked "
            f"set {homework.code}."
        ),
        Bar(
            [
                Number("Variants", variants, _set_variants, "One for each student."),
                TextBox("Seed", seed, SEED.apply, hint="Any word or number."),
                Download("Download the worksheets", "worksheets.html", homework.worksheets),
                Download("Download the key", "key.html", homework.answer_key),
            ]
        ),
    ]


def for_a_class(shown: Course, settings: Settings, zipped: Callable[[Course], bytes]) -> Fold:
    """On a path's page, the downloads are of that path. `zipped` writes the course's folder."""
    return Fold(
        "For a class: lessons that need no server, and homework", partial(_downloads, shown, settings, zipped)
    )
