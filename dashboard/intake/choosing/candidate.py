"""One complete reading of a table: its task, its truth and its models."""

from dataclasses import dataclass, replace
from functools import cached_property

from dashboard.intake.roles.survey import Profile, Survey, names
from dashboard.settings import Roles
from metrics.catalogue.record import TaskName

Columns = tuple[Profile, ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    survey: Survey
    """The table as it looks under this truth, such as without the marks for "no label"."""
    task: TaskName
    truths: Columns
    predicted: Columns = ()
    scores: Columns = ()

    @property
    def truth(self) -> Profile | None:
        """The truth, where it is one column."""
        return self.truths[0] if len(self.truths) == 1 else None

    @property
    def outputs(self) -> Columns:
        return (*self.predicted, *self.scores)

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(column.name for column in (*self.truths, *self.outputs))

    @cached_property
    def others(self) -> list[Profile]:
        """The columns that it leaves unexplained, apart from ids, dates and the like."""
        return self.survey.free(*self.columns)

    @property
    def roles(self) -> Roles:
        asked = self.survey.asked
        found = {"truth": self.truths, "predicted": self.predicted, "scores": self.scores}
        chosen = {role: names(columns) for role, columns in found.items() if getattr(asked, role) is None}
        return replace(asked, task=self.task, **chosen)  # type: ignore[arg-type]
