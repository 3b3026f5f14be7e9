"""Generating an exercise from a seed, and writing its numbers."""

import math
from fractions import Fraction
from itertools import combinations
from random import Random

from dashboard.display import formatting
from dashboard.lessons.kit.lesson import Blank, Exercise, ExerciseGenerator

TOLERANCE = 0.005


def _tells_slips_apart(blank: Blank) -> bool:
    """No slip may pass for the answer or for a near miss, nor one slip for another."""
    slips = [value for value, _ in blank.slips]
    return (
        all(map(math.isfinite, (blank.answer, *slips)))
        and all(abs(slip - blank.answer) > 4 * TOLERANCE for slip in slips)
        and all(abs(a - b) > 2 * TOLERANCE for a, b in combinations(slips, 2))
    )


def generate_exercise(generator: ExerciseGenerator, seed: str) -> Exercise:
    """It draws until the numbers make a fair question. The same seed gives the same one."""
    random = Random(f"{seed}/{generator.__name__}")
    while not ((exercise := generator(random)) and all(map(_tells_slips_apart, exercise.blanks))):
        pass
    return exercise


def short(value: float) -> str:
    """To three decimals, with no zeros at the end."""
    return formatting.exact(round(value, 3)).replace("-", "−")


def answer_text(blank: Blank) -> str:
    """With its fraction, where it has a simple one."""
    fraction = Fraction(blank.answer).limit_denominator(200)
    is_simple = not blank.exact and fraction.denominator > 1 and abs(fraction - blank.answer) < 1e-12
    return short(blank.answer) + f" ({fraction})".replace("-", "−") * is_simple
