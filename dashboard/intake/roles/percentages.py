"""Scores that are probabilities written from 0 to 100."""

from dataclasses import replace

import numpy as np

from dashboard.intake.headers import parse
from dashboard.intake.predictions import Model
from dashboard.intake.vocabulary import PERCENT, Cue
from dashboard.settings import Roles

_JUST_OVER_ONE = 2
"""A linear model's probabilities can overshoot 1, but not this far."""
_TOP_OF_A_RATING = 10


def with_scale(model: Model, roles: Roles) -> Model:
    """Mark the model's scores as percentages if their headers and their range both say so."""
    columns = [model.name] if model.name in (roles.scores or ()) else roles.scores or ()
    if model.scores is None or not all(_says_percent(name) or _says_probability(name) for name in columns):
        return model
    low, high = np.fmin.reduce(model.scores, axis=None), np.fmax.reduce(model.scores, axis=None)
    top = max(-low, high)  # The percentages of the other class have been negated.
    if low < 0 < high or not 1 < top <= 100:
        return model
    is_a_rating = top <= _TOP_OF_A_RATING and not (np.nan_to_num(model.scores) % 1).any()
    is_stated = all(map(_says_percent, columns))
    return replace(model, percent=is_stated or bool(top > _JUST_OVER_ONE and not is_a_rating))


def _says_percent(header: str) -> bool:
    return "%" in header or "％" in header or any(word in header.casefold() for word in PERCENT)


def _says_probability(header: str) -> bool:
    return parse(header).says(Cue.PROBABILITY)
