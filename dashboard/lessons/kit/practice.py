"""Exercises as blocks. live/practice.js marks the answers."""

from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from dashboard.display.blocks import Block, Grid, Html
from dashboard.display.live.markup import NOTHING, tag
from dashboard.display.live.wire import plain_data, to_json
from dashboard.lessons.kit.exercises import TOLERANCE
from dashboard.lessons.kit.lesson import Blank, Exercise
from dashboard.lessons.kit.panel import panel


def small_table(lines: Sequence[Sequence[object]], shaded: int = 0) -> Markup:
    """Each line starts with its name, and a line with no name is the header. So many columns are `shaded`."""

    def line(name: object, *cells: object) -> Markup:
        written = (
            tag("td" if name else "th", str(cell), class_="be-shaded" if i < shaded else None)
            for i, cell in enumerate(cells)
        )
        return tag("tr", tag("th", str(name), scope="row") if name else tag("td"), *written)

    table = tag("table", *(line(*each) for each in lines))
    return tag("div", table, class_="be-given", tabindex=0, role="group", aria_label="The numbers")


def _blank(blank: Blank, dragged: bool) -> Markup:
    within = 0 if blank.exact else TOLERANCE
    marking = plain_data(
        {"answer": blank.answer, "within": within, "slips": blank.slips, "tolerance": TOLERANCE}
    )
    box = tag("label", tag("span", blank.label), tag("input", type="text", autocomplete="off"))
    mark = tag("p", class_="be-mark", role="status")
    return tag("div", NOTHING if dragged else box, mark, class_="be-blank", data_marking=to_json(marking))


def _question(exercise: Exercise) -> Markup:
    how = " Drag the slider there, and check." if exercise.experiment else ""
    return tag("h2", exercise.title, class_="be-heading be-ask") + tag("p", exercise.ask, how)


def _card(exercise: Exercise) -> Html:
    """The question of one that is dragged stands above its slider instead."""
    dragged = exercise.experiment is not None
    buttons = (
        tag("button", label, type="button", class_=f"be-button {name}")
        for label, name in (("Check", "be-check"), ("Show the working", "be-work"))
    )
    return Html(
        tag(
            "section",
            NOTHING if dragged else _question(exercise),
            small_table(exercise.given),
            *(_blank(blank, dragged) for blank in exercise.blanks),
            tag("div", *buttons, class_="be-inline"),
            tag("ol", *(tag("li", line, hidden=True) for line in exercise.working), aria_live="polite"),
            class_="be-exercise",
        )
    )


def exercise_blocks(exercises: Sequence[Exercise]) -> list[Block]:
    """Those with boxes to fill, and then those with a picture to drag."""
    blocks: list[Block] = [Grid([_card(each) for each in exercises if not each.experiment], least=420)]
    for each in exercises:
        if each.experiment:
            live = panel(each.title, each.experiment, [_card(each)])
            blocks.append(replace(live, blocks=[Html(_question(each)), *live.blocks]))
    return blocks
