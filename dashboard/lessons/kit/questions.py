"""The end of each step: the usual mistake, and questions to predict."""

from markupsafe import Markup

from dashboard.display.blocks import Grid, Html
from dashboard.display.live.markup import tag
from dashboard.lessons.kit.lesson import Lesson, Question


def _question(number: int, question: Question) -> Markup:
    """Picking an answer reveals the explanation by CSS alone."""
    choices = (
        tag(
            "label",
            tag("input", type="radio", name_=f"be-question-{number}"),
            choice,
            class_="be-right" if choice == question.answer else None,
        )
        for choice in question.choices
    )
    verdicts = (
        tag("strong", "Right. ", class_="be-if-right"),
        tag("strong", f"Not quite. The answer is: {question.answer}. ", class_="be-if-wrong"),
    )
    return tag(
        "fieldset",
        tag("legend", tag("span", "Predict, then check", class_="be-kicker"), question.ask),
        *choices,
        tag("div", tag("p", *verdicts, question.why, class_="be-why"), aria_live="polite"),
        class_="be-question",
    )


def mistake_and_questions(lesson: Lesson) -> Grid:
    kicker = tag("span", "The usual mistake", class_="be-kicker")
    mistake = tag("div", kicker, tag("p", lesson.mistake), class_="be-mistake")
    return Grid([Html(mistake), *(Html(_question(*each)) for each in enumerate(lesson.questions))], least=300)
