"""The tolerances of the verdicts: how large a difference must be before it matters in practice."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerances:
    """Each is None unless the user has replaced the default."""


DEFAULT_TOLERANCES = Tolerances()
