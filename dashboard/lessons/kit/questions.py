"""The cards under each step: a common mistake, and multiple-choice questions."""

from markupsafe import Markup

from dashboard.display.blocks import Grid, Html
from dashboard.display.live.markup import tag
from dashboard.lessons.kit.lesson import Lesson, Question


def _question_card(number: int, question: Question) -> Markup:
    """Return a question whose explanation is revealed, by CSS alone, when a choice is selected."""
    choices = (
        tag(
            "label",
            tag("input", type="radio", name_=f"be-question-{number}"),
            choice,
            class_="be-right" if choice == question.answer else None,
        )
        for choice in question.choices
    )
    feedback = (
        tag("strong", "Correct. ", class_="be-if-right"),
        tag("strong", f"Not quite. The answer is: {question.answer}. ", class_="be-if-wrong"),
    )
    return tag(
        "fieldset",
        tag("legend", tag("span", "Check your understanding", class_="be-kicker"), question.text),
        *choices,
        tag("div", tag("p", *feedback, question.explanation, class_="be-why"), aria_live="polite"),
        class_="be-question",
    )


def mistake_and_questions(lesson: Lesson) -> Grid:
    heading = tag("span", "Common mistake", class_="be-kicker")
    mistake = tag("div", heading, tag("p", lesson.common_mistake), class_="be-mistake")
    questions = (_question_card(number, question) for number, question in enumerate(lesson.questions))
    return Grid([*map(Html, (mistake, *questions))], min_width=300)
