"""A lesson's page: the way through its steps, the step that is open, and the practice at its end."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Self

from dashboard.display.blocks import Block, Drawn, Html, Inline, Link, Sentence, Switch
from dashboard.display.live.markup import tag
from dashboard.lessons.contents import CONTENTS, EVERYTHING, Course, address_of
from dashboard.lessons.glossary import ENTRIES
from dashboard.lessons.kit.exercises import set_exercise
from dashboard.lessons.kit.lesson import Lesson, Step
from dashboard.lessons.kit.panel import panel
from dashboard.lessons.kit.practice import exercise_blocks
from dashboard.lessons.kit.questions import mistake_and_questions
from dashboard.lessons.kit.steps import Loaded, step_blocks
from dashboard.settings import Option, Settings

ON_MY_DATA = Option("lessons_on_my_data", False)
PRACTICE = "practice"
PREPARED_SETS = 25
"""How many sets of practice an offline lesson holds."""


def lesson_of(name: str) -> Lesson:
    return import_module(f"dashboard.lessons.{name.replace('-', '_')}").LESSON


@dataclass(frozen=True)
class Place:
    """Where in a course the reader is."""

    course: Course
    name: str
    at: int = 0
    """The step's position. The one after the last is the practice."""
    variant: int = 1
    """Which set of practice, or which prepared text."""

    @classmethod
    def of(cls, course: Course, name: str, query: Mapping[str, str]) -> Self:
        """From an address. Whatever does not fit opens the first."""
        steps = len(lesson_of(name).steps)
        at = {**{str(i + 1): i for i in range(steps)}, PRACTICE: steps}.get(query.get("step", ""), 0)
        variant = re.fullmatch("[1-9][0-9]{0,5}", query.get("set", ""))
        return cls(
            course if name in course.lessons else EVERYTHING, name, at, int(variant[0]) if variant else 1
        )

    @property
    def step(self) -> Step | None:
        steps = lesson_of(self.name).steps
        return steps[self.at] if self.at < len(steps) else None

    @property
    def title(self) -> str:
        return self.step.title if self.step else "Practice"

    def link(self, label: str) -> Link:
        step = PRACTICE if not self.step else str(self.at + 1) if self.at else ""
        query = self.course.query(step=step, set=str(self.variant) if self.variant > 1 else "")
        return Link(label, address_of(self.name), query)

    def to_step(self, at: int) -> Self:
        return replace(self, at=at, variant=1)


def _onward(place: Place) -> Link:
    later = place.course.lessons[place.course.lessons.index(place.name) + 1 :]
    if place.step:
        following = place.to_step(place.at + 1)
        link = following.link(f"Next step: {following.title} →")
    elif later:
        link = Place(place.course, later[0]).link(f"Next lesson: {CONTENTS[later[0]].title} →")
    else:
        return Link("Next: Which metric should I use? →", "glossary")
    return replace(link, rel="next")


def _back(place: Place) -> list[Link]:
    earlier = place.course.lessons[: place.course.lessons.index(place.name)]
    if not (place.at or earlier):
        return []
    before = (
        place.to_step(place.at - 1)
        if place.at
        else Place(place.course, earlier[-1], len(lesson_of(earlier[-1]).steps))
    )
    return [replace(before.link("← Back"), rel="prev")]


def _head(place: Place, settings: Settings) -> list[Drawn]:
    lessons = place.course.lessons
    number = tag("span", f"Lesson {lessons.index(place.name) + 1} of {len(lessons)}", class_="be-quiet")
    title = tag("div", tag("h1", CONTENTS[place.name].title, class_="be-heading"), number, class_="be-lesson")
    line: list[Drawn] = [Html(title)]
    if place.step and place.step.material and not place.course.offline:
        choices = {False: "the example", True: "my data"}
        line.append(Switch("Run on", choices, settings.get(ON_MY_DATA), ON_MY_DATA.apply))
    keys = tag("span", "← → steps, ↑ ↓ slider", class_="be-quiet be-keys")
    labels = tag("span", "Projector"), tag("span", "Leave (Esc)")
    projector = tag("button", *labels, type="button", class_="be-button be-project")
    tabs: list[Drawn] = []
    for at in range(len(lesson_of(place.name).steps) + 1):
        label = f"{at + 1}. {place.to_step(at).title}"
        current = Html(tag("span", label, class_="be-step", aria_current="step"))
        tabs.append(current if at == place.at else place.to_step(at).link(label))
    return [Inline([*line, Html(keys + projector), _onward(place)]), Inline(tabs)]


def _practice(place: Place) -> list[Block]:
    exercises = [set_exercise(each, f"practice/{place.variant}") for each in lesson_of(place.name).practice]
    last = place.course.offline and place.variant >= PREPARED_SETS
    fresh = replace(place, variant=1 if last else place.variant + 1)
    how = "Work these by hand. Give a fraction, a percentage, or a decimal to two places."
    which = f"This is set {place.variant}{f' of {PREPARED_SETS}' if place.course.offline else ''}."
    return [Sentence(f"{how} {which}", more=fresh.link("New numbers")), *exercise_blocks(exercises)]


def _prepared(place: Place, step: Step) -> list[Block]:
    """In the place of typed texts."""
    choices = [
        Html(tag("strong", name)) if variant == place.variant else replace(place, variant=variant).link(name)
        for variant, name in enumerate(step.bank, 1)
    ]
    label = Html(tag("span", "Typing your own needs the app. Here, pick one:", class_="be-quiet be-entries"))
    texts = [*step.bank.values()][place.variant - 1]
    return [Sentence(step.prose), Inline([label, *choices]), panel(step.title, step.make(*texts))]


def _foot(place: Place) -> list[Drawn]:
    taught = [each for each in ENTRIES.values() if each.lesson == place.name]
    entries = [Link(each.name, "glossary", {"metric": each.key}) for each in taught]
    label = Html(tag("span", "In the glossary:", class_="be-quiet be-entries"))
    index = Link("All lessons", "learn", place.course.query())
    return [
        *([mistake_and_questions(lesson_of(place.name))] if place.step else []),
        *([Inline([label, *entries])] if entries else []),
        Inline([Html(tag("span")), *_back(place), index, _onward(place)]),
    ]


def lesson_blocks(place: Place, settings: Settings, data: Loaded | None = None) -> list[Block]:
    if place.step is None:
        body = _practice(place)
    elif place.step.typed and place.course.offline:
        body = _prepared(place, place.step)
    else:
        body = step_blocks(place.step, settings, data)
    return [*_head(place, settings), *body, *_foot(place)]
