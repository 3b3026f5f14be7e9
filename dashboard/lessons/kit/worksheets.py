"""Printable homework: a worksheet for each student, and a separate answer key."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template

from markupsafe import Markup, escape

from dashboard.display.live.markup import NOTHING, tag
from dashboard.lessons.contents import Course
from dashboard.lessons.kit.class_options import check_variants
from dashboard.lessons.kit.exercises import ANSWER_FORMAT, answer_text, generate_exercise
from dashboard.lessons.kit.lesson import Exercise
from dashboard.lessons.kit.page import load_lesson
from dashboard.lessons.kit.practice import small_table

_VARIANTS_IN_CODE = 3


def _roc_grid(columns: int, rows: int) -> Markup:
    """Draw the grid as a table, because browsers do not print backgrounds."""
    grid = tag("table", *[tag("tr", *[tag("td")] * columns)] * rows, class_="grid", role="presentation")
    task = "Draw the curve from (0, 0) to that point, with FPR on the x axis and TPR on the y axis (0 to 1)."
    return tag("p", task) + grid


def _question(exercise: Exercise) -> Markup:
    blanks = tag("p", *(tag("span", blank.label) for blank in exercise.blanks), class_="blanks")
    grid = _roc_grid(*exercise.roc_grid) if exercise.roc_grid else NOTHING
    return tag("p", exercise.question) + small_table(exercise.table) + grid + blanks


def _answer(exercise: Exercise) -> Markup:
    answers = (tag("span", f"{blank.label}: ", tag("b", answer_text(blank))) for blank in exercise.blanks)
    return tag("p", *answers, class_="answers") + tag("p", " ".join(exercise.solution), class_="quiet")


def _sheet(
    title: str,
    code: str,
    variant: int,
    note: Markup,
    exercises: Iterable[Exercise],
    render: Callable[[Exercise], Markup],
) -> Markup:
    """Return one variant. Every exercise repeats the set's code and the variant, to identify loose pages."""
    identifier = tag("span", f"set {code} · worksheet {variant}", class_="quiet")
    items = (tag("li", tag("h2", exercise.title, identifier), render(exercise)) for exercise in exercises)
    return tag("section", tag("h1", f"{title} {variant}"), note, tag("ol", *items))


@dataclass(frozen=True)
class Homework:
    course: Course
    seed: str
    variants: int

    @cached_property
    def exercises(self) -> list[list[Exercise]]:
        """The exercises of each variant."""
        return [self._exercises_of(variant) for variant in range(1, check_variants(self.variants) + 1)]

    @cached_property
    def code(self) -> str:
        """A short code that the worksheets and their key share, whatever the number of variants.

        It is a hash of the first variants' questions and not of the seed, so it tells students nothing that
        those worksheets do not. They can still test a guessed seed against either.
        """
        variants = map(self._exercises_of, range(1, _VARIANTS_IN_CODE + 1))
        questions = "".join(_question(exercise) for variant in variants for exercise in variant)
        return hashlib.sha256(questions.encode()).hexdigest()[:6].upper()

    def _exercises_of(self, variant: int) -> list[Exercise]:
        # The prefix stops any seed from reproducing a practice set, whose answers students can see.
        seed, lessons = f"homework/{self.seed.strip()}/{variant}", map(load_lesson, self.course.lessons)
        return [generate_exercise(generator, seed) for lesson in lessons for generator in lesson.exercises]

    def worksheets(self) -> bytes:
        """Return the worksheets as HTML. They omit the seed, because it reproduces the answer key."""
        name = tag("p", tag("span", "Name"), class_="blanks name")
        note = name + tag("p", f"Show your working. {ANSWER_FORMAT}", class_="quiet")
        return self._document("worksheets", "worksheet", note, _question)

    def answer_key(self) -> bytes:
        note = f"Use only with worksheets marked set {self.code}. The seed is “{self.seed.strip()}”."
        return self._document("answer key", "answers to worksheet", tag("p", note, class_="quiet"), _answer)

    def _document(
        self, title: str, heading: str, note: Markup, render: Callable[[Exercise], Markup]
    ) -> bytes:
        sheets = NOTHING.join(
            _sheet(f"{self.course.title}: {heading}", self.code, variant, note, exercises, render)
            for variant, exercises in enumerate(self.exercises, 1)
        )
        template = Template(Path(__file__).with_name("worksheet.html").read_text(encoding="utf-8"))
        return template.substitute(title=escape(f"{self.course.title}: {title}"), variants=sheets).encode()
