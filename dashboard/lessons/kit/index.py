"""The index of a course's lessons, and the learning paths that the Learn page suggests."""

from itertools import groupby

from dashboard.display.blocks import Block, Grid, Heading, Html, HtmlBlock, Link, Sentence
from dashboard.display.live.markup import tag
from dashboard.lessons.contents import ALL_LESSONS, CONTENTS, PATHS, Course, lesson_url_path


def _lesson_card(course: Course, name: str) -> list[HtmlBlock]:
    number = tag("span", str(course.lessons.index(name) + 1), class_="be-number")
    return [
        Html(number),
        Link(CONTENTS[name].title, lesson_url_path(name), course.query()),
        Sentence(CONTENTS[name].summary, "caption"),
    ]


def _path_card(path: Course) -> list[HtmlBlock]:
    return [
        Html(tag("span", f"Learning path: {len(path.lessons)} lessons", class_="be-kicker be-path")),
        Link(path.title, "learn", path.query()),
        Sentence(path.summary, "caption"),
    ]


def index_header(course: Course) -> list[Block]:
    all_lessons = Link("See all the lessons.", "learn") if course.path else None
    header: list[Block] = [Heading(course.title, 1), Sentence(course.summary, link=all_lessons)]
    return (
        [*header, Grid([*map(_path_card, PATHS.values())], min_width=250)]
        if course == ALL_LESSONS
        else header
    )


def index_blocks(course: Course) -> list[Block]:
    """Return a card for each lesson. Only the full course, in its usual order, has section headings."""
    blocks: list[Block] = []
    has_sections = course.lessons == ALL_LESSONS.lessons
    for section, names in groupby(
        course.lessons, lambda name: CONTENTS[name].section if has_sections else ""
    ):
        if section:
            blocks.append(Heading(section))
        blocks.append(Grid([_lesson_card(course, name) for name in names], min_width=250))
    return [*blocks, Link("Looking for one metric? Search the glossary.", "glossary")]
