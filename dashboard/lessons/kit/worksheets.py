"""Homework to print: a worksheet for each student, and a key that is kept apart."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import Template

from markupsafe import Markup, escape

from dashboard.display.live.markup import NOTHING, tag
from dashboard.lessons.contents import Course
from dashboard.lessons.kit.class_options import checked_variants
from dashboard.lessons.kit.exercises import answer_text, generate_exercise
from dashboard.lessons.kit.lesson import Exercise
from dashboard.lessons.kit.page import lesson_of
from dashboard.lessons.kit.practice import small_table

_VARIANTS_IN_CODE = 3


def _roc_grid(across: int, up: int) -> Markup:
    """A table, since a browser leaves backgrounds out of a print."""
    grid = tag("table", *[tag("tr", *[tag("td")] * across)] * up, class_="grid", role="presentation")
    ask = "Draw the curve from the bottom left to that point. FPR goes across and TPR up, each from 0 to 1."
    return tag("p", ask) + grid


def _question(exercise: Exercise) -> Markup:
    blanks = (tag("span", blank.label) for blank in exercise.blanks)
    grid = _roc_grid(*exercise.roc_grid) if exercise.roc_grid else NOTHING
    return tag("p", exercise.ask) + small_table(exercise.given) + grid + tag("p", *blanks, class_="blanks")


def _answer(exercise: Exercise) -> Markup:
    answers = (tag("span", f"{blank.label}: ", tag("b", answer_text(blank))) for blank in exercise.blanks)
    return tag("p", *answers, class_="answers") + tag("p", " ".join(exercise.working), class_="quiet")


def _variant(
    title: str,
    code: str,
    variant: int,
    note: Markup,
    exercises: Iterable[Exercise],
    write: Callable[[Exercise], Markup],
) -> Markup:
    """Each exercise has the set's code and the variant's number, so that a loose page can be placed."""
    mark = tag("span", f"set {code} · worksheet {variant}", class_="quiet")
    items = (tag("li", tag("h2", each.title, mark), write(each)) for each in exercises)
    return tag("section", tag("h1", f"{title} {variant}"), note, tag("ol", *items))


@dataclass(frozen=True)
class Homework:
    course: Course
    seed: str
    variants: int

    @cached_property
    def exercises(self) -> list[list[Exercise]]:
        """By variant."""
        return [self._exercises_of(variant) for variant in range(1, checked_variants(self.variants) + 1)]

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
        """The prefix keeps any seed from giving the practice, whose answers students see."""
        seed, lessons = f"homework/{self.seed.strip()}/{variant}", map(lesson_of, self.course.lessons)
        return [generate_exercise(generator, seed) for lesson in lessons for generator in lesson.practice]

    def worksheets(self) -> bytes:
        """They do not show the seed, since the key follows from it."""
        name = tag("p", tag("span", "Name"), class_="blanks name")
        note = name + tag(
            "p",
            "A row is flagged when its score is at or above the threshold. Show your working, and give a "
            "fraction, a percentage, or a decimal to two places.",
            class_="quiet",
        )
        return self._document("worksheets", "worksheet", note, _question)

    def answer_key(self) -> bytes:
        note = tag(
            "p",
            f"Only for worksheets marked set {self.code}. From the seed “{self.seed.strip()}”.",
            class_="quiet",
        )
        return self._document("key", "key to worksheet", note, _answer)

    def _document(self, title: str, heading: str, note: Markup, write: Callable[[Exercise], Markup]) -> bytes:
        sheets = NOTHING.join(
            _variant(f"{self.course.title}: {heading}", self.code, variant, note, exercises, write)
            for variant, exercises in enumerate(self.exercises, 1)
        )
        template = Template(Path(__file__).with_name("worksheet.html").read_text(encoding="utf-8"))
        return template.substitute(title=escape(f"{self.course.title}: {title}"), variants=sheets).encode()
