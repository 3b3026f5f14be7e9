"""Generate an exercise from a seed, and format its numbers."""

import math
from fractions import Fraction
from itertools import combinations
from random import Random

from dashboard.display import formatting
from dashboard.lessons.kit.lesson import Blank, Exercise, ExerciseGenerator

TOLERANCE = 0.005
ANSWER_FORMAT = (
    "Give counts and thresholds exactly. Give other answers as a fraction, a percentage, or a decimal with "
    "at least two places."
)


def _is_unambiguous(blank: Blank) -> bool:
    """Return whether the wrong answers are all distinguishable from the correct one and from each other."""
    wrong = [value for value, _ in blank.wrong_answers]
    return (
        all(map(math.isfinite, (blank.answer, *wrong)))
        and all(abs(value - blank.answer) > 4 * TOLERANCE for value in wrong)
        and all(abs(a - b) > 2 * TOLERANCE for a, b in combinations(wrong, 2))
    )


def generate_exercise(generator: ExerciseGenerator, seed: str) -> Exercise:
    """Draw exercises until one is unambiguous, and return it. The same seed gives the same exercise."""
    random = Random(f"{seed}/{generator.__name__}")
    while True:
        exercise = generator(random)
        if exercise and all(map(_is_unambiguous, exercise.blanks)):
            return exercise


def rounded(value: float) -> str:
    """Format a number to three decimal places, without trailing zeros."""
    return formatting.exact(round(value, 3)).replace("-", "−")


def answer_text(blank: Blank) -> str:
    """Format the answer as a decimal, followed by its fraction if it has a simple one."""
    fraction = Fraction(blank.answer).limit_denominator(200)
    if not blank.exact and fraction.denominator > 1 and abs(fraction - blank.answer) < 1e-12:
        return f"{rounded(blank.answer)} ({fraction})".replace("-", "−")
    return rounded(blank.answer)
