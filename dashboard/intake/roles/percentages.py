"""Detect probabilities that are written on a scale from 0 to 100."""

from dataclasses import replace

import numpy as np

from dashboard.intake.headers import parse
from dashboard.intake.predictions import Model
from dashboard.intake.vocabulary import PERCENT, Cue
from dashboard.settings import Roles

_MAX_OVERSHOOT = 2
"""A linear model's probabilities can exceed 1, but not this value."""
_MAX_RATING = 10


def with_percent_scale(model: Model, roles: Roles) -> Model:
    """Mark a model's scores as percentages if both their headers and their range suggest it."""
    columns = [model.name] if model.name in (roles.scores or ()) else roles.scores or ()
    if model.scores is None or not all(
        _is_percent_header(name) or _is_probability_header(name) for name in columns
    ):
        return model
    low, high = np.fmin.reduce(model.scores, axis=None), np.fmax.reduce(model.scores, axis=None)
    magnitude = max(-low, high)  # Percentages for the other class have been negated.
    if low < 0 < high or not 1 < magnitude <= 100:
        return model
    is_rating = magnitude <= _MAX_RATING and not (np.nan_to_num(model.scores) % 1).any()
    is_stated = all(map(_is_percent_header, columns))
    return replace(model, percent=is_stated or bool(magnitude > _MAX_OVERSHOOT and not is_rating))


def _is_percent_header(header: str) -> bool:
    return "%" in header or "％" in header or any(word in header.casefold() for word in PERCENT)


def _is_probability_header(header: str) -> bool:
    return parse(header).has_cue(Cue.PROBABILITY)
