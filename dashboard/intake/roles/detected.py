"""The question that is asked where the roles are in doubt, and what was found for the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass

from dashboard.findings import OpenQuestion, Remedy
from dashboard.settings import Roles

CHOSEN = "You chose it."
NAME_THE_TRUTH = "Name the column of the truth (--truth)."


class Unsure(OpenQuestion):
    """It is unclear which column is what. `best` is the likeliest reading, for a form to start from."""

    def __init__(self, message: str, best: Roles, lacks: str = "", answers: Sequence[Remedy] = ()) -> None:
        super().__init__(message, answers)
        self.best = best
        self.lacks = lacks
        """What no column is named like, so that another file may hold it: truth, predictions or either."""


@dataclass(frozen=True)
class PositiveClass:
    value: str
    why: str
    by_default: bool = False
