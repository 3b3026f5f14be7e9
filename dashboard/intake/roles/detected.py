"""What was found for a role, and the question that is asked where that is in doubt."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.settings import Roles

CHOSEN = "You chose it."
NAME_THE_TRUTH = "Name the column of the truth (--truth)."
T = TypeVar("T")


class Unsure(InputError):
    """The file can be read in more than one way. `best` is the likeliest, for the user to confirm."""

    def __init__(self, message: str, best: Roles, lacks: str = "") -> None:
        super().__init__(message)
        self.best = best
        self.lacks = lacks
        """What no column is named like, so that another file may hold it: truth, predictions or either."""


@dataclass(frozen=True)
class Detected(Generic[T]):
    value: T
    why: str = ""
    doubt: str = ""
    """Set where the user has to confirm it: the candidates, and the option to pass."""
    finding: Finding | None = None
    """Set where it is likely enough to go on, but the user should know."""
    by_default: bool = False


Columns = Detected[tuple[str, ...]]
NONE: Columns = Detected(())
