"""The index of a course's lessons, and the learning paths that the Learn page suggests."""

from itertools import groupby

from dashboard.display.blocks import Block, Drawn, Grid, Heading, Html, Link, Sentence
from dashboard.display.live.markup import tag
from dashboard.lessons.contents import CONTENTS, EVERYTHING, PATHS, Course, address_of


def _lesson_card(course: Course, name: str) -> list[Drawn]:
    number = tag("span", str(course.lessons.index(name) + 1), class_="be-number")
    return [
        Html(number),
        Link(CONTENTS[name].title, address_of(name), course.query()),
        Sentence(CONTENTS[name].summary, "caption"),
    ]


def _path_card(path: Course) -> list[Drawn]:
    return [
        Html(tag("span", f"Learning path: {len(path.lessons)} lessons", class_="be-kicker be-path")),
        Link(path.title, "learn", path.query()),
        Sentence(path.summary, "caption"),
    ]


def index_head(course: Course) -> list[Block]:
    all_lessons = Link("See all the lessons.", "learn") if course.path else None
    header: list[Block] = [Heading(course.title, 1), Sentence(course.summary, more=all_lessons)]
    return [*header, Grid([*map(_path_card, PATHS.values())], least=250)] if course == EVERYTHING else header


def index_blocks(course: Course) -> list[Block]:
    """Return a card for each lesson. Only the full course, in its usual order, has section headings."""
    blocks: list[Block] = []
    has_sections = course.lessons == EVERYTHING.lessons
    for section, names in groupby(
        course.lessons, lambda name: CONTENTS[name].section if has_sections else ""
    ):
        if section:
            blocks.append(Heading(section))
        blocks.append(Grid([_lesson_card(course, name) for name in names], least=250))
    return [*blocks, Link("Looking for one metric? Search the glossary.", "glossary")]
