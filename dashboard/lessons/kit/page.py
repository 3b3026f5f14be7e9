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
from dashboard.lessons.kit.exercises import generate_exercise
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
class Location:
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


def _onward(location: Location) -> Link:
    later = location.course.lessons[location.course.lessons.index(location.name) + 1 :]
    if location.step:
        following = location.to_step(location.at + 1)
        link = following.link(f"Next step: {following.title} →")
    elif later:
        link = Location(location.course, later[0]).link(f"Next lesson: {CONTENTS[later[0]].title} →")
    else:
        return Link("Next: Which metric should I use? →", "glossary")
    return replace(link, rel="next")


def _back(location: Location) -> list[Link]:
    earlier = location.course.lessons[: location.course.lessons.index(location.name)]
    if not (location.at or earlier):
        return []
    before = (
        location.to_step(location.at - 1)
        if location.at
        else Location(location.course, earlier[-1], len(lesson_of(earlier[-1]).steps))
    )
    return [replace(before.link("← Back"), rel="prev")]


def _head(location: Location, settings: Settings) -> list[Drawn]:
    lessons = location.course.lessons
    number = tag("span", f"Lesson {lessons.index(location.name) + 1} of {len(lessons)}", class_="be-quiet")
    title = tag(
        "div", tag("h1", CONTENTS[location.name].title, class_="be-heading"), number, class_="be-lesson"
    )
    line: list[Drawn] = [Html(title)]
    if location.step and location.step.requirement and not location.course.offline:
        choices = {False: "the example", True: "my data"}
        line.append(Switch("Run on", choices, settings.get(ON_MY_DATA), ON_MY_DATA.apply))
    keys = tag("span", "← → steps, ↑ ↓ slider", class_="be-quiet be-keys")
    labels = tag("span", "Projector"), tag("span", "Leave (Esc)")
    projector = tag("button", *labels, type="button", class_="be-button be-project")
    tabs: list[Drawn] = []
    for at in range(len(lesson_of(location.name).steps) + 1):
        label = f"{at + 1}. {location.to_step(at).title}"
        current = Html(tag("span", label, class_="be-step", aria_current="step"))
        tabs.append(current if at == location.at else location.to_step(at).link(label))
    return [Inline([*line, Html(keys + projector), _onward(location)]), Inline(tabs)]


def _practice(location: Location) -> list[Block]:
    exercises = [
        generate_exercise(each, f"practice/{location.variant}") for each in lesson_of(location.name).practice
    ]
    last = location.course.offline and location.variant >= PREPARED_SETS
    fresh = replace(location, variant=1 if last else location.variant + 1)
    how = "Work these by hand. Give a fraction, a percentage, or a decimal to two places."
    which = f"This is set {location.variant}{f' of {PREPARED_SETS}' if location.course.offline else ''}."
    return [Sentence(f"{how} {which}", more=fresh.link("New numbers")), *exercise_blocks(exercises)]


def _prepared(location: Location, step: Step) -> list[Block]:
    """In the place of typed texts."""
    choices = [
        Html(tag("strong", name))
        if variant == location.variant
        else replace(location, variant=variant).link(name)
        for variant, name in enumerate(step.presets, 1)
    ]
    label = Html(tag("span", "Typing your own needs the app. Here, pick one:", class_="be-quiet be-entries"))
    texts = [*step.presets.values()][location.variant - 1]
    return [Sentence(step.prose), Inline([label, *choices]), panel(step.title, step.make(*texts))]


def _foot(location: Location) -> list[Drawn]:
    taught = [each for each in ENTRIES.values() if each.lesson == location.name]
    entries = [Link(each.name, "glossary", {"metric": each.key}) for each in taught]
    label = Html(tag("span", "In the glossary:", class_="be-quiet be-entries"))
    index = Link("All lessons", "learn", location.course.query())
    return [
        *([mistake_and_questions(lesson_of(location.name))] if location.step else []),
        *([Inline([label, *entries])] if entries else []),
        Inline([Html(tag("span")), *_back(location), index, _onward(location)]),
    ]


def lesson_blocks(location: Location, settings: Settings, data: Loaded | None = None) -> list[Block]:
    if location.step is None:
        body = _practice(location)
    elif location.step.typed and location.course.offline:
        body = _prepared(location, location.step)
    else:
        body = step_blocks(location.step, settings, data)
    return [*_head(location, settings), *body, *_foot(location)]
