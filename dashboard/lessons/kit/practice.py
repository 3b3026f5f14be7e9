"""The blocks that show exercises. display/live/practice.js checks the answers in the browser."""

from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from dashboard.display.blocks import Block, Grid, Html
from dashboard.display.live.markup import NOTHING, tag
from dashboard.display.live.wire import plain_data, to_json
from dashboard.lessons.kit.exercises import TOLERANCE
from dashboard.lessons.kit.lesson import Blank, Exercise
from dashboard.lessons.kit.panel import experiment_panel


def small_table(rows: Sequence[Sequence[object]], shaded_columns: int = 0) -> Markup:
    """Return an HTML table. Each row starts with its name, and a row with an empty name is the header."""

    def table_row(name: object, *values: object) -> Markup:
        cells = (
            tag("td" if name else "th", str(value), class_="be-shaded" if i < shaded_columns else None)
            for i, value in enumerate(values)
        )
        return tag("tr", tag("th", str(name), scope="row") if name else tag("td"), *cells)

    table = tag("table", *(table_row(*row) for row in rows))
    return tag("div", table, class_="be-given", tabindex=0, role="group", aria_label="Data")


def _answer_box(blank: Blank, has_slider: bool) -> Markup:
    marking = {
        "answer": blank.answer,
        "tolerance": 0 if blank.exact else TOLERANCE,
        "wrongAnswers": blank.wrong_answers,
        "wrongAnswerTolerance": TOLERANCE,
    }
    box = tag("label", tag("span", blank.label), tag("input", type="text", autocomplete="off"))
    feedback = tag("p", class_="be-mark", role="status")
    contents = feedback if has_slider else box + feedback
    return tag("div", contents, class_="be-blank", data_marking=to_json(plain_data(marking)))


def _question(exercise: Exercise) -> Markup:
    instruction = " Drag the slider to your answer, then press Check." if exercise.experiment else ""
    return tag("h2", exercise.title, class_="be-heading be-ask") + tag("p", exercise.question, instruction)


def _card(exercise: Exercise) -> Html:
    """Return an exercise's card. If it has a slider, the question goes above the slider instead."""
    has_slider = exercise.experiment is not None
    buttons = (
        tag("button", label, type="button", class_=f"be-button {name}")
        for label, name in (("Check", "be-check"), ("Show the solution", "be-work"))
    )
    return Html(
        tag(
            "section",
            NOTHING if has_slider else _question(exercise),
            small_table(exercise.table),
            *(_answer_box(blank, has_slider) for blank in exercise.blanks),
            tag("div", *buttons, class_="be-inline"),
            tag("ol", *(tag("li", line, hidden=True) for line in exercise.solution), aria_live="polite"),
            class_="be-exercise",
        )
    )


def exercise_blocks(exercises: Sequence[Exercise]) -> list[Block]:
    """Return the exercises with answer boxes, followed by those that are answered with a slider."""
    cards = [_card(exercise) for exercise in exercises if not exercise.experiment]
    blocks: list[Block] = [Grid(cards, min_width=420)]
    for exercise in exercises:
        if exercise.experiment:
            panel = experiment_panel(exercise.title, exercise.experiment, [_card(exercise)])
            blocks.append(replace(panel, blocks=[Html(_question(exercise)), *panel.blocks]))
    return blocks
