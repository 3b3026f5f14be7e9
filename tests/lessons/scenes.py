"""Reaching into a lesson."""

from dashboard.lessons.contents import CONTENTS
from dashboard.lessons.kit.page import lesson_of

STEPS = [(name, number) for name in CONTENTS for number in range(1, len(lesson_of(name).steps) + 1)]


def experiment(name, number=1):
    step = lesson_of(name).steps[number - 1]
    return step.make(*(option.default for _, option in step.typed))


def numbers(name, number=1):
    """By the control's value, the numbers that the step shows."""
    made = experiment(name, number)
    return {value: made.scene(float(value)).numbers for value in made.values}


def column(shown, key):
    return [each[key] for each in shown.values()]
