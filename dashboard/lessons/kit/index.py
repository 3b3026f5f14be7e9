"""The list of a course's lessons, and the paths that Learn suggests."""

from itertools import groupby

from dashboard.display.blocks import Block, Drawn, Grid, Heading, Html, Link, Sentence
from dashboard.display.live.markup import tag
from dashboard.lessons.contents import CONTENTS, EVERYTHING, PATHS, Course, address_of


def _card(course: Course, name: str) -> list[Drawn]:
    number = tag("span", str(course.lessons.index(name) + 1), class_="be-number")
    return [
        Html(number),
        Link(CONTENTS[name].title, address_of(name), course.query()),
        Sentence(CONTENTS[name].idea, "caption"),
    ]


def _path(path: Course) -> list[Drawn]:
    return [
        Html(tag("span", f"A path of {len(path.lessons)} lessons", class_="be-kicker be-path")),
        Link(path.title, "learn", path.query()),
        Sentence(path.idea, "caption"),
    ]


def index_head(course: Course) -> list[Block]:
    everything = Link("See all the lessons.", "learn") if course.path else None
    head: list[Block] = [Heading(course.title, 1), Sentence(course.idea, more=everything)]
    return [*head, Grid([*map(_path, PATHS.values())], least=250)] if course == EVERYTHING else head


def index_blocks(course: Course) -> list[Block]:
    """The parts have headings only where the course is whole, and in its usual order."""
    blocks: list[Block] = []
    whole = course.lessons == EVERYTHING.lessons
    for part, names in groupby(course.lessons, key=lambda name: CONTENTS[name].part * whole):
        blocks += [*[Heading(part)] * whole, Grid([_card(course, name) for name in names], least=250)]
    return [*blocks, Link("Looking for one metric? Search the glossary.", "glossary")]
