"""A lesson's page: the navigation, and the current step or the practice exercises."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Self

from dashboard.display.blocks import Block, Html, HtmlBlock, Inline, Link, Sentence, Switch
from dashboard.display.live.markup import tag
from dashboard.lessons.contents import ALL_LESSONS, CONTENTS, Course, lesson_url_path
from dashboard.lessons.glossary import ENTRIES
from dashboard.lessons.kit.class_options import ON_MY_DATA
from dashboard.lessons.kit.exercises import ANSWER_FORMAT, generate_exercise
from dashboard.lessons.kit.lesson import Lesson, Step
from dashboard.lessons.kit.panel import experiment_panel
from dashboard.lessons.kit.practice import exercise_blocks
from dashboard.lessons.kit.questions import mistake_and_questions
from dashboard.lessons.kit.steps import OpenData, step_blocks
from dashboard.settings import Settings

PRACTICE = "practice"
OFFLINE_SETS = 25
"""An offline lesson includes this many sets of exercises."""


def load_lesson(name: str) -> Lesson:
    return import_module(f"dashboard.lessons.{name.replace('-', '_')}").LESSON


@dataclass(frozen=True)
class Location:
    """The reader's position in a course."""

    course: Course
    name: str
    step_index: int = 0
    """The index after the last step is the practice page."""
    variant: int = 1
    """This selects the set of exercises, or the preset text."""

    @classmethod
    def of(cls, course: Course, name: str, query: Mapping[str, str]) -> Self:
        """Read the location from a URL's query. An invalid step or set falls back to the first."""
        step_count = len(load_lesson(name).steps)
        indices = {str(index + 1): index for index in range(step_count)} | {PRACTICE: step_count}
        variant = re.fullmatch("[1-9][0-9]{0,5}", query.get("set", ""))
        return cls(
            course if name in course.lessons else ALL_LESSONS,
            name,
            indices.get(query.get("step", ""), 0),
            int(variant[0]) if variant else 1,
        )

    @property
    def step(self) -> Step | None:
        steps = load_lesson(self.name).steps
        return steps[self.step_index] if self.step_index < len(steps) else None

    @property
    def title(self) -> str:
        return self.step.title if self.step else "Practice"

    @property
    def accepts_data(self) -> bool:
        """Whether this step can run on the visitor's data."""
        return bool(self.step and self.step.requirement) and not self.course.offline

    def link(self, label: str) -> Link:
        step = str(self.step_index + 1) if self.step else PRACTICE
        query = self.course.query(
            step=step if self.step_index else "", set=str(self.variant) if self.variant > 1 else ""
        )
        return Link(label, lesson_url_path(self.name), query)

    def to_step(self, step_index: int) -> Self:
        return replace(self, step_index=step_index, variant=1)


def _next_link(location: Location) -> Link:
    later = location.course.lessons[location.course.lessons.index(location.name) + 1 :]
    if location.step:
        following = location.to_step(location.step_index + 1)
        link = following.link(f"Next step: {following.title} →")
    elif later:
        link = Location(location.course, later[0]).link(f"Next lesson: {CONTENTS[later[0]].title} →")
    else:
        return Link("Next: Which metric should I use? →", "glossary")
    return replace(link, rel="next")


def _back_links(location: Location) -> list[Link]:
    earlier = location.course.lessons[: location.course.lessons.index(location.name)]
    if location.step_index:
        previous = location.to_step(location.step_index - 1)
    elif earlier:
        previous = Location(location.course, earlier[-1], len(load_lesson(earlier[-1]).steps))
    else:
        return []
    return [replace(previous.link("← Back"), rel="prev")]


def _header(location: Location, settings: Settings) -> list[HtmlBlock]:
    lessons = location.course.lessons
    number = tag("span", f"Lesson {lessons.index(location.name) + 1} of {len(lessons)}", class_="be-quiet")
    title = tag(
        "div", tag("h1", CONTENTS[location.name].title, class_="be-heading"), number, class_="be-lesson"
    )
    title_row: list[HtmlBlock] = [Html(title)]
    if location.accepts_data:
        choices = {False: "the example", True: "my data"}
        title_row.append(Switch("Run on", choices, settings.get(ON_MY_DATA), ON_MY_DATA.apply))
    keys = tag("span", "← → steps, ↑ ↓ slider", class_="be-quiet be-keys")
    labels = tag("span", "Projector"), tag("span", "Exit (Esc)")
    projector = tag("button", *labels, type="button", class_="be-button be-project")
    tabs: list[HtmlBlock] = []
    for index in range(len(load_lesson(location.name).steps) + 1):
        label = f"{index + 1}. {location.to_step(index).title}"
        current = Html(tag("span", label, class_="be-step", aria_current="step"))
        tabs.append(current if index == location.step_index else location.to_step(index).link(label))
    return [Inline([*title_row, Html(keys + projector), _next_link(location)]), Inline(tabs)]


def _practice(location: Location) -> list[Block]:
    seed, offline = f"practice/{location.variant}", location.course.offline
    exercises = [generate_exercise(generator, seed) for generator in load_lesson(location.name).exercises]
    is_last_set = offline and location.variant >= OFFLINE_SETS
    next_set = replace(location, variant=1 if is_last_set else location.variant + 1)
    set_number = (
        f"This is set {location.variant} of {OFFLINE_SETS}."
        if offline
        else f"This is set {location.variant}."
    )
    instructions = Sentence(f"{ANSWER_FORMAT} {set_number}", link=next_set.link("New numbers"))
    return [instructions, *exercise_blocks(exercises)]


def _preset_step(location: Location, step: Step) -> list[Block]:
    """Return a step with links to its presets instead of text inputs."""
    choices = [
        Html(tag("strong", name))
        if variant == location.variant
        else replace(location, variant=variant).link(name)
        for variant, name in enumerate(step.presets, 1)
    ]
    label = tag(
        "span", "To type your own, use the app. Here, choose an example:", class_="be-quiet be-entries"
    )
    texts = [*step.presets.values()][location.variant - 1]
    panel = experiment_panel(step.title, step.build(*texts))
    return [Sentence(step.text), Inline([Html(label), *choices]), panel]


def _footer(location: Location) -> list[HtmlBlock]:
    terms = [term for term in ENTRIES.values() if term.lesson == location.name]
    glossary_links = [Link(term.name, "glossary", {"metric": term.key}) for term in terms]
    label = Html(tag("span", "In the glossary:", class_="be-quiet be-entries"))
    index = Link("All lessons", "learn", location.course.query())
    return [
        *([mistake_and_questions(load_lesson(location.name))] if location.step else []),
        *([Inline([label, *glossary_links])] if glossary_links else []),
        Inline([Html(tag("span")), *_back_links(location), index, _next_link(location)]),
    ]


def lesson_blocks(location: Location, settings: Settings, data: OpenData | None = None) -> list[Block]:
    if location.step is None:
        body = _practice(location)
    elif location.step.text_inputs and location.course.offline:
        body = _preset_step(location, location.step)
    else:
        body = step_blocks(location.step, settings, data)
    return [*_header(location, settings), *body, *_footer(location)]
