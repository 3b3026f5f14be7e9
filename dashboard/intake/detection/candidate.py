"""One possible interpretation of a table: a task, its truth columns and its model outputs."""

from dataclasses import dataclass, replace
from functools import cached_property

from dashboard.intake.detection.value_types import ValueType, infer_value_type
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile, column_names
from dashboard.settings import Roles
from metrics.catalogue.record import TaskName

Columns = tuple[ColumnProfile, ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    profile: TableProfile
    """The table after preprocessing for this truth, such as the removal of "no label" markers."""
    task: TaskName
    truths: Columns
    predicted: Columns = ()
    scores: Columns = ()

    @property
    def truth(self) -> ColumnProfile | None:
        """The truth column, or None unless there is exactly one."""
        return self.truths[0] if len(self.truths) == 1 else None

    @property
    def outputs(self) -> Columns:
        return (*self.predicted, *self.scores)

    @cached_property
    def columns(self) -> frozenset[str]:
        return frozenset(col.name for col in (*self.truths, *self.outputs))

    @cached_property
    def unused_columns(self) -> list[ColumnProfile]:
        """The columns that have no role in this candidate, apart from auxiliary ones such as ids."""
        return self.profile.eligible(*self.columns)

    @cached_property
    def value_type(self) -> ValueType:
        return infer_value_type(self.task, self.truths, self.predicted, self.scores)

    @property
    def roles(self) -> Roles:
        requested = self.profile.requested
        columns_by_role = {"truth": self.truths, "predicted": self.predicted, "scores": self.scores}
        detected = {
            role: column_names(columns)
            for role, columns in columns_by_role.items()
            if getattr(requested, role) is None
        }
        return replace(requested, task=self.task, **detected)  # type: ignore[arg-type]
