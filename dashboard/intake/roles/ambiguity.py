"""Results and questions that are shared by role detection and the task readers."""

from dataclasses import dataclass

from dashboard.findings import Finding, OpenQuestion, Remedy
from dashboard.messages import Flag
from dashboard.settings import Roles

CHOSEN_BY_USER = "You chose it."


class AmbiguousRolesError(OpenQuestion):
    """The columns' roles are ambiguous. `best` is the likeliest assignment, which pre-fills the form."""

    missing_role = ""
    """What another file may have to supply: "truth", "predictions" or "either"."""

    def __init__(self, question: str, advice: str = "", *options: str | Flag, best: Roles) -> None:
        super().__init__(question, (), advice, *options)
        self.best = best


@dataclass(frozen=True)
class PositiveClass:
    value: str
    reason: str
    is_guess: bool = False


def doubtful_truth(text: str, remedy: Remedy) -> Finding:
    """Warn that the truth column is a guess. Checks fail until the user specifies it."""
    warning = Finding.warning("doubtful-truth", text, remedy)
    return warning.failing_checks("Specify the truth column.", "--truth")
