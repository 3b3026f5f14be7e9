"""Reaching into a lesson."""

from dashboard.display.blocks import Panel
from dashboard.lessons.contents import CONTENTS, EVERYTHING
from dashboard.lessons.kit.page import Location, lesson_blocks, lesson_of

STEPS = [(name, number) for name in CONTENTS for number in range(1, len(lesson_of(name).steps) + 1)]


def experiment(name, number=1):
    step = lesson_of(name).steps[number - 1]
    return step.make(*(box.option.default for box in step.typed))


def numbers(name, number=1):
    """By the control's value, the numbers that the step shows."""
    made = experiment(name, number)
    return {value: made.scene(float(value)).numbers for value in made.values}


def column(shown, key):
    return [each[key] for each in shown.values()]


def blocks_of(name, step, settings, data=None):
    return lesson_blocks(Location.of(EVERYTHING, name, {"step": step}), settings, data)


def panel_in(blocks):
    (panel,) = (block for block in blocks if isinstance(block, Panel))
    return panel
