"""Progress reporting for slow work."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""A callback that takes the completed fraction, from 0 to 1, and a description of the current step.

It raises once the user has left the page, so long work should call it often.
"""


def silent(fraction: float, description: str) -> None:
    """Ignore progress."""


def step_of(progress: Progress, step: int, steps: int, description: str) -> Callable[[float], None]:
    """Return a callback for one of several steps of equal size."""
    return lambda fraction: progress((step + fraction) / steps, description)
