"""Helpers that give the tests access to a lesson's experiments and blocks."""

from dashboard.display.blocks import Panel
from dashboard.lessons.contents import ALL_LESSONS, CONTENTS
from dashboard.lessons.kit.page import Location, lesson_blocks, load_lesson

STEPS = [(name, number) for name in CONTENTS for number in range(1, len(load_lesson(name).steps) + 1)]


def experiment(name, number=1):
    step = load_lesson(name).steps[number - 1]
    return step.build(*(box.option.default for box in step.text_inputs))


def numbers(name, number=1):
    """Return the numbers that the step shows at each slider value."""
    slider = experiment(name, number)
    return {value: slider.scene(float(value)).numbers for value in slider.values}


def column(shown, key):
    return [values[key] for values in shown.values()]


def blocks_of(name, step, settings, data=None):
    return lesson_blocks(Location.of(ALL_LESSONS, name, {"step": step}), settings, data)


def panel_in(blocks):
    (panel,) = (block for block in blocks if isinstance(block, Panel))
    return panel
