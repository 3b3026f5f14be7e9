"""How slow work tells whoever is waiting how far it has come."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Told the share of the work that is done, from 0 to 1, and what is going on.

It raises once the visitor has clicked away, so long work should tell it often.
"""


def silent(share: float, doing: str) -> None:
    """For work that nobody is watching."""


def step_of(progress: Progress, step: int, steps: int, doing: str) -> Callable[[float], None]:
    """Progress through one of several steps of the same size."""
    return lambda share: progress((step + share) / steps, doing)
