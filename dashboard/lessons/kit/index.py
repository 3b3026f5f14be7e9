"""The list of lessons."""

from itertools import groupby

from dashboard.display.blocks import Block, Drawn, Grid, Heading, Html, Link, Sentence
from dashboard.display.live.markup import tag
from dashboard.lessons.contents import CONTENTS, address_of


def _card(name: str) -> list[Drawn]:
    number = tag("span", str(list(CONTENTS).index(name) + 1), class_="be-number")
    return [
        Html(number),
        Link(CONTENTS[name].title, address_of(name)),
        Sentence(CONTENTS[name].idea, "caption"),
    ]


def index_blocks() -> list[Block]:
    blocks: list[Block] = [
        Heading("Learn", 1),
        Sentence("Each lesson has one idea and one thing to move. Its address can be sent to a class."),
    ]
    for part, names in groupby(CONTENTS, key=lambda name: CONTENTS[name].part):
        blocks += [Heading(part), Grid([_card(name) for name in names], least=250)]
    return [*blocks, Link("Looking for one metric? Search the glossary.", "glossary")]
